"""Finds a small call on which a submission and the solution differ."""
