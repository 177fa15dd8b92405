"""The forensic report."""
