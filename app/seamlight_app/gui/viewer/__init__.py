"""The picture, the transport and the timeline."""
