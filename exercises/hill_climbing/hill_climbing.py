"""Improve a point by small moves, until no move helps."""

import numpy as np


def neighbours(point, step):
    """The points that are one step from `point` along one axis."""
    centre = np.array(point).astype(float)
    found = []
    for axis in range(len(centre)):
        for change in (-step, step):
            neighbour = centre
            neighbour[axis] += change
            found.append(neighbour)
    return found


def within_bounds(points, bounds):
    """Those of the points that lie within the bounds."""
    box = np.array(bounds)
    kept = []
    for point in points:
        in_range = (box[:, 0] <= point) & (point <= box[:, 1])
        if np.alltrue(in_range):
            kept.append(point)
    return kept


def best_neighbour(loss, point, candidates):
    """The candidate to move to in deterministic hill climbing, or None to stay."""
    if len(candidates) == 0:
        return None
    losses = [loss(candidate) for candidate in candidates]
    chosen_loss = max(losses)
    if chosen_loss > loss(point):
        return candidates[losses.index(chosen_loss)]
    return None


def random_better_neighbour(loss, point, candidates, rng):
    """The candidate to move to in stochastic hill climbing, or None to stay."""
    current_loss = loss(point)
    better = [candidate for candidate in candidates if loss(candidate) < current_loss]
    if len(better) == 0:
        return None
    choice = rng.integers(len(better))
    return better[choice]


def climb(move, start, max_moves):
    """The path of a climb, where `move(point)` gives the next point or None."""
    current = start
    path = []
    for _ in range(max_moves):
        following = move(current)
        if following is None:
            break
        current = following
        path.append(current)
    return path


def has_stalled(losses, patience, min_improvement):
    """Whether the last `patience` moves of a climb with these losses gained too little."""
    if len(losses) <= patience:
        return False
    earlier = losses[-1 - patience]
    latest = losses[-1]
    return earlier - latest <= min_improvement
