"""Look for the point with the lowest loss by trying many: on a grid, or at random."""

import itertools
import math

import numpy as np


def grid_axis(low, high, step):
    """The values to try for one coordinate, `step` apart."""
    intervals = round((high - low) / step)
    return np.linspace(low, high, intervals + 1)


def log_axis(first_power, last_power):
    """The values to try for a coordinate whose order of magnitude is unknown."""
    powers = np.arange(first_power, last_power + 1)
    return 10.0**powers


def grid_points(axes):
    """The points of the grid with these axes, one per row."""
    combinations = itertools.product(*axes)
    return np.array(list(combinations))


def random_points(bounds, count, rng):
    """`count` random points within the bounds, one per row."""
    lows = np.array([low for low, _ in bounds])
    widths = np.array([high - low for low, high in bounds])
    points = []
    for _ in range(count):
        fractions = rng.random(len(bounds))
        points.append(lows + fractions * widths)
    return np.array(points)


def search(loss, points, good_enough=-math.inf):
    """Try the points in order. Return the best point, its loss and the number of trials."""
    best_point = None
    best_loss = math.inf
    trials = 0
    for point in points:
        value = loss(point)
        trials += 1
        if value < best_loss:
            best_point = point
            best_loss = value
        if value <= good_enough:
            break
    return best_point, best_loss, trials


def zoom(bounds, centre, fraction):
    """Smaller bounds around `centre`, for a second and finer search."""
    smaller = []
    for (low, high), middle in zip(bounds, centre, strict=True):
        reach = fraction * (high - low) / 2
        smaller.append((max(low, middle - reach), min(high, middle + reach)))
    return smaller
