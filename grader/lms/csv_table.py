"""Reads CSV files with any common delimiter and encoding, and edits one column while preserving all other bytes."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import decode_text
from grader.lms.table import MAX_HEADER_SEARCH_ROWS, Row, Table, create_row, split_header

_DELIMITERS = ",;\t|"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "latin-1")
_BOM = "\ufeff"


@dataclass(frozen=True)
class CsvTable(Table):
    delimiter: str
    lines: list[str]
    raw_bytes: bytes

    def create_row_error(self, row: Row, message: str) -> GraderError:
        return GraderError(f"{self.path}, line {row.line_number}: {message}")

    def replace_column(self, column_index: int, values_by_line: Mapping[int, str]) -> bytes:
        lines = self.lines.copy()
        for row in self.rows:
            if row.line_number in values_by_line:
                span = slice(row.line_number - 1, row.last_line_number)
                value = values_by_line[row.line_number]
                record = _replace_cell("".join(lines[span]), self.delimiter, column_index, value)
                lines[span] = [record] + [""] * (row.last_line_number - row.line_number)
        original_text = "".join(self.lines)
        for encoding in _ENCODINGS:
            for bom in ("", _BOM):
                if (bom + original_text).encode(encoding, "replace") == self.raw_bytes:
                    return (bom + "".join(lines)).encode(encoding)
        raise GraderError(f"{self.path}: the file's encoding cannot be preserved. Save it as CSV in UTF-8.")


def parse_csv_table(path: Path, raw_bytes: bytes, known_headings: Collection[str]) -> CsvTable:
    """Parse the content of a CSV file, detecting its delimiter and encoding. `known_headings` are normalized."""
    text = decode_text(raw_bytes).removeprefix(_BOM)
    if "\0" in text:
        raise GraderError(f"{path} is not a text file. Save the sheet as CSV.")
    lines = io.StringIO(text, newline="").readlines()
    delimiter, header = _detect_delimiter_and_header(path, lines, known_headings)
    header_cells, rows = split_header(list(_iter_rows(path, lines, delimiter)), header)
    return CsvTable(path, header_cells, rows, delimiter, lines, raw_bytes)


def _detect_delimiter_and_header(
    path: Path, lines: list[str], known_headings: Collection[str]
) -> tuple[str, Row | None]:
    """Return the delimiter and the header row, which is None if no row contains any of `known_headings`."""
    candidates: list[tuple[tuple[int, int, int], str, Row | None]] = []  # rank, delimiter, header
    for delimiter in _DELIMITERS:
        leading_rows: list[Row] = []
        with suppress(GraderError):  # quotes may be balanced only with the correct delimiter
            leading_rows.extend(islice(_iter_rows(path, lines, delimiter), MAX_HEADER_SEARCH_ROWS))
        delimited_row_count = sum(len(row.cells) > 1 for row in leading_rows)
        candidates.append(((0, delimited_row_count, 0), delimiter, None))
        for row in leading_rows:
            if heading_count := row.count_headings(known_headings):
                candidates.append(((heading_count, len(row.cells), delimited_row_count), delimiter, row))
    _, delimiter, header = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, header


def _iter_rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    # The extra line is a sentinel: it becomes part of a record only if a quote is never closed.
    reader = csv.reader([*lines, "\n"], delimiter=delimiter, skipinitialspace=True)
    line_number = 1
    try:
        for record in reader:
            if record and reader.line_num > len(lines):
                raise csv.Error
            if row := create_row(line_number, reader.line_num, record):
                yield row
            line_number = reader.line_num + 1
    except csv.Error:
        raise GraderError(
            f"{path}, line {line_number}: a quotation mark is never closed, or a cell exceeds the CSV field size "
            "limit. Correct that line."
        ) from None


def _replace_cell(record: str, delimiter: str, column_index: int, value: str) -> str:
    body = record.rstrip("\r\n")
    line_ending = record[len(body) :]
    escaped_delimiter = re.escape(delimiter)
    cells = re.findall(rf'((?: *"(?:[^"]|"")*")?[^{escaped_delimiter}]*){escaped_delimiter}', body + delimiter)
    cells += [""] * (column_index + 1 - len(cells))
    needs_quotes = delimiter in value or cells[column_index].lstrip().startswith('"')
    cells[column_index] = f'"{value}"' if needs_quotes else value
    return delimiter.join(cells) + line_ending
