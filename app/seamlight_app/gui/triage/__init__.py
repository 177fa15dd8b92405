"""The whole case at a glance: a table of its files and a gallery of its faces."""
