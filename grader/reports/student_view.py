"""The template context of a student's feedback.

Student templates receive only these records, so even a course's custom template cannot leak staff-only data.
The field names of the records and their order are part of the template API.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from markupsafe import Markup
from msgspec.structs import replace

from grader.core.models import (
    Counterexample,
    Finding,
    FrozenStruct,
    SkippedStatement,
    SourceLocation,
    Status,
    SubmissionResult,
    TaskResult,
    TestResult,
    Verdict,
)
from grader.core.redaction import redact_repeated_errors
from grader.gradebook.grades import Grade
from grader.gradebook.manual_tasks import RubricItem
from grader.gradebook.task_marks import TaskMark
from grader.reports.code_listing import render_listing
from grader.reports.filters import format_number, format_verdict, truncate_text

TaskState = Literal[
    "repaired", "already worked", "still to repair", "solved", "still to solve", "broken by you", "not counted"
]

_MAX_PROMPT_CHARACTERS = 600
_NEXT_STEP_BY_UNGRADED_STATUS = {
    "missing": "If you did submit this exercise, tell your instructor.",
    "unreadable": "Ask your instructor whether you can send it again. `grader submit` checks a file before you do.",
    "needs-review": "Your instructor will look at it. This is not a zero.",
    "error": "The fault is not yours, and this is not a zero. Your instructor will grade it again.",
}


class TaskFeedback(FrozenStruct, frozen=True):
    name: str
    worth: str  # the task's share of the maximum score, such as "worth 2.5"; empty if it earns no points
    verdict: Verdict
    state: TaskState
    hidden: list[TestResult]  # one hidden test per title, without `detail`
    public: list[TestResult]  # the first failed public test of each title
    findings: list[Finding]
    counterexample: Counterexample | None = None


class ManualFeedback(FrozenStruct, frozen=True):
    """A manual task on a student's page."""

    name: str
    prompt: str
    status: Status  # "graded" or "unmarked"
    score: float | None
    max_score: float
    rubric: tuple[RubricItem, ...]  # the items that were applied
    comment: str
    remark: str  # why the task has no points, or does not count


class Feedback(FrozenStruct, frozen=True):
    """One exercise on a student's page."""

    name: str
    title: str
    status: Status
    score: float | None
    max_score: float
    percent: int  # `score` as a percentage of `max_score`; 0 if there is no score
    remarks: list[str]  # why there is no score, or the override, lateness and attempt behind it
    comment: str
    next_step: str
    tasks: list[TaskFeedback]
    public: list[TestResult]  # failed public tests that belong to no task in `tasks`
    findings: list[Finding]  # findings that belong to no task in `tasks`
    skipped: tuple[SkippedStatement, ...]
    code: Markup
    diff: Markup
    manual: tuple[ManualFeedback, ...] = ()


def build_feedback(grade: Grade, result: SubmissionResult, max_characters: int) -> Feedback:
    """Build the student's view of `result`. `max_characters` is passed to `render_listing`."""
    hidden_tests_by_task = _group_tests_by_task(result.hidden)
    public_failures_by_task = _group_tests_by_task(test for test in result.public if test.verdict != "passed")
    task_names = {task.name for task in result.tasks}
    findings_by_task: dict[str, list[Finding]] = {}  # the key "" holds the findings that belong to no task
    for finding in result.findings:
        for task_name in task_names.intersection(finding.tasks) or [""]:
            findings_by_task.setdefault(task_name, []).append(finding)

    accepted_tasks = {mark.name for mark in grade.adjusted_tasks if mark.points == mark.max_points}
    counterexamples = {example.task: example for example in result.counterexamples}
    tasks = []
    for task in result.tasks:
        if task.name in accepted_tasks:
            task = replace(task, verdict="passed")
        public_failures = public_failures_by_task.pop(task.name, [])
        public_hints = {test.hint for test in public_failures}
        tasks.append(
            TaskFeedback(
                name=task.name,
                worth=_format_task_points(task, result, grade.dropped),
                verdict=task.verdict,
                state=_get_task_state(task, grade.dropped, from_scratch=result.from_scratch),
                hidden=_redact_hidden_tests(hidden_tests_by_task.get(task.name, ()), public_hints),
                public=public_failures,
                findings=findings_by_task.get(task.name, []),
                counterexample=None if task.verdict == "passed" else counterexamples.get(task.name),
            )
        )
    unassigned_failures = [test for tests in public_failures_by_task.values() for test in tests]
    listing = render_listing(result.code, result.handout, _iter_annotations(result, tasks), max_characters)
    return Feedback(
        name=grade.exercise,
        title=grade.title or grade.exercise,
        status=grade.status,
        score=grade.score,
        max_score=grade.max_score,
        percent=round(100 * grade.score / grade.max_score) if grade.score and grade.max_score else 0,
        remarks=list(filter(None, _iter_remarks(grade, result))),
        comment=grade.comment,
        next_step=_suggest_next_step(grade, tasks, result, matches_handout=listing.matches_handout),
        tasks=tasks,
        public=unassigned_failures,
        findings=findings_by_task.get("", []),
        skipped=result.skipped,
        code=listing.code,
        diff=listing.diff,
        manual=tuple(_build_manual_feedback(mark, grade) for mark in grade.manual if _is_shown(mark, grade)),
    )


