"""The answers to each manual task across the class, with identical ones grouped."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from grader.gradebook.grades import Grade
from grader.gradebook.task_marks import TaskMark

MarkState = Literal["unmarked", "changed", "marked", "untouched"]
QuestionKey = tuple[str, str]  # (exercise, task)


class AnswerGroup(NamedTuple):
    """Students who have the same answer and the same mark. Marking the group never hides an individual mark."""

    student_ids: list[str]
    mark: TaskMark


def get_answer_digest(mark: TaskMark) -> str:
    return mark.answer.digest if mark.answer else ""


def get_mark_state(mark: TaskMark) -> MarkState:
    if mark.points is None:
        return "unmarked"
    if mark.is_stale:
        return "changed"
    return "marked" if mark.author else "untouched"


def group_answers(grades: Iterable[Grade]) -> dict[QuestionKey, list[AnswerGroup]]:
    """Return the groups of each question, ordered by digest so that the order says nothing about the students.

    Untouched answers come last. A task that cannot affect a student's score is omitted.
    """
    groups: dict[QuestionKey, dict[object, AnswerGroup]] = defaultdict(dict)
    for grade in grades:
        for mark in grade.manual:
            if grade.raw_status != "graded" or grade.overridden or mark.name in grade.dropped or not mark.answer:
                continue
            identity = mark.answer.digest or mark.answer.state == "untouched" or grade.student
            key = identity, mark.points, mark.rubric, mark.comment, get_mark_state(mark)
            question_groups = groups[grade.exercise, mark.name]
            question_groups.setdefault(key, AnswerGroup([], mark)).student_ids.append(grade.student)
    return {
        question_key: sorted(question_groups.values(), key=lambda group: get_answer_digest(group.mark) or "~")
        for question_key, question_groups in groups.items()
    }
