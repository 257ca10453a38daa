"""A student's code as HTML: an annotated listing, and a diff against the handout."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from grader.core.models import Cell, SourceLocation
from grader.course.checkpoints import CHECKPOINT_COMMENT, SEED_COMMENT
from grader.course.notebook_script import is_notebook_script, split_cells
from grader.course.question_text import QUESTION_HEADING
from grader.reports.filters import format_inline_code, truncate_text
from grader.reports.highlight import highlight_lines

_MAX_LINE_CHARACTERS = 400
_LINE_OVERHEAD_CHARACTERS = 30  # charged for every line, even an empty one, so that the line count is bounded too
_DIFF_CONTEXT_LINES = 2
_FUNCTION_HEADER = re.compile(r"\s*def (\w{1,80})")
_LEADING_DOCSTRING = re.compile(r'\s*""".*?"""', re.DOTALL)
# A notebook from nbgrader's or otter's release lacks these comments, and calls `check` with other arguments.
_GRADING_LINE = re.compile(rf"{CHECKPOINT_COMMENT.pattern}|{SEED_COMMENT.pattern}|grader\.check\([^()]*\)")

_Annotation = tuple[SourceLocation, str]  # a source line and the message to show under it
_DiffSide = tuple[list[str], list[str]]  # source lines and the HTML of each


class HighlightedCell(NamedTuple):
    cell: Cell
    source_lines: list[str]
    html_lines: list[str]


class CodeListing(NamedTuple):
    code: Markup
    diff: Markup  # empty if nothing changed, or if the code is truncated
    matches_handout: bool


def render_listing(
    cells: Sequence[Cell], handout: str, annotations: Iterable[_Annotation], max_characters: int
) -> CodeListing:
    """Render `cells` with `annotations`, and their diff against `handout`.

    The code is truncated at twice `max_characters`.
    """
    highlighted_cells, is_complete = _highlight_within_budget(cells, 2 * max_characters)
    code_html = "".join(_render_cells(highlighted_cells, annotations))
    if not is_complete:
        code_html += '<p class="quiet">The rest is too long to show here.</p>'
    if not (is_complete and handout and cells):
        return CodeListing(Markup(code_html), Markup(), matches_handout=False)
    docstring_match = _LEADING_DOCSTRING.match(handout)
    is_notebook = cells[0].number != 0
    if docstring_match and is_notebook and not any(docstring_match[0].strip() in cell.text for cell in cells):
        handout = handout[docstring_match.end() :]  # in a notebook, the module docstring is a Markdown cell
    if is_notebook and is_notebook_script(handout):
        handout = _extract_code_cells(handout)
    diff_html = "".join(_render_diff_hunks(_highlight_handout(handout), _collect_nonblank_lines(highlighted_cells)))
    return CodeListing(Markup(code_html), Markup(diff_html), matches_handout=not diff_html)


@lru_cache(maxsize=64)
def _extract_code_cells(script: str) -> str:
    """Return a notebook's script without the header, cell markers and prose, which its code cells do not have."""
    return "\n".join(cell.source for cell in split_cells(script) if cell.cell_type == "code")


def _split_lines(source: str) -> list[str]:
    # str.splitlines() also splits at characters, such as form feed, that Python's line numbers ignore.
    return source.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")


def _highlight_cell(cell: Cell, source_lines: list[str]) -> HighlightedCell:
    html_lines = highlight_lines([truncate_text(line, _MAX_LINE_CHARACTERS) for line in source_lines])
    return HighlightedCell(cell, source_lines, html_lines)


