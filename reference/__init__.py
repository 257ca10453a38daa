"""NumPy reference implementations of the algorithms that the course teaches."""
