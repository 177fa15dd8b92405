"""Adapting a model to an unlabelled folder, and checking the result."""
