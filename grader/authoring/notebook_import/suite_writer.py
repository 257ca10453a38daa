"""Writes an assignment's tests as a pytest file.

A test cell ran in the notebook's namespace. Its function imports each name from where the cell found it: the student's
module, a library, or an earlier test cell, whose statements are repeated so that the tests stay independent.
"""

import ast
import builtins
import json
import re
import unittest
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction

from grader.authoring.notebook_import.assignment import Assignment, ImportedTest
from grader.authoring.notebook_import.autotest import DESCRIBE_VALUE
from grader.authoring.notebook_import.free_names import find_free_names
from grader.authoring.notebook_import.namespace_history import NamespaceHistory, Statement
from grader.core.source_analysis import Definition, Import, find_changed_names, find_imports
from grader.course.checkpoints import get_restore_function_name, get_saved_name

_MODULE_ALIAS = "submission"
_NAMESPACE = r"(?:env|(?:globals|locals|vars|dir)\(\))"
_NAMESPACE_MEMBERSHIP = re.compile(rf"""(["']\w+["']) (not )?in {_NAMESPACE}(?:\.keys\(\))?(?![\w.\[])""")
_NAMESPACE_LOOKUP = re.compile(rf"""(?<![\w.]){_NAMESPACE}(?:\[["'](\w+)["']\]|\.get\(["'](\w+)["']\))""")
_STAR_IMPORT = re.compile(r"(?m)^from \S+ import \*.*\n?")
_FORMAT_VALUE = '''def format_value(value):
    """Return the text that a notebook shows for `value`, with NumPy's scalars written as Python's."""
    with numpy.printoptions(legacy="1.25"):
        return repr(value)'''
# nose no longer runs on Python. Its assertions were those of unittest under other names.
_NOSE_METHODS = {
    re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", name): name
    for name in dir(unittest.TestCase)
    if re.fullmatch(r"assert[A-Z]\w+", name) and not name.endswith("Equals")
} | {"ok_": "assertTrue", "eq_": "assertEqual"}
_NOSE_METHODS |= {f"{name}s": method for name, method in _NOSE_METHODS.items() if name.endswith("_equal")}


