"""The manual task of `grader demo`, and the sample students' answers to it."""

import shutil
from pathlib import Path

from grader.course.exercise import Course, Exercise
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.grades import Grade
from grader.gradebook.repository import Gradebook
from grader.reports.writer import ReportWriter

_MANUAL_TASK = """
[[manual]]
name = "explain-accuracy"
points = 3
prompt = "One patient in 100 is ill. Why can a test with 99% accuracy be useless, and which metric shows it?"
rubric = [
    { points = 1, text = "Names the class imbalance" },
    { points = 1, text = "Gives a test that always answers `healthy`" },
    { points = 1, text = "Chooses recall or another metric that exposes it" },
]
"""
COMPLETE_ANSWER = (
    "The classes are imbalanced, so a test that always answers *healthy* is right 99 times in 100. "
    r"Its recall shows the problem: $$\frac{TP}{TP + FN} = \frac{0}{0 + 1} = 0$$"
)
OTHER_ANSWERS = (
    "Because almost everyone is healthy.",
    r"Answer *healthy* every time. Then $\text{accuracy} = \frac{TP + TN}{n} = 0.99$, but **recall** is $0$.",
    "99% is not enough in medicine. It should be 99.9%.",
    "The data is imbalanced:\n\n| | ill | healthy |\n|---|---|---|\n| test says healthy | 1 | 99 |\n\nUse recall.",
    "Because almost everyone is healthy.",
    r"Use $F_1 = \frac{2PR}{P + R}$, which ignores the true negatives.",
    "The test has overfitted. Specificity would show that.",
)


def write_sample_course(exercise: Exercise, course_directory: Path) -> Exercise:
    """Copy `exercise` into a course of its own with a manual task, and return the copy."""
    copy = Exercise(course_directory, exercise.name)
    for source, target in (
        (exercise.exercise_directory, copy.exercise_directory),
        (exercise.solution_directory, copy.solution_directory),
    ):
        shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    copy.config_path.write_bytes(exercise.config_path.read_bytes() + _MANUAL_TASK.encode())
    return Course(course_directory).get_exercise(exercise.name)


def mark_complete_answers(output_directory: Path) -> list[Grade]:
    """Give every rubric item to the sample students who have `COMPLETE_ANSWER`, and return all grades."""
    with Gradebook.open(output_directory) as gradebook:
        gradebook.record_adjustments(
            Adjustment(
                "points",
                grade.student,
                grade.exercise,
                value="",
                work=mark.answer.digest,
                task=mark.name,
                items=" ".join(item.id for item in gradebook.manual_tasks[grade.exercise][0].rubric),
                author="Sample marker",
            )
            for grade in gradebook.get_grades()
            for mark in grade.manual
            if mark.answer and mark.points is None and grade.student.split("-")[2] == "right"
        )
        return ReportWriter(gradebook).write_stale_reports()
