"""The adaptation wizard."""
