"""The annealing exercise, answered with lists and other random calls."""

import numpy as np


def geometric_schedule(first, factor, steps):
    return [first * factor**step for step in range(steps)]


def linear_schedule(first, last, steps):
    return np.linspace(first, last, steps)


def acceptance_probability(old_loss, new_loss, temperature):
    worse_by = max(new_loss - old_loss, 0)
    return np.exp(-worse_by / temperature) if temperature > 0 else int(worse_by == 0)


def toss(probabilities, rng):
    return [bool(heads) for heads in rng.binomial(1, probabilities)]


def propose(point, step, bounds, rng):
    moved = [x + step * (1 - 2 * rng.random()) for x in point]
    return [min(max(x, low), high) for x, (low, high) in zip(moved, bounds, strict=True)]


def anneal(loss, start, temperatures, suggest, accept):
    here = best = [start, loss(start)]
    for temperature in temperatures:
        point = suggest(here[0])
        value = loss(point)
        if value <= here[1] or accept(here[1], value, temperature):
            here = [point, value]
        if value < best[1]:
            best = here
    return best
