"""Converts the test cells of an otter-grader question to assertions, and divides its points among them."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from grader.authoring.notebook_import.assignment import Assignment, ImportedTest
from grader.course.notebook_script import NotebookCell, translate_ipython

_TEST_CONFIG = re.compile(
    r"""\A[^\n]*["']\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_HIDDEN_COMMENT = re.compile(r"\A[ \t]*#.*\bhidden\b.*\n?", re.IGNORECASE)
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(?:u?int|float|str_)\d*\(([^()]*)\)|(True|False)_)")
_BOOLEAN_FUNCTIONS = {"all", "any", "isinstance", "callable", "hasattr", "isclose", "allclose", "array_equal", "equals"}


@dataclass(frozen=True)
class _TestCell:
    number: int
    code: str  # empty if the cell could not be converted
    config: Mapping[str, Any]


def parse_yaml_table(assignment: Assignment, cell_number: int, text: str) -> dict[str, Any]:
    try:
        table = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise assignment.make_error(cell_number, f"the configuration is not YAML: {cause}. Correct it.") from None
    if not isinstance(table, dict):
        raise assignment.make_error(cell_number, "the configuration is not a table. Write it as `key: value` lines.")
    return table


def add_question_tests(
    assignment: Assignment, question: Mapping[str, Any], cells: Sequence[tuple[int, NotebookCell]], *, is_doctest: bool
) -> None:
    """Add the test `cells` of `question`. Each is a task of its own, unless the question is all or nothing."""
    tests = [_read_test_cell(assignment, number, cell, is_doctest=is_doctest) for number, cell in cells]
    name, test_points = str(question["name"]), _divide_points(assignment, question.get("points"), tests)
    is_one_task = bool(question.get("all_or_nothing")) or len(tests) == 1
    for index, (test, points) in enumerate(zip(tests, test_points, strict=True), 1):
        if not test.code:
            assignment.add_note(test.number, f"A test of `{name}` ({points:g} points) was left out: it is not Python.")
            continue
        assignment.tests.append(
            ImportedTest(
                test.number,
                len(assignment.cells),
                question=name,
                task=name if is_one_task else f"{name}.{index}",
                points=sum(test_points) if is_one_task else points,
                code=test.code,
                public_code="" if test.config["hidden"] else test.code,
                name=f"{name}_{index}",
                title=f"{name}, test {index}",
                hint=str(test.config.get("failure_message") or ""),
            )
        )
        if test.config.get("success_message"):
            assignment.add_note(test.number, "Its `success_message` was left out.")


def _divide_points(assignment: Assignment, total: Any, tests: Sequence[_TestCell]) -> list[float]:
    """Return each test's points. The tests without their own share the rest of `total`, which defaults to 1."""
    cell_number, declared = tests[0].number, [test.config.get("points") for test in tests]
    if isinstance(total, list):
        if len(total) != len(tests):
            message = f"`points` lists {len(total)} values for {len(tests)} tests. Give one for each test."
            raise assignment.make_error(cell_number, message)
        total, declared = None, total
    elif isinstance(total, dict):
        total = assignment.validate_points(cell_number, total.get("each", 1)) * len(tests)
    declared_total = sum(assignment.validate_points(cell_number, points) for points in declared if points is not None)
    remainder = (
        declared_total or 1 if total is None else assignment.validate_points(cell_number, total)
    ) - declared_total
    if remainder < -1e-9:
        raise assignment.make_error(cell_number, f"the tests have more than the question's {total} points. Lower them.")
    return [max(remainder, 0) / declared.count(None) if points is None else points for points in declared]


def _read_test_cell(assignment: Assignment, number: int, cell: NotebookCell, *, is_doctest: bool) -> _TestCell:
    source, hidden_comment_count = _HIDDEN_COMMENT.subn("", cell.source)
    config: dict[str, Any] = {"hidden": bool(hidden_comment_count)}
    if config_match := _TEST_CONFIG.match(source):
        config |= parse_yaml_table(assignment, number, config_match[1])
        source = source[config_match.end() :]
    try:
        source = translate_ipython(source)
    except SyntaxError:
        return _TestCell(number, "", config)
    match ast.parse(source).body:
        case []:
            code = ""
        case [ast.FunctionDef(body=body), *_] if not is_doctest:
            # Otter passes the student's variable of the same name for each parameter, so they act as globals.
            code = "\n".join(map(ast.unparse, body))
        case [*_, ast.Expr() as last]:
            code = _replace_with_assertions(source, last, cell)
        case _:
            code = _append_output_assertion(source, cell)
    return _TestCell(number, code, config)


def _replace_with_assertions(source: str, last: ast.Expr, cell: NotebookCell) -> str:
    """Return `source` with its final expression compared with the cell's saved output, as a doctest does."""
    preceding_lines = source.split("\n")[: last.lineno]
    preceding_lines[-1] = preceding_lines[-1].encode()[: last.col_offset].decode()
    expression = ast.get_source_segment(source, last) or ""
    operand = (
        expression if isinstance(last.value, ast.Call | ast.Name | ast.Attribute | ast.Subscript) else f"({expression})"
    )
    expected = _NUMPY_SCALAR.sub(r"\1\2", _get_output_text(cell, "execute_result"))
    called_name = _get_called_name(last.value)
    if _is_boolean(last.value) and expected in ("True", ""):
        assertion = f"assert {operand if chr(10) in expression else expression}"
    elif expected:
        assertion = (
            f"assert format_value({operand if isinstance(last.value, ast.Tuple) else expression}) == {expected!r}"
        )
    elif called_name.startswith("assert") or called_name == "print" or isinstance(last.value, ast.Constant):
        assertion = expression
    else:
        assertion = f"assert {operand} is None"
    return _append_output_assertion("\n".join(preceding_lines) + assertion, cell)


def _append_output_assertion(code: str, cell: NotebookCell) -> str:
    printed = _get_output_text(cell, "stream")
    return f"{code}\nassert capsys.readouterr().out.strip() == {printed.strip()!r}" if printed.strip() else code


def _get_output_text(cell: NotebookCell, output_type: str) -> str:
    return "".join(
        "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
        for output in cell.content.get("outputs", ())
        if output.get("output_type") == output_type and output.get("name") != "stderr"
    )


def _get_called_name(expression: ast.expr) -> str:
    match expression:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_boolean(expression: ast.expr) -> bool:
    match expression:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_boolean, values))
        case ast.Call(ast.Name("bool")):
            return True
    return _get_called_name(expression) in _BOOLEAN_FUNCTIONS
