"""Encoders for `results.json` and `grades.csv`."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import msgspec

from grader.core.spreadsheet_text import escape_formula
from grader.gradebook.grades import Grade
from grader.reports.filters import encode_page

FORMAT_VERSION = 1
CSV_COLUMNS = (
    "student",
    "name",
    "exercise",
    "status",
    "score",
    "max_score",
    "raw_score",
    "penalty",
    "late",
    "reason",
    "comment",
    "report",
)


def encode_results_json(grades: Sequence[Grade]) -> bytes:
    """Encode `grades` with one result per line, so that two runs can be compared with diff."""
    rows = b",\n".join(msgspec.json.encode(_build_row(grade)) for grade in grades)
    return b'{"format": %d, "results": [\n%b\n]}\n' % (FORMAT_VERSION, rows)


def _build_row(grade: Grade) -> dict[str, Any]:
    return {
        "student": grade.student,
        "name": grade.name,
        "exercise": grade.exercise,
        "status": grade.status,
        "score": grade.score,
        "max_score": grade.max_score,
        "raw_score": grade.raw_score,
        "penalty": grade.penalty,
        "late": grade.late,
        "reason": grade.reason,
        "raw_status": grade.raw_status,
        "submitted": grade.submitted,
        "overridden": grade.overridden,
        "comment": grade.comment,
        "dropped": grade.dropped,
        "findings": grade.findings,
        "flags": grade.flags,
        "confinement": grade.confinement,
        "report": grade.report,
        "tasks": {task.name: task.verdict for task in grade.tasks},
        "automatic_score": grade.automatic_score,
        "manual": {mark.name: mark.points for mark in grade.manual},
        "task_points": {mark.name: round(mark.points, 6) for mark in grade.adjusted_tasks if mark.points is not None},
        "bonus": grade.bonus,
        "execution": {task.name: task.execution for task in grade.tasks if task.execution},
        "counterexamples": [
            {"task": example.task, "call": example.call, "expected": example.expected, "actual": example.actual}
            for example in grade.counterexamples
        ],
        "groups": {signature.task: signature.id for signature in grade.failure_signatures},
    }


def encode_grades_csv(grades: Sequence[Grade]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    writer.writerows([escape_formula(row[column]) for column in CSV_COLUMNS] for row in map(_build_row, grades))
    return encode_page("\ufeff" + buffer.getvalue())  # Excel needs the byte order mark to detect UTF-8
