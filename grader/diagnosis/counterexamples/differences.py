"""Classifies the difference between two results, so that only a kind which the suite rejects is shown."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from grader.diagnosis.counterexamples.snapshot_format import get_items, has_opaque_part, is_container, iter_leaves
from grader.engine.rpc.snapshots import Node, Outcome, Snapshot

DifferenceKind = Literal[
    "unfinished",
    "raised",  # only the submission raises
    "not-raised",  # only the solution raises
    "none",  # only the submission gives None
    "object",  # only the submission gives something that is not data, such as a `map` object
    "length",  # the number of values differs
    "value",
    "order",  # the same values in another order
    "shape",  # the same values in the same order, nested differently
    "container",  # equal, except for the types of the containers or the index of a table
]

_NUMERIC_ERROR_NAMES = ("OverflowError", "ZeroDivisionError", "FloatingPointError")


class Difference(NamedTuple):
    kind: DifferenceKind
    absolute_error: float = math.inf  # the largest of any number, if only numbers differ
    relative_error: float = math.inf


def find_difference(expected: Outcome, actual: Outcome) -> Difference | None:
    """Return None if the outcomes are equal up to rounding, or cannot be compared."""
    if not actual.is_finished:
        return Difference("unfinished")
    if expected.error or actual.error:
        return None if expected.error and actual.error else Difference("raised" if actual.error else "not-raised")
    if actual.value is None and expected.value is not None:
        return Difference("none")
    if has_opaque_part(expected.value):
        return None
    if has_opaque_part(actual.value):
        return None if is_container(actual.value) else Difference("object")
    if _are_equal(expected.value, actual.value):
        return None if _describe_types(expected.value) == _describe_types(actual.value) else Difference("container")
    expected_leaves, actual_leaves = list_values(expected.value), list_values(actual.value)
    if len(expected_leaves) != len(actual_leaves) or _have_other_part_sizes(expected.value, actual.value):
        return Difference("length")
    if all(map(are_leaves_equal, expected_leaves, actual_leaves)):
        return Difference("shape")
    if _are_equal(_sort_deeply(expected.value), _sort_deeply(actual.value)):
        return Difference("order")
    errors = [_measure_error(*pair) for pair in zip(expected_leaves, actual_leaves, strict=True)]
    return Difference("value", *map(max, zip(*errors, strict=True)))


def is_same_behavior(first: Outcome, second: Outcome) -> bool:
    """Return whether two programs did the same, whatever their containers and however they fail to divide."""
    if _has_numeric_error(first) and _has_numeric_error(second) and (first.error or second.error):
        return True
    if first.error or second.error or not (first.is_finished and second.is_finished):
        return (first.error, first.is_finished) == (second.error, second.is_finished)
    first_leaves, second_leaves = list_values(first.value), list_values(second.value)
    return len(first_leaves) == len(second_leaves) and all(map(are_leaves_equal, first_leaves, second_leaves))


def list_values(value: Snapshot) -> list[Snapshot]:
    """Return the leaves of `value` with the keys and column names, in an order that ignores the order of keys."""
    if not isinstance(value, Node) or not is_container(value):
        return [value]
    if value.kind == "dict":
        return [leaf for pair in _sort_pairs(value) for part in pair for leaf in list_values(part)]
    labels = value.labels if value.kind == "frame" else ()
    return [*labels, *(leaf for item in value.items for leaf in list_values(item))]


def contains_values(container: Snapshot, value: Snapshot) -> bool:
    """Return whether each leaf of `value` is also one of `container`, as many times."""
    remaining_leaves = iter(sorted(iter_leaves(container), key=_get_sort_key))
    return all(
        any(are_leaves_equal(leaf, other, tolerance=1e-3) for other in remaining_leaves)
        for leaf in sorted(iter_leaves(value), key=_get_sort_key)
    )


def are_leaves_equal(first: Snapshot, second: Snapshot, tolerance: float = 1e-9) -> bool:
    if isinstance(first, int | float) and isinstance(second, int | float):
        is_close = math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance / 1000)
        return is_close or (math.isnan(first) and math.isnan(second))
    return first == second


def _are_equal(first: Snapshot, second: Snapshot) -> bool:
    if not (isinstance(first, Node) and is_container(first) and isinstance(second, Node) and is_container(second)):
        return are_leaves_equal(first, second)
    first_items, second_items = _list_parts(first), _list_parts(second)
    return len(first_items) == len(second_items) and all(map(_are_equal, first_items, second_items))


def _have_other_part_sizes(first: Snapshot, second: Snapshot) -> bool:
    """Return whether two tuples of one length divide their values differently, as two splits of a table may."""
    if not (isinstance(first, Node) and isinstance(second, Node) and first.kind == second.kind == "tuple"):
        return False
    first_sizes, second_sizes = (sorted(len(list_values(item)) for item in node.items) for node in (first, second))
    return len(first_sizes) == len(second_sizes) and first_sizes != second_sizes


def _list_parts(node: Node) -> Sequence[Snapshot]:
    if node.kind == "dict":
        return [Node("tuple", pair) for pair in _sort_pairs(node)]
    return (Node("tuple", node.labels), *node.items) if node.kind == "frame" else node.items


def _sort_pairs(node: Node) -> list[tuple[Snapshot, Snapshot]]:
    return sorted(zip(node.labels, node.items, strict=False), key=lambda pair: _get_sort_key(pair[0]))


def _sort_deeply(value: Snapshot) -> Snapshot:
    if not isinstance(value, Node) or not is_container(value):
        return value
    return Node("list", tuple(sorted(map(_sort_deeply, _list_parts(value)), key=_get_sort_key)))


def _get_sort_key(value: Snapshot) -> tuple[int, float, str, tuple[object, ...]]:
    if isinstance(value, int | float) and not math.isnan(value):
        return 0, round(value, 9), "", ()
    return (2, 0, "", tuple(map(_get_sort_key, get_items(value)))) if is_container(value) else (1, 0, repr(value), ())


def _describe_types(value: Snapshot) -> object:
    if not isinstance(value, Node):
        return None
    return value.kind, value.index, frozenset(map(_describe_types, value.items))


def _measure_error(expected: Snapshot, actual: Snapshot) -> tuple[float, float]:
    if are_leaves_equal(expected, actual):
        return 0, 0
    if isinstance(expected, int | float) and isinstance(actual, int | float) and math.isfinite(expected - actual):
        return abs(expected - actual), abs(expected - actual) / max(abs(expected), abs(actual))
    return math.inf, math.inf


def _has_numeric_error(outcome: Outcome) -> bool:
    """Return whether it raised an arithmetic error, as `math` does, or gave infinity or NaN, as NumPy does."""
    return outcome.error in _NUMERIC_ERROR_NAMES or any(
        isinstance(leaf, float) and not math.isfinite(leaf) for leaf in iter_leaves(outcome.value)
    )
