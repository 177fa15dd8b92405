"""Seamlight's engine: everything that the command line and the window can do, as a library."""
