"""Rules on the source of the functions that a failed test ran: wrong indentation, and `None` used as a value."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grader.core.models import Finding, SourceLocation
from grader.core.source_analysis import find_definitions, find_imports
from grader.diagnosis.call_graph import CallGraph
from grader.engine.proxy.empty_result_detection import NO_VALUE
from grader.engine.runner.results import TestRun
from grader.submission.compiler import Program

# Methods of lists, sets, dicts, arrays and random generators that return None.
_MUTATING_METHODS = frozenset(
    {"append", "extend", "insert", "remove", "reverse", "sort", "clear", "add", "discard", "update", "fill", "shuffle"}
)
_MAX_FINDINGS = 20


class _Function(NamedTuple):
    name: str  # `name` or `Class.method`
    cell_index: int
    node: ast.FunctionDef


def apply_function_rules(program: Program, failed_runs: Sequence[TestRun]) -> list[Finding]:
    """Return the findings in the functions that `failed_runs` called, directly or through other functions."""
    runs = [run for run in failed_runs if run.verdict in ("wrong", "raised")]
    if not runs:
        return []
    functions = {
        name: _Function(name, statement.cell_index, node)
        for statement in program.statements
        for name, node in find_definitions([statement.node])
        if isinstance(node, ast.FunctionDef)
    }
    none_runs = [run for run in runs if _has_unexpected_none(run)]
    findings = []
    for function in functions.values():
        for label, message, line_number, candidate_runs in (
            *(("cut-short", *match, runs) for match in _find_dedented_lines(program, function)),
            *(("return-in-loop", *match, runs) for match in _find_return_in_loop(function)),
            *(("in-place-result", *match, none_runs) for match in _find_none_values(program, function, none_runs)),
        ):
            if tasks := _find_calling_tasks(program, function, candidate_runs):
                findings.append(Finding(label, message, tasks, program.get_location(function.cell_index, line_number)))
                break
        if len(findings) == _MAX_FINDINGS:
            break
    return findings


def _find_calling_tasks(program: Program, function: _Function, runs: Sequence[TestRun]) -> tuple[str, ...]:
    call_graph = CallGraph(program)
    return tuple(
        dict.fromkeys(
            run.spec.task
            for run in runs
            for label in {call.label for call in run.trace.calls}
            if function.name in (label, f"{label}.__init__")
            or function.node.name in call_graph.get_references(label.rpartition(".")[2])
        )
    )


def _find_dedented_lines(program: Program, function: _Function) -> Iterator[tuple[str, int]]:
    """Yield a message and a line number if the lines after `function` belong to it, and fail to parse outside it."""
    if not program.skipped or not _can_fall_through(function.node.body):
        return
    cell, end_line = program.cells[function.cell_index], function.node.end_lineno or 0
    for skipped in program.skipped:
        if not _is_in_cell(skipped.place, cell.file, cell.number) or skipped.place.line <= end_line:
            continue
        lines = cell.text.split("\n")[end_line : skipped.place.line]
        code_lines = {number: line for number, line in enumerate(lines, end_line + 1) if line.partition("#")[0].strip()}
        is_indentation_error = "outside function" in skipped.message or "indent" in skipped.message
        starts_definition = any(re.match(r"\s*(def |class |@)", line) for line in code_lines.values())
        if is_indentation_error and code_lines and not starts_definition:
            first_line_number, first_line = next(iter(code_lines.items()))
            if set(re.findall(r"\w+", first_line)) & {"return", *_list_local_names(function.node)}:
                message = (
                    f"`{function.name}` ends before this line, because the line is not indented as far as the "
                    "function's body. The rest of the function never runs. Indent it to match the lines above."
                )
                yield message, first_line_number
        return


def _is_in_cell(location: SourceLocation, file: str, cell_number: int) -> bool:
    return (location.file, location.cell) == (file, cell_number)


def _list_local_names(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return parameters | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _can_fall_through(block: Sequence[ast.stmt]) -> bool:
    """Return whether execution may continue past the end of `block`."""
    match block:
        case [*_, ast.Return() | ast.Raise() | ast.While(test=ast.Constant(True))]:
            return False
        case [*_, ast.If(body=body, orelse=orelse)]:
            return _can_fall_through(body) or _can_fall_through(orelse)
        case [*_, ast.With(body=body) | ast.Try(body=body, orelse=[])]:
            return _can_fall_through(body)
    return True


def _find_return_in_loop(function: _Function) -> Iterator[tuple[str, int]]:
    """Yield a message and a line number if the function's final `return` is indented into its last loop."""
    match function.node.body[-1]:
        case (
            ast.For(body=[_, *_, ast.Return() as last], orelse=[])
            | ast.While(body=[_, *_, ast.Return() as last], orelse=[])
        ) if not any(isinstance(node, ast.Continue) for node in ast.walk(function.node.body[-1])):
            message = (
                f"This `return` is inside the loop, so `{function.name}` stops in the loop's first pass. "
                "Is it indented too far?"
            )
            yield message, last.lineno


