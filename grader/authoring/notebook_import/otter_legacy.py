"""Converts the source format of otter-grader before version 4 to the blocks of the current one.

There, a question is a Markdown cell with a fenced configuration, then one solution cell, then its test cells.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.course.notebook_script import NotebookCell

NumberedCell = tuple[int, NotebookCell]

_FENCED_CONFIG = re.compile(
    r"^```[^\n]*\n\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^```[ \t]*$", re.DOTALL | re.MULTILINE
)
_TEST_COMMENT = re.compile(r"\A[ \t]*#+\s*(hidden\s*)?test\b[ \t#]*(\n|\Z)", re.IGNORECASE)
_TEST_CONFIG = re.compile(r"""\A["']{3}\s*#\s*BEGIN\s*TEST\s*CONFIG""", re.IGNORECASE)
_PROSE_SOLUTION = re.compile(r"(<strong>|\*\*)solution:?(</strong>|\*\*)", re.IGNORECASE)


def is_legacy_notebook(cells: Sequence[NotebookCell]) -> bool:
    return any(cell.cell_type == "markdown" and _FENCED_CONFIG.search(cell.source) for cell in cells)


def convert_legacy_cells(cells: Sequence[NumberedCell]) -> Iterator[NumberedCell]:
    pending = list(reversed(cells))
    while pending:
        number, cell = pending.pop()
        config = _FENCED_CONFIG.search(cell.source) if cell.cell_type == "markdown" else None
        if not config:
            if not _is_prose_solution(cell):
                yield number, cell
            continue
        prose = replace(cell, source=cell.source.replace(config[0], "").strip())
        if config[1] == "ASSIGNMENT":
            yield number, NotebookCell("raw", f"# ASSIGNMENT CONFIG\n{config[2]}")
            yield from [(number, prose)] if prose.source else []
            continue
        yield number, NotebookCell("raw", f"# BEGIN QUESTION\n{config[2]}")
        yield number, prose
        if len(pending) > 1 and _is_prose_solution(pending[-2][1]) and not _is_prose_solution(pending[-1][1]):
            yield from _enclose_cells("PROMPT", [pending.pop()])
        if pending and not _is_test(pending[-1][1]) and not _FENCED_CONFIG.search(pending[-1][1].source):
            yield from _enclose_cells("SOLUTION", [pending.pop()])
        tests = []
        while pending and _is_test(pending[-1][1]):
            test_number, test = pending.pop()
            source = _TEST_COMMENT.sub(lambda comment: "# HIDDEN\n" if comment[1] else "", test.source)
            tests.append((test_number, replace(test, source=source)))
        yield from _enclose_cells("TESTS", tests)
        yield number, NotebookCell("raw", "# END QUESTION")


def _enclose_cells(block: str, cells: Sequence[NumberedCell]) -> list[NumberedCell]:
    if not cells:
        return []
    number = cells[0][0]
    return [(number, NotebookCell("raw", f"# BEGIN {block}")), *cells, (number, NotebookCell("raw", f"# END {block}"))]


def _is_test(cell: NotebookCell) -> bool:
    return cell.cell_type == "code" and bool(_TEST_COMMENT.match(cell.source) or _TEST_CONFIG.match(cell.source))


def _is_prose_solution(cell: NotebookCell) -> bool:
    return cell.cell_type == "markdown" and any(map(_PROSE_SOLUTION.match, cell.source.split("\n")))
