"""Distinguishes a handout whose code is to be repaired from one whose code is to be written."""

import ast
import re
from functools import lru_cache

from grader.core.source_analysis import find_definitions
from grader.submission.compiler import Program, compile_script

_PLACEHOLDER = re.compile(
    r"NotImplementedError|TODO|(?i:your (code|solution))|(^|=|return) *\.\.\. *(#|$)", re.MULTILINE
)


@lru_cache(maxsize=16)
def has_faulty_function(name: str, handout: str, solution: str) -> bool:
    """Return whether `handout` implements a function differently from `solution`. A stub is not an implementation."""
    handout_program = compile_script(name, handout)
    solution_functions = _get_functions(compile_script(name, solution))
    return any(statement.defines for statement in handout_program.skipped) or any(
        function_name in solution_functions
        and not _is_stub(node, source)
        and _dump_body(node) != _dump_body(solution_functions[function_name][0])
        for function_name, (node, source) in _get_functions(handout_program).items()
    )


def _get_functions(program: Program) -> dict[str, tuple[ast.FunctionDef | ast.AsyncFunctionDef, str]]:
    """Return the node and the source of each function and method, by dotted name."""
    functions = {}
    for statement in program.statements:
        lines = program.cells[statement.cell_index].text.split("\n")
        for name, node in find_definitions([statement.node], f"{statement.module}."):
            if not isinstance(node, ast.ClassDef):
                functions[name] = node, "\n".join(lines[node.lineno - 1 : node.end_lineno])
    return functions


def _list_body(node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    return node.body if ast.get_docstring(node) is None else node.body[1:]


def _dump_body(node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    return list(map(ast.dump, _list_body(node)))


def _is_stub(node: ast.FunctionDef | ast.AsyncFunctionDef, source: str) -> bool:
    match _list_body(node):
        case [] | [*_, ast.Pass()] | [ast.Return(None | ast.Constant(None))]:
            return True
    return bool(_PLACEHOLDER.search(source))
