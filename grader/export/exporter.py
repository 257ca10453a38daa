"""Exports the gradebook as a grade sheet and a feedback archive for upload to an LMS."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.core.output_names import OUTPUT_NAMES
from grader.export.export_log import ExportLog
from grader.export.feedback_archive import FeedbackBuilder
from grader.export.grade_sheet import compute_cell_updates, match_totals
from grader.export.selection import check_column_is_intended, select_column, select_exercises
from grader.export.totals import compute_totals
from grader.export.worksheet_sync import apply_worksheet
from grader.gradebook.completeness import describe_incomplete_grading
from grader.gradebook.grades import Grade
from grader.gradebook.origins import OriginRepository
from grader.gradebook.repository import Gradebook
from grader.lms.assignment_check import check_same_assignment
from grader.lms.csv_table import CsvTable
from grader.lms.grade_columns import GradeColumn
from grader.lms.moodle_worksheet import read_participants
from grader.lms.roster import GradeSheet, read_grade_sheet
from grader.reports.writer import ReportWriter


@dataclass(frozen=True)
class ExportSummary:
    lms: str
    column: str
    exercises: list[str]
    graded_count: int
    replaced_count: int  # existing grades that get another value
    row_count: int
    feedback_path: Path | None
    warnings: list[str]  # includes every student who is unmatched or whose cell was left unchanged


def export_grades(
    gradebook_directory: Path,
    sheet_path: Path,
    output_path: Path,
    column_name: str | None = None,
    exercises: Sequence[str] = (),
    *,
    is_earlier_export_discarded: bool = False,
) -> ExportSummary:
    """Copy the LMS grade sheet at `sheet_path` to `output_path`, with the sum of `exercises` in one column.

    If the LMS accepts a feedback archive, it is written next to `output_path`.
    """
    sheet = read_grade_sheet(sheet_path)
    _check_output_path(output_path, sheet, gradebook_directory)
    with Gradebook.open(gradebook_directory) as gradebook:
        students, grades = gradebook.get_students(), gradebook.get_grades()
        column, exercises = _select_column_and_exercises(gradebook, sheet, grades, column_name, exercises)
        grades = [grade for grade in grades if grade.exercise in exercises]
        check_same_assignment(sheet, {students[grade.student] for grade in grades if grade.receipt.lms == "moodle"})
        participants = read_participants(sheet)
        outdated_ids = apply_worksheet(gradebook, sheet, participants, students, grades)
        writer = ReportWriter(gradebook)
        totals = compute_totals(
            students, [grade for grade in writer.write_stale_reports() if grade.exercise in exercises]
        )
        gradebook.commit()  # so that the review page can save while the feedback is rendered

        warnings: list[str] = []
        totals_by_id = match_totals(sheet, totals, warnings)
        if not totals_by_id:
            raise GraderError(
                f"No student in {gradebook_directory} matches a row of {sheet_path}. {warnings[0]} Check that the "
                "sheet is for the same class and assignment, or grade with a --roster that has the ids of both the "
                "download and the sheet."
            )
        updates = compute_cell_updates(sheet, column, totals_by_id, participants, outdated_ids)
        warnings += updates.warnings + _describe_withdrawals(gradebook, exercises)
        log = ExportLog(gradebook)
        if not is_earlier_export_discarded:
            log.check_worksheet_is_fresh(sheet, participants, updates)
        content = sheet.table.replace_column(column.index, updates.values_by_line)
        log.check_replaceable(output_path, content)

        feedback_path = output_path.with_name(f"{output_path.stem}-feedback.zip")
        current_totals = {key: total for key, total in totals_by_id.items() if key not in outdated_ids}
        entries = FeedbackBuilder(gradebook, writer, warnings).iter_entries(sheet, totals, current_totals)
        if first_entry := next(entries, None):
            archive = build_zip(chain([first_entry], entries))
            log.check_replaceable(feedback_path, archive)
            log.write_file(feedback_path, archive)
        else:
            log.delete_earlier_export(feedback_path)
        log.write_file(output_path, content)
        log.record_worksheet(sheet, participants, updates)
    return ExportSummary(
        lms=sheet.lms,
        column=column.heading,
        exercises=exercises,
        graded_count=len(updates.points_by_student),
        replaced_count=updates.replaced_count,
        row_count=len(sheet.student_rows),
        feedback_path=feedback_path if first_entry else None,
        warnings=warnings,
    )


def _check_output_path(output_path: Path, sheet: GradeSheet, gradebook_directory: Path) -> None:
    if output_path.exists() and output_path.samefile(sheet.table.path):
        raise GraderError(
            f"--out {output_path} would overwrite the --into sheet, which is your record of the previous grades. "
            "Pass a different path to --out."
        )
    if any(output_path.resolve().is_relative_to(gradebook_directory.resolve() / name) for name in OUTPUT_NAMES):
        raise GraderError(f"--out {output_path} belongs to the gradebook. Pass a different path to --out.")
    is_workbook = not isinstance(sheet.table, CsvTable)
    if output_path.suffix.lower() in ((".csv", ".tsv", ".txt") if is_workbook else (".xlsx",)):
        raise GraderError(
            f"--out {output_path} must have the format of {sheet.table.path}, of which it is a copy. "
            f"End its name in {'.xlsx' if is_workbook else '.csv'}."
        )


def _select_column_and_exercises(
    gradebook: Gradebook, sheet: GradeSheet, grades: Sequence[Grade], column_name: str | None, requested: Sequence[str]
) -> tuple[GradeColumn, list[str]]:
    """Return the column and the exercises to export. Raise GraderError if either is uncertain or not fully graded."""
    repository = OriginRepository(gradebook)
    titles = {name: name for name in repository.get_graded_exercises()}
    titles |= {grade.exercise: grade.title for grade in grades if grade.title}
    named_exercises = sorted(set(requested or repository.get_named_exercises()))
    if not titles:
        raise GraderError(f"{gradebook.directory} has no marks. Run `grader grade` until it finishes.")
    if unknown_exercises := set(named_exercises).difference(titles):
        raise GraderError(
            f"{gradebook.directory} has no marks for {', '.join(sorted(unknown_exercises))}. "
            f"Pass --exercise one of: {', '.join(titles)}."
        )
    column = select_column(sheet, column_name, titles, named_exercises)
    exercises = named_exercises if requested else select_exercises(column, titles, named_exercises)
    if problem := describe_incomplete_grading(gradebook, exercises):
        raise GraderError(f"{gradebook.directory} cannot be exported yet. {problem}")
    if column_name is None:
        selected_grades = [grade for grade in grades if grade.exercise in exercises]
        check_column_is_intended(
            sheet, column, selected_grades, is_exercise_certain=bool(named_exercises) or len(titles) == 1
        )
    return column, exercises


def _describe_withdrawals(gradebook: Gradebook, exercises: Sequence[str]) -> list[str]:
    messages = (
        f"{withdrawal.student} is withdrawn: {withdrawal.reason} Check any mark that you uploaded for it."
        for withdrawal in OriginRepository(gradebook).get_withdrawals()
        if withdrawal.exercise in exercises
    )
    return list(dict.fromkeys(messages))
