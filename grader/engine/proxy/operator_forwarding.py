"""Applies a special method to a proxy. An equality counts only if the submission's `__eq__` can also say no."""

from typing import Any, Protocol

from grader.engine.proxy.call_trace import CallTrace
from grader.engine.proxy.forgery_guard import ForgeryGuard, UnequalResults, create_decoy
from grader.engine.proxy.proxies import ObjectProxy, is_proxy
from grader.engine.proxy.remote_objects import InternalConnection
from grader.engine.suite.assertion_context import is_approx

_MAX_PROBED_RESULTS = 6
_PROBE_PATH = ("__eq__",)


class GuardedConnection(InternalConnection, Protocol):
    guard: ForgeryGuard
    trace: CallTrace


def apply_operator(connection: GuardedConnection, target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if args and is_approx(args[0]):
        return NotImplemented  # pytest then compares, and the expected value stays in the runner
    if name in ("__eq__", "__ne__"):
        return _compare_for_equality(connection, target, name, *args)
    label = f"{target._proxy_label}.{name}"
    if name == "__exit__":
        error = args[1]
        is_suppressed = connection.send_request("operator", target, name, label, args[0], error, None)
        is_test_failure = isinstance(error, AssertionError) or not isinstance(error, Exception | None)
        return is_suppressed and not is_test_failure
    if name == "__array__":
        array = connection.send_request("operator", target, name, label)
        dtype = args[0] if args else kwargs.get("dtype")
        return array if dtype is None else array.astype(dtype)
    return connection.send_request("operator", target, name, label, *args, **kwargs)


def _compare_for_equality(connection: GuardedConnection, target: Any, name: str, other: object) -> Any:
    description, label = target._proxy_description, f"{target._proxy_label}.{name}"
    if not is_proxy(other) and not connection.guard.allows_plain_equality(
        has_builtin_equality=description.has_builtin_equality
    ):
        if not description.is_convertible:
            return NotImplemented
        value = connection.send_internal_request("convert", target, "", target._proxy_path)
        if is_proxy(value):
            return NotImplemented
        return value == other if name == "__eq__" else value != other
    result = connection.send_request("operator", target, name, label, other)
    is_equal = result is (name == "__eq__") or (type(result) is not bool and name == "__eq__")
    if is_equal and is_proxy(other):
        connection.trace.equal_objects += [target, other]
    elif is_equal and connection.guard.is_enforcing and _is_equal(connection, target, create_decoy(other)):
        connection.trace.forged_equality_label = target._proxy_label
    return result


def find_unequal_results(connection: GuardedConnection) -> UnequalResults:
    """After the solution's test, list the results that differ from each result that was found equal to something."""
    results = connection.trace.object_results
    compared_ids = set(map(id, connection.trace.equal_objects))
    unequal_results = {}
    for index in [index for index in results if id(results[index]) in compared_ids][:_MAX_PROBED_RESULTS]:
        peers = [other for other in results if type(results[other]) is type(results[index]) and other != index]
        peers = sorted(peers, key=lambda other: abs(other - index))[:_MAX_PROBED_RESULTS]
        if indexes := tuple(other for other in peers if not _is_equal(connection, results[index], results[other])):
            unequal_results[index] = indexes
    return unequal_results


def find_forged_equality(connection: GuardedConnection, unequal_results: UnequalResults) -> str:
    """Return the class of a result that equals all the results from which the solution's differs, if there is one."""
    results = connection.trace.object_results
    compared_ids = set(map(id, connection.trace.equal_objects))
    for index, other_indexes in unequal_results.items():
        if (result := results.get(index)) is not None and id(result) in compared_ids:
            others = [results[other] for other in other_indexes if other in results]
            if others and all(
                _is_equal(connection, result, other) or _is_equal(connection, other, result) for other in others
            ):
                return str(result._proxy_label)
    return connection.trace.forged_equality_label


def _is_equal(connection: GuardedConnection, target: ObjectProxy, other: object) -> bool:
    try:
        result = connection.send_internal_request("operator", target, "__eq__", _PROBE_PATH, other)
        return bool(result.all() if hasattr(type(result), "all") and not is_proxy(result) else result)
    except Exception:  # an honest `__eq__` may assume more about its operand than holds here
        return False
