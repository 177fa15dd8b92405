"""Grad-CAM and wavelet maps."""
