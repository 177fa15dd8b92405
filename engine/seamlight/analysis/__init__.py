"""From a file to an outcome for every face."""
