"""Sums each student's grades on the selected exercises."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum

from grader.core.models import Student, SubmissionMetadata
from grader.gradebook.grades import Grade


@dataclass(frozen=True)
class StudentTotal:
    """One student's total score on the selected exercises."""

    student: Student
    metadata: SubmissionMetadata
    score_fraction: float | None  # of the maximum score; None if there is no score to export
    warning: str  # why `score_fraction` is None, or a caveat about its value
    grades: Sequence[Grade]


def compute_totals(students: Mapping[str, Student], grades: Sequence[Grade]) -> list[StudentTotal]:
    # Scored grades sort last, so their `max_score` takes precedence if an exercise's maximum has changed.
    sorted_grades = sorted(grades, key=lambda grade: grade.score is not None)
    max_scores = {grade.exercise: grade.max_score for grade in sorted_grades}
    grades_by_student: dict[str, list[Grade]] = defaultdict(list)
    for grade in grades:
        grades_by_student[grade.student].append(grade)
    totals = []
    for student_id, student_grades in grades_by_student.items():
        metadata = next((grade.receipt for grade in student_grades if grade.receipt.entry), student_grades[0].receipt)
        score_fraction, warning = _compute_score_fraction(student_grades, max_scores)
        totals.append(StudentTotal(students[student_id], metadata, score_fraction, warning, student_grades))
    return totals


def _compute_score_fraction(grades: list[Grade], max_scores: dict[str, float]) -> tuple[float | None, str]:
    """Return one student's total score as a fraction of the maximum, and a warning that may be empty.

    A missing exercise counts as 0. The fraction is None if any exercise awaits staff action, if no exercise has a
    score, or if the maximum is 0.
    """
    scored_grades = [grade for grade in grades if grade.score is not None]
    if pending_grades := [grade for grade in grades if grade.score is None and grade.status != "missing"]:
        return None, ", ".join(f"{grade.exercise} is not graded ({grade.status})" for grade in pending_grades)
    missing_exercises = sorted(max_scores.keys() - {grade.exercise for grade in scored_grades})
    if not scored_grades:
        return None, f"they have no work on {', '.join(missing_exercises)}"
    max_total = fsum(grade.max_score for grade in scored_grades)
    max_total += fsum(max_scores[exercise] for exercise in missing_exercises)
    if not max_total:
        return None, "the maximum score is 0"
    warnings = [f"has no work on {exercise}, which counts as 0" for exercise in missing_exercises]
    warnings += [
        f"has a grade that needs review: {question.rstrip('.')}"
        for grade in scored_grades
        for question in grade.questions
    ]
    return fsum(grade.score or 0 for grade in scored_grades) / max_total, " and ".join(warnings)
