"""Computes the edits that remove a solution's marked regions and blanked variables from its handout."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from grader.core.source_analysis import SourceOffsets, find_changed_names, find_definitions
from grader.course.notebook_script import find_prose_lines
from grader.course.solution_regions import Region, find_code_regions

_CODE_PLACEHOLDER = "# YOUR CODE HERE"
_ASSIGNMENT_TARGET = re.compile(r"[\w.]+(\[.*?\])*(\s*,\s*[\w.]+(\[.*?\])*)*\s*=(?!=)")


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    subject: str  # the function that contains the edit, or else a variable that the removed code assigns
    is_in_function: bool = False


def find_region_edits(solution: str, tree: ast.Module) -> Iterator[Edit]:
    """Yield an edit for each marked region of `solution`. Raises RegionError."""
    lines, offsets = solution.split("\n"), SourceOffsets(solution)
    regions = find_code_regions(lines, find_prose_lines(solution))
    if not regions:
        return
    simple_statements = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and not {"body", "cases"} & set(node._fields)
    ]
    functions = [(name, node) for name, node in find_definitions(tree.body) if not isinstance(node, ast.ClassDef)]
    for region in regions:
        statement = next((node for node in simple_statements if _contains_line(node, region.start + 1)), None)
        is_marked_line = region.end - region.start == 1
        if statement and is_marked_line and region.end in (statement.lineno, statement.end_lineno):
            region = region._replace(start=statement.lineno - 1, end=statement.end_lineno or 0)
        code_indent = _get_code_indent(lines[region.start : region.end])
        # A region's comments may follow the last statement of the function, or precede its first.
        function = next(
            (
                name
                for name, node in functions
                if node.lineno <= region.start < (node.end_lineno or 0) and len(code_indent) > node.col_offset
            ),
            "",
        )
        if region.kind != "block":
            new_lines = replace_marked_lines(region, lines)
        elif statement:  # inside brackets
            new_lines = [code_indent + _CODE_PLACEHOLDER]
        elif function:
            new_lines = [code_indent + _CODE_PLACEHOLDER, f"{code_indent}raise NotImplementedError"]
        else:
            new_lines = [f"{code_indent}...  {_CODE_PLACEHOLDER}" if code_indent else _CODE_PLACEHOLDER]
        names = [
            name
            for node in tree.body
            if region.start < node.lineno <= region.end
            for name in find_changed_names(node, assigned_only=True)
        ]
        subject = function or (names[-1] if names else "")
        yield _replace_lines(offsets, region.start, region.end, new_lines, subject)._replace(
            is_in_function=bool(function)
        )


def find_variable_edits(solution: str, tree: ast.Module, names: Collection[str]) -> Iterator[Edit]:
    """Yield an edit for each top-level statement that assigns or modifies one of the variables `names`."""
    offsets, declared_names = SourceOffsets(solution), set()
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        if blanked_names := [name for name in find_changed_names(statement) if name in names]:
            assigned_names = find_changed_names(statement, assigned_only=True)
            # The other targets of an assignment are lost with it. Those of a loop are its own business.
            new_names = [
                name
                for name in assigned_names
                if name not in declared_names and (name in names or isinstance(statement, ast.Assign))
            ]
            declared_names.update(new_names)
            new_lines = [f"{name} = ...  {_CODE_PLACEHOLDER}" for name in new_names]
            yield _replace_lines(offsets, statement.lineno - 1, statement.end_lineno or 0, new_lines, blanked_names[0])


def replace_marked_lines(region: Region, lines: Sequence[str]) -> list[str]:
    """Return the lines that otter-grader hands out in place of `region`."""
    indent = _get_indent(lines[region.start])
    if region.kind == "prompt":
        return list(lines[region.start + 1 : region.end - 1])
    if region.kind == "removed":
        return []
    target = _ASSIGNMENT_TARGET.match(lines[region.start].lstrip())
    return [f"{indent}{target[0]} ..." if target else f"{indent}..."]


def _replace_lines(offsets: SourceOffsets, start: int, end: int, new_lines: Sequence[str], subject: str) -> Edit:
    end_offset = offsets.line_starts[end] if end < len(offsets.line_starts) else len(offsets.text)
    if new_lines and offsets.text[end_offset - 1] == "\n":
        end_offset -= 1
    return Edit(offsets.line_starts[start], end_offset, "\n".join(new_lines), subject)


def _contains_line(node: ast.stmt, line_number: int) -> bool:
    return node.lineno <= line_number <= (node.end_lineno or 0)


def _get_indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _get_code_indent(lines: Sequence[str]) -> str:
    """Return the indentation of the first line of code, which a delimiter's own indentation need not match."""
    return _get_indent(next((line for line in lines if line.strip()[:1] not in ("", "#")), lines[0]))
