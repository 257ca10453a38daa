"""Digests of how a program fails a task. Two programs with equal digests gave the same wrong results.

Manifests store these digests, so their encoding must not change.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.core.file_io import compute_digest
from grader.engine.proxy.call_trace import CallRecord
from grader.engine.proxy.proxies import BaseProxy
from grader.engine.runner.results import SuiteResult, TestRun
from grader.engine.suite.assertion_context import is_approx

_OPAQUE = "<object>"
_MAX_DEPTH = 20


def list_public_runs(suite_result: SuiteResult, task: str) -> list[TestRun]:
    return [run for run in suite_result.runs if run.spec.public and run.spec.task == task]


def compute_failure_digest(runs: Sequence[TestRun], *, include_messages: bool = False) -> str:
    """Return the digest of one task's `runs`, or "" if they pass or could result from almost any mistake.

    Error messages vary between versions of Python and NumPy, so a stored digest must not use `include_messages`.
    """
    failed_runs = [run for run in runs if run.verdict != "passed"]
    if not failed_runs or any(run.verdict not in ("wrong", "raised") for run in failed_runs):
        return ""
    # Unrelated mistakes give the same None or the same wrong boolean, and raise the same type of error in every test.
    is_error_specific = include_messages or any(run.verdict == "passed" for run in runs)
    if not any(
        is_error_specific if call.exception else _normalize_value(call.value) not in (None, _OPAQUE, "False", "True")
        for run in failed_runs
        for call in run.trace.calls
    ):
        return ""
    failures = [
        (
            run.spec.key,
            run.verdict,
            _normalize_value(run.comparison) if run.verdict == "wrong" else None,
            [_describe_call(call, include_messages=include_messages) for call in run.trace.calls],
        )
        for run in failed_runs
    ]
    return compute_digest(ascii(failures).encode(), length=16)


def summarize_failures(runs: Sequence[TestRun]) -> list[object]:
    """Return what the tests objected to in `runs`. Unlike the digest, it omits what they ignore, such as an order."""
    return [
        (run.spec.key, run.verdict, run.error or _normalize_value(run.comparison or _list_results(run)))
        for run in runs
        if run.verdict != "passed"
    ]


def _list_results(run: TestRun) -> list[object]:
    return [call.value for call in run.trace.calls]


def _describe_call(call: CallRecord, *, include_messages: bool) -> tuple[object, ...]:
    if call.exception:
        return call.label, call.exception.base_name, call.exception.message if include_messages else ""
    value = _normalize_value(call.value)
    return call.label, {"False": "0", "True": "1"}.get(str(value), value), call.mutated_arguments


def _normalize_value(value: Any, depth: int = 0) -> object:
    """Return `value` as nested lists of strings. Sequence types are interchangeable, and numbers are rounded."""
    if depth > _MAX_DEPTH or isinstance(value, BaseProxy) or is_approx(value):
        return _OPAQUE
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif hasattr(type(value), "to_dict"):  # a data frame or a series
        value = value.to_dict()
    match value:
        case None:
            return None
        case bool() if not depth:
            return str(value)
        case int() if value.bit_length() > 64:
            return hex(value)
        case int() | float():
            if math.isfinite(value) and value == int(value):
                return str(int(value))
            return f"{round(value, 9) + 0.0:.6g}"
        case str() | bytes():
            return ascii(value)
        case list() | tuple():
            return [_normalize_value(item, depth + 1) for item in value]
        case dict() | set() | frozenset():
            items = value.items() if isinstance(value, dict) else value
            return sorted((_normalize_value(item, depth + 1) for item in items), key=ascii)
    return _OPAQUE
