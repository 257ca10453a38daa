"""The decisions screen and the student panel. Their actions are the fields of `grader adjust`, validated alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from grader.core.errors import GraderError
from grader.gradebook.adjustment_validation import AdjustmentBatch
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.grades import Grade, describe_stale_mark, list_review_items, summarize_flag
from grader.gradebook.mark_validation import find_replaced_adjustments, list_task_names
from grader.gradebook.repository import Gradebook
from grader.reports.filters import format_grade, format_inline_code, truncate_text
from grader.reports.group_view import build_group_views
from grader.review.protocol import Author, ConflictError, Json, ShortText
from grader.review.work_view import render_work

_MAX_MESSAGE_CHARACTERS = 1_000
_MAX_SEARCH_RESULTS = 50


class SearchRequest(Struct, kw_only=True):
    search: ShortText = ""


class StudentRequest(Struct, kw_only=True):
    student: str
    exercise: str


class AdjustRequest(Struct, kw_only=True):
    author: Author
    changes: Annotated[list[dict[str, str]], Meta(min_length=1)]  # each is keyed by the options of `grader adjust`
    replace: tuple[int, ...] = ()  # the numbers of the adjustments that the marker has agreed to replace

    @property
    def students(self) -> set[str]:
        return {change.get("student", "") for change in self.changes}


def count_decisions(grades: Sequence[Grade]) -> int:
    return len({(student_id, exercise) for student_id, exercise, _ in list_review_items(grades)})


def list_decisions(gradebook: Gradebook) -> Json:
    """Return the decisions of index.html with the actions that settle each, and the groups with the same mistake."""
    grades = gradebook.get_grades()
    grades_by_key = {(grade.student, grade.exercise): grade for grade in grades}
    rows_by_problem: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for student_id, exercise, message in list_review_items(grades):
        grade = grades_by_key[student_id, exercise]
        tasks = [task for decision in grade.decisions if decision.message == message for task in decision.tasks]
        row = _describe_grade(grade) | {"tasks": tasks, "actions": list(_iter_actions(grade, message))}
        rows_by_problem[exercise, message].append(row)
    return {
        "decisions": [
            {"exercise": exercise, "message": _render_message(message), "rows": rows}
            for (exercise, message), rows in rows_by_problem.items()
        ],
        "mistakes": _list_mistakes(gradebook, grades),
    }


def _iter_actions(grade: Grade, message: str) -> Iterator[Json]:
    def create_action(label: str, *changes: dict[str, str]) -> Json:
        scope = {"student": grade.student, "exercise": grade.exercise}
        return {"label": label, "changes": [scope | change for change in changes]}

    if grade.score is None and message.startswith("Not graded"):
        yield from (create_action(f"Grade {path}", {"file": path}) for path in grade.candidates)
    for decision in grade.decisions:
        if decision.message == message:
            if decision.file:
                yield create_action(f"Grade {decision.file}", {"file": decision.file})
            elif changes := [
                {"task": task.name, "points": "100%"}
                for task in grade.tasks
                if task.name in decision.tasks and task.points and task.name not in grade.dropped
            ]:
                yield create_action("Accept: give the points", *changes)
            yield create_action("Reject: keep the mark" if decision.tasks else "Dismiss", {"dismiss": message})
    if message in map(summarize_flag, grade.flags):
        yield create_action("Dismiss", {"dismiss": message})
    for mark in (*grade.manual, *grade.adjusted_tasks):
        if mark.is_stale and message == describe_stale_mark(mark):
            if mark.answer:
                yield {"label": "Read the new answer", "task": mark.name}
            else:
                yield create_action("Keep the points", {"task": mark.name, "points": f"{mark.points:.6f}"})
    if "`--extension`" in message:
        yield create_action("Waive the lateness", {"extension": "waived"})


def _list_mistakes(gradebook: Gradebook, grades: Sequence[Grade]) -> list[Json]:
    """Return the groups that fail a task in the same way or have the same finding, largest first."""
    mistakes = []
    for exercise in sorted({grade.exercise for grade in grades}):
        exercise_grades = [grade for grade in grades if grade.exercise == exercise]
        for group in build_group_views(gradebook, exercise_grades):
            message = f"They fail `{group.task}` in the same way."
            if example := group.counterexample:
                message += f" `{example.call}` gave `{example.actual}` instead of `{example.expected}`."
            mistakes.append(_describe_mistake(group.members, group.task, message) | {"code": group.code})
        grades_by_label: dict[str, list[Grade]] = defaultdict(list)
        for grade in exercise_grades:
            for label in grade.findings:
                grades_by_label[label].append(grade)
        for label, members in grades_by_label.items():
            findings = gradebook.get_result(members[0].student, exercise).findings
            if len(members) > 1 and (finding := next((item for item in findings if item.label == label), None)):
                mistakes.append(_describe_mistake(members, _find_shared_task(finding.tasks, members), finding.message))
    return sorted(mistakes, key=lambda mistake: -len(mistake["rows"]))


def _find_shared_task(task_names: Sequence[str], members: Sequence[Grade]) -> str:
    """Return the first of `task_names` that all `members` fail and that counts, or an empty string."""
    failed_names = [{task.name for task in grade.tasks if task.verdict != "passed"} for grade in members]
    shared_names = set.intersection(*failed_names).difference(members[0].dropped)
    return next((name for name in task_names if name in shared_names), "")


def _describe_mistake(members: Sequence[Grade], task: str, message: str) -> Json:
    """Describe a group whose comment goes on `task`, or on the whole exercise if `task` is empty."""
    comments = [mark.comment for grade in members for mark in grade.adjusted_tasks if mark.name == task]
    return {
        "exercise": members[0].exercise,
        "task": task,
        "message": _render_message(message),
        "rows": list(map(_describe_grade, members)),
        "comments": Counter(filter(None, comments if task else (grade.comment for grade in members))).most_common(3),
    }


def _render_message(message: str) -> str:
    return str(format_inline_code(truncate_text(message, _MAX_MESSAGE_CHARACTERS)))


def _describe_grade(grade: Grade) -> Json:
    return {"student": grade.student, "name": grade.name, "exercise": grade.exercise, "standing": format_grade(grade)}


def search_students(gradebook: Gradebook, request: SearchRequest) -> Json:
    words = request.search.casefold().split()
    grades = [
        grade
        for grade in gradebook.get_grades()
        if all(
            word in f"{grade.student} {grade.name} {grade.exercise} {format_grade(grade)}".casefold() for word in words
        )
    ]
    return {"rows": list(map(_describe_grade, grades[:_MAX_SEARCH_RESULTS])), "count": len(grades)}


def describe_student(gradebook: Gradebook, request: StudentRequest) -> Json:
    grade = next((grade for grade in gradebook.get_grades() if grade.exercise == request.exercise), None)
    if grade is None:
        raise GraderError(f"{request.student} no longer has a result for {request.exercise}. Reload the page.")
    result = gradebook.get_result(grade.student, grade.exercise)
    adjustments = gradebook.active_adjustments.get_applicable_adjustments(grade.student, grade.exercise)
    return _describe_grade(grade) | {
        "notes": [
            _render_message(text) for text in (grade.late, *grade.questions, *map(summarize_flag, grade.flags)) if text
        ],
        "tasks": list_task_names(grade),
        "files": sorted({*grade.candidates, *result.files}),
        "adjustments": [_describe_adjustment(adjustment) for adjustment in adjustments if adjustment.student],
        "work": render_work(grade, result),
    }


def adjust_grades(gradebook: Gradebook, request: AdjustRequest) -> list[Adjustment]:
    """Record all of the changes or none. `gradebook` is open for the students that they name."""
    with gradebook.lock_adjustments():
        batch = AdjustmentBatch(gradebook, gradebook.get_grades())
        for change in request.changes:
            batch.add_fields(change | {"author": request.author})
        if not (adjustments := batch.get_adjustments()):
            raise GraderError("The value is empty. Enter one, or undo the adjustment instead.")
        replaced_adjustments = find_replaced_adjustments(adjustments, gradebook.active_adjustments)
        if any(adjustment.number not in request.replace for adjustment in replaced_adjustments):
            raise ConflictError({"adjustments": list(map(_describe_adjustment, replaced_adjustments))})
        return gradebook.record_adjustments(adjustments)


def _describe_adjustment(adjustment: Adjustment) -> Json:
    subject = " for ".join(filter(None, (adjustment.kind, adjustment.task)))
    return {"number": adjustment.number, "text": f"{subject}: {adjustment.description}", "author": adjustment.author}
