"""Escape local minima by sometimes moving uphill, less and less often."""

import math

import numpy as np


def geometric_schedule(first, factor, steps):
    """`steps` temperatures that cool by a constant factor."""
    multipliers = np.full(steps, float(factor))
    multipliers[0] = first
    return np.cumprod(multipliers)


def linear_schedule(first, last, steps):
    """`steps` temperatures that cool by a constant amount."""
    drop = (first - last) / (steps - 1)
    elapsed = np.arange(steps)
    return first - drop * elapsed


def acceptance_probability(old_loss, new_loss, temperature):
    """The chance of moving from a point with `old_loss` to one with `new_loss`."""
    if new_loss <= old_loss:
        return 1.0
    if temperature == 0:
        return 0.0
    exponent = -(new_loss - old_loss) / temperature
    return math.exp(exponent)


def toss(probabilities, rng):
    """One random True or False for each probability."""
    draws = rng.random(len(probabilities))
    return draws < probabilities


def propose(point, step, bounds, rng):
    """A random candidate for the next move."""
    limits = np.array(bounds)
    jump = rng.uniform(-step, step, len(point))
    candidate = point + jump
    return np.clip(candidate, limits[:, 0], limits[:, 1])


def anneal(loss, start, temperatures, suggest, accept):
    """Run simulated annealing, and return a point and its loss."""
    current = start
    current_loss = loss(current)
    visited = [(current, current_loss)]
    for temperature in temperatures:
        candidate = suggest(current)
        candidate_loss = loss(candidate)
        if accept(current_loss, candidate_loss, temperature):
            current = candidate
            current_loss = candidate_loss
            visited.append((current, current_loss))
    return min(visited, key=lambda state: state[1])
