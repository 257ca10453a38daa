"""Traces a failed task back to the top-level statements that did not run and that it depends on.

The analysis is a backward slice over the program's statements, from the names that the task's tests use.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.core.loader_messages import OVERWRITTEN_FUNCTION_MESSAGE, parse_message_name
from grader.core.models import SkippedStatement, TestResult
from grader.core.source_analysis import Definition, find_imports
from grader.submission.compiler import Program
from grader.submission.name_analysis import (
    find_free_names,
    find_global_bindings,
    find_global_effects,
    find_mutated_names,
    find_mutating_callables,
)

_UNDEFINED_NAME = re.compile(r"name '(\w+)' is not defined")
_FILE_COMMAND = re.compile(r"%cd\b|!.*\b(wget|curl|gdown|unzip|tar|git clone|kaggle|mkdir|cp|mv)\b")
_UNBOUND_NAME_ERRORS = ("NameError", "AttributeError", "ImportError")


@dataclass
class _Step:
    """A top-level statement, whether or not it ran."""

    is_in_main_module: bool
    sort_key: tuple[int, int]
    bound_names: set[str]
    read_names: set[str] = field(default_factory=set)
    mutated_names: set[str] = field(default_factory=set)
    global_effects: set[str] = field(default_factory=set)  # the globals that a call of its functions may change
    is_import: bool = False
    is_definition: bool = False
    always_binds: bool = False  # so that earlier values of `bound_names` are dead if it ran
    failure: SkippedStatement | None = None


_Definitions = dict[str, list[_Step]]


def attribute_skipped_statements(
    program: Program,
    skipped_statements: Sequence[SkippedStatement],
    failed_tests: Sequence[TestResult],
    references_by_task: Mapping[str, Collection[str]],
) -> tuple[SkippedStatement, ...]:
    """Return `skipped_statements` with their `tasks`, those that a failed task needs first and in execution order.

    An ignored magic or shell command is included only if a failed task needs it.
    """
    if not failed_tests or not (skipped_statements or program.ignored):
        return tuple(skipped_statements)
    steps = _list_steps(program, skipped_statements)
    definitions = _index_definitions(steps)
    _add_call_effects(steps, definitions)
    tasks_by_statement: dict[SkippedStatement, list[str]] = {}
    for task in dict.fromkeys(test.task for test in failed_tests):
        tests = [test for test in failed_tests if test.task == task]
        for statement in dict.fromkeys(_iter_causes(steps, definitions, tests, references_by_task.get(task, ()))):
            tasks_by_statement.setdefault(statement, []).append(task)
    needed = dict.fromkeys(step.failure for step in steps if step.failure and step.failure in tasks_by_statement)
    return (
        *(replace(statement, tasks=tuple(tasks_by_statement[statement])) for statement in needed),
        *(statement for statement in skipped_statements if statement not in needed),
    )


def _list_steps(program: Program, skipped_statements: Sequence[SkippedStatement]) -> list[_Step]:
    """Return the steps of the helper modules and then those of the main module, each in source order."""
    cell_indexes = {(cell.file, cell.number): index for index, cell in enumerate(program.cells)}
    runtime_failures: dict[int, list[SkippedStatement]] = {}
    for skipped in skipped_statements:
        if skipped not in program.skipped and not parse_message_name(OVERWRITTEN_FUNCTION_MESSAGE, skipped.message):
            runtime_failures.setdefault(cell_indexes[skipped.place.file, skipped.place.cell], []).append(skipped)
    helper_statements = [statement for statement in program.statements if statement.module != program.name]
    helper_names = {name for statement in helper_statements for name in find_global_bindings(statement.node)}
    mutating_callables = find_mutating_callables(statement.node for statement in program.statements)
    steps = []
    for statement in program.statements:
        node = statement.node
        step = _create_step(
            node, statement.cell_index, helper_names, mutating_callables, statement.module == program.name
        )
        failures = runtime_failures.get(statement.cell_index, [])
        step.failure = next((failure for failure in failures if _is_failure_of(failure, node)), None)
        if step.failure and isinstance(node, ast.Try):  # its `finally` block ran all the same
            step.bound_names -= {name for child in node.finalbody for name in find_global_bindings(child)}
        steps.append(step)
    helper_cell_indexes = {statement.cell_index for statement in helper_statements}
    for skipped in (*program.skipped, *program.ignored):
        cell_index = cell_indexes[skipped.place.file, skipped.place.cell]
        is_main = cell_index not in helper_cell_indexes
        step = _Step(is_main, (cell_index, skipped.place.line), set(skipped.defines), failure=skipped)
        step.mutated_names = _find_enclosing_class(program, cell_index, skipped)
        steps.append(step)
    return sorted(steps, key=lambda step: (step.is_in_main_module, step.sort_key))


def _find_enclosing_class(program: Program, cell_index: int, skipped: SkippedStatement) -> set[str]:
    """Return the name of the class if `skipped` is an invalid method, without which the rest of its class ran."""
    preceding_lines = program.cells[cell_index].text.split("\n")[: skipped.place.line]
    header = next((line for line in reversed(preceding_lines) if line[:1].isalpha()), "")
    return set(re.findall(r"^class +(\w+)", header))


def _create_step(
    node: ast.stmt, cell_index: int, helper_names: set[str], mutating_callables: set[str], is_in_main_module: bool
) -> _Step:
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    read_names = find_free_names(node) | {imported.member for imported in find_imports([node]) if imported.alias}
    if helper_names:
        read_names |= helper_names & {child.attr for child in ast.walk(node) if isinstance(child, ast.Attribute)}
    return _Step(
        is_in_main_module,
        (cell_index, node.lineno),
        find_global_bindings(node),
        read_names,
        find_mutated_names(node, mutating_callables),
        find_global_effects(node),
        is_import=is_import,
        is_definition=isinstance(node, Definition),
        always_binds=is_in_main_module and isinstance(node, Definition | ast.Assign),
    )


def _is_failure_of(failure: SkippedStatement, node: ast.stmt) -> bool:
    """Return whether `failure` belongs to `node`. Several statements may share a line, as `import a, b` does."""
    first_line = min(child.lineno for child in (node, *getattr(node, "decorator_list", ())))
    if not first_line <= failure.place.line <= (node.end_lineno or 0):
        return False
    if isinstance(node, ast.Import) and failure.error == "ModuleNotFoundError":
        return f"'{node.names[0].name.partition('.')[0]}" in failure.message
    return True


def _iter_causes(
    steps: Sequence[_Step], definitions: _Definitions, failed_tests: Sequence[TestResult], references: Collection[str]
) -> Iterator[SkippedStatement]:
    """Yield the failures of the steps on which `references` depend, last first."""
    defined_names = {name for step in steps if not step.failure for name in step.bound_names}

    # A failed import matters only to code that then raised because of the unbound name.
    unbound_names = {
        name
        for test in failed_tests
        if test.error in _UNBOUND_NAME_ERRORS and test.place
        for name in re.findall(r"\w+", test.place.text)
    }
    if any(test.verdict == "missing" for test in failed_tests):
        unbound_names.update(references)
    needs_file = any(test.error == "FileNotFoundError" for test in failed_tests)
    live_names: set[str] = set()
    _add_with_callees(live_names, {*references, *unbound_names}, definitions)
    for step in reversed(steps):
        changed_names = step.bound_names | step.mutated_names
        if step.failure and step.is_import:
            missing_names = unbound_names - defined_names
            is_needed = bool(missing_names if "*" in step.bound_names else missing_names & step.bound_names)
        elif step.failure and needs_file and _FILE_COMMAND.match(step.failure.place.text):
            is_needed = True
        else:
            is_needed = bool(changed_names & live_names)
        if not is_needed:
            continue
        if step.failure:
            yield step.failure
            unbound_names.update(_UNDEFINED_NAME.findall(step.failure.message))
            needs_file |= step.failure.error == "FileNotFoundError"
        elif step.always_binds:
            live_names -= step.bound_names
        if not step.is_definition or step.failure:
            _add_with_callees(live_names, step.read_names, definitions)


def _index_definitions(steps: Sequence[_Step]) -> _Definitions:
    """Map each name to its last definition, and to the one before if the last failed or is in a helper module."""
    definitions: _Definitions = {}
    for step in steps:
        for name in step.bound_names if step.is_definition else ():
            previous_steps = [] if step.always_binds and not step.failure else definitions.get(name, [])[-1:]
            definitions[name] = [*previous_steps, step]
    return definitions


def _add_call_effects(steps: Sequence[_Step], definitions: _Definitions) -> None:
    """Add to the `mutated_names` of each step the globals that the functions which it calls may change."""
    # An assignment such as `plt.rcParams[key] = value` does not change what a library computes.
    imported_names = {name for step in steps if step.is_import for name in step.bound_names}
    has_effects = any(step.global_effects - imported_names for step in steps)
    for step in steps:
        if has_effects and not step.is_definition:
            reached_names: set[str] = set()
            _add_with_callees(reached_names, step.read_names, definitions)
            for name in reached_names & definitions.keys():
                step.mutated_names.update(*(callee.global_effects for callee in definitions[name]))
        step.mutated_names -= imported_names


def _add_with_callees(target: set[str], names: set[str], definitions: _Definitions) -> None:
    """Add to `target` the `names`, and the global names that the functions and classes among them read."""
    pending = list(names - target)
    target |= names
    while pending:
        for step in definitions.get(pending.pop(), ()):
            pending += step.read_names - target
            target |= step.read_names