def _is_shown(mark: TaskMark, grade: Grade) -> bool:
    """Return False for a manual task that will never be marked, because of an override or an ungraded submission."""
    return grade.status == "unmarked" or bool(mark.comment) or (mark.points is not None and grade.score is not None)


def _build_manual_feedback(mark: TaskMark, grade: Grade) -> ManualFeedback:
    remark = ""
    if mark.name in grade.dropped:
        remark = "This question is not counted."
    elif mark.answer and mark.answer.state == "untouched" and not mark.points:
        remark = "The answer was left as it was handed out."
    return ManualFeedback(
        name=mark.name,
        prompt=truncate_text(mark.prompt.strip(), _MAX_PROMPT_CHARACTERS),
        status="unmarked" if mark.points is None else "graded",
        score=mark.points,
        max_score=mark.max_points,
        rubric=mark.rubric,
        comment=mark.comment,
        remark=remark,
    )


def _group_tests_by_task(tests: Iterable[TestResult]) -> dict[str, list[TestResult]]:
    """Group `tests` by task, keeping one per title: the first that failed, or the last if all passed."""
    tests_by_task: dict[str, dict[str, TestResult]] = {}
    for test in tests:
        tests_by_title = tests_by_task.setdefault(test.task, {})
        if test.title not in tests_by_title or tests_by_title[test.title].verdict == "passed":
            tests_by_title[test.title] = test
    return {task: list(tests_by_title.values()) for task, tests_by_title in tests_by_task.items()}


def _redact_hidden_tests(tests: Iterable[TestResult], shown_hints: set[str]) -> list[TestResult]:
    """Copy one task's hidden `tests` field by field, so that only the fields named here reach a student.

    The task keeps one error and its location. A hint in `shown_hints` is omitted, and any other is added to that set.
    """
    redacted_tests = []
    for test in redact_repeated_errors(tests):
        if test.verdict == "passed":
            redacted_tests.append(TestResult(test.task, test.title, test.verdict))
            continue
        hint = "" if test.hint in shown_hints else test.hint
        redacted_tests.append(TestResult(test.task, test.title, test.verdict, hint, test.error, test.place))
        shown_hints.add(test.hint)
    return redacted_tests


def _get_task_state(task: TaskResult, dropped_tasks: Sequence[str], *, from_scratch: bool) -> TaskState:
    if task.name in dropped_tasks:
        return "not counted"
    if task.verdict == "passed":
        return "already worked" if task.given else "solved" if from_scratch else "repaired"
    return "broken by you" if task.given else "still to solve" if from_scratch else "still to repair"


def _format_task_points(task: TaskResult, result: SubmissionResult, dropped_tasks: Sequence[str]) -> str:
    """Format the share of the maximum score that `task` earns, or return an empty string if it earns none.

    A task that the handout passes earns nothing, although breaking it loses points.
    """
    if task.given or task.name in dropped_tasks or not task.points:
        return ""
    earnable_points = sum(
        other_task.points
        for other_task in result.tasks
        if not other_task.given and other_task.name not in dropped_tasks
    )
    return f"worth {format_number(round(result.max_score * task.points / earnable_points, 2))}"


