"""The case file and its audit log."""
