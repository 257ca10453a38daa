"""The subprocess that tests a kernel's definitions by replaying its input history.

It reads a `NotebookRequest` from stdin and writes a `CheckReport` to stdout, both as JSON.
"""

import ast
import json
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.source_analysis import find_imports, get_bound_names
from grader.submission.checkpoint_statements import is_checkpoint
from grader.submission.compiler import CompiledStatement, Program
from grader.workspace.check_report import KERNEL_FILENAME, CheckReport, NotebookRequest
from grader.workspace.checker import Checker, is_final_definition
from grader.workspace.exercise_directory import ExerciseDirectory
from grader.workspace.notebook_state import iter_saved_notebook_warnings


def check_history(request: NotebookRequest) -> CheckReport:
    exercise = ExerciseDirectory.from_path(Path(request.exercise_directory))
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": source} for source in request.history]})
    try:
        files = {**exercise.read_student_files(), KERNEL_FILENAME: notebook.encode()}
        program = exercise.compile_files(files, {exercise.name: exercise.handout_names}, KERNEL_FILENAME)
    except UngradableSubmissionError as error:
        if error.status == "missing":
            raise GraderError("Run the cells that contain the code first, then run this cell again.") from None
        raise GraderError(f"{error.reason} Restart the kernel and run each cell once.") from None
    program = _remove_obsolete_statements(program, exercise.compile_handout().defined_names)
    with Checker(exercise) as checker:
        report = checker.check_program(program, include_hints=request.include_hints)
        if request.saved_notebook:
            state_warnings = iter_saved_notebook_warnings(checker, program, report, Path(request.saved_notebook))
            report = msgspec.structs.replace(report, warnings=(*state_warnings, *report.warnings))
    # Report only syntax errors: the kernel has already displayed each runtime error, whose cell may no longer exist.
    syntax_errors = tuple(skipped for skipped in report.skipped_statements if skipped in program.skipped)
    return msgspec.structs.replace(report, filename=KERNEL_FILENAME, skipped_statements=syntax_errors)


def _remove_obsolete_statements(program: Program, required_names: set[str]) -> Program:
    """Remove overwritten definitions, the expression statements that read them, and unused imports.

    An import of one of `required_names` counts as used.
    """
    live_statements: list[CompiledStatement] = []  # in reverse order
    overwritten_names: set[str] = set()  # names that are bound again before any statement reads them
    for statement in reversed(program.statements):
        node = statement.node
        if is_checkpoint(statement):
            overwritten_names = set()
        elif statement.module == program.name:
            bound_names = set(get_bound_names(node))
            if bound_names and bound_names <= overwritten_names:
                continue
            if isinstance(node, ast.Expr) and _find_loaded_names([node]) & overwritten_names:
                continue
            overwritten_names = (overwritten_names | bound_names) - _find_loaded_names(_list_eager_nodes(node))
        live_statements.append(statement)

    used_names = required_names | _find_loaded_names(
        statement.node for statement in live_statements if not isinstance(statement.node, ast.Expr)
    )
    statements = tuple(
        statement for statement in reversed(live_statements) if not _is_unused_import(statement.node, used_names)
    )
    latest_syntax_errors = {skipped.defines: skipped for skipped in program.skipped}.values()
    syntax_errors = tuple(skipped for skipped in latest_syntax_errors if is_final_definition(program, skipped))
    return replace(program, statements=statements, skipped=syntax_errors)


def _find_loaded_names(roots: Iterable[ast.AST]) -> set[str]:
    nodes = (node for root in roots for node in ast.walk(root))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _list_eager_nodes(node: ast.stmt) -> list[ast.AST]:
    """Return the parts of `node` that are evaluated when it executes: decorators and defaults, but no function body."""
    if isinstance(node, ast.ClassDef):
        member_nodes = (child for member in node.body for child in _list_eager_nodes(member))
        return [*node.decorator_list, *node.bases, *member_nodes]
    return [*node.decorator_list, node.args] if isinstance(node, ast.FunctionDef) else [node]


def _is_unused_import(node: ast.stmt, used_names: set[str]) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom) and all(
        imported.member != "*" and imported.bound_name not in used_names for imported in find_imports([node])
    )


def main() -> None:
    try:
        report = check_history(msgspec.json.decode(sys.stdin.buffer.read(), type=NotebookRequest))
    except GraderError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(msgspec.json.encode(report))


if __name__ == "__main__":
    main()
