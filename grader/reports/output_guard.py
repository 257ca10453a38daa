"""Keeps the reports from replacing files that Mendlab did not write."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import decode_text
from grader.core.output_names import CLASS_REPORT_FILENAMES, DATABASE_FILENAME, PAGE_DIRECTORY_NAMES
from grader.reports.result_encoders import CSV_COLUMNS

_MAX_HEADER_BYTES = 2_000
_RESULTS_PREFIX_PATTERN = re.compile(r'\{\s*"format":\s*\d+,\s*"results":')


def check_output_directory(directory: Path) -> None:
    """Raise GraderError if `directory` has a file of the user's under the name of a report."""
    results_path, grades_path, index_path = (directory / name for name in CLASS_REPORT_FILENAMES)
    if results_path.exists() and not _RESULTS_PREFIX_PATTERN.match(_read_prefix(results_path)):
        raise _create_conflict_error(results_path)
    if grades_path.exists():
        headings = re.split(r"[,;\t]", _read_prefix(grades_path).partition("\n")[0].strip().replace('"', ""))
        if not {"exercise", "raw_score", "report"} <= set(headings) <= set(CSV_COLUMNS):
            raise _create_conflict_error(grades_path)
    # Pages come from templates that a course can replace, so their content does not identify them.
    if not results_path.exists() and not (directory / DATABASE_FILENAME).exists():
        for path in (index_path, *(directory / name for name in PAGE_DIRECTORY_NAMES)):
            if any(path.iterdir()) if path.is_dir() else path.exists():
                raise _create_conflict_error(path)


def check_new_pages(directory: Path, page_names: Iterable[str]) -> None:
    """Raise GraderError if a page of one of `page_names`, which were never rendered, already exists."""
    for page_name in page_names:
        for path in get_page_paths(directory, page_name):
            if os.path.lexists(path):
                raise _create_conflict_error(Path(path))


def get_page_paths(directory: Path, page_name: str) -> tuple[str, str, str]:
    return (
        f"{directory}/feedback/{page_name}.html",
        f"{directory}/feedback/{page_name}.txt",
        f"{directory}/staff/{page_name}.html",
    )


def _read_prefix(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return decode_text(file.readline(_MAX_HEADER_BYTES))


def _create_conflict_error(path: Path) -> GraderError:
    return GraderError(
        f"{path} is not a report that Mendlab wrote, and would be replaced by one. Move it, or use another directory."
    )