def _highlight_within_budget(cells: Sequence[Cell], character_budget: int) -> tuple[list[HighlightedCell], bool]:
    """Highlight as many lines as fit in `character_budget`. Return their cells, and whether every line fit."""
    highlighted_cells: list[HighlightedCell] = []
    for cell in cells:
        if not cell.text.strip():
            continue
        source_lines = _split_lines(cell.text)
        for index, line in enumerate(source_lines):
            character_budget -= min(len(line), _MAX_LINE_CHARACTERS) + _LINE_OVERHEAD_CHARACTERS
            if character_budget < 0:
                if index:
                    highlighted_cells.append(_highlight_cell(cell, source_lines[:index]))
                return highlighted_cells, False
        highlighted_cells.append(_highlight_cell(cell, source_lines))
    return highlighted_cells, True


def _render_cells(highlighted_cells: list[HighlightedCell], annotations: Iterable[_Annotation]) -> Iterator[str]:
    annotations_by_cell: dict[tuple[str, int], list[tuple[int, str]]] = {}
    for location, message in dict.fromkeys(annotations):
        annotations_by_cell.setdefault((location.file, location.cell), []).append((location.line, message))
    for cell, _, html_lines in highlighted_cells:
        list_items = html_lines.copy()
        for line_number, message in annotations_by_cell.get((cell.file, cell.number), ()):
            if 0 < line_number <= len(list_items):
                list_items[line_number - 1] += f'<p class="note">{format_inline_code(message)}</p>'
        caption = escape(truncate_text(cell.file, 100)) + (f", cell {cell.number}" if cell.number else "")
        yield f'<figure class="code"><figcaption>{caption}</figcaption><ol><li>{"<li>".join(list_items)}</ol></figure>'


def _collect_nonblank_lines(highlighted_cells: Iterable[HighlightedCell]) -> _DiffSide:
    """Return the lines to diff. Blank lines are omitted, because a notebook has cell boundaries instead of them."""
    line_pairs = [
        (source_line, html_line)
        for _, source_lines, html_lines in highlighted_cells
        for source_line, html_line in zip(source_lines, html_lines, strict=True)
        if source_line.strip() and not _GRADING_LINE.fullmatch(source_line)
    ]
    # The questions of manual tasks follow the code. Their comments are answers, not changes to the code.
    for index, (source_line, _) in enumerate(line_pairs):
        if source_line.startswith("# ====") and QUESTION_HEADING.match(source_line):
            line_pairs[index:] = [pair for pair in line_pairs[index:] if not pair[0].startswith("#")]
            break
    return [source_line.rstrip() for source_line, _ in line_pairs], [html_line for _, html_line in line_pairs]


@lru_cache(maxsize=64)
def _highlight_handout(source: str) -> _DiffSide:
    return _collect_nonblank_lines([_highlight_cell(Cell("", 0, source), _split_lines(source))])


def _render_diff_hunks(handout: _DiffSide, submission: _DiffSide) -> Iterator[str]:
    old_lines, old_html = handout
    new_lines, new_html = submission
    # The cost is bounded: the character budget limits the submission, and SequenceMatcher's autojunk heuristic
    # ignores lines that repeat often in a long file.
    for opcodes in SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes(_DIFF_CONTEXT_LINES):
        first_changed_index = next(new_start for tag, _, _, new_start, _ in opcodes if tag != "equal")
        function_name = _find_preceding_function(new_lines, first_changed_index)
        caption = f"near {function_name}" if function_name else "near the top"
        yield f'<figure class="code"><figcaption>{caption}</figcaption><div class="diff">'
        for tag, old_start, old_end, new_start, new_end in opcodes:
            if tag == "equal":
                yield from (f"<div>{line}</div>" for line in new_html[new_start:new_end])
            else:
                yield from (f"<del>{line}</del>" for line in old_html[old_start:old_end])
                yield from (f"<ins>{line}</ins>" for line in new_html[new_start:new_end])
        yield "</div></figure>"


def _find_preceding_function(lines: list[str], line_index: int) -> str | None:
    """Return the name in the nearest `def` at or before `line_index`, which may be past the last line."""
    for index in reversed(range(min(line_index + 1, len(lines)))):
        if match := _FUNCTION_HEADER.match(lines[index]):
            return match[1]
    return None
