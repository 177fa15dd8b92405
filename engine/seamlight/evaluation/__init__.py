"""Measuring a model on files of known origin."""
