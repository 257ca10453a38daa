"""The template context of `index.html`, the staff's overview of the class.

The field names of these records and their order are part of the template API: templates unpack them as tuples.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from grader.gradebook.grades import Grade, count_unmarked_answers, list_review_items
from grader.gradebook.origins import OriginRepository
from grader.gradebook.repository import Gradebook
from grader.reports.filters import truncate_text
from grader.reports.group_view import build_group_views

_HISTOGRAM_BIN_COUNT = 10
_MAX_MISCONCEPTIONS = 8
_MAX_MESSAGE_CHARACTERS = 500


class ReviewItem(NamedTuple):
    """A problem that needs a staff decision."""

    exercise: str
    text: str
    marks: list[Grade]  # the grades that have this problem


class GradeRow(NamedTuple):
    """One row of the table of students."""

    mark: Grade
    failing: str  # comma-separated names of the failed tasks, without dropped ones
    notes: str  # comma-separated: review state, override, lateness and finding labels
    undecided: bool  # whether the grade has a review item


class PassRate(NamedTuple):
    task: str
    passed: int  # number of graded submissions that passed the task
    percent: int
    dropped: bool


class Misconception(NamedTuple):
    """A finding, counted over the class."""

    label: str
    message: str  # from the first student who has the finding
    students: int  # number of students who have the finding


class ExerciseStatistics(NamedTuple):
    name: str
    title: str
    max_score: float
    statuses: dict[str, int]  # number of grades by status, most frequent first
    mean: float | None
    median: float | None
    bands: list[int]  # histogram: number of scores in each tenth of the maximum; the last bin includes the maximum
    tasks: list[PassRate]  # lowest pass rate first
    misconceptions: list[Misconception]  # most frequent first


def build_class_view(gradebook: Gradebook, grades: Sequence[Grade]) -> dict[str, object]:
    """Return the variables of `index.html`."""
    grades_by_exercise: dict[str, dict[str, Grade]] = defaultdict(dict)
    for grade in grades:
        grades_by_exercise[grade.exercise][grade.student] = grade
    grades_by_problem: dict[tuple[str, str], list[Grade]] = defaultdict(list)
    keys_to_review = set()
    for student_id, exercise, message in list_review_items(grades):
        problem = exercise, truncate_text(message, _MAX_MESSAGE_CHARACTERS)
        grades_by_problem[problem].append(grades_by_exercise[exercise][student_id])
        keys_to_review.add((student_id, exercise))
    return {
        "title": gradebook.directory.resolve().name,
        "students": len({grade.student for grade in grades}),
        "decisions": [
            ReviewItem(exercise, message, affected_grades)
            for (exercise, message), affected_grades in grades_by_problem.items()
        ],
        "undecided": keys_to_review,
        "withdrawals": OriginRepository(gradebook).get_withdrawals(),
        "handout_counts": {
            exercise: sorted(
                Counter(grade.handout_version for grade in by_student.values() if grade.handout_version).items()
            )
            for exercise, by_student in grades_by_exercise.items()
        },
        "groups": {
            exercise: build_group_views(gradebook, list(by_student.values()))
            for exercise, by_student in grades_by_exercise.items()
        },
        "unmarked": count_unmarked_answers(grades),
        "exercises": [
            _compute_statistics(gradebook, list(grades_by_exercise[exercise].values()))
            for exercise in sorted(grades_by_exercise)
        ],
        "rows": [_build_row(grade, needs_review=(grade.student, grade.exercise) in keys_to_review) for grade in grades],
    }


def _build_row(grade: Grade, *, needs_review: bool) -> GradeRow:
    failed_tasks = [task.name for task in grade.tasks if task.verdict != "passed" and task.name not in grade.dropped]
    notes = (
        "needs a decision" if needs_review else "",
        "overridden" if grade.overridden else "",
        grade.late,
        *grade.findings,
    )
    return GradeRow(grade, ", ".join(failed_tasks), ", ".join(filter(None, notes)), needs_review)


def _compute_statistics(gradebook: Gradebook, grades: Sequence[Grade]) -> ExerciseStatistics:
    """Summarize `grades`, which all belong to one exercise."""
    scores = [grade.score for grade in grades if grade.score is not None]
    return ExerciseStatistics(
        name=grades[0].exercise,
        title=next((grade.title for grade in grades if grade.title), grades[0].exercise),
        max_score=max(grade.max_score for grade in grades),
        statuses=dict(Counter(grade.status for grade in grades).most_common()),
        mean=round(fmean(scores), 2) if scores else None,
        median=median(scores) if scores else None,
        bands=_compute_histogram(grades),
        tasks=_compute_pass_rates([grade for grade in grades if grade.raw_status == "graded"]),
        misconceptions=_find_common_misconceptions(gradebook, grades),
    )


def _compute_histogram(grades: Sequence[Grade]) -> list[int]:
    fractions = (grade.score / grade.max_score for grade in grades if grade.score is not None and grade.max_score)
    bin_counts = Counter(
        min(int(round(fraction * _HISTOGRAM_BIN_COUNT, 6)), _HISTOGRAM_BIN_COUNT - 1) for fraction in fractions
    )
    return [bin_counts[index] for index in range(_HISTOGRAM_BIN_COUNT)]


def _compute_pass_rates(grades: Sequence[Grade]) -> list[PassRate]:
    attempt_counts = Counter(task.name for grade in grades for task in grade.tasks)
    pass_counts = Counter(task.name for grade in grades for task in grade.tasks if task.verdict == "passed")
    pass_rates = [
        PassRate(task, pass_counts[task], 100 * pass_counts[task] // attempt_count, dropped=task in grades[0].dropped)
        for task, attempt_count in attempt_counts.items()
    ]
    return sorted(pass_rates, key=lambda pass_rate: pass_rate.percent)


def _find_common_misconceptions(gradebook: Gradebook, grades: Sequence[Grade]) -> list[Misconception]:
    label_counts = Counter(label for grade in grades for label in grade.findings)
    misconceptions = []
    for label, student_count in label_counts.most_common(_MAX_MISCONCEPTIONS):
        # A grade has only the labels, so the message comes from one student's full result.
        example_grade = next(grade for grade in grades if label in grade.findings)
        findings = gradebook.get_result(example_grade.student, example_grade.exercise).findings
        message = next(finding.message for finding in findings if finding.label == label)
        misconceptions.append(Misconception(label, truncate_text(message, _MAX_MESSAGE_CHARACTERS), student_count))
    return misconceptions
