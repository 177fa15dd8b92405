"""Seamlight's two fronts: the command line and the window."""
