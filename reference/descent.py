"""Gradient descent: full-batch, mini-batch, and with added noise.

>>> gradient_descent(lambda point: (point[0] - 3) ** 2, [0]).point.round(6)
array([3.])
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from reference import _validation
from reference._validation import FloatArray, IntArray, Seed
from reference.stopping import DEFAULT_STOP, Loss, Result, Schedule, Stop, Visit, as_schedule, follow, geometric, visit

Gradient = Callable[[FloatArray], ArrayLike]
BatchGradient = Callable[[FloatArray, IntArray], ArrayLike]  # the mean gradient over the rows with these indices

FADING_NOISE = geometric(0.1, 0.99)
HUNDRED_EPOCHS = Stop(max_iterations=100)
_MAX_COORDINATE = 1e50  # detects divergence before the powers in a typical loss overflow


def numerical_gradient(loss: Loss, point: ArrayLike, h: float = 1e-6) -> FloatArray:
    """Return central differences ∂f/∂xᵢ ≈ (f(x + h·eᵢ) − f(x − h·eᵢ)) / 2h, with h scaled by max(1, |xᵢ|)."""
    x = _validation.as_vector(point, "point")
    step_sizes = _validation.require_positive(h, "h") * np.maximum(1, np.abs(x))
    partial_derivatives = []
    for axis, step_size in enumerate(step_sizes):
        offset = np.zeros_like(x)
        offset[axis] = step_size
        partial_derivatives.append((visit(loss, x + offset)[1] - visit(loss, x - offset)[1]) / (2 * step_size))
    return _validation.as_vector(partial_derivatives, "The numerical gradient")


def gradient_descent(
    loss: Loss,
    start: ArrayLike,
    *,
    gradient: Gradient | None = None,
    rate: float | Schedule = 0.1,
    stop: Stop = DEFAULT_STOP,
) -> Result:
    """Repeat x ← x − rate · ∇f(x), with the numerical gradient unless one is given."""
    rate_schedule = as_schedule(rate, "rate")

    def iter_visits(point: FloatArray) -> Iterator[Visit]:
        for iteration in itertools.count():
            yield visit(loss, point)
            gradient_vector = _evaluate_gradient(loss, gradient, point)
            if not gradient_vector.any():
                return
            point = _apply_step(point, gradient_vector, rate_schedule(iteration))

    return follow(iter_visits(_validation.as_vector(start, "start")), stop)


def noisy_descent(
    loss: Loss,
    start: ArrayLike,
    *,
    gradient: Gradient | None = None,
    rate: float | Schedule = 0.1,
    noise: float | Schedule = FADING_NOISE,
    stop: Stop = DEFAULT_STOP,
    seed: Seed = 0,
) -> Result:
    """Repeat x ← x − rate · ∇f(x) + noise · N(0, I): stochastic descent by added noise."""
    rate_schedule, noise_schedule = as_schedule(rate, "rate"), as_schedule(noise, "noise")
    rng = np.random.default_rng(seed)

    def iter_visits(point: FloatArray) -> Iterator[Visit]:
        for iteration in itertools.count():
            yield visit(loss, point)
            point = _apply_step(point, _evaluate_gradient(loss, gradient, point), rate_schedule(iteration))
            point = rng.normal(point, noise_schedule(iteration))

    return follow(iter_visits(_validation.as_vector(start, "start")), stop)


def minibatch_descent(
    loss: Loss,
    start: ArrayLike,
    *,
    gradient: BatchGradient,
    rows: int,
    batch_size: int = 32,
    rate: float | Schedule = 0.1,
    stop: Stop = HUNDRED_EPOCHS,
    seed: Seed = 0,
) -> Result:
    """Repeat x ← x − rate · gradient(x, batch) for each mini-batch of the shuffled rows.

    One iteration is one epoch. It uses each of the `rows` once, so the last batch may be short.
    """
    batch_size = _validation.require_positive_int(batch_size, "batch_size")
    batch_boundaries = range(batch_size, _validation.require_positive_int(rows, "rows"), batch_size)
    rate_schedule = as_schedule(rate, "rate")
    rng = np.random.default_rng(seed)

    def iter_visits(point: FloatArray) -> Iterator[Visit]:
        for epoch in itertools.count():
            yield visit(loss, point)
            for batch in np.split(rng.permutation(rows), batch_boundaries):
                gradient_vector = _validate_gradient(gradient(point.copy(), batch), point)
                point = _apply_step(point, gradient_vector, rate_schedule(epoch))

    return follow(iter_visits(_validation.as_vector(start, "start")), stop)


def _evaluate_gradient(loss: Loss, gradient: Gradient | None, point: FloatArray) -> FloatArray:
    return numerical_gradient(loss, point) if gradient is None else _validate_gradient(gradient(point.copy()), point)


def _validate_gradient(gradient: ArrayLike, point: FloatArray) -> FloatArray:
    gradient_vector = _validation.as_vector(np.atleast_1d(gradient), "The gradient")
    if len(gradient_vector) != len(point):
        raise ValueError(
            f"The gradient has length {len(gradient_vector)} and the point {len(point)}. Give one per coordinate."
        )
    return gradient_vector


def _apply_step(point: FloatArray, gradient_vector: FloatArray, rate: float) -> FloatArray:
    next_point = point - rate * gradient_vector
    if np.abs(next_point).max() > _MAX_COORDINATE:
        raise ValueError(f"The descent diverged at rate {rate}. Lower the rate, or scale the features.")
    return next_point
