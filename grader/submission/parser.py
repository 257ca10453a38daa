"""A parser with error recovery: a syntax error skips one statement or one method, not the whole file.

A block is the lines of one statement, `lines[start:end]`. Line indices count from 0 and line numbers from 1.
"""

import ast
import re
import textwrap
import tokenize
from collections.abc import Iterator
from itertools import islice

from grader.core.errors import UngradableSubmissionError
from grader.core.models import Cell, SkippedStatement, SourceLocation
from grader.core.source_analysis import scan_definitions
from grader.submission.magics import get_indent, is_code_line, translate_magics
from grader.submission.newer_syntax import describe_newer_syntax

MAX_SYNTAX_ERRORS = 100
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)

_MAX_LOCATION_TEXT_CHARACTERS = 300
_MAX_SCANNED_NAMES = 50

_ASSIGNMENT_TARGETS = re.compile(r"^ *+([\w, ]++)(?::[^=\n]*+)?=(?!=)", re.MULTILINE)
_STATEMENT_CONTINUATION = re.compile(r"[)\]}#]|(else|elif|except|finally)\b")
_CLASS_HEADER = re.compile(r"class\b.*:\s*(#.*)?$")


def parse_cell(cell: Cell) -> tuple[list[ast.stmt], list[SkippedStatement]]:
    """Return the parsed statements of `cell`, with line numbers relative to the cell, and the skipped statements."""
    try:
        return ast.parse(cell.text).body, []
    except PARSE_ERRORS:
        return parse_with_recovery(cell)


def parse_with_recovery(cell: Cell) -> tuple[list[ast.stmt], list[SkippedStatement]]:
    """Parse a cell that contains IPython magics or syntax errors, one block at a time."""
    lines = translate_magics(cell.text).lines
    skipped: list[SkippedStatement] = []
    statements = []
    for start, end, error in _iter_blocks(lines, 0, len(lines), indent=""):
        if error and _skip_invalid_class_members(lines, start, end, cell, skipped):
            error = _find_syntax_error(lines, start, end, indent="")
        if error:
            _record_skipped_block(skipped, cell, lines, start, end, error)
        else:
            statements += ast.increment_lineno(ast.parse("\n".join(lines[start:end])), start).body
    return statements, skipped


def get_location(cell: Cell, line_number: int) -> SourceLocation:
    """Return the location of `line_number`, clamped to the lines of `cell`."""
    lines = cell.text.split("\n")
    line_number = min(max(line_number, 1), len(lines))
    text = lines[line_number - 1].strip()[:_MAX_LOCATION_TEXT_CHARACTERS]
    return SourceLocation(cell.file, cell.number, line_number, text)


def list_ignored_code(cell: Cell) -> list[SkippedStatement]:
    """Return the magics and shell commands of `cell` that grading does not run."""
    if "%" not in cell.text and "!" not in cell.text:
        return []
    return [
        SkippedStatement(
            get_location(cell, ignored.line_index + 1),
            "a shell command" if ignored.magic == "!" else ignored.magic,
            "grading does not run this code",
            tuple(islice(_scan_bound_names(ignored.code), _MAX_SCANNED_NAMES)),
        )
        for ignored in translate_magics(cell.text).ignored[:MAX_SYNTAX_ERRORS]
    ]


def _scan_bound_names(text: str) -> Iterator[str]:
    """Yield the names of the definitions in `text`, and then those that it assigns. `text` need not be valid."""
    yield from (definition.name for definition in scan_definitions(text))
    for match in _ASSIGNMENT_TARGETS.finditer(text):
        yield from filter(str.isidentifier, map(str.strip, match[1].split(",")))


def _iter_blocks(lines: list[str], start: int, stop: int, indent: str) -> Iterator[tuple[int, int, SyntaxError | None]]:
    """Yield the start, end and syntax error, if any, of each block at `indent` in `lines[start:stop]`."""
    while start < stop:
        end = _find_next_statement(lines, start, start + 1, stop, indent)
        error = _find_syntax_error(lines, start, end, indent)
        if error:
            # A multiline string or an open bracket may span lines that look like new statements.
            extended_end = _find_end_with_tokenizer(lines, start, end, stop, indent)
            if extended_end > end and not _find_syntax_error(lines, start, extended_end, indent):
                end, error = extended_end, None
        yield start, end, error
        start = end


