"""Matches students' totals to the rows of an LMS grade sheet and computes the new cell values."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from grader.core.models import Student
from grader.export.canvas_feedback import is_group_submission
from grader.export.totals import StudentTotal
from grader.lms.grade_columns import GradeColumn, detect_decimal_separator, get_max_points, parse_number
from grader.lms.moodle_worksheet import Participant
from grader.lms.roster import MOODLE_EDITABLE_HEADINGS, GradeSheet
from grader.lms.student_index import StudentIndex, StudentNotFoundError, format_student
from grader.lms.table import Row, normalize_text

_EXCUSED_VALUES = {"ex", "na", "excused", "exempt", "exempted"}
_FALSE_VALUES = {"no", "nein", "non"}
_GROUP_MEMBER_WARNING = (
    "has no entry of their own and was left unchanged: this is a group assignment, and Canvas files a group's work "
    "under one member. If they are in a group, give them that member's mark"
)
_OUTDATED_WARNING = (
    "was left unchanged: they changed their submission after it was downloaded. Download the submissions again, and "
    "grade them with this worksheet as --roster"
)


@dataclass
class CellUpdates:
    values_by_line: dict[int, str] = field(default_factory=dict)  # keyed by `Row.line_number`
    points_by_student: dict[str, float] = field(default_factory=dict)  # includes cells that are already correct
    replaced_count: int = 0  # cells that had another number
    warnings: list[str] = field(default_factory=list)


def match_totals(sheet: GradeSheet, totals: list[StudentTotal], warnings: list[str]) -> dict[str, StudentTotal]:
    """Return a mapping from student ids in `sheet` to totals.

    Totals that match no row, or that conflict with another total for the same row, are reported in `warnings`.
    """
    student_index = StudentIndex(student for _, student in sheet.student_rows)
    totals_by_student: dict[Student, list[StudentTotal]] = defaultdict(list)
    for total in totals:
        try:
            for student in student_index.find_students(total.student, total.metadata.lms):
                totals_by_student[student].append(total)
        except StudentNotFoundError as error:
            warnings.append(f"{format_student(total.student)} {error} in the sheet.")
    totals_by_id = {}
    for student, student_totals in totals_by_student.items():
        nonempty_totals = [
            total for total in student_totals if total.metadata.entry or total.score_fraction is not None
        ]
        candidates = nonempty_totals or student_totals[:1]
        if len({(total.metadata.entry, total.score_fraction) for total in candidates}) == 1:
            totals_by_id[student.id] = candidates[0]
        else:
            names = " and ".join(format_student(total.student) for total in candidates)
            warnings.append(f"{names} all match {format_student(student)} in the sheet, so no grade was entered.")
    return totals_by_id


def compute_cell_updates(
    sheet: GradeSheet,
    column: GradeColumn,
    totals_by_id: Mapping[str, StudentTotal],
    participants: Mapping[str, Participant],
    outdated_ids: Collection[str],
) -> CellUpdates:
    """Return the new values for `column`. Rows that are excused, locked, outdated or have no score are unchanged."""
    updates = CellUpdates()
    decimal_separator = detect_decimal_separator(sheet, column)
    editable_column = sheet.table.find_column(*MOODLE_EDITABLE_HEADINGS)
    has_canvas_groups = any(
        is_group_submission(totals_by_id[student.id], student.name)
        for _, student in sheet.student_rows
        if student.id in totals_by_id
    )
    for row, student in sheet.student_rows:
        total, participant = totals_by_id.get(student.id), participants.get(student.id)
        current_value = row.get_cell(column.index)
        if normalize_text(current_value) in _EXCUSED_VALUES:
            warning = f"is excused ({current_value}) and was left unchanged"
        elif student.id in outdated_ids:
            warning = _OUTDATED_WARNING
        elif total is None or total.score_fraction is None:
            warning = _describe_unscored_row(total, participant, has_canvas_groups=has_canvas_groups)
        elif normalize_text(row.get_cell(editable_column)) in _FALSE_VALUES:
            warning = "was left unchanged: the grade is locked"
        else:
            points_text, cap_warning = _format_points(sheet, column, row, total.score_fraction)
            warning = cap_warning or total.warning or _describe_status_conflict(total, participant)
            updates.points_by_student[student.id] = float(points_text)
            if (current_points := parse_number(current_value)) != float(points_text):
                updates.values_by_line[row.line_number] = points_text.replace(".", decimal_separator)
                updates.replaced_count += current_points is not None
        if warning:
            updates.warnings.append(f"{format_student(student)} {warning}.")
    return updates


def _describe_unscored_row(
    total: StudentTotal | None, participant: Participant | None, *, has_canvas_groups: bool
) -> str:
    if not (total and total.metadata.entry):
        if has_canvas_groups:
            return _GROUP_MEMBER_WARNING
        if participant and participant.submitted:
            return "was left unchanged: Moodle lists a submission that matches none in the graded downloads"
    return f"was left unchanged: {total.warning if total else 'no submission matches them'}"


def _describe_status_conflict(total: StudentTotal, participant: Participant | None) -> str:
    if participant and total.metadata.lms == "moodle":
        if participant.is_reopened:
            return "has the mark of the downloaded attempt, and Moodle has since reopened the submission"
        if participant.is_absent:
            return "has a mark, although the worksheet lists no submission"
    return ""


def _format_points(sheet: GradeSheet, column: GradeColumn, row: Row, score_fraction: float) -> tuple[str, str]:
    """Return `score_fraction` scaled to the column's maximum, as text, and a warning if the value was capped."""
    max_points = get_max_points(sheet, column, row)
    is_capped = sheet.lms == "moodle" and score_fraction > 1
    points = max_points if is_capped else score_fraction * max_points
    decimal_places = 2 if max_points == round(max_points, 2) else 5
    warning = "was given the maximum, because Moodle ignores a grade above it" if is_capped else ""
    return f"{points:.{decimal_places}f}", warning