class SuiteWriter:
    def __init__(self, assignment: Assignment, name: str, *, is_public: bool) -> None:
        self._assignment, self._name, self._is_public = assignment, name, is_public
        self.history = NamespaceHistory(assignment, is_public=is_public)
        self.checkpoints: dict[str, list[str]] = {}  # the names that each question's tests read
        self.tests_by_function: dict[str, ImportedTest] = {}
        self._imports = {"import pytest"}
        self._helpers: dict[str, str] = {}  # module-level definitions, by name

    def format_suite(self, skip_reasons: Mapping[str, str], hidden_filenames: Collection[str] = ()) -> str:
        """Return the file's text, or "" if it has no tests. `skip_reasons` is keyed by function name."""
        functions = []
        for test in self._assignment.tests:
            function_name = "test_" + re.sub(r"\W+", "_", test.name).lower().removeprefix("test_")
            if function_name in self.tests_by_function:
                function_name += f"_cell_{test.cell_number}"
            self.tests_by_function[function_name] = test
            code = test.public_code if self._is_public else test.code
            if ast.parse(code).body:
                functions.append(self._format_test(function_name, test, code, skip_reasons.get(function_name, "")))
        if not functions:
            return ""
        body = "\n\n\n".join([*self._helpers.values(), *functions])
        for filename in hidden_filenames:  # the working directory has only the public files
            body, count = re.subn(rf"""["']{re.escape(filename)}["']""", r"str(Path(__file__).parent / \g<0>)", body)
            self._imports |= {"from pathlib import Path"} if count else set()
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        docstring = f"The {'public' if self._is_public else 'graded'} tests of {self._assignment.path.name}."
        return f"{_quote_docstring(docstring)}\n\n" + "\n".join(imports) + f"\n\n\n{body}\n"

    def _format_test(self, function_name: str, test: ImportedTest, code: str, skip_reason: str) -> str:
        code = self._rewrite_namespace_access(code, test)
        statements = ast.parse(code).body
        setup: dict[str, tuple[int, int]] = {}  # each line, with its sort key
        free_names = find_free_names(statements)
        self._resolve_names(free_names, self.history.get_start_index(test), test, setup)
        # Students run the public tests in a kernel, where a definition after the checkpoint is a correction.
        if not self._is_public and test.question in self.checkpoints:
            restore_name = get_restore_function_name(test.question)
            setup[f"from {self._name} import {restore_name}\n{restore_name}()"] = (-2, 0)
        body = "\n".join([*sorted(setup, key=lambda line: setup[line]), *[""] * bool(setup), code.strip("\n")])
        arguments = [_quote(test.task)]
        arguments += [] if self._is_public else [f"points={_format_points(test.points)}"]
        arguments += [f"hint={_quote(test.hint)}"] if test.hint else []
        lines = [f"@pytest.mark.skip(reason={_quote(skip_reason)})"] if skip_reason else []
        lines += [
            f"@pytest.mark.task({', '.join(arguments)})",
            f"def {function_name}({'capsys' if 'capsys' in free_names else ''}):",
            f"    {_quote_docstring(test.title or test.task)}",
        ]
        return "\n".join([*lines, _indent_code(body)])

    def _rewrite_namespace_access(self, code: str, test: ImportedTest) -> str:
        """Rewrite what only works at the top level of the student's own namespace."""
        self._imports.update(line.strip() for line in _STAR_IMPORT.findall(code) if " nose" not in line)
        code = re.sub(r"(?m)^from nose\S* import (\([^)]*\)|.*)\n?", "", _STAR_IMPORT.sub("", code))
        code = _NAMESPACE_MEMBERSHIP.sub(rf"\2hasattr({_MODULE_ALIAS}, \1)", code)
        code = re.sub(r"(?m)^global .*\n?", "", _NAMESPACE_LOOKUP.sub(r"\1\2", code))
        code = re.sub(r"(?m)^([ \t]+)global ", r"\1nonlocal ", code)
        tree = ast.parse(code)
        if patched_names := self._find_patched_names(tree, test):
            code = ast.unparse(_NameQualifier(patched_names).visit(tree))
        return code if ast.parse(code).body else "pass"

    def _find_patched_names(self, tree: ast.Module, test: ImportedTest) -> set[str]:
        """Return the student's globals that the test replaces or deletes, and that the functions it calls use."""
        if not self._assignment.tests_share_namespace:
            return set()
        end, used_globals = self.history.get_start_index(test), set[str]()
        pending = find_free_names(tree.body)
        while pending:
            index = self.history.find_binding_index(pending.pop(), end)
            statement = None if index is None else self.history.statements[index]
            if statement and not statement.test and isinstance(statement.node, Definition):
                pending += set(statement.free_names) - used_globals
                used_globals.update(statement.free_names)
        return used_globals.intersection(find_changed_names(tree, assigned_only=True))

    def _resolve_names(
        self, names: Iterable[str], end: int, test: ImportedTest, setup: dict[str, tuple[int, int]]
    ) -> None:
        """Provide `names` as they were before the statement at index `end`, which belongs to `test`."""
        for name in names:
            index = self.history.find_binding_index(name, end)
            if index is None:
                self._provide_unbound_name(name)
                continue
            binding = self.history.statements[index]
            changes = [later for later in range(index + 1, end) if name in self.history.statements[later].changed_names]
            if imported := _find_import(binding, name):
                self._add_import(imported)
            elif self._is_helper(binding, name):
                self._resolve_names([other for other in binding.free_names if other != name], end, test, setup)
                self._helpers[name] = binding.source
            elif binding.test and all(self.history.statements[later].test for later in changes):
                for repeated_index in (index, *changes):
                    self._repeat_statement(repeated_index, setup)
            elif binding.is_locked and _is_literal(binding.node) and self.history.count_changes(name) == 1:
                setup[binding.source] = (index, 1)
            elif isinstance(binding.node, Definition) and not self._is_rebound(name, index):
                setup.setdefault(f"from {self._name} import {name}", (-1, 0))
                self._add_checkpoint_name(name, test)
            else:
                self._add_checkpoint_name(name, test)
                setup[f"from {self._name} import {get_saved_name(name, test.question)} as {name}"] = (end, 0)

    def _add_checkpoint_name(self, name: str, test: ImportedTest) -> None:
        names = self.checkpoints.setdefault(test.question, [])
        names += [] if name in names else [name]

    def _repeat_statement(self, index: int, setup: dict[str, tuple[int, int]]) -> None:
        statement = self.history.statements[index]
        line = statement.source
        while setup.get(line, (index, 1)) != (index, 1):  # the same text as another repeated statement
            line += " "
        if statement.test and line not in setup:
            setup[line] = (index, 1)
            self._resolve_names(statement.free_names, index, statement.test, setup)

    def _is_rebound(self, name: str, index: int) -> bool:
        return any(name in later.assigned_names and not later.test for later in self.history.statements[index + 1 :])

    def _is_helper(self, binding: Statement, name: str) -> bool:
        """Return whether `binding` is a function that students cannot change, and that needs only libraries."""
        if not (binding.test or binding.is_locked) or not isinstance(binding.node, ast.FunctionDef):
            return False
        if self.history.count_changes(name) > 1 or name.startswith("test"):  # pytest would collect it
            return False
        return all(
            other == name
            or (other_index := self.history.find_binding_index(other, len(self.history.statements))) is None
            or _find_import(self.history.statements[other_index], other)
            for other in binding.free_names
        )

    def _provide_unbound_name(self, name: str) -> None:
        if name == _MODULE_ALIAS:
            self._imports.add(f"import {self._name} as {_MODULE_ALIAS}")
        elif name == "format_value":
            self._imports.add("import numpy")
            self._helpers[name] = _FORMAT_VALUE
        elif name == "describe_value":
            self._helpers[name] = DESCRIBE_VALUE
        elif name == "display":
            self._helpers[name] = 'def display(*values):\n    """A test has no notebook to show values in."""'
        elif name != "capsys" and not hasattr(builtins, name):
            nodes = [statement.node for statement in self.history.statements]
            star_imports = [imported for imported in find_imports(nodes) if imported.member == "*"]
            if name in _NOSE_METHODS and not any(imported.module.endswith("testing") for imported in star_imports):
                star_imports = [Import("nose.tools", name, "")]
            for imported in star_imports:
                self._add_import(imported)

    def _add_import(self, imported: Import) -> None:
        alias = f" as {imported.alias}" if imported.alias else ""
        if imported.package == "nose" and imported.member in _NOSE_METHODS:
            self._imports.add("import unittest")
            self._helpers[imported.bound_name] = (
                f"{imported.bound_name} = unittest.TestCase().{_NOSE_METHODS[imported.member]}"
            )
        elif imported.package == "IPython" and imported.member == "display":
            self._provide_unbound_name("display")
        elif imported.package != "nose":
            prefix = (
                f"from {imported.module} import {imported.member}" if imported.member else f"import {imported.module}"
            )
            self._imports.add(prefix + alias)


class _NameQualifier(ast.NodeTransformer):
    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Attribute(ast.Name(_MODULE_ALIAS), node.id, node.ctx) if node.id in self._names else node


def _find_import(statement: Statement, name: str) -> Import | None:
    imports = () if isinstance(statement.node, Definition) else find_imports([statement.node])
    return next((imported for imported in imports if imported.bound_name == name), None)


def _is_literal(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and not find_free_names([node])


def _indent_code(code: str) -> str:
    """Indent `code` by one level, except for the continuation lines of its strings."""
    string_lines = {
        line_number
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for line_number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    lines = enumerate(code.split("\n"), 1)
    return "\n".join(line if number in string_lines or not line else f"    {line}" for number, line in lines)


def _format_points(points: float) -> str:
    fraction = Fraction(points).limit_denominator(1000)
    return (
        f"{points:.10g}" if round(points, 4) == round(points, 9) else f"{fraction.numerator} / {fraction.denominator}"
    )


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _quote_docstring(text: str) -> str:
    return f'""{_quote(text)}""'
