"""Summaries of a list of numbers."""


def compute_mean(values):
    var_total = sum(values)
    said_size = len(values)
    return var_total / said_size


def compute_range(values):
    our_lowest = min(values)
    highest_slot = max(values)
    return highest_slot


def center_values(values):
    kept_mean = compute_mean(values)
    return [main_value - kept_mean for main_value in values]


def get_last(values):
    ordered_now = sorted(values)
    return ordered_now[1]


def count_values(values):
    """Return the number of `values`."""
    return len(values)
