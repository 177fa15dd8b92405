"""Adapting a detector to unlabelled footage, and checking that it is none the worse."""
