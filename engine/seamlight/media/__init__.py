"""Files in, upright frames out, by exact index."""
