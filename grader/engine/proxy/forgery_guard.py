"""Keeps an object of the submission from deciding a comparison that the solution left to the test.

The solution's run records where a suite receives objects that stay in the worker. Everywhere else, a submission's
result is converted to plain data or restricted.
"""

from collections import defaultdict
from numbers import Number
from typing import Any

from grader.engine.rpc.serialization import ANY_ELEMENT, ValuePath

# A call's index within a test, and the indexes of the calls whose results the solution tells apart from its result.
UnequalResults = dict[int, tuple[int, ...]]
_ITERATOR_OPERATORS, _ELEMENT_OPERATORS = ("__iter__", "__reversed__"), ("__next__", "__getitem__")
ITERATION_OPERATORS = (*_ITERATOR_OPERATORS, *_ELEMENT_OPERATORS)
_CALL = "()"


def get_result_path(operation: str, target: Any, name: str) -> ValuePath:
    """Return a path that is the same whether the submission uses a method or a callable, a list or an iterator."""
    if operation != "operator":
        return (name, _CALL) if operation == "call" else (name,)
    if name in _ITERATOR_OPERATORS:
        return target._proxy_path  # type: ignore[no-any-return]
    if name in _ELEMENT_OPERATORS or name == "__call__":
        return *target._proxy_path, _CALL if name == "__call__" else ANY_ELEMENT
    return (name,)


class ForgeryGuard:
    """For one suite. It allows everything until `start_enforcing`, as in `check`, which has no solution."""

    def __init__(self) -> None:
        self.is_enforcing = False
        self.unequal_results: dict[str, UnequalResults] = {}  # by `TestSpec.key`
        self._object_paths: defaultdict[tuple[object, int], set[ValuePath]] = defaultdict(set)  # by root and length
        self._forwards_plain_equality = False

    def start_enforcing(self) -> None:
        self.is_enforcing = True

    def allows_object(self, path: ValuePath) -> bool:
        """Return whether a proxy may appear at `path`, which starts with the name of a function or attribute."""
        if not self.is_enforcing:
            self._object_paths[path[0], len(path)].add(path)
            return True
        solution_paths = self._object_paths.get((path[0], len(path)), ())
        return path in solution_paths or any(all(map(_is_same_element, path, other)) for other in solution_paths)

    def allows_plain_equality(self, *, has_builtin_equality: bool) -> bool:
        """Return whether an object's own `__eq__` may compare it with a value of the test."""
        if not self.is_enforcing and not has_builtin_equality:
            self._forwards_plain_equality = True
        return self._forwards_plain_equality and not has_builtin_equality


def create_decoy(value: Any) -> object:
    """Return a value of the same kind that nothing can equal as well as `value`."""
    if isinstance(value, Number):
        return 2 * abs(value) + 1000 if abs(value) < float("inf") else 0  # type: ignore[arg-type]
    if type(value) is str:
        return f"{value}x{value}y"
    if type(value) in (list, tuple):
        return type(value)([*map(create_decoy, value)] or [0])
    return {"decoy": 0} if type(value) is dict else None


def _is_same_element(first: object, second: object) -> bool:
    return first == second or (ANY_ELEMENT in (first, second) and _CALL not in (first, second))
