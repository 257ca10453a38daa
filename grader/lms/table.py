"""The rows and the header of a table, whether it was read from a text file or from a workbook."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError

MAX_TABLE_BYTES = 50_000_000
MAX_HEADER_SEARCH_ROWS = 30
ERROR_VALUE_REMEDY = "Correct its formula, and save the file from a spreadsheet program so that it holds the value."
_ERROR_VALUE_PATTERN = re.compile(r"#(?:N/A|NV|[A-Z/0]+[!?])")
_PADDING_CHARACTERS = " \t\r\n\x1a\u200b\u202f\u3000\ufeff"
_IGNORED_ROW_PATTERN = re.compile(r"[-=:_ ]*|```\w*")  # an empty row, a horizontal rule or a Markdown code fence


def normalize_text(text: str) -> str:
    """Return the letters and digits of `text`, case-folded and without accents: `Student_ID` becomes `studentid`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def is_error_value(text: str) -> bool:
    """Return whether `text` is what a spreadsheet displays for a failed formula, such as `#REF!`."""
    return bool(_ERROR_VALUE_PATTERN.fullmatch(text))


class Row(NamedTuple):
    line_number: int  # 1-based number of the row's first line, or of the row in a workbook
    last_line_number: int
    cells: list[str]  # stripped of surrounding whitespace

    def get_cell(self, column_index: int | None) -> str:
        """Return the cell's text, or "" if `column_index` is None or out of range."""
        return self.cells[column_index] if column_index is not None and column_index < len(self.cells) else ""

    def count_headings(self, normalized_headings: Collection[str]) -> int:
        return len({text for text in map(normalize_text, self.cells) if text in normalized_headings})


@dataclass(frozen=True)
class Table(ABC):
    path: Path
    header: list[str]  # empty if no row contains a known heading
    rows: list[Row]  # the non-empty rows below the header

    def find_column(self, *headings: str) -> int | None:
        """Return the column index of the first of `headings` that is in the header, ignoring case and spacing."""
        normalized_header = [normalize_text(cell) for cell in self.header]
        for heading in map(normalize_text, headings):
            if heading in normalized_header:
                return normalized_header.index(heading)
        return None

    @abstractmethod
    def create_row_error(self, row: Row, message: str) -> GraderError: ...

    @abstractmethod
    def replace_column(self, column_index: int, values_by_line: Mapping[int, str]) -> bytes:
        """Return the file's content with new numbers in one column. `values_by_line` is keyed by `Row.line_number`."""


def create_row(line_number: int, last_line_number: int, texts: Iterable[str]) -> Row | None:
    """Return a row of the normalized `texts`, or None if they hold no data."""
    cells = [unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(_PADDING_CHARACTERS) for text in texts]
    return None if _IGNORED_ROW_PATTERN.fullmatch("".join(cells)) else Row(line_number, last_line_number, cells)


def split_header(rows: list[Row], header: Row | None) -> tuple[list[str], list[Row]]:
    """Return the cells of `header` and the rows below it, without any repetition of the header."""
    if not header:
        return [], rows
    return header.cells, [row for row in rows if row.line_number > header.line_number and row.cells != header.cells]
