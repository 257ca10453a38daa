"""Validation of the points and comments for single tasks, which `grader adjust` and the review page share."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.scoring import compute_task_weight
from grader.gradebook.adjustments import ActiveAdjustments, Adjustment
from grader.gradebook.grades import Grade
from grader.gradebook.value_parsers import parse_score


def list_task_names(grade: Grade) -> list[str]:
    return [mark.name for mark in grade.manual] + [task.name for task in grade.tasks]


def parse_signed_points(text: str, max_points: float) -> str:
    """Parse the points of a rubric item, or those that a mark has besides its items. They may be negative."""
    text = text.strip().removeprefix("+")
    is_negative = text.startswith(("-", "−"))
    points = parse_score(text[is_negative:], max_points)
    return f"-{points}" if is_negative and float(points) else points


def resolve_points(request: Adjustment, grade: Grade) -> Adjustment:
    """Return the "points" `request` with its value in canonical form, and the digest of the work that it is for.

    For a manual task, a digest in `request` is kept: it identifies the answer that the marker read.
    """
    for mark in grade.manual:
        if mark.name == request.task and mark.answer:
            parse_points = parse_signed_points if request.items else parse_score
            value = request.value and parse_points(request.value, mark.max_points)
            return replace(request, value=value, work=request.work or mark.answer.digest)
    task = next(task for task in grade.tasks if task.name == request.task)
    if task.name in grade.dropped:
        raise GraderError(f"The task {task.name} is dropped, so it earns no points. Undo the drop first.")
    weight = round(compute_task_weight(task, grade.tasks, grade.automatic_max_score, grade.dropped), 6)
    if not weight:
        raise GraderError(f"The task {task.name} is worth 0 points. Give a bonus instead.")
    # Feedback shows the weight with two decimal places, and that number means full points.
    is_full = request.value.replace(",", ".") == f"{round(weight, 2):g}"
    points = parse_score("100%" if is_full else request.value, weight)
    return replace(request, value=f"{points}/{parse_score('100%', weight)}", work=grade.work)


def find_replaced_adjustments(requests: Sequence[Adjustment], active: ActiveAdjustments) -> list[Adjustment]:
    """Return the marks, overrides and comments of other authors that `requests` would change."""
    replaced_adjustments = []
    for request in requests:
        current = (
            active.get_latest(request) if request.kind in ("points", "task-comment", "override", "comment") else None
        )
        if (
            current
            and (current.value or current.items)
            and current.author != request.author
            and (current.value, current.items) != (request.value, request.items)
        ):
            replaced_adjustments.append(current)
    return replaced_adjustments
