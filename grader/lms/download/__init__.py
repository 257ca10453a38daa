"""Reads an LMS download, or a directory of submissions, into per-student files."""
