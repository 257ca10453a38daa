"""Finds the grade columns of an LMS grade sheet and parses the sheet's number format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.core.errors import GraderError
from grader.lms.roster import MOODLE_MAX_GRADE_HEADINGS, GradeSheet
from grader.lms.table import Row, normalize_text

_GRADE_HEADING_PATTERNS = {
    "canvas": re.compile(r"(?P<title>.+?) ?\((?P<id>\d+)\)", re.DOTALL),
    # Excludes total columns, which have "up to" before their points, and column types that do not accept a score.
    "blackboard": re.compile(
        r"(?P<title>.+?) ?\[[^\[\]:]+: ?(?P<max_points>[\d.,]+)(?![\d.,]| Letter| Text| Percent| Complete)[^\]]*\]"
        r" ?\| ?(?P<id>\d+)",
        re.IGNORECASE,
    ),
    "brightspace": re.compile(
        r"(?P<title>.+?) Points Grade <Numeric MaxPoints: ?(?P<max_points>[\d.,]+).*>", re.IGNORECASE
    ),
}
_MOODLE_GRADE_HEADINGS = ("Grade", "Bewertung", "Note", "Calificación")
_MISSING_COLUMN_HINTS = {
    "": "It is not a grade sheet of Canvas, Moodle, Blackboard or Brightspace. Export one and keep its header.",
    "canvas": "An assignment's header ends in its id, as in 'Lab 2 (77120)'. Create it and export the sheet again.",
    "moodle": "The Grade column is missing. Download the worksheet again.",
    "blackboard": "A header ends in its points and id, as in '[Total Pts: 10 Score] |550231'. Export the sheet again.",
    "brightspace": "Export the sheet again, with 'Points grade' and a numeric grade item selected.",
}
_NUMBER_PATTERN = re.compile(
    r"(?P<integer_part>\d+|\d{1,3}(?:[., '\xa0\u202f]\d{3})+)(?:[.,](?P<fractional_part>\d+))?"
)
_AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_PATTERN = re.compile(r"\d+(?P<decimal_separator>[.,])\d\d?")


@dataclass(frozen=True)
class GradeColumn:
    index: int
    heading: str
    title: str
    id: str = ""
    max_points_text: str = ""
    max_points_column: int | None = None  # Moodle stores the maximum in a separate column, on every row


def select_grade_column(sheet: GradeSheet, requested_name: str | None, exercise_names: Sequence[str]) -> GradeColumn:
    """Return the grade column whose heading, title or id is `requested_name`.

    If `requested_name` is None, return the only grade column, or else the only one that has one of `exercise_names`.
    """
    columns = find_grade_columns(sheet)
    if not columns:
        raise GraderError(f"{sheet.table.path} has no grade column. {_MISSING_COLUMN_HINTS[sheet.lms]}")
    if requested_name is None and len(columns) == 1:
        return columns[0]
    names = exercise_names if requested_name is None else [requested_name]
    normalized_names = set(map(normalize_text, names)) - {""}
    matching_columns = [column for column in columns if requested_name in (column.heading, column.title)] or [
        column
        for column in columns
        if not normalized_names.isdisjoint(map(normalize_text, (column.heading, column.title, column.id)))
    ]
    if len(matching_columns) == 1:
        return matching_columns[0]
    if matching_columns or requested_name is None:
        reason = "the grade column is ambiguous"
    else:
        reason = f"no column is called {requested_name!r}"
    choices = "".join(f"\n  {column.heading}" for column in matching_columns or columns)
    raise GraderError(f"{sheet.table.path}: {reason}. Choose one with --column:{choices}")


def get_max_points(sheet: GradeSheet, column: GradeColumn, row: Row) -> float:
    text = row.get_cell(column.max_points_column) or column.max_points_text
    max_points = parse_number(text)
    if not max_points:
        raise GraderError(
            f"{sheet.table.path}: the maximum points for {column.heading!r} must be an unambiguous number above 0, "
            f"but the sheet gives {text or 'none'}. Set the points in the LMS and export it again, keeping every row."
        )
    return max_points


def parse_number(text: str) -> float | None:
    """Parse a number with a decimal point or a decimal comma.

    Return None if `text` is not a number or is ambiguous, like `1,000`, which could be 1 or 1000.
    """
    match = _NUMBER_PATTERN.fullmatch(text)
    if not match or _AMBIGUOUS_NUMBER_PATTERN.fullmatch(text):
        return None
    integer_digits = re.sub(r"\D", "", match["integer_part"])
    return float(f"{integer_digits}.{match['fractional_part'] or '0'}")


def detect_decimal_separator(sheet: GradeSheet, column: GradeColumn) -> str:
    """Return the decimal separator used in the column's maximum, or else in its cells, or else anywhere in `sheet`."""
    rows = sheet.table.rows
    max_points_cells = [row.get_cell(column.max_points_column) for row in rows[:1]]
    column_cells = (row.get_cell(column.index) for row in rows)
    all_cells = (cell for row in rows for cell in row.cells)
    for cells in (max_points_cells, [column.max_points_text], column_cells, all_cells):
        for cell in cells:
            if match := _DECIMAL_PATTERN.fullmatch(cell):
                return match["decimal_separator"]
    return "."


def find_grade_columns(sheet: GradeSheet) -> list[GradeColumn]:
    table = sheet.table
    if sheet.lms == "moodle":
        index = table.find_column(*_MOODLE_GRADE_HEADINGS)
        if index is None:
            return []
        heading = table.header[index]
        max_points_column = table.find_column(*MOODLE_MAX_GRADE_HEADINGS)
        if max_points_column is None:
            raise GraderError(
                f"{table.path}: this assignment is graded on a scale, which takes no points. Set its grade type to "
                "Point in Moodle, and download the worksheet again."
            )
        return [GradeColumn(index, heading, title=heading, max_points_column=max_points_column)]
    if not sheet.lms:
        return []
    points_possible_row = next(
        (row for row in table.rows if "pointspossible" in map(normalize_text, row.cells)), Row(0, 0, [])
    )
    columns = []
    for index, heading in enumerate(table.header):
        if match := _GRADE_HEADING_PATTERNS[sheet.lms].fullmatch(heading):
            groups = match.groupdict()
            max_points_text = groups.get("max_points", points_possible_row.get_cell(index))
            if normalize_text(max_points_text) != "readonly":
                columns.append(GradeColumn(index, heading, groups["title"], groups.get("id", ""), max_points_text))
    return columns
