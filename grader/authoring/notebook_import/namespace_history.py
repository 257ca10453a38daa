"""The statements of an assignment in the order in which the original tool ran them."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.authoring.notebook_import.assignment import Assignment, ImportedTest
from grader.authoring.notebook_import.free_names import find_assigned_names, find_free_names
from grader.core.source_analysis import find_changed_names
from grader.course.notebook_script import translate_ipython


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    source: str
    test: ImportedTest | None = None  # None in a solution cell
    is_locked: bool = False

    @cached_property
    def assigned_names(self) -> list[str]:
        return find_assigned_names(self.node)

    @cached_property
    def changed_names(self) -> list[str]:
        return find_changed_names(self.node)

    @cached_property
    def free_names(self) -> list[str]:
        return find_free_names([self.node])


class NamespaceHistory:
    def __init__(self, assignment: Assignment, *, is_public: bool) -> None:
        """With `is_public`, only the public part of each test is included."""
        self.statements: list[Statement] = []
        self._test_starts: dict[int, int] = {}
        for position in range(len(assignment.cells) + 1):
            for test in (test for test in assignment.tests if test.position == position):
                self._test_starts[test.cell_number] = len(self.statements)
                if assignment.tests_share_namespace:
                    self.statements += _parse_statements(test.public_code if is_public else test.code, test)
            for cell in assignment.cells[position : position + 1]:
                if cell.cell_type == "code":
                    self.statements += _parse_statements(translate_ipython(cell.source), is_locked=cell.is_locked)

    def get_start_index(self, test: ImportedTest) -> int:
        return self._test_starts[test.cell_number]

    def find_binding_index(self, name: str, end: int) -> int | None:
        """Return the index of the last statement before `end` that binds `name`."""
        return next((index for index in reversed(range(end)) if name in self.statements[index].assigned_names), None)

    def count_changes(self, name: str) -> int:
        return sum(name in statement.changed_names for statement in self.statements)

    def list_needed_test_statements(self) -> list[Statement]:
        """Return the statements of tests that later solution cells depend on, or that modify a student's object."""
        pending = [
            index
            for index, statement in enumerate(self.statements)
            if not statement.test or any(self._iter_modified_answers(index))
        ]
        needed_indices = set(pending)
        while pending:
            end = pending.pop()
            for name in self.statements[end].free_names:
                start = self.find_binding_index(name, end)
                if start is None or not self.statements[start].test:
                    continue
                for index in [start] if _is_import(self.statements[start]) else range(start, end):
                    if index not in needed_indices and (index == start or name in self.statements[index].changed_names):
                        needed_indices.add(index)
                        pending.append(index)
        return [self.statements[index] for index in sorted(needed_indices) if self.statements[index].test]

    def _iter_modified_answers(self, index: int) -> Iterator[str]:
        statement = self.statements[index]
        if isinstance(statement.node, ast.Expr | ast.Assign | ast.AugAssign):
            for name in set(statement.changed_names).difference(statement.assigned_names):
                if (binding_index := self.find_binding_index(name, index)) is not None:
                    binding = self.statements[binding_index]
                    if not binding.test and not _is_import(binding):
                        yield name


def _is_import(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Import | ast.ImportFrom)


def _parse_statements(code: str, test: ImportedTest | None = None, *, is_locked: bool = False) -> Iterator[Statement]:
    for node in ast.parse(code).body:
        has_decorators = bool(getattr(node, "decorator_list", None))
        source = ast.unparse(node) if has_decorators else ast.get_source_segment(code, node) or ""
        yield Statement(node, source, test, is_locked)
