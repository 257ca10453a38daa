"""A course on disk: its exercises, their configuration files and their declared bugs."""
