"""Detectors: their architectures, files and runtimes."""
