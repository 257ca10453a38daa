"""The table of unmarked answers that a marker without access fills in for `grader adjust --from`."""

import csv
import io
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.models import AnswerPart
from grader.core.spreadsheet_text import escape_formula
from grader.gradebook.repository import Gradebook
from grader.reports.filters import encode_page, format_number, truncate_text
from grader.review.answer_groups import get_answer_digest, get_mark_state, group_answers

_HEADINGS = (
    "student",
    "exercise",
    "task",
    "prompt",
    "rubric",
    "answer",
    "out of",
    "points",
    "comment",
    "author",
    "answer id",
)
_MAX_CELL_CHARACTERS = 30_000  # Excel's limit is 32,767


def write_marking_table(directory: Path, output_path: Path) -> int:
    """Write a CSV file with a row for each answer that awaits a marker, and return the number of rows."""
    if output_path.exists():
        raise GraderError(f"{output_path} exists, and may hold marks. Give --table the name of a new file.")
    rows = []
    with Gradebook.open(directory, access="adjustments") as gradebook:
        for (exercise, task), groups in group_answers(gradebook.get_grades()).items():
            definition = next(item for item in gradebook.manual_tasks[exercise] if item.name == task)
            rubric = "\n".join(f"({format_number(item.points)}) {item.text}" for item in definition.rubric)
            for student_ids, mark in groups:
                if get_mark_state(mark) not in ("unmarked", "changed"):
                    continue
                result = gradebook.get_result(student_ids[0], exercise)
                parts = next((answer.parts for answer in result.answers if answer.task == task), ()) or result.document
                text = truncate_text("\n\n".join(map(_format_part, parts)), _MAX_CELL_CHARACTERS)
                answer_id = f"#{get_answer_digest(mark)}"  # the prefix keeps a spreadsheet from reading it as a number
                cells = exercise, task, mark.prompt, rubric, text, format_number(mark.max_points), "", "", "", answer_id
                rows += [(student_id, *cells) for student_id in student_ids]
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_HEADINGS, *(map(escape_formula, row) for row in rows)])
    with output_path.open("xb") as file:
        file.write(encode_page("\ufeff" + buffer.getvalue()))
    return len(rows)


def _format_part(part: AnswerPart) -> str:
    return (
        f"[{'An image' if part.kind == 'image' else 'A table'}: see the submission.]"
        if part.kind in ("image", "html")
        else part.content
    )
