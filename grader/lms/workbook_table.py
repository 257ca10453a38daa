"""Reads a table from an .xlsx workbook as the text that its cells display, and fills one column."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.worksheet import Worksheet

from grader.core.errors import GraderError
from grader.lms.table import MAX_HEADER_SEARCH_ROWS, MAX_TABLE_BYTES, Row, Table, create_row, split_header

_MAX_MERGED_CELLS = 200_000  # openpyxl creates an object for each
_MAX_GRID_CELLS = 10_000_000  # non-empty rows times columns
_MAX_EXACT_INTEGER = 10**15  # a spreadsheet keeps 15 significant digits
_MERGED_RANGE_PATTERN = re.compile(rb'mergeCell ref="([A-Z0-9:]+)"')
_FORMAT_LITERAL_PATTERN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')


@dataclass(frozen=True)
class WorkbookTable(Table):
    sheet_title: str
    raw_bytes: bytes

    def create_row_error(self, row: Row, message: str) -> GraderError:
        return GraderError(f"{self.path}, sheet {self.sheet_title!r}, row {row.line_number}: {message}")

    def replace_column(self, column_index: int, values_by_line: Mapping[int, str]) -> bytes:
        workbook = _load_workbook(self.path, self.raw_bytes, data_only=False)
        for row in self.rows:
            if row.line_number in values_by_line:
                cell = workbook[self.sheet_title].cell(row.line_number, column_index + 1)
                if isinstance(cell, MergedCell):
                    raise self.create_row_error(row, "the grade cell is merged with another. Unmerge it.")
                cell.value = float(values_by_line[row.line_number].replace(",", "."))
        buffer = io.BytesIO()
        workbook.save(buffer)
        return buffer.getvalue()


def parse_workbook_table(path: Path, raw_bytes: bytes, known_headings: Collection[str]) -> WorkbookTable:
    """Return the only visible sheet that holds a table with `known_headings`, which are normalized."""
    values, formulas = (_load_workbook(path, raw_bytes, data_only=data_only) for data_only in (True, False))
    candidates: list[tuple[int, WorkbookTable]] = []  # each with the number of known headings in its header
    for sheet in values.worksheets:
        if sheet.sheet_state == "visible" and (rows := _read_rows(path, sheet, formulas[sheet.title])):
            header = max(rows[:MAX_HEADER_SEARCH_ROWS], key=lambda row: row.count_headings(known_headings))
            heading_count = header.count_headings(known_headings)
            header_cells, data_rows = split_header(rows, header if heading_count else None)
            candidates.append((heading_count, WorkbookTable(path, header_cells, data_rows, sheet.title, raw_bytes)))
    if not candidates:
        raise GraderError(f"{path} has no visible sheet with data. Pass the workbook that holds the table.")
    tables = [table for heading_count, table in candidates if heading_count] or [table for _, table in candidates]
    tables = [table for table in tables if table.rows] or tables[:1]
    if len(tables) > 1:
        titles = " and ".join(repr(table.sheet_title) for table in tables)
        raise GraderError(f"{path}: the sheets {titles} could each be the table. Hide all but one, or combine them.")
    return tables[0]


def _load_workbook(path: Path, raw_bytes: bytes, *, data_only: bool) -> Workbook:
    try:
        _check_size_limits(path, raw_bytes)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not affect values
            return load_workbook(io.BytesIO(raw_bytes), data_only=data_only, rich_text=not data_only)
    except GraderError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise GraderError(
            f"{path} is a damaged workbook or another kind of zip archive. Save the sheet as CSV or as .xlsx."
        ) from error


def _check_size_limits(path: Path, raw_bytes: bytes) -> None:
    with ZipFile(io.BytesIO(raw_bytes)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
            raise GraderError(f"{path} exceeds {MAX_TABLE_BYTES // 10**6} MB when decompressed. Save the sheet as CSV.")
        ranges = [
            CellRange(reference.decode()).size
            for name in archive.namelist()
            for reference in _MERGED_RANGE_PATTERN.findall(archive.read(name))
        ]
    if sum(size["rows"] * size["columns"] for size in ranges) > _MAX_MERGED_CELLS:
        raise GraderError(f"{path} has more than {_MAX_MERGED_CELLS:,} merged cells. Unmerge them.")


def _read_rows(path: Path, sheet: Worksheet, formula_sheet: Worksheet) -> list[Row]:
    texts: dict[int, dict[int, str]] = defaultdict(dict)  # by row number and column number
    # `iter_rows` would create every cell up to the last formatted one, which can be in row 1,048,576.
    for (row_number, column_number), cell in sheet._cells.items():
        if cell.value is not None:
            texts[row_number][column_number] = _format_cell(cell)
        elif cell.data_type == "n" and formula_sheet.cell(row_number, column_number).data_type == "f":
            texts[row_number][column_number] = "#UNCALCULATED!"  # a script wrote the formula without its value
    for merged_range in sheet.merged_cells.ranges:  # a cell that spans several rows applies to each
        if text := texts[merged_range.min_row].get(merged_range.min_col):
            for row_number in range(merged_range.min_row, merged_range.max_row + 1):
                texts[row_number][merged_range.min_col] = text
    column_numbers = range(1, max((max(row, default=0) for row in texts.values()), default=0) + 1)
    if len(texts) * len(column_numbers) > _MAX_GRID_CELLS:
        raise GraderError(f"{path}: {sheet.title!r} spans more than {_MAX_GRID_CELLS:,} cells. Remove unused columns.")
    rows = (
        create_row(number, number, (texts[number].get(column_number, "") for column_number in column_numbers))
        for number in sorted(texts)
    )
    return [row for row in rows if row]


def _format_cell(cell: Cell) -> str:
    value = cell.value
    number_format = _FORMAT_LITERAL_PATTERN.sub("", cell.number_format).lower()
    if isinstance(value, datetime):
        has_time = value.time() != time.min or "h" in number_format
        return f"{value + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S}" if has_time else f"{value:%Y-%m-%d}"
    if isinstance(value, timedelta):
        return f"{value / timedelta(minutes=1):.15g} minutes"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if "%" in number_format:
        return f"{value * 100:.15g}%"
    if abs(value) >= _MAX_EXACT_INTEGER:
        return f"{value:.5E}"
    text = f"{value:.15g}"
    return text.zfill(len(number_format)) if text.isdigit() and set(number_format) == {"0"} else text
