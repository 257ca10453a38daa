"""Compares the code that a kernel has run with the saved notebook, which is what gets graded."""

import ast
from collections.abc import Iterator
from pathlib import Path

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.source_analysis import find_imports, get_bound_names
from grader.diagnosis.call_graph import CallGraph
from grader.submission.compiler import Program
from grader.workspace.check_report import CheckReport
from grader.workspace.checker import Checker


def iter_saved_notebook_warnings(
    checker: Checker, kernel_program: Program, kernel_report: CheckReport, saved_path: Path
) -> Iterator[str]:
    """Yield a warning if the cells in `saved_path`, run from the top, would not give the kernel's code or results."""
    exercise = checker.exercise
    try:
        files = {**exercise.read_student_files(), saved_path.name: saved_path.read_bytes()}
        saved_program = exercise.compile_files(files, {exercise.name: exercise.handout_names}, saved_path.name)
        saved_report = checker.check_program(saved_program)
    except (OSError, GraderError, UngradableSubmissionError):
        yield f"The saved {saved_path.name} cannot be read as this exercise. Save the notebook and check again."
        return

    kernel_bindings, saved_bindings = _dump_bindings(kernel_program), _dump_bindings(saved_program)
    call_graph = CallGraph(kernel_program)
    used_names = exercise.handout_names.union(*map(call_graph.get_references, exercise.handout_names))
    changed_names = [name for name in sorted(used_names) if kernel_bindings.get(name) != saved_bindings.get(name)]
    differences = []
    if unsaved_names := [name for name in changed_names if name not in saved_bindings]:
        differences.append(f"no saved cell defines {_format_names(unsaved_names)}")
    if other_names := [name for name in changed_names if name in saved_bindings]:
        differences.append(f"its cells give a different {_format_names(other_names)}")
    if saved_report.failed_tasks != kernel_report.failed_tasks:
        differences.append(
            f"run from the top, it passes {saved_report.passed_count} of {saved_report.task_count} tasks"
        )
    if differences:
        yield (
            f"The saved {saved_path.name} differs from what this kernel has run: {'; '.join(differences)}. Only the "
            "saved file is graded. Save it, and if this note stays, restart the kernel and run all the cells."
        )


def _dump_bindings(program: Program) -> dict[str, str]:
    """Map each top-level name to its last definition or import."""
    bindings: dict[str, str] = {}
    for node in (statement.node for statement in program.statements if statement.module == program.name):
        if isinstance(node, ast.Import | ast.ImportFrom):
            bindings |= {imported.bound_name: imported.target for imported in find_imports([node])}
        elif names := get_bound_names(node):
            bindings |= dict.fromkeys(names, ast.dump(node))
    return bindings


def _format_names(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
