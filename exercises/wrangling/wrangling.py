"""Get a table ready for learning. The README states the conventions."""

import numpy as np


def load_table(path):
    """The numbers in a CSV file, as a 2-D array."""
    return np.genfromtxt(path, delimiter=",", skiprows=1, ndmin=2)


def fill_missing(table):
    """The table with its gaps filled in."""
    values = np.asarray(table, dtype=float)
    gaps = np.isnan(values)
    typical = np.nanmean(values, axis=0)
    return np.where(gaps, typical, values)


def split_label(table, column):
    """The features and the labels, which stand in the given column."""
    data = np.asarray(table)
    features = np.delete(data, column, axis=1)
    labels = data[:, column]
    return features, labels


def shuffle_rows(table, rng):
    """The rows in a random order, drawn from the generator `rng`."""
    shuffled = np.array(table)
    shuffled = rng.shuffle(shuffled)
    return shuffled


def hold_out(table, test_share):
    """The training rows and the test rows."""
    rows = np.asarray(table)
    test_size = round(test_share * len(rows))
    cut = len(rows) - test_size
    return rows[:cut], rows[cut:]


def centre(table):
    """The table with every feature centred on zero."""
    measurements = np.asarray(table, dtype=float)
    middle = measurements.mean()
    return measurements - middle


def scale_min_max(train, test):
    """The training rows and the test rows, scaled."""
    seen = np.asarray(train, dtype=float)
    unseen = np.asarray(test, dtype=float)
    rows = np.vstack([seen, unseen])
    low, span = rows.min(axis=0), np.ptp(rows, axis=0)
    span[span == 0] = 1
    return (seen - low) / span, (unseen - low) / span
