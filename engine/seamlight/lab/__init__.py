"""Making and validating detectors."""
