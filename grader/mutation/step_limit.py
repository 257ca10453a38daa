"""Instruments code with a step counter, so that a mutant that hangs stops at the same point under any load."""

import ast
from functools import lru_cache

_COUNTER_NAME = "_count_one_step_"
_COUNTER_SOURCE = f"""
def {_COUNTER_NAME}(remaining=[{{max_steps}}]):
    remaining[0] -= 1
    if remaining[0] < 0:
        raise MemoryError  # the runner treats it as an exceeded limit, which no test can catch
    return True
"""


def add_step_limit(source: str, max_steps: int) -> str:
    """Return `source`, changed to exceed a limit after `max_steps` function calls and loop iterations in total."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # a declared bug may be a syntax error
        return source
    lines = source.split("\n")
    for node in reversed(tree.body):
        # A simple statement may share its line with others, and its comprehensions are rarely unbounded.
        if hasattr(node, "body"):
            span = slice(node.lineno - 1, node.end_lineno)
            lines[span] = [_instrument_statement("\n".join(lines[span]))]
    counter_line_index = (tree.body[0].end_lineno or 0) if _has_docstring(tree) else 0
    lines.insert(counter_line_index, _COUNTER_SOURCE.format(max_steps=max_steps))
    return "\n".join(lines)


@lru_cache(maxsize=256)  # mutants share all but one statement
def _instrument_statement(source: str) -> str:
    tree, counter_call = ast.parse(source), ast.Call(ast.Name(_COUNTER_NAME), [], [])
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.comprehension):
            node.ifs.insert(0, counter_call)
        elif isinstance(node, ast.For | ast.While):
            node.body.insert(0, ast.Expr(counter_call))
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(int(_has_docstring(node)), ast.Expr(counter_call))
    return ast.unparse(tree)


def _has_docstring(node: ast.Module | ast.FunctionDef) -> bool:
    return ast.get_docstring(node, clean=False) is not None
