"""Comparing an exhibit with a reference, and finding copies."""
