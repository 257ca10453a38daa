"""Turns a call in a trace into an expression with placeholders, and the data that fills them."""

import builtins
from collections.abc import Sequence
from enum import Enum
from itertools import count
from types import GeneratorType
from typing import Any, NamedTuple

import numpy as np

from grader.diagnosis.counterexamples.callback_synthesis import synthesize_lambdas
from grader.diagnosis.counterexamples.snapshot_format import has_opaque_part
from grader.engine.proxy.call_trace import CallRecord, CallTrace
from grader.engine.proxy.proxies import ClassProxy, FunctionProxy, ObjectProxy, is_proxy
from grader.engine.rpc.snapshots import Node, Snapshot, take_snapshot

Arguments = tuple[Snapshot, ...]

_MAX_STATEMENTS = 6
_ITERATION_NAMES = ("__iter__", "__next__")
_BINARY_OPERATORS = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@"},
    **{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="},
}
# `{0}` is the object, and `{1}` the arguments.
_OPERATOR_FORMATS = {
    **{f"__{name}__": f"({{0}} {symbol} {{1}})" for name, symbol in _BINARY_OPERATORS.items()},
    **{f"__r{name}__": f"({{1}} {symbol} {{0}})" for name, symbol in _BINARY_OPERATORS.items()},
    **{f"__{name}__": f"{name}({{0}})" for name in ("len", "bool", "repr", "str", "abs", "iter", "next")},
    "__call__": "{0}({1})",
    "__getitem__": "{0}[{1}]",
    "__contains__": "({1} in {0})",
    "__neg__": "(-{0})",
}


class CallPattern(NamedTuple):
    """Calls with equal patterns differ only in their data."""

    template: str  # for `str.format`, with a numbered placeholder for each argument
    error: str = ""  # the class of the exception that the solution raises
    note: str = ""  # for the student


class _UnsupportedCallError(Exception):
    pass


def is_iterated(trace: CallTrace, call: CallRecord) -> bool:
    """Return whether the test only iterates over the object that `call` returned."""
    names = {other.name for other in trace.calls if other.target is call.value} if is_object(call.value) else set()
    return bool(names) and names <= {*_ITERATION_NAMES, "__len__"}


def list_iteration_calls(trace: CallTrace, call: CallRecord) -> list[CallRecord]:
    """Return the calls with which the test iterates over the object that `call` returned."""
    iterators, calls = [call.value], []
    for other in trace.calls:
        if other is not call and other.name in _ITERATION_NAMES and any(other.target is item for item in iterators):
            calls.append(other)
            if other.name == "__iter__":
                iterators.append(other.value)
            elif other.exception:
                break
    return calls


def describe_call(trace: CallTrace, index: int) -> tuple[CallPattern, Arguments] | None:
    """Return the pattern and the data of the solution's call at `index`, or None if no expression can repeat it."""
    call, writer = trace.calls[index], _ExpressionWriter(trace, index)
    try:
        template, note = writer.write_expression()
    except _UnsupportedCallError:
        return None
    if not writer.arguments:  # the expected value would be the test's own
        return None
    return CallPattern(template, call.exception.class_name if call.exception else "", note), tuple(writer.arguments)


def describe_mutation(pattern: CallPattern, argument_index: int) -> CallPattern:
    """Return a pattern whose value is the argument at `argument_index` after the call."""
    placeholder = f"{{{argument_index}}}"
    template = pattern.template.replace(placeholder, f"(data := {placeholder})")
    template = template.replace(f"((data := {placeholder}),", f"(data := {placeholder},")
    template = template.replace(f"((data := {placeholder}))", f"(data := {placeholder})")
    return CallPattern(f"({template}, data)[1]", note="This gives the argument `data` as it is after the call.")


