"""Adds to a program the statements that its handout's checkpoint and seed comments ask for.

nbgrader and otter run each test between the cells, so a later cell may reuse or modify the variables that it reads.
"""

import ast
import json
import marshal
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.core.models import Cell
from grader.course.checkpoints import (
    CHECKPOINT_COMMENT,
    SEED_COMMENT,
    get_restore_function_name,
    get_saved_name,
    normalize_question,
)

if TYPE_CHECKING:
    from grader.submission.compiler import CompiledStatement, Program

Position = tuple[int, int]  # a cell number and a line number

_FILENAME = "<checkpoint>"
_ANCHOR = re.compile(r"""^(?:# Checkpoint ([\w.-]+):|\w+\.check\(["']([^"'\n]+)["'])""", re.MULTILINE)
_CELL_MARKER = re.compile(r"^# %%", re.MULTILINE)


def add_checkpoints(program: "Program", handout: str, cells: Sequence[Cell], content: bytes = b"") -> "Program":
    """`cells` are all the code cells of the program's main file, and `content` is that file if it is a notebook.

    A checkpoint whose position is not marked in `cells` or `content` is at the end.
    """
    if "# Checkpoint " not in handout and "# Seed of " not in handout:
        return program
    statements = list(program.statements)
    main_files = {cell.file for cell in cells}
    main_indices = [
        index
        for index, statement in enumerate(statements)
        if statement.module == program.name and program.cells[statement.cell_index].file in main_files
    ]
    if not main_indices:
        return program
    positions = [
        (program.cells[statements[index].cell_index].number, statements[index].node.lineno) for index in main_indices
    ]
    insertions = []
    for position, source in _iter_insertions(handout, cells, content):
        preceding_count = bisect_left(positions, position) if position else len(positions)
        neighbor_index = main_indices[max(preceding_count - 1, 0)]
        code = marshal.dumps(compile(source, _FILENAME, "exec", dont_inherit=True))
        # As a bare constant, it is ignored when programs are compared.
        node = ast.copy_location(ast.Expr(ast.Constant(None)), statements[neighbor_index].node)
        insertions.append(
            (neighbor_index + bool(preceding_count), replace(statements[neighbor_index], node=node, code=code))
        )
    for index, statement in reversed(sorted(insertions, key=lambda insertion: insertion[0])):  # noqa: C413
        statements.insert(index, statement)
    return replace(program, statements=tuple(statements))


def is_checkpoint(statement: "CompiledStatement") -> bool:
    return _FILENAME.encode() in statement.code


def _iter_insertions(handout: str, cells: Sequence[Cell], content: bytes) -> Iterator[tuple[Position | None, str]]:
    anchors = dict(_iter_metadata_anchors(content))
    for cell in cells:
        for match in _ANCHOR.finditer(cell.text):
            anchors[normalize_question(match[1] or match[2])] = _get_position(cell, match)
    for question, variables in CHECKPOINT_COMMENT.findall(handout):
        saved_names = {variable: get_saved_name(variable, question) for variable in variables.split(", ")}
        yield anchors.get(question), f"__notebook__.save_variables(globals(), {saved_names!r})"
        yield anchors.get(question), f"__notebook__.save_globals(globals(), {get_restore_function_name(question)!r})"
    if seed := SEED_COMMENT.search(handout):
        source = seed[0].partition(": ")[2] if seed[1] else f"__notebook__.set_seed({int(seed[2])})"
        for cell in cells:
            yield (cell.number, 0), source
            yield from ((_get_position(cell, marker), source) for marker in _CELL_MARKER.finditer(cell.text))


def _get_position(cell: Cell, match: re.Match[str]) -> Position:
    return cell.number, cell.text.count("\n", 0, match.start()) + 1


def _iter_metadata_anchors(content: bytes) -> Iterator[tuple[str, Position]]:
    """Yield the start of each nbgrader test cell, and the end of each cell after which otter runs a test."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for number, cell in enumerate(json.loads(content, strict=False)["cells"], 1):
            metadata: Mapping[str, Mapping[str, str]] = cell.get("metadata") or {}
            if grade_id := metadata.get("nbgrader", {}).get("grade_id"):
                yield normalize_question(grade_id), (number, 0)
            for question in metadata.get("otter", {}).get("tests", ()):
                yield normalize_question(question), (number + 1, 0)
