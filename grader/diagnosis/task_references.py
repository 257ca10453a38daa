"""Finds the solution's names that each task's tests use, from the source of the suite."""

import ast
from collections.abc import Collection, Iterable

from grader.core.source_analysis import find_definitions
from grader.engine.suite.test_spec import TestSpec
from grader.submission.name_analysis import find_free_names, find_global_bindings


def find_task_references(
    suite_source: bytes, specs: Iterable[TestSpec], solution_names: Collection[str]
) -> dict[str, set[str]]:
    """Map each task to those of `solution_names` that its tests read, directly or through helpers and fixtures."""
    statements = ast.parse(suite_source).body
    references_by_name: dict[str, set[str]] = {}
    for statement in statements:
        for name in find_global_bindings(statement):
            references_by_name.setdefault(name, set()).update(_find_references(statement))
    tests = dict(find_definitions(statements))
    references_by_task: dict[str, set[str]] = {}
    for spec in specs:
        test_name = spec.key.partition("#")[0].partition("[")[0].partition("::")[2].replace("::", ".")
        # A method of a test class may use any other member, so it stands for the whole class.
        pending = _find_references(tests[test_name]) if test_name in tests else set()
        pending = pending if pending.intersection(solution_names) else pending | {test_name.partition(".")[0]}
        references = references_by_task.setdefault(spec.task, {spec.task})
        visited = set()
        while pending:
            visited.add(name := pending.pop())
            pending |= references_by_name.get(name, set()) - visited
        references |= visited
    # A test that is defined in another module may use any name.
    return {
        task: references.intersection(solution_names) or set(solution_names)
        for task, references in references_by_task.items()
    }


def _find_references(root: ast.AST) -> set[str]:
    """Return the global names, attributes, fixtures and strings, as for `getattr`, that occur in `root`."""
    names = find_free_names(root)
    for node in ast.walk(root):
        match node:
            case ast.Attribute(attr=name) | ast.arg(name) | ast.Constant(str(name)) | ast.alias(name) if not isinstance(
                root, ast.Import | ast.ImportFrom
            ):
                names.add(name)
    return names
