"""Reads a roster, a grade sheet or an adjustment table in any supported file format."""

from collections.abc import Collection
from pathlib import Path

from grader.core.errors import GraderError
from grader.lms.csv_table import parse_csv_table
from grader.lms.table import MAX_TABLE_BYTES, Table, normalize_text

_ZIP_SIGNATURE = b"PK\x03\x04"
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table(path: Path, headings: Collection[str]) -> Table:
    """Read a text table or an .xlsx workbook. The header is the leading row that contains the most `headings`."""
    with path.open("rb") as file:
        raw_bytes = file.read(MAX_TABLE_BYTES + 1)
    if len(raw_bytes) > MAX_TABLE_BYTES:
        raise GraderError(
            f"{path} exceeds the size limit of {MAX_TABLE_BYTES // 10**6} MB for a table. Remove unused columns."
        )
    if raw_bytes.startswith(_COMPOUND_FILE_SIGNATURE):
        raise GraderError(
            f"{path} is an Excel 97-2003 workbook, or has a password. Save it as CSV, or as .xlsx without a password."
        )
    normalized_headings = set(map(normalize_text, headings))
    if raw_bytes.startswith(_ZIP_SIGNATURE):
        from grader.lms.workbook_table import parse_workbook_table  # openpyxl is slow to import

        return parse_workbook_table(path, raw_bytes, normalized_headings)
    return parse_csv_table(path, raw_bytes, normalized_headings)
