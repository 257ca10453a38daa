"""The hill climbing exercise, answered with whole arrays and other random calls."""

import numpy as np


def neighbours(point, step):
    steps = step * np.eye(len(point))
    return np.vstack([point + steps, point - steps])


def within_bounds(points, bounds):
    return [list(p) for p in points if all(low <= x <= high for x, (low, high) in zip(p, bounds, strict=True))]


def best_neighbour(loss, point, candidates):
    best, lowest = None, loss(point)
    for candidate in candidates:
        if (value := loss(candidate)) < lowest:
            best, lowest = list(candidate), value
    return best


def random_better_neighbour(loss, point, candidates, rng):
    here = loss(point)
    return next((candidates[i] for i in rng.permutation(len(candidates)) if loss(candidates[i]) < here), None)


def climb(move, start, max_moves):
    if max_moves == 0 or (following := move(start)) is None:
        return [start]
    return [start, *climb(move, following, max_moves - 1)]


def has_stalled(losses, window, min_improvement):
    gains = -np.diff(losses)
    return len(gains) >= window and gains[-window:].sum() <= min_improvement
