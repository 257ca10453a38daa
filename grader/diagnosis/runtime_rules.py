"""Exercise-independent rules on recorded calls: a missing return, a mutated argument or a wrong shape."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from grader.core.models import Finding
from grader.engine.proxy.empty_result_detection import NO_VALUE
from grader.engine.runner.results import SuiteResult, TestRun
from grader.submission.compiler import Program

_MESSAGES = {
    "missing-return": "`{}` gave back `None`. Does every path through it end in a `return` with the result?",
    "changed-input": "`{}` changed one of its arguments, and its caller still needs the original. Work on a copy.",
    "transposed": "`{}` gave a result with rows and columns the other way round.",
    "wrong-shape": "`{}` gave a result of the wrong shape. Print the `np.shape` of what you return.",
}


def apply_runtime_rules(
    program: Program, failed_runs: Sequence[TestRun], solution_result: SuiteResult
) -> list[Finding]:
    """Return at most one finding per task. Tasks that fail for the same cause share one finding."""
    solution_runs = {run.spec.key: run for run in solution_result.runs}
    cause_by_task: dict[str, tuple[str, str]] = {}
    for run in failed_runs:
        if (
            run.verdict == "wrong"
            and run.spec.task not in cause_by_task
            and (cause := next(_iter_causes(run, solution_runs.get(run.spec.key)), None))
        ):
            cause_by_task[run.spec.task] = cause
    return [
        Finding(
            label,
            _MESSAGES[label].format(function),
            tuple(task for task in cause_by_task if cause_by_task[task] == (label, function)),
            program.locate_definition(function),
        )
        for label, function in dict.fromkeys(cause_by_task.values())
    ]


def _iter_causes(run: TestRun, solution_run: TestRun | None) -> Iterator[tuple[str, str]]:
    """Yield the finding label and function name of each possible cause of the failure, in order of priority."""
    # Only names that the solution's run also called are reported: a submission controls the others, and could leak a
    # hidden input through them.
    solution_levels = run.spec.empty_result_levels
    calls = [call for call in run.trace.calls if call.label in solution_levels and call.finished and not call.exception]
    for call in calls:
        if call.value is None and call.args is not None and str(NO_VALUE) not in solution_levels[call.label]:
            yield "missing-return", call.label
    for call in calls:
        if call.mutated_arguments and not run.spec.mutates_arguments:
            yield "changed-input", call.label
    solution_calls = solution_run.trace.calls if solution_run else ()
    for actual, expected in zip(run.trace.calls, solution_calls, strict=False):
        if actual.label == expected.label and actual.finished and not actual.exception and not expected.exception:
            yield from ((label, expected.label) for label in _iter_shape_mismatches(actual.value, expected.value))


def _iter_shape_mismatches(actual: Any, expected: Any) -> Iterator[str]:
    """Yield a finding label for each shape mismatch. If `expected` is a tuple, its items are compared one by one."""
    if isinstance(expected, tuple) and isinstance(actual, tuple | list) and len(actual) == len(expected):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            yield from _iter_shape_mismatches(actual_item, expected_item)
        return
    actual_shape, expected_shape = _get_numeric_shape(actual), _get_numeric_shape(expected)
    if actual_shape is None or expected_shape is None or actual_shape == expected_shape:
        return
    if len(expected_shape) > 1 and actual_shape == expected_shape[::-1]:
        yield "transposed"
    elif len(actual_shape) != len(expected_shape) or len(expected_shape) > 1:  # a wrong 1-D length has other causes
        yield "wrong-shape"


def _get_numeric_shape(value: object) -> tuple[int, ...] | None:
    """Return the shape of `value` as an array of real numbers or booleans, or None if it is not one."""
    if not isinstance(value, int | float | list | tuple | np.ndarray | np.number):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return array.shape if array.dtype.kind in "biuf" else None