class _ExpressionWriter:
    """Writes one call, with the earlier calls that created or may have changed the objects that it uses."""

    def __init__(self, trace: CallTrace, index: int) -> None:
        self._trace, self._call, self._earlier_calls = trace, trace.calls[index], trace.calls[:index]
        self._variables: dict[int, str] = {}  # by `id(proxy)`
        self._statements: list[str] = []
        self.arguments: list[Snapshot] = []

    def write_expression(self) -> tuple[str, str]:
        """Return the template and its note."""
        call = self._call
        if objects := list(filter(is_object, (call.target, *(call.args or ())))):
            self._write_history(objects[0])
        template = self._write_call(call)
        if call.name in _OPERATOR_FORMATS and _OPERATOR_FORMATS[call.name].startswith("("):
            template = template[1:-1]
        if is_iterated(self._trace, call) or call.name == "__iter__":
            is_exhausted = any(other.exception for other in list_iteration_calls(self._trace, call))
            template = template[len("iter(") : -1] if call.name == "__iter__" else template
            template = f"list({template})" if is_exhausted else f"[item for _, item in zip(range(4), {template})]"
        elif is_object(call.value) and not isinstance(call.value, Enum):
            template = f"repr({template})"
        if not self._statements:
            return template, ""
        return (
            f"({', '.join(self._statements)}, {template})[-1]",
            "These steps run in order, and the last gives the result.",
        )

    def _write_history(self, target: object) -> None:
        changes = [
            call
            for call in self._earlier_calls
            if call.target is target
            and call.args is not None
            and not call.exception
            and (call.operation != "operator" or call.name == "__next__")
        ]
        if len(changes) > _MAX_STATEMENTS or (changes and self._call.name == "__next__"):
            raise _UnsupportedCallError
        if changes:
            self._statements.append(f"obj := {self._write_value(target)}")
            self._variables[id(target)] = "obj"
            self._statements += map(self._write_call, changes)

    def _write_call(self, call: CallRecord) -> str:
        if call.target is None:
            if call.operation != "call" or "." in call.name:
                raise _UnsupportedCallError
            return f"{call.name}({self._write_arguments(call)})"
        target = self._write_value(call.target)
        if call.operation == "operator" and call.name in _OPERATOR_FORMATS:
            return _OPERATOR_FORMATS[call.name].format(target, self._write_arguments(call))
        if call.name.startswith("_"):
            raise _UnsupportedCallError
        if call.operation == "call":
            return f"{target}.{call.name}({self._write_arguments(call)})"
        if call.operation == "set":
            return f"setattr({target}, {call.name!r}, {self._write_arguments(call)})"
        if call.operation == "get":
            return f"{target}.{call.name}"
        raise _UnsupportedCallError

    def _write_arguments(self, call: CallRecord) -> str:
        if not all(keyword.isidentifier() for keyword in call.kwargs):
            raise _UnsupportedCallError
        arguments = [self._write_value(value) for value in call.args or ()]
        return ", ".join(arguments + [f"{key}={self._write_value(value)}" for key, value in call.kwargs.items()])

    def _write_value(self, value: Any) -> str:
        if issubclass(type(value), ClassProxy | FunctionProxy) and not is_object(value):
            return str(value._proxy_label)
        if is_object(value):
            return self._variables.get(id(value)) or self._write_object(value)
        if type(value) is list and any(map(is_proxy, value)):
            return f"[{', '.join(map(self._write_value, value[:3]))}]"
        if type(value) in (GeneratorType, count):  # its items are gone, and the solution refuses unsuitable ones
            return f"iter({self._write_value([2, 3, 5, 7, 11])})"
        snapshot = take_snapshot(value, self._convert_function)
        if has_opaque_part(snapshot):
            raise _UnsupportedCallError
        self.arguments.append(snapshot)
        return f"{{{len(self.arguments) - 1}}}"

    def _write_object(self, value: object) -> str:
        for index, call in enumerate(self._earlier_calls):
            if call.value is value:
                later_calls, self._earlier_calls = self._earlier_calls, self._earlier_calls[:index]
                template, self._earlier_calls = self._write_call(call), later_calls
                return template
        raise _UnsupportedCallError

    def _convert_function(self, value: Any) -> Snapshot:
        if is_proxy(value) or not callable(value):
            return None
        name = getattr(value, "__name__", "")
        sources: Sequence[str] = [
            prefix + name for prefix, module in (("", builtins), ("np.", np)) if vars(module).get(name) is value
        ]
        if not sources and (sample := self._trace.callback_samples.get(id(value))):
            sources = synthesize_lambdas(list(map(take_snapshot, sample.args or ())), take_snapshot(sample.value))
        return Node("function", labels=tuple(sources)) if sources else None


def is_object(value: object) -> bool:
    return issubclass(type(value), ObjectProxy)
