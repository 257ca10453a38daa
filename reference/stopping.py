"""The result type, stopping criteria and schedules that all search methods share.

A search method only yields the points that it visits. `follow` keeps the best and decides when to stop.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reference import _validation
from reference._validation import FloatArray

Loss = Callable[[FloatArray], float]  # lower is better; infinity marks a forbidden point
Visit = tuple[FloatArray, float]  # a point and its loss
Schedule = Callable[[int], float]  # maps the number of completed iterations to a value
Reason = Literal["threshold", "little improvement", "iteration limit", "exhausted"]


@dataclass(frozen=True, eq=False)
class Result:
    """The best `point` visited, its `loss`, and the `reason` for stopping.

    `history` is the loss after each iteration, led by that of the starting point if the method takes one.
    "exhausted" means that the method had no next point: it reached the end of a grid or a point it cannot leave.
    """

    point: FloatArray
    loss: float
    history: FloatArray
    iterations: int
    reason: Reason


@dataclass(frozen=True)
class Stop:
    """A search ends as soon as one of these holds.

    - The best loss is at most `threshold`.
    - The last `patience` iterations lowered the best loss by at most `min_improvement` (off unless given).
    - It has made `max_iterations` iterations.
    """

    max_iterations: int = 10_000
    threshold: float = -math.inf
    min_improvement: float | None = None
    patience: int = 10

    def __post_init__(self) -> None:
        _validation.require_positive_int(self.max_iterations, "max_iterations")
        _validation.require_positive_int(self.patience, "patience")
        if math.isnan(self.threshold):
            raise ValueError("threshold is NaN. Give the loss that is good enough, or leave it out.")
        if self.min_improvement is not None and not self.min_improvement >= 0:
            raise ValueError(f"min_improvement is {self.min_improvement}. Give a number of at least 0.")

    def reason(self, best_losses: list[float], iterations: int) -> Reason | None:
        """Return the reason to stop, or None to continue. `best_losses` holds the best loss so far at each visit."""
        if best_losses[-1] <= self.threshold:
            return "threshold"
        if (
            self.min_improvement is not None
            and len(best_losses) > self.patience
            and best_losses[-1 - self.patience] - best_losses[-1] <= self.min_improvement
        ):
            return "little improvement"
        return "iteration limit" if iterations >= self.max_iterations else None


DEFAULT_STOP = Stop()


def follow(visits: Iterable[Visit], stop: Stop, *, has_start: bool = True) -> Result:
    """Consume `visits` until `stop` gives a reason to stop, and return the best point. The first wins a tie."""
    best_point, best_loss = None, math.inf
    history, best_losses = [], []
    reason = None
    for iterations, (point, loss) in enumerate(visits, 0 if has_start else 1):
        if loss < best_loss:
            best_point, best_loss = point.copy(), loss
        history.append(loss)
        best_losses.append(best_loss)
        if reason := stop.reason(best_losses, iterations):
            break
    if best_point is None:
        raise ValueError("The loss was infinite at every point visited. Search where it is finite.")
    return Result(best_point, best_loss, np.array(history), iterations, reason or "exhausted")


def visit(loss: Loss, point: FloatArray) -> Visit:
    """Return `point` and its loss. `loss` receives a copy, so that it cannot modify the search's state."""
    value = np.asarray(loss(point.copy()))
    if value.size != 1 or value.dtype.kind not in "biuf" or math.isnan(value.item()):
        raise ValueError(f"The loss at {point} is {value}. It must be one number, and not NaN.")
    return point, float(value.item())


def geometric(first: float, factor: float) -> Schedule:
    """Return the schedule first · factorᵗ, for a temperature, a step size or a learning rate."""
    _validation.require_positive(first, "first")
    if not 0 < factor <= 1:
        raise ValueError(f"factor is {factor}. Give a number above 0 and at most 1, such as 0.99.")
    return lambda iteration: first * factor**iteration


def as_schedule(setting: float | Schedule, name: str) -> Schedule:
    """Convert a number to a constant schedule, or add validation to a schedule. Only a schedule may reach 0."""
    if not callable(setting):
        return geometric(_validation.require_positive(setting, name), 1)

    def get_validated_value(iteration: int) -> float:
        value = setting(iteration)
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} is {value} at iteration {iteration}. Keep its schedule finite and at least 0.")
        return value

    return get_validated_value
