"""The grid search exercise, answered with lists and other random calls."""

import numpy as np


def grid_axis(low, high, step):
    values = []
    while low + len(values) * step < high + step / 2:
        values.append(low + len(values) * step)
    return values


def log_axis(first_power, last_power):
    return [10**power for power in range(first_power, last_power + 1)]


def grid_points(axes):
    points = [[]]
    for axis in axes:
        points = [[*point, value] for value in axis for point in points]
    return points


def random_points(bounds, count, rng):
    return np.column_stack([rng.uniform(low, high, count) for low, high in bounds])


def search(loss, points, good_enough=None):
    losses = []
    while len(losses) < len(points) and not (losses and good_enough is not None and losses[-1] <= good_enough):
        losses.append(loss(points[len(losses)]))
    return list(points[losses.index(min(losses))]), min(losses), len(losses)


def zoom(bounds, centre, fraction):
    box = np.array(bounds, dtype=float)
    return np.clip(np.c_[centre] + np.diff(box) * fraction * [-0.5, 0.5], box[:, :1], box[:, 1:])