def _iter_remarks(grade: Grade, result: SubmissionResult) -> Iterator[str]:
    yield result.reason
    if grade.overridden:
        yield "Your instructor set this mark."
    elif grade.penalty and grade.raw_score:
        yield (
            f"Your work earned {format_number(grade.raw_score)}. "
            f"It was {grade.late}, which cost {format_number(grade.penalty)}."
        )
    elif grade.late:
        yield f"Your work was {grade.late}."
    if grade.status == "unmarked" and grade.automatic_score is not None:
        yield (
            f"The tests gave you {format_number(grade.automatic_score)} of {format_number(grade.automatic_max_score)}. "
            "Your total follows when staff have marked the questions below."
        )
    for mark in grade.adjusted_tasks:
        if mark.points is not None:
            points, max_points = (format_number(round(value, 2)) for value in (mark.points, mark.max_points))
            yield f"Staff gave `{mark.name}` {points} of {max_points}."
        if mark.comment:
            yield f"Staff commented on `{mark.name}`: {mark.comment}"
    if grade.bonus and grade.score is not None:
        yield f"This includes a {'bonus' if grade.bonus > 0 else 'deduction'} of {format_number(abs(grade.bonus))}."
    if grade.receipt.attempt:
        yield f"This is {grade.receipt.attempt}."


def _iter_annotations(result: SubmissionResult, tasks: Sequence[TaskFeedback]) -> Iterator[tuple[SourceLocation, str]]:
    """Yield (location, message) for each message to show in the code listing."""
    for statement in result.skipped:
        yield statement.place, f"Skipped because of {statement.error}: {truncate_text(statement.message, 300)}"
    for finding in result.findings:
        if finding.place:
            yield finding.place, finding.message
    for task in tasks:
        for test in (*task.public, *task.hidden):
            if test.place and test.error:
                yield test.place, f"{test.error} was raised here."
        if (example := task.counterexample) and example.place:
            yield example.place, f"{example.actual.partition(':')[0]} was raised here."


def _suggest_next_step(
    grade: Grade,
    tasks: Sequence[TaskFeedback],
    result: SubmissionResult,
    *,
    matches_handout: bool,
) -> str:
    if grade.raw_status != "graded":
        return "" if grade.overridden else _NEXT_STEP_BY_UNGRADED_STATUS[grade.raw_status]
    failed_tasks = [task for task in tasks if task.state in ("broken by you", "still to repair", "still to solve")]
    if not failed_tasks:
        return f"Nothing is left to {'solve' if result.from_scratch else 'repair'}. Well done."
    if matches_handout:
        return "This is the handout, unchanged. Check that you saved your work and submitted the right file."
    failed_task_names = {task.name for task in failed_tasks}
    has_missing_definition = any(task.verdict == "missing" for task in failed_tasks)
    for statement in result.skipped:  # the first that a task needs is the cause of the later ones
        suggestion = f"Start at {statement.place}. It was skipped because of {statement.error}, and tasks need it."
        if failed_task_names.intersection(statement.tasks):
            reason = truncate_text(statement.message, 300).rstrip(".")
            return f"{suggestion} The reason: {reason}." if reason else suggestion
        # A result stored by 0.1.0 has neither `files` nor the `tasks` of its statements.
        if not result.files and (
            failed_task_names.intersection(statement.defines) or (has_missing_definition and statement.defines)
        ):
            return suggestion

    # Prefer a regression, then a task that has a finding.
    first_task = min(failed_tasks, key=lambda task: (task.state != "broken by you", not task.findings))
    regression_note = ", which worked in the handout" if first_task.state == "broken by you" else ""
    suggestion = f"Start with `{first_task.name}`{regression_note}."
    if first_task.findings:
        return f"{suggestion} {first_task.findings[0].message}"
    if (example := first_task.counterexample) and not example.note:
        actual = f"raised {example.actual.partition(':')[0]}" if example.raised else f"gave {example.actual}"
        verb = "raise" if example.should_raise else "give"
        return f"{suggestion} `{example.call}` {actual}, and should {verb} {example.expected}."
    for test in (*first_task.public, *first_task.hidden):
        if test.verdict != "passed":
            explanation = test.hint or f"This check fails ({format_verdict(test.verdict)}): {test.title}"
            return f"{suggestion} {explanation}"
    return suggestion
