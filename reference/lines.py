"""Fit a straight line under the L1 or the L2 norm, with any of the search methods.

>>> fit_line([0, 1, 2, 3, 4], [1, 3, 5, 7, 90], norm="l1").point.round(3)  # L1 ignores the outlier
array([2., 1.])
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reference import _validation, descent, norms, search
from reference._validation import FloatArray, IntArray, Seed
from reference.stopping import Result, Stop, geometric

Method = Literal[
    "random_search",
    "grid_search",
    "hill_climb",
    "stochastic_hill_climb",
    "anneal",
    "gradient_descent",
    "noisy_descent",
    "minibatch_descent",
]

# For each norm: its function, and the statistic that minimizes the distance to a set of values under it.
_NORMS: dict[str, tuple[Callable[[ArrayLike, ArrayLike], float], Callable[[FloatArray], float]]] = {
    "l1": (norms.l1, np.median),
    "l2": (norms.l2, np.mean),
}
# With x and y centered and scaled to 1, the optimal slope and intercept always lie within these bounds.
_BOUNDS = {"l1": [(-2, 2), (-4, 4)], "l2": [(-1, 1), (0, 0)]}
_DEFAULT_STOP = Stop(max_iterations=2_000)


def fit_line(
    x: ArrayLike,
    y: ArrayLike,
    *,
    norm: Literal["l1", "l2"] = "l2",
    method: Method = "gradient_descent",
    stop: Stop = _DEFAULT_STOP,
    seed: Seed = 0,
) -> Result:
    """Minimize ‖y − (slope · x + intercept)‖. The result's point is (slope, intercept) and its loss is that norm.

    `method` names a function of `reference.search` or `reference.descent`. It runs on standardized data, so that no
    step size needs tuning, and its steps shrink over `stop.max_iterations`. Random and grid search are coarse, and
    `hill_climb` can stall short of the best line under L1.
    """
    if norm not in _NORMS:
        raise ValueError(f"norm is {norm!r}. Give 'l1' or 'l2'.")
    inputs, targets = _validation.as_vector(x, "x"), _validation.as_vector(y, "y")
    _validation.require_same_length(x=inputs, y=targets)
    if np.ptp(inputs) == 0:
        raise ValueError("x has only one distinct value, so any slope fits. Give at least two.")
    compute_norm, compute_center = _NORMS[norm]
    unit_error_norm = compute_norm(np.ones_like(inputs), np.zeros_like(inputs))  # n under L1, √n under L2

    def standardize_values(values: FloatArray) -> tuple[FloatArray, float, float]:
        center = compute_center(values)
        scale = compute_norm(values, np.full_like(values, center)) / unit_error_norm or 1.0
        return (values - center) / scale, center, scale

    u, x_center, x_scale = standardize_values(inputs)
    v, y_center, y_scale = standardize_values(targets)
    design_matrix = np.column_stack([u, np.ones_like(u)])

    def compute_loss(line: FloatArray) -> float:
        return y_scale * compute_norm(v, design_matrix @ line)

    def compute_gradient(line: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        # The gradient of the MAE or of half the MSE, which have the same minima as L1 and L2.
        errors = design_matrix[rows] @ line - v[rows]
        mean_gradient: FloatArray = (np.sign(errors) if norm == "l1" else errors) @ design_matrix[rows] / len(errors)
        return mean_gradient

    start, bounds = np.zeros(2), _BOUNDS[norm]
    decay = 1e-6 ** (1 / stop.max_iterations)
    step_schedule = geometric(0.5, decay)
    noise_schedule = geometric(0.01, decay)
    temperature_schedule = geometric(0.01 * y_scale * unit_error_norm, decay**2)
    batch_size = max(32, len(u) // 8)
    methods: dict[str, Callable[..., Result]] = {
        "random_search": partial(search.random_search, compute_loss, bounds, seed=seed),
        "grid_search": partial(search.grid_search, compute_loss, bounds, points=max(2, int(stop.max_iterations**0.5))),
        "hill_climb": partial(search.hill_climb, compute_loss, start, step=0.5, halvings=30),
        "stochastic_hill_climb": partial(
            search.stochastic_hill_climb, compute_loss, start, step=step_schedule, seed=seed
        ),
        "anneal": partial(
            search.anneal, compute_loss, start, temperature=temperature_schedule, step=step_schedule, seed=seed
        ),
        "gradient_descent": partial(
            descent.gradient_descent, compute_loss, start, gradient=compute_gradient, rate=step_schedule
        ),
        "noisy_descent": partial(
            descent.noisy_descent,
            compute_loss,
            start,
            gradient=compute_gradient,
            rate=step_schedule,
            noise=noise_schedule,
            seed=seed,
        ),
        "minibatch_descent": partial(
            descent.minibatch_descent,
            compute_loss,
            start,
            gradient=compute_gradient,
            rows=len(u),
            batch_size=batch_size,
            rate=step_schedule,
            seed=seed,
        ),
    }
    if method not in methods:
        raise ValueError(f"method is {method!r}. Give one of: {', '.join(methods)}.")
    result = methods[method](stop=stop)
    slope = result.point[0] * y_scale / x_scale
    intercept = y_center + result.point[1] * y_scale - slope * x_center
    return replace(result, point=np.array([slope, intercept]))
