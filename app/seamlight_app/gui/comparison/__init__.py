"""The window in which an exhibit is compared with a reference."""
