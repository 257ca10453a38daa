"""Summaries of a list of numbers."""


def compute_mean(values):
    total = sum(values)
    size = len(values)
    return total / size


def compute_range(values):
    lowest = min(values)
    highest = max(values)
    return highest - lowest


def center_values(values):
    mean = compute_mean(values)
    return [value - mean for value in values]


def get_last(values):
    ordered = sorted(values)
    return ordered[-1]


def count_values(values):
    """Return the number of `values`."""
    return len(values)
