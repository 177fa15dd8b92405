"""Finding, following, cropping and vetting faces."""