def _has_unexpected_none(run: TestRun) -> bool:
    """Return whether a call of `run` raised an error about `None`, or returned `None` where the solution did not."""
    for call in run.trace.calls:
        if call.exception:
            # NumPy converts None to an array of zero dimensions.
            if re.search(r"NoneType|0-d|unsized object", call.exception.message):
                return True
        elif call.finished and str(NO_VALUE) not in run.spec.empty_result_levels.get(call.label, str(NO_VALUE)):
            values = call.value if type(call.value) is tuple else (call.value,)
            if any(value is None or _is_wrapped_none(value) for value in values):
                return True
    return False


def _is_wrapped_none(value: object) -> bool:
    return type(value) is np.ndarray and not value.ndim and value.item() is None


def _find_none_values(program: Program, function: _Function, none_runs: Sequence[TestRun]) -> Iterator[tuple[str, int]]:
    """Yield a message and a line number for each in-place call whose result `function` uses."""
    if not none_runs:
        return
    nodes = list(ast.walk(function.node))
    for parent in nodes:
        for value in _list_used_values(parent, nodes):
            match value:
                case ast.Call(ast.Attribute(attr=method) as callee) if _returns_none(program, callee):
                    message = (
                        f"`.{method}()` changes its object in place and returns `None`, and this line uses that "
                        "`None` as a value. Make the call on a line of its own, then use the changed object."
                    )
                    yield message, value.lineno


def _list_used_values(parent: ast.AST, function_nodes: Sequence[ast.AST]) -> Sequence[ast.expr]:
    """Return the child expressions of `parent` whose values matter, unlike that of a call made for its effect."""
    match parent:
        case ast.Assign([ast.Name(name)], ast.Call() as value):
            call_nodes = set(ast.walk(value))
            is_read = any(
                isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
                for node in function_nodes
                if node not in call_nodes and getattr(node, "lineno", 0) >= parent.lineno
            )
            return [value] if is_read else []
        case ast.Return(ast.Tuple(values)) | ast.Call(args=values):
            return values
        case ast.Assign(value=value) | ast.Subscript(value) | ast.Attribute(value):
            return [value]
        case ast.Return(ast.expr() as value) | ast.For(iter=value) | ast.comprehension(iter=value):
            return [value]
    return []


def _returns_none(program: Program, callee: ast.Attribute) -> bool:
    """Return whether `callee` is an in-place method, and not a library's or the program's function of that name."""
    if callee.attr not in _MUTATING_METHODS:
        return False
    statements = [statement.node for statement in program.statements]
    if any(node.name == callee.attr for _, node in find_definitions(statements)):
        return False
    imports = {imported.bound_name: imported for imported in find_imports(statements)}
    receiver = callee.value
    while isinstance(receiver, ast.Attribute):
        receiver = receiver.value
    if isinstance(receiver, ast.Name) and receiver.id in imports:
        return callee.attr == "shuffle" and imports[receiver.id].package in ("random", "numpy")
    # The `add` of a pandas object returns the sum.
    return callee.attr != "add" or all(imported.package != "pandas" for imported in imports.values())
