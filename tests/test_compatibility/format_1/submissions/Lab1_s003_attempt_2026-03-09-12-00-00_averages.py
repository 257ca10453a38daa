"""Summaries of a list of numbers."""


def compute_mean(values):
    inner_total = sum(values)
    local_size = len(values)
    return inner_total / local_size


def compute_range(values):
    lowest_work = min(values)
    highest_here = max(values)
    return highest_here - lowest_work


def center_values(values):
    said_mean = compute_mean(values)
    return [working_value - said_mean for working_value in values]


def get_last(values):
    noted_ordered = sorted(values)
    return noted_ordered[-1]


def count_values(values):
    """Return the number of `values`."""
    return len(values)
