"""Rules that explain a failure from the source: removed names, forbidden imports and code in Markdown cells."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from grader.core.models import Finding, SourceLocation, TestResult
from grader.core.source_analysis import scan_definitions
from grader.engine.runner.results import SuiteResult
from grader.mutation.removed_name_scanner import find_removed_names
from grader.submission.compiler import Program
from grader.submission.parser import get_location

_MAX_FINDINGS_PER_RULE = 20


def apply_static_rules(program: Program, suite_result: SuiteResult) -> list[Finding]:
    """Return the findings for the tests that raised an exception or did not find a definition."""
    failed_tests = [
        test
        for public in (True, False)
        for test in suite_result.get_test_results(public)
        if test.verdict in ("raised", "missing")
    ]
    if not failed_tests:
        return []
    findings_by_rule = (
        _diagnose_removed_names(program, failed_tests),
        _diagnose_forbidden_imports(suite_result, failed_tests),
        _diagnose_markdown_definitions(program, failed_tests),
    )
    return [finding for findings in findings_by_rule for finding in islice(findings, _MAX_FINDINGS_PER_RULE)]


def _get_unique_tasks(tests: Iterable[TestResult]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(test.task for test in tests))


def _get_tasks_at_location(location: SourceLocation | None, tests: Iterable[TestResult]) -> tuple[str, ...]:
    return _get_unique_tasks(test for test in tests if test.place == location)


def _get_error_locations(error_type: str, tests: Iterable[TestResult]) -> list[SourceLocation | None]:
    return list(dict.fromkeys(test.place for test in tests if test.error == error_type))


def _diagnose_removed_names(program: Program, failed_tests: list[TestResult]) -> Iterator[Finding]:
    source = "\n".join(cell.text for cell in program.cells)
    cell_line_offsets = [0, *accumulate(cell.text.count("\n") + 1 for cell in program.cells)]
    removed_name_locations = set()
    for line_number, name, replacement in find_removed_names(source):
        cell_index = bisect(cell_line_offsets, line_number - 1) - 1
        location = program.get_location(cell_index, line_number - cell_line_offsets[cell_index])
        removed_name_locations.add(location)
        tasks = _get_tasks_at_location(location, failed_tests)
        # A notebook may keep superseded definitions, so there a name is reported only if a test failed on its line.
        if tasks or not location or not location.cell:
            message = f"`{name}` is gone from current Python or NumPy. Its successor is `{replacement}`."
            yield Finding("removed-name", message, tasks, location)
    for location in _get_error_locations("DeprecationWarning", failed_tests):
        if location not in removed_name_locations:
            message = "Your version only warns about this line, but newer ones refuse it, so it counts as broken."
            yield Finding("removed-later", message, _get_tasks_at_location(location, failed_tests), location)


def _diagnose_forbidden_imports(suite_result: SuiteResult, failed_tests: list[TestResult]) -> Iterator[Finding]:
    message = "This imports a package that the exercise does not allow, so what relies on it cannot run."
    for location in _get_error_locations("ModuleNotFoundError", failed_tests):
        yield Finding("forbidden-import", message, _get_tasks_at_location(location, failed_tests), location)
    # A top-level import that fails is skipped, and causes a NameError wherever its names are used.
    for statement in suite_result.skipped:
        if statement.error == "ModuleNotFoundError":
            imported_names = set(re.findall(r"\w+", statement.place.text.rpartition("import")[2])) - {"as"}
            affected_tests = (
                test
                for test in failed_tests
                if test.error == "NameError"
                and test.place
                and imported_names & set(re.findall(r"\w+", test.place.text))
            )
            if tasks := _get_unique_tasks(affected_tests):
                yield Finding("forbidden-import", message, tasks, statement.place)


def _diagnose_markdown_definitions(program: Program, failed_tests: list[TestResult]) -> Iterator[Finding]:
    missing_tasks = _get_unique_tasks(test for test in failed_tests if test.verdict == "missing")
    if not missing_tasks:
        return
    for cell in program.markdown_cells:
        for definition in scan_definitions(cell.text):
            if not definition.indent_width and definition.name not in program.defined_names:
                message = f"`{definition.name}` is in a text cell, which never runs. Change that cell's type to code."
                tasks = tuple(task for task in missing_tasks if task == definition.name)
                location = get_location(cell, cell.text.count("\n", 0, definition.offset) + 1)
                yield Finding("answer-in-text-cell", message, tasks, location)
