"""Builds the submission archive for `grader submit`, and validates it by reading it as grading does."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.file_io import write_atomic
from grader.core.source_analysis import scan_top_level_names
from grader.submission.extraction import MAX_INDEX_BYTES, extract_files, is_zip
from grader.submission.file_tree import open_zip
from grader.workspace.check_report import CheckReport
from grader.workspace.checker import Checker
from grader.workspace.discovery import Workspace
from grader.workspace.exercise_directory import ExerciseDirectory


@dataclass
class SubmissionSummary:
    reports: list[CheckReport] = field(default_factory=list)
    unmodified_exercises: list[str] = field(default_factory=list)  # these are not tested, so they have no report


def write_submission(
    workspace: Workspace, exercises: Sequence[ExerciseDirectory], output_path: Path
) -> SubmissionSummary:
    """Write `exercises` to the zip archive `output_path`, and run the public tests on the archived code."""
    if not is_zip(output_path.name):
        raise GraderError(f"Cannot write a zip archive to {output_path}. Give --out a filename that ends in .zip.")
    if output_path.exists() and not _is_earlier_submission(output_path):
        raise GraderError(f"{output_path} was not written by `grader submit`. Move it, or give --out another filename.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for exercise in exercises:
            for filename, content in exercise.read_submission_files().items():
                archive.writestr(f"{exercise.name}/{filename}", content)

    names_by_exercise = {exercise.name: exercise.handout_names for exercise in workspace.exercises}
    try:
        files = extract_files([("", open_zip(output_path.name, buffer, MAX_INDEX_BYTES))])
        programs = [exercise.compile_files(files, names_by_exercise) for exercise in exercises]
    except UngradableSubmissionError as error:
        raise GraderError(f"{output_path} was not written, because grading could not read it. {error.reason}") from None

    summary = SubmissionSummary()
    for exercise, program in zip(exercises, programs, strict=True):
        # A definition in a Markdown cell leaves the code unmodified, but still needs the checker's warning.
        has_markdown_definition = any(scan_top_level_names(cell.text.encode()) for cell in program.markdown_cells)
        if program.normalized_ast == exercise.compile_handout().normalized_ast and not has_markdown_definition:
            summary.unmodified_exercises.append(exercise.name)
            continue
        with Checker(exercise) as checker:
            summary.reports.append(checker.check_program(program))
    write_atomic(output_path, buffer.getvalue())
    return summary


def _is_earlier_submission(path: Path) -> bool:
    """Return whether `path` has only files in directories, with the mode that `ZipFile.writestr` gives them."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        has_answer = any(
            Path(member.filename).stem in (member.filename.partition("/")[0], "__init__") for member in members
        )
        return has_answer and all("/" in member.filename and member.external_attr >> 16 == 0o600 for member in members)
    return False
