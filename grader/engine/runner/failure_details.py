"""Describes a failed test: the call, the actual value and the expected value."""

import re
import traceback
from collections.abc import Sequence
from operator import is_
from typing import Any

import numpy as np

from grader.core.models import FailureDetail
from grader.engine.proxy.call_trace import CallRecord, CallTrace
from grader.engine.suite.assertion_context import AssertionContext, Comparison, is_approx
from grader.engine.suite.value_formatting import MAX_VALUE_CHARACTERS, format_error, format_value, truncate_text

_MAX_MESSAGE_CHARACTERS = 1000
_MAX_PICTURES = 4
_MAX_PICTURE_CHARACTERS = 60_000
_UNKNOWN = object()
# The parameters in which the assertion functions of NumPy, pandas and unittest receive their two operands.
_OPERAND_NAMES = (("actual", "desired"), ("x", "y"), ("first", "second"), ("left", "right"))


def describe_failure(
    test_name: str, error: BaseException | None, reason: str, trace: CallTrace, context: AssertionContext
) -> FailureDetail:
    """Describe a failure by `reason` if the runner failed the test, and otherwise by `error`."""
    calls, output = list(trace.calls), trace.output  # formatting a proxy can add to the trace
    info = trace.find_exception_info(error)
    operator, actual, expected = "==", _UNKNOWN, _UNKNOWN
    if not reason and not info and isinstance(error, AssertionError):
        operator, actual, expected = _find_comparison(error, context.comparison)
        if operator == "==" and _is_call_result(expected, calls) and not _is_call_result(actual, calls):
            actual, expected = expected, actual
    call = _select_relevant_call(calls, actual)
    if actual is _UNKNOWN and call and call.finished and not call.exception:
        actual = call.value
    if info:
        reason = f"{info.class_name}: {info.message}".removesuffix(": ").partition("\n")[0]
    shows_operands = expected is not _UNKNOWN and operator == "=="
    message = reason or format_error(error, context.values, shows_operands=shows_operands)
    unit = "shape " if _compares_shapes(error, actual, calls) else ""
    return FailureDetail(
        id=test_name,
        message=truncate_text(message, _MAX_MESSAGE_CHARACTERS),
        call=_format_call(call) if call else "",
        got="" if actual is _UNKNOWN else unit + format_value(actual),
        expected=""
        if expected is _UNKNOWN
        else ("" if operator == "==" else f"{operator} ") + unit + format_value(expected),
        difference=_describe_array_difference(actual, expected) if operator == "==" else "",
        printed=output,
        pictures=tuple(svg for svg in context.pictures[:_MAX_PICTURES] if len(svg) <= _MAX_PICTURE_CHARACTERS),
    )


def _compares_shapes(error: BaseException | None, actual: object, calls: list[CallRecord]) -> bool:
    """Return whether the failed assertion compared the shape of a result, which would otherwise read as its value."""
    if not error or type(actual) is not tuple or not all(type(size) is int for size in actual):
        return False
    suite_frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "numpy" not in frame.filename]
    has_shape_operand = re.search(r"\.shape\b(?!\[)", suite_frames[-1].line or "") if suite_frames else None
    return bool(has_shape_operand) and not any(call.value is actual and call.args is not None for call in calls)


def _is_call_result(value: object, calls: list[CallRecord]) -> bool:
    """Return whether `value` is the result of a call, or a sequence of the last calls' results."""
    if any(call.value is value for call in calls):
        return True
    results = [call.value for call in calls if call.args is not None]
    if type(value) in (list, tuple) and isinstance(value, Sequence):
        return 1 < len(value) <= len(results) and all(map(is_, reversed(value), reversed(results)))
    # NumPy's assertions convert their operands to arrays, so the identity of a number is lost.
    if type(value) is not np.ndarray or value.dtype.kind not in "iufc" or not 0 < value.size <= len(results):
        return False
    numbers = results[-value.size :]
    if not all(issubclass(type(number), int | float | complex | np.number) for number in numbers):
        return False
    array = np.array(numbers)  # an integer beyond 64 bits makes it an array of objects
    return not array.dtype.hasobject and np.array_equal(array, value.ravel(), equal_nan=True)


def _select_relevant_call(calls: list[CallRecord], actual: object) -> CallRecord | None:
    """Prefer the call that returned `actual`, and then the last call that did not just read an attribute."""
    candidates = (
        [call for call in calls if call.value is actual] or [call for call in calls if call.args is not None] or calls
    )
    return candidates[-1] if candidates else None


def _format_call(call: CallRecord) -> str:
    if call.args is None:
        return call.label
    arguments = [*map(format_value, call.args)]
    arguments += (f"{keyword}={format_value(value)}" for keyword, value in call.kwargs.items())
    return truncate_text(f"{call.label}({', '.join(arguments)})", 2 * MAX_VALUE_CHARACTERS)


def _find_comparison(error: AssertionError, assert_comparison: Comparison | None) -> Comparison:
    """Return the comparison of a library's assertion in the traceback, or else that of the `assert`."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").startswith(("numpy.testing", "pandas._testing", "unittest.case")):
            function_name, variables = frame.f_code.co_name, frame.f_locals
            for left_name, right_name in _OPERAND_NAMES:
                if left_name in variables and right_name in variables and "less" not in function_name.lower():
                    return "!=" if "Not" in function_name else "==", variables[left_name], variables[right_name]
    return assert_comparison or ("==", _UNKNOWN, _UNKNOWN)


def _describe_array_difference(actual: Any, expected: Any) -> str:
    if is_approx(expected):
        expected = expected.expected
    if not any(isinstance(value, np.ndarray | list) for value in (actual, expected)) or expected is _UNKNOWN:
        return ""
    try:
        actual, expected = np.asarray(actual), np.asarray(expected)
        if actual.dtype.hasobject or expected.dtype.hasobject:
            return ""
        if actual.shape != expected.shape:
            prefix = "It looks transposed. " if actual.ndim > 1 and actual.shape == expected.shape[::-1] else ""
            return f"{prefix}The shape is {actual.shape}, and it should be {expected.shape}."
        if actual.dtype.kind in "biuf" and expected.dtype.kind in "biuf":
            is_different = ~np.isclose(actual, expected, rtol=1e-6, atol=1e-12, equal_nan=True)
        else:
            is_different = actual != expected
        index = tuple(map(int, np.unravel_index(np.argmax(is_different), actual.shape)))
        if not is_different[index]:
            return ""
    except Exception:  # ragged, or not comparable
        return ""
    return (
        f"Both have shape {actual.shape}. They first differ at {list(index)}: "
        f"{format_value(actual[index])} should be {format_value(expected[index])}."
    )
