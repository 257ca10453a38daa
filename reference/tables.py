"""Loading of numeric tables from CSV files, whether typed manually or exported from a spreadsheet."""

import csv
import io
import math
import re
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from reference._validation import FloatArray

Mark = Literal[".", ","]
MAX_BYTES = 20_000_000

_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
_MISSING_VALUE_TOKENS = {"na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "?", "-"}
_NUMBER_PATTERNS = {
    separator: re.compile(
        rf"[+-]?(?=[{separator}]?\d)([1-9]\d{{0,2}}([{thousands}\s'’]\d{{3}})+|\d*)([{separator}]\d+)?(e[+-]?\d+)?"
    )
    for separator, thousands in (".,", ",.")
}


class Table(NamedTuple):
    """The column names, empty if there is no header, and the numeric data."""

    names: tuple[str, ...]
    values: FloatArray


class _Row(NamedTuple):
    line_number: int
    cells: dict[int, str]  # nonempty cells by 1-based column number


def load_csv(path: str | PathLike[str], *, header: bool = False, decimal: Mark | None = None) -> Table:
    """Read two or more columns of numbers, or raise ValueError with the line, the cause and the remedy.

    The encoding, the delimiter, a title, a text header and the decimal separator are detected. Empty rows and columns
    are dropped. If `header` is true, the first full row is the header even if it is numeric. `decimal` is the decimal
    separator, which determines whether 1,234 means 1.234 or 1234.
    """
    if decimal not in (None, *_NUMBER_PATTERNS):
        raise ValueError(f"decimal is {decimal!r}. Give '.' or ','.")
    try:
        text = _read_text(Path(path))
        delimiter = _detect_delimiter(text)
        names, rows = _split_header_and_data(_parse_rows(text, delimiter), has_header=header)
        cells = dict.fromkeys(cell for row in rows for cell in row.cells.values())
        if delimiter == "," and not any("," in cell for cell in cells):
            decimal = decimal or "."
        values_by_cell = _parse_cells(list(cells), rows, decimal)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return Table(names, np.array([[values_by_cell[cell] for cell in row.cells.values()] for row in rows]))


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_BYTES // 10**6} MB. Use fewer rows.")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive. Open it and save the table as CSV.")
    return str(from_bytes(data, cp_isolation=["ascii", "utf_8", "utf_16", "cp1252", "latin_1"], threshold=10).best())


def _detect_delimiter(text: str) -> str:
    """Return the delimiter found on the most numeric lines. The comma loses a tie, as it may be a decimal separator."""
    lines = [line.strip() for line in text.lower().splitlines()]
    numeric_lines = [line for line in lines if line and not re.search("[a-df-z]", line)] or lines
    return max(";\t|,", key=lambda delimiter: sum(delimiter in line for line in numeric_lines))


def _parse_rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = (
            _Row(reader.line_num, {column: cell for column, cell in enumerate(map(str.strip, cells), 1) if cell})
            for cells in reader
        )
        return [row for row in rows if row.cells]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not CSV ({error}). Look for an unclosed quote.") from None


def _split_header_and_data(rows: list[_Row], *, has_header: bool) -> tuple[tuple[str, ...], list[_Row]]:
    """Return the column names and the data rows. A row that may be data is never skipped as a title."""
    column_set_counts = Counter(tuple(row.cells) for row in rows if len(row.cells) > 1 and _has_value(row))
    if not column_set_counts:
        raise ValueError("no row has two or more numbers. Give rows of numbers split by commas, semicolons or tabs.")
    columns = max(column_set_counts, key=lambda column_set: (column_set_counts[column_set], len(column_set)))
    full_row_indices = (index for index, row in enumerate(rows) if len(row.cells) >= len(columns))
    if has_header:
        data_start = next(full_row_indices) + 1
    else:
        data_start = next(index for index in full_row_indices if _has_value(rows[index]))
    leading_rows = rows[:data_start]
    if leading_rows and (has_header or (len(leading_rows[-1].cells) > 1 and not _has_value(leading_rows[-1]))):
        _require_columns(leading_rows[-1], columns)
        names = tuple(leading_rows[-1].cells.values())
    else:
        data_start = next(
            (index for index, row in enumerate(leading_rows) if len(row.cells) > 1 or _has_value(row)), data_start
        )
        names = ()
        first_row = rows[data_start]
        if len(columns) > 2 and list(first_row.cells.values()) == [str(index) for index in range(len(columns))]:
            raise ValueError(f"line {first_row.line_number} may be column numbers or data. Add a text header above it.")
    if data_start == len(rows):
        raise ValueError("there are no rows below the header. Add the data.")
    for row in rows[data_start:]:
        _require_columns(row, columns)
    return names, rows[data_start:]


def _require_columns(row: _Row, columns: tuple[int, ...]) -> None:
    if mismatched_columns := row.cells.keys() ^ set(columns):
        column = min(mismatched_columns)
        state = "filled" if column in row.cells else "empty"
        first_cell = next(iter(row.cells.values()))
        raise ValueError(
            f"line {row.line_number}, which starts with {first_cell[:40]!r}, has column {column} "
            f"{state}, unlike most rows. Give every row the same columns, and remove notes and totals."
        )


def _has_value(row: _Row) -> bool:
    return any(
        cell.lower() in _MISSING_VALUE_TOKENS
        or _parse_number(cell, ".") is not None
        or _parse_number(cell, ",") is not None
        for cell in row.cells.values()
    )


def _parse_number(cell: str, separator: Mark) -> float | None:
    text = cell.lower().replace("−", "-").removesuffix(".")
    if not _NUMBER_PATTERNS[separator].fullmatch(text):
        return _BOOLEAN_VALUES.get(text)
    value = float(re.sub(rf"[^\de+{separator}-]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def _parse_cells(cells: list[str], rows: list[_Row], decimal: Mark | None) -> dict[str, float]:
    """Map each distinct cell to its value, using the one decimal separator that fits the whole file."""
    candidates: list[Mark] = [decimal] if decimal else [".", ","]
    interpretations = [
        {cell: value for cell in cells if (value := _parse_number(cell, separator)) is not None}
        for separator in candidates
    ]
    best_interpretation = max(interpretations, key=len)
    if invalid_cell := next((cell for cell in cells if cell not in best_interpretation), None):
        raise ValueError(
            f"{_format_cell_location(invalid_cell, rows)} is not a number like the others. "
            "Write plain numbers with one kind of decimal mark, and labels as 0 and 1. "
            "If that line is the header, use --header (header=True)."
        )
    if len(interpretations[0]) == len(interpretations[-1]) and interpretations[0] != interpretations[-1]:
        ambiguous_cell = next(cell for cell in cells if interpretations[0][cell] != interpretations[-1][cell])
        raise ValueError(
            f"{_format_cell_location(ambiguous_cell, rows)} may contain a decimal or a thousands separator. "
            "Specify the decimal separator with --decimal (decimal=)."
        )
    return best_interpretation


def _format_cell_location(cell: str, rows: list[_Row]) -> str:
    locations = ((row.line_number, column) for row in rows for column, text in row.cells.items() if text == cell)
    line_number, column = next(locations)
    return f"{cell[:40]!r} on line {line_number}, column {column},"
