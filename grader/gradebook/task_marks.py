"""The marks that staff give for single tasks, computed from the adjustments."""

from collections.abc import Collection, Mapping, Sequence
from math import fsum

from grader.core.models import FrozenStruct, ManualAnswer, TaskResult
from grader.core.scoring import compute_task_weight
from grader.gradebook.adjustments import Adjustment, AdjustmentKind
from grader.gradebook.manual_tasks import RubricItem, TaskDefinition

TaskAdjustments = Mapping[tuple[AdjustmentKind, str], Adjustment]  # the latest one for each (kind, task)


class TaskMark(FrozenStruct, frozen=True):
    """One student's mark for a manual task, or staff's points or comment for an automatic one.

    The field names are part of the template API.
    """

    name: str
    points: float | None  # None while a manual task awaits a marker, or if an automatic task has only a comment
    max_points: float
    comment: str = ""
    rubric: tuple[RubricItem, ...] = ()  # the items that were applied
    author: str = ""  # of the points
    is_stale: bool = False  # the answer has changed since the points were given
    answer: ManualAnswer | None = None  # without its parts; None for an automatic task
    prompt: str = ""


def compute_manual_mark(definition: TaskDefinition, answer: ManualAnswer, adjustments: TaskAdjustments) -> TaskMark:
    """Sum the rubric items and the points of the latest "points" adjustment, within 0 and the task's maximum.

    A mark that has a removed rubric item awaits a marker again.
    """
    mark, comment = adjustments.get(("points", definition.name)), _get_comment(definition.name, adjustments)
    if not mark or not (mark.value or mark.items):
        points = 0.0 if answer.state == "untouched" else None
        return TaskMark(definition.name, points, definition.points, comment, answer=answer, prompt=definition.prompt)
    item_ids = mark.items.split()
    items = tuple(item for item in definition.rubric if item.id in item_ids)
    total = fsum((float(mark.value or 0), *(item.points for item in items)))
    return TaskMark(
        name=definition.name,
        points=round(max(0.0, min(total, definition.points)), 6) if len(items) == len(item_ids) else None,
        max_points=definition.points,
        comment=comment,
        rubric=items,
        author=mark.author,
        is_stale=mark.work != answer.digest,
        answer=answer,
        prompt=definition.prompt,
    )


def compute_automatic_marks(
    tasks: Sequence[TaskResult],
    max_score: float,
    dropped_tasks: Collection[str],
    code_digest: str,
    adjustments: TaskAdjustments,
) -> tuple[TaskMark, ...]:
    """Return a mark for each of `tasks` that has points or a comment from staff."""
    marks = []
    for task in tasks:
        mark, comment = adjustments.get(("points", task.name)), _get_comment(task.name, adjustments)
        if task.name in dropped_tasks or not (mark or comment):
            continue
        weight = compute_task_weight(task, tasks, max_score, dropped_tasks)
        if mark and "/" in mark.value:
            # The value is "points/weight", so it keeps its proportion when a dropped task changes the weight.
            points, original_weight = map(float, mark.value.split("/"))
            points = weight * (points / original_weight)
            marks.append(TaskMark(task.name, points, weight, comment, (), mark.author, mark.work != code_digest))
        else:
            marks.append(TaskMark(task.name, None, weight, comment))
    return tuple(marks)


def _get_comment(task_name: str, adjustments: TaskAdjustments) -> str:
    comment = adjustments.get(("task-comment", task_name))
    return comment.value if comment else ""
