"""Explains why a submission fails."""
