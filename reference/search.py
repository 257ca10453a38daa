"""Gradient-free minimization: random and grid search, hill climbing and simulated annealing.

A point is a 1-D array. `bounds` holds one (low, high) pair per coordinate, both ends included.

>>> grid_search(lambda point: (point[0] - 0.5) ** 2, [(0, 1)], points=5).point
array([0.5])
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from reference import _validation
from reference._validation import FloatArray, Seed
from reference.stopping import DEFAULT_STOP, Loss, Result, Schedule, Stop, Visit, as_schedule, follow, geometric, visit

MAX_GRID_POINTS = 10_000_000
COOLING = geometric(1.0, 0.999)


def random_search(loss: Loss, bounds: ArrayLike, *, stop: Stop = DEFAULT_STOP, seed: Seed = 0) -> Result:
    """Try one point per iteration, drawn uniformly from the bounds."""
    low, high = _validate_bounds(bounds)
    rng = np.random.default_rng(seed)
    return follow((visit(loss, rng.uniform(low, high)) for _ in itertools.count()), stop, has_start=False)


def grid_search(loss: Loss, bounds: ArrayLike, *, points: int = 11, stop: Stop | None = None) -> Result:
    """Try every combination of `points` evenly spaced values per coordinate: pointsᵈ in all, ten million at most."""
    low, high = _validate_bounds(bounds)
    if _validation.require_positive_int(points, "points") < 2:
        raise ValueError("points is 1. Give at least 2, so that the grid holds both ends of the bounds.")
    if int(points) ** len(low) > MAX_GRID_POINTS:
        raise ValueError(
            f"The grid has {points}^{len(low)} points, over the limit of {MAX_GRID_POINTS:,}. "
            "Give fewer points, or use random_search."
        )
    grid = itertools.product(*np.linspace(low, high, points).T)
    default_stop = Stop(max_iterations=MAX_GRID_POINTS + 1)
    return follow((visit(loss, np.array(point)) for point in grid), stop or default_stop, has_start=False)


def hill_climb(
    loss: Loss,
    start: ArrayLike,
    *,
    step: float = 0.1,
    halvings: int = 0,
    bounds: ArrayLike | None = None,
    stop: Stop = DEFAULT_STOP,
) -> Result:
    """Move to the best of the neighbors x ± step · eᵢ for as long as it is strictly better.

    When none is better the step is halved, up to `halvings` times. It finds a local minimum, and can also stall in a
    sharp valley that runs across the axes.
    """
    start_point, low, high = _validate_start(start, bounds)
    _validation.require_positive(step, "step")
    if not isinstance(halvings, int | np.integer) or halvings < 0:
        raise ValueError(f"halvings is {halvings!r}. Give a whole number of at least 0.")

    def iter_neighbors(point: FloatArray, step_size: float) -> Iterator[Visit]:
        for axis, offset in itertools.product(range(len(point)), (-step_size, step_size)):
            neighbor = point.copy()
            neighbor[axis] += offset
            yield visit(loss, neighbor.clip(low, high))

    def iter_visits() -> Iterator[Visit]:
        point, current_loss = visit(loss, start_point)
        yield point, current_loss
        for halving_count in range(halvings + 1):
            step_size = step * 0.5**halving_count
            while (best := min(iter_neighbors(point, step_size), key=lambda candidate: candidate[1]))[1] < current_loss:
                point, current_loss = best
                yield best

    return follow(iter_visits(), stop)


def stochastic_hill_climb(
    loss: Loss,
    start: ArrayLike,
    *,
    step: float | Schedule = 0.1,
    bounds: ArrayLike | None = None,
    stop: Stop = DEFAULT_STOP,
    seed: Seed = 0,
) -> Result:
    """Try x + step · N(0, I) once per iteration, and move there unless it is worse: annealing at temperature 0."""
    return anneal(loss, start, temperature=lambda _: 0.0, step=step, bounds=bounds, stop=stop, seed=seed)


def anneal(
    loss: Loss,
    start: ArrayLike,
    *,
    temperature: float | Schedule = COOLING,
    step: float | Schedule = 0.1,
    bounds: ArrayLike | None = None,
    stop: Stop = DEFAULT_STOP,
    seed: Seed = 0,
) -> Result:
    """Try x + step · N(0, I) once per iteration, and move there with `acceptance_probability`.

    The temperature is in the units of the loss. The result is the best point visited, which need not be the last.
    """
    start_point, low, high = _validate_start(start, bounds)
    temperature_schedule, step_schedule = as_schedule(temperature, "temperature"), as_schedule(step, "step")
    rng = np.random.default_rng(seed)

    def iter_visits() -> Iterator[Visit]:
        point, current_loss = visit(loss, start_point)
        for iteration in itertools.count():
            yield point, current_loss
            candidate, candidate_loss = visit(loss, rng.normal(point, step_schedule(iteration)).clip(low, high))
            if rng.random() < acceptance_probability(current_loss, candidate_loss, temperature_schedule(iteration)):
                point, current_loss = candidate, candidate_loss

    return follow(iter_visits(), stop)


def acceptance_probability(old: float, new: float, temperature: float) -> float:
    """Apply the Metropolis rule: return 1 if new ≤ old, otherwise exp(−(new − old) / T), which is 0 at T = 0."""
    if math.isnan(old) or math.isnan(new) or not 0 <= temperature < math.inf:
        raise ValueError(
            f"The losses are {old} and {new}, and the temperature is {temperature}. "
            "Give losses that are not NaN, and a finite temperature of at least 0."
        )
    if new <= old:
        return 1.0
    return math.exp(-float(new - old) / float(temperature)) if temperature else 0.0


def _validate_bounds(bounds: ArrayLike) -> tuple[FloatArray, FloatArray]:
    pairs = _validation.as_finite_array(bounds, "bounds")
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"bounds has shape {pairs.shape}. Give one (low, high) pair per coordinate, as in [(0, 1)].")
    low, high = pairs.T
    if (low > high).any():
        raise ValueError("bounds has a pair whose low end is above its high end. Give each as (low, high).")
    return low, high


def _validate_start(start: ArrayLike, bounds: ArrayLike | None) -> tuple[FloatArray, FloatArray, FloatArray]:
    point = _validation.as_vector(start, "start")
    if bounds is None:
        low, high = np.full_like(point, -np.inf), np.full_like(point, np.inf)
    else:
        low, high = _validate_bounds(bounds)
    if len(low) != len(point):
        raise ValueError(f"start has length {len(point)} and bounds {len(low)}. Give one pair per coordinate.")
    if ((point < low) | (point > high)).any():
        raise ValueError(f"start is {point}, outside the bounds. Start within them.")
    return point, low, high
