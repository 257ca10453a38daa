"""Finds functions that work on arrays but not on lists, by running their tests again with the lists converted."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from grader.core.models import Finding
from grader.core.source_analysis import find_definitions
from grader.engine.proxy.call_trace import CallRecord
from grader.engine.runner.results import SuiteResult, TestRun
from grader.engine.runner.test_runner import TestRunner
from grader.submission.compiler import Program, compile_script

_ADVICE = "on NumPy arrays but not on lists, which are valid input too. Convert each argument with `np.asarray` first."
_CONVERTER_SOURCE = """
def _convert_list_arguments(function):
    import functools, numpy

    def convert_argument(value):
        try:
            is_numeric_list = isinstance(value, list) and numpy.asarray(value).dtype.kind in "biuf"
        except ValueError:  # a ragged list
            return value
        return numpy.asarray(value) if is_numeric_list else value

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*map(convert_argument, args), **{key: convert_argument(kwargs[key]) for key in kwargs})

    return wrapper
"""


def diagnose_list_arguments(
    program: Program, suite_result: SuiteResult, failed_runs: Sequence[TestRun], test_runner: TestRunner
) -> list[Finding]:
    """Return a finding for the tasks of `failed_runs` whose tests all pass once their list arguments are arrays."""
    is_public = all(run.spec.public for run in suite_result.runs)
    runs_by_task: dict[str, list[TestRun]] = {}
    for run in failed_runs:
        if run.spec.public == is_public:
            runs_by_task.setdefault(run.spec.task, []).append(run)
    functions_by_task = {
        task: dict.fromkeys(call.label for run in runs for call in _iter_calls_with(list, run))
        for task, runs in runs_by_task.items()
        if all(map(_may_depend_on_list, runs)) and (is_public or _has_array_evidence(program, runs, suite_result))
    }
    if not functions_by_task:
        return []
    converted_functions = sorted({function for functions in functions_by_task.values() for function in functions})
    assignments = "".join(f"{function} = _convert_list_arguments({function})\n" for function in converted_functions)
    converter = compile_script(program.name, _CONVERTER_SOURCE + assignments)
    verdicts = test_runner.run_tests(
        replace(program, statements=program.statements + converter.statements),
        include_public=is_public,
        tasks=functions_by_task,
        describe_failures=False,
    ).get_task_verdicts(is_public)
    tasks = tuple(task for task in functions_by_task if verdicts.get(task) == "passed")
    if not tasks:
        return []
    # A task that calls several functions does not show which of them needs arrays.
    functions = list(dict.fromkeys(function for task in tasks for function in functions_by_task[task]))
    is_attributable = all(len(functions_by_task[task]) == 1 for task in tasks)
    subject = ", ".join(f"`{function}`" for function in functions) if is_attributable else "This code"
    verb = "work" if is_attributable and len(functions) > 1 else "works"
    location = program.locate_definition(functions[0]) if is_attributable else None
    return [Finding("arrays-only", f"{subject} {verb} {_ADVICE}", tasks, location)]


def _iter_calls_with(argument_type: type, run: TestRun) -> Iterator[CallRecord]:
    """Yield the calls with an argument of `argument_type`, to functions that the solution's run also called."""
    for call in run.trace.calls:
        arguments = (*(call.args or ()), *call.kwargs.values())
        if call.label in run.spec.empty_result_levels and any(type(value) is argument_type for value in arguments):
            yield call


def _may_depend_on_list(run: TestRun) -> bool:
    # The conversion copies each list, which would also conceal a mutation of it.
    return run.verdict in ("wrong", "raised") and not run.trace.mutated_arguments and any(_iter_calls_with(list, run))


def _has_array_evidence(program: Program, failed_runs: Sequence[TestRun], suite_result: SuiteResult) -> bool:
    """Return whether the task of `failed_runs` may work on arrays. Other tasks are not worth the time of a rerun."""
    task = failed_runs[0].spec.task
    passed_runs = (run for run in suite_result.runs if run.spec.task == task and run.verdict == "passed")
    call = next(_iter_calls_with(list, failed_runs[0]))
    function = dict(find_definitions(statement.node for statement in program.statements)).get(call.label)
    list_names = _find_unconverted_lists(function, call) if isinstance(function, ast.FunctionDef) else None
    return list_names != set() and (
        any(run.error in ("TypeError", "AttributeError") for run in failed_runs)
        or any(any(_iter_calls_with(np.ndarray, run)) for run in passed_runs)
        or (function is not None and _uses_as_operand(function, list_names or set()))
    )


def _find_unconverted_lists(function: ast.FunctionDef, call: CallRecord) -> set[str]:
    """Return the parameters that receive a list in `call`, unless `function` converts and then replaces them."""
    parameters = [parameter.arg for parameter in function.args.args]["." in call.label :]  # without `self`
    arguments = dict(zip(parameters, call.args or (), strict=False)) | call.kwargs
    converted_names, assigned_names = set(), set()
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(attr="asarray" | "array"), [ast.Name(name), *_]):
                converted_names.add(name)
            case ast.Name(name, ast.Store()):
                assigned_names.add(name)
    return {name for name in arguments if type(arguments[name]) is list} - (converted_names & assigned_names)


def _uses_as_operand(function: ast.AST, names: set[str]) -> bool:
    """Return whether `function` applies an operator, such as `==` or `*`, to one of `names`."""
    return any(
        isinstance(operand, ast.Name) and operand.id in names
        for node in ast.walk(function)
        if isinstance(node, ast.BinOp | ast.Compare | ast.AugAssign)
        for operand in ast.iter_child_nodes(node)
    )
