"""The formula that converts task verdicts to a score."""

from collections.abc import Collection, Mapping, Sequence
from math import fsum

from grader.core.models import TaskResult


def compute_score(
    tasks: Sequence[TaskResult],
    max_score: float,
    dropped_tasks: Collection[str] = (),
    credit_by_task: Mapping[str, float] | None = None,
) -> float:
    """Return max_score × max(0, earned − handout) / (total − handout), in points of the tasks that are not dropped.

    `handout` is the points of the tasks that the unmodified handout passes, or 0 if it passes all of them.
    `credit_by_task` holds the fraction of its points that staff gave a task in place of its verdict.
    """
    counted_tasks = [task for task in tasks if task.name not in dropped_tasks]
    total_points, handout_points = _sum_points(counted_tasks)
    if not total_points:
        return max_score
    get_credit = (credit_by_task or {}).get
    earned_points = fsum(task.points * get_credit(task.name, task.verdict == "passed") for task in counted_tasks)
    return round(max_score * max(0, earned_points - handout_points) / (total_points - handout_points), 6)


def compute_task_weight(
    task: TaskResult, tasks: Sequence[TaskResult], max_score: float, dropped_tasks: Collection[str]
) -> float:
    """Return the part of `max_score` that passing `task` earns or, if the handout passes it, that failing it costs."""
    total_points, handout_points = _sum_points([task for task in tasks if task.name not in dropped_tasks])
    return max_score * task.points / (total_points - handout_points) if total_points else 0.0


def _sum_points(tasks: Sequence[TaskResult]) -> tuple[float, float]:
    """Return `total` and `handout` of the formula in `compute_score`."""
    total_points = fsum(task.points for task in tasks)
    handout_points = fsum(task.points for task in tasks if task.given)
    return total_points, 0 if handout_points == total_points else handout_points
