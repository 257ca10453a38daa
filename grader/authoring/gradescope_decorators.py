"""Rewrites the decorators of `gradescope_utils` as `task` markers, so that a suite keeps its points."""

import ast
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError

_MODULE = "gradescope_utils.autograder_utils.decorators"
_CONVERTED_DECORATORS = ("weight", "number", "visibility", "tags", "hide_errors")
_REMEDIES = {
    "partial_credit": "Split the test into one test with a `weight` for each part.",
    "leaderboard": "Remove the decorator and the call that sets its value.",
}


class _Test(NamedTuple):
    qualified_name: str
    node: ast.FunctionDef
    decorators: dict[str, ast.Call]  # by their name in `gradescope_utils`

    def get_argument(self, decorator_name: str) -> ast.expr | None:
        call = self.decorators.get(decorator_name)
        return next(iter([*call.args, *(keyword.value for keyword in call.keywords)]), None) if call else None

    def get_number(self) -> str:
        argument = self.get_argument("number")
        return str(argument.value) if isinstance(argument, ast.Constant) else ""


def convert_gradescope_decorators(suite: str, path: Path) -> str:
    """Return `suite`, valid Python from the file `path`, without its need for the decorators' module."""
    tree = ast.parse(suite)
    imports = [node for node in tree.body if _resolve_import(node)]
    if not imports:
        return suite
    decorator_names = {source: name for node in imports for source, name in _resolve_import(node).items()}
    tests = list(_iter_tests(tree.body, decorator_names))
    number_counts = Counter(test.get_number() for test in tests)
    has_weights = any("weight" in test.decorators for test in tests)
    lines = [f"{line}\n" for line in suite.split("\n")]
    removed_nodes: list[ast.stmt | ast.expr] = [call for test in tests for call in test.decorators.values()]
    removed_nodes += imports
    for node in removed_nodes:
        for index in range(node.lineno - 1, node.end_lineno or 0):
            lines[index] = ""
    lines[imports[0].lineno - 1] = "import pytest\n"
    for test in tests:
        for name in sorted(_REMEDIES.keys() & test.decorators.keys()):
            raise GraderError(
                f"{path}, line {test.decorators[name].lineno}: `{name}` is not supported. {_REMEDIES[name]}"
            )
        number = test.get_number()
        arguments = [repr(number if number and number_counts[number] == 1 else test.qualified_name)]
        if has_weights:  # Gradescope gives no points for a test without a weight
            arguments.append(f"points={ast.unparse(test.get_argument('weight') or ast.Constant(0))}")
        if hint := test.get_argument("hide_errors"):
            arguments.append(f"hint={ast.unparse(hint)}")
        header = lines[test.node.lineno - 1]
        lines[test.node.lineno - 1] = (
            f"{header[: test.node.col_offset]}@pytest.mark.task({', '.join(arguments)})\n{header}"
        )
    return "".join(lines).removesuffix("\n")


def _resolve_import(node: ast.stmt) -> dict[str, str]:
    """Map each expression by which `node` makes a decorator available to that decorator's name."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return {}
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    decorator_names = {}
    for alias in node.names:
        bound_name = alias.asname or alias.name
        for name in (*_CONVERTED_DECORATORS, *_REMEDIES):
            sources = {f"{_MODULE}.{name}": bound_name, f"{_MODULE}.*": name, _MODULE: f"{bound_name}.{name}"}
            if source := sources.get(prefix + alias.name):
                decorator_names[source] = name
    return decorator_names


def _iter_tests(statements: list[ast.stmt], decorator_names: dict[str, str], prefix: str = "") -> Iterator[_Test]:
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield from _iter_tests(node.body, decorator_names, f"{prefix}{node.name}.")
        elif isinstance(node, ast.FunctionDef):
            calls = {ast.unparse(call.func): call for call in node.decorator_list if isinstance(call, ast.Call)}
            decorators = {decorator_names[source]: call for source, call in calls.items() if source in decorator_names}
            if decorators or node.name.startswith("test"):
                yield _Test(prefix + node.name, node, decorators)