def _find_next_statement(lines: list[str], start: int, search_start: int, stop: int, indent: str) -> int:
    """Return the index of the first line from `search_start` that begins a new statement at `indent`, or `stop`."""
    follows_decorator = lines[start].startswith(f"{indent}@") and search_start == start + 1
    for index in range(search_start, stop):
        line = lines[index]
        if line.strip() and get_indent(line) == indent and not _STATEMENT_CONTINUATION.match(line.lstrip()):
            if not follows_decorator:
                return index
            follows_decorator = line.lstrip().startswith("@")
    return stop


def _find_end_with_tokenizer(lines: list[str], start: int, min_end: int, stop: int, indent: str) -> int:
    """Return the first block end at or after `min_end` that is outside every string and bracket, or 0 if none is."""
    source_lines = (f"{line}\n" for line in islice(lines, start, stop))
    try:
        for token in tokenize.generate_tokens(source_lines.__next__):
            if token.type == tokenize.NEWLINE and (logical_line_end := start + token.end[0]) >= min_end:
                next_start = _find_next_statement(lines, start, logical_line_end, stop, indent)
                if not any(is_code_line(lines[index]) for index in range(logical_line_end, next_start)):
                    return next_start
    except (tokenize.TokenError, *PARSE_ERRORS, SystemError):
        pass
    return 0


def _find_syntax_error(lines: list[str], start: int, end: int, indent: str) -> SyntaxError | None:
    """Compile a block, as a class body if it has an `indent`, and return its error with the cell's line number."""
    header_lines = ["class _:"] if indent else []
    try:
        compile(
            "\n".join(header_lines + lines[start:end]), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True
        )
    except PARSE_ERRORS as cause:
        error = cause if isinstance(cause, SyntaxError) else SyntaxError("this is too deeply nested, or is not text")
        block_line_number = max((error.lineno or 1) - len(header_lines), 1)
        error.lineno = min(start + block_line_number, end)
        return error
    return None


def _skip_invalid_class_members(
    lines: list[str], start: int, end: int, cell: Cell, skipped: list[SkippedStatement]
) -> bool:
    """Replace each class member that has a syntax error with `pass` in `lines`, and append it to `skipped`.

    Returns whether the block is a class with an indented body.
    """
    header_index = next((index for index in range(start, end) if _CLASS_HEADER.match(lines[index])), end)
    body_start = next((index for index in range(header_index + 1, end) if is_code_line(lines[index])), end)
    if body_start == end or not (indent := get_indent(lines[body_start])):
        return False
    for member_start, member_end, error in list(_iter_blocks(lines, body_start, end, indent)):
        if error:
            _record_skipped_block(skipped, cell, lines, member_start, member_end, error)
            lines[member_start:member_end] = [f"{indent}pass"] + [""] * (member_end - member_start - 1)
    return True


def _record_skipped_block(
    skipped: list[SkippedStatement], cell: Cell, lines: list[str], start: int, end: int, error: SyntaxError
) -> None:
    if len(skipped) == MAX_SYNTAX_ERRORS:
        raise UngradableSubmissionError(
            "unreadable", f"{cell.file} has over {MAX_SYNTAX_ERRORS} syntax errors. Is it Python code?"
        )
    source = textwrap.dedent("\n".join(lines[start:end]))
    is_definition = source.startswith(("def ", "async def ", "class ", "@"))
    defined_names = tuple(islice(_scan_bound_names(source), 1 if is_definition else _MAX_SCANNED_NAMES))
    error_name = "SyntaxError" if type(error) is SyntaxError else f"SyntaxError ({type(error).__name__})"
    # Line numbers inside Python's message are relative to the block, so they would mislead.
    message = describe_newer_syntax(source) or re.sub(r" (\(detected at|on) line \d+\)?", "", error.msg)
    skipped.append(SkippedStatement(get_location(cell, error.lineno or 1), error_name, message, defined_names))
