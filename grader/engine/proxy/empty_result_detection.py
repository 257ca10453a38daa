"""Detects results that pass a test only because they are empty.

`pytest.approx` and `assert_allclose` broadcast, so they accept an empty array for any expected number. A test may
therefore not use a result that is emptier than the solution's.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from grader.engine.rpc.codecs.registry import LEAF_TYPES, MUTABILITIES

# Manifests store these levels as digits, so their values are fixed.
SCALAR = 0  # or a tuple or dict in which nothing is empty
NON_EMPTY = 1  # a list or an array in which nothing is empty
CONTAINS_EMPTY_CONTAINER = 2  # contains an empty list, tuple or dict
CONTAINS_EMPTY_ARRAY = 3  # contains an empty array
ALL_EMPTY = 4  # is an empty sequence or array, or contains nothing else
NO_VALUE = 5  # None, or an empty value that does not broadcast

_BROADCASTING_METHODS = "__array__ __iter__ __getattr__ __getitem__ __contains__"


def classify_empty_result(value: Any) -> int:
    """Return the level, from SCALAR to NO_VALUE, that describes which parts of `value` are empty."""
    value_type = type(value)
    if value_type is np.ndarray:
        if not value.size:
            return ALL_EMPTY
        return classify_empty_result(value.tolist()) if value.dtype.hasobject else NON_EMPTY
    if _is_library_array(value):
        return ALL_EMPTY if 0 in value.shape else NON_EMPTY
    if not issubclass(value_type, list | tuple | dict):
        has_no_value = value is None or (issubclass(value_type, str | bytes | set | frozenset | range) and not value)
        return NO_VALUE if has_no_value else SCALAR
    is_dict = isinstance(value, dict)
    elements = value.values() if isinstance(value, dict) else value
    if not elements:
        return NO_VALUE if is_dict else ALL_EMPTY
    containers = [
        (element, classify_empty_result(element))
        for element in elements
        if type(element) not in LEAF_TYPES and _is_container(element)
    ]
    if not is_dict and sum(level == ALL_EMPTY for _, level in containers) == len(elements):
        return ALL_EMPTY
    levels = (
        level
        if level < ALL_EMPTY
        else CONTAINS_EMPTY_ARRAY
        if not isinstance(container, list | tuple | dict)
        else CONTAINS_EMPTY_CONTAINER
        for container, level in containers
    )
    return max(levels, default=NON_EMPTY if value_type is list else SCALAR)


def is_unexpectedly_empty(level: int, solution_level: int) -> bool:
    """Return whether a result has an empty part where the solution's result has values."""
    # A correct list of lists may contain an empty list, so that is rejected only if the solution returned scalars.
    if level == CONTAINS_EMPTY_CONTAINER:
        return solution_level == SCALAR
    if level == CONTAINS_EMPTY_ARRAY:
        return solution_level < CONTAINS_EMPTY_CONTAINER
    return level == ALL_EMPTY and solution_level < ALL_EMPTY


def replace_empty_parts(value: Any, abort_test: Callable[[], NoReturn]) -> Any:
    """Return a copy of `value` in which each empty part calls `abort_test` if its elements are used."""
    if not _is_container(value):
        return value
    if classify_empty_result(value) == ALL_EMPTY or (type(value) is np.ndarray and value.dtype.hasobject):
        return _create_unusable_value(value, abort_test)
    if type(value) in (list, tuple):
        return type(value)(replace_empty_parts(element, abort_test) for element in value)
    if isinstance(value, dict):
        return {key: replace_empty_parts(element, abort_test) for key, element in value.items()}
    return value


def _create_unusable_value(value: Any, abort_test: Callable[[], NoReturn]) -> object:
    """A test may still ask for its type, its length and its truth value, or compare a list with another one."""

    def compare_sequence(_: object, other: object) -> bool:
        if not isinstance(value, list | tuple) or _is_library_array(other) or isinstance(other, np.generic):
            abort_test()
        return bool(value == other)

    members: dict[str, Any] = dict.fromkeys(_BROADCASTING_METHODS.split(), lambda *_, **__: abort_test())
    members |= {"__class__": type(value), "__eq__": compare_sequence, "__len__": lambda _: len(value)}
    return type(type(value).__name__, (), members)()


def _is_library_array(value: object) -> bool:
    """Return whether `value` is an array, a series, a frame or a sparse matrix."""
    return type(value) in MUTABILITIES and hasattr(value, "shape")


def _is_container(value: object) -> bool:
    return issubclass(type(value), list | tuple | dict) or _is_library_array(value)
