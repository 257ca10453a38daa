"""Infers what all of a suite's inputs to one call have in common, so that an example stays inside the task."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise, permutations
from typing import Any

from grader.diagnosis.counterexamples.call_patterns import Arguments
from grader.diagnosis.counterexamples.snapshot_format import get_items, is_container, is_number, iter_leaves
from grader.engine.rpc.snapshots import Node, Snapshot

Axis = tuple[int, int]  # the index of an argument, and a depth of nesting in it
Field = tuple[int, int | None]  # the index of an argument, and of a column if the argument has records
Predicate = Callable[..., object]

_MAX_RECORD_LENGTH = 6
_MAX_RELATED_ARGUMENTS = 6
_NUMBER_PREDICATES: tuple[Predicate, ...] = (
    math.isfinite,
    lambda value: type(value) is int,
    lambda value: value % 1 == 0,
    lambda value: value != 0,
    lambda value: value >= -1,
    lambda value: value >= 0,
    lambda value: value >= 1,
    lambda value: value >= 2,
    lambda value: value <= 0,
    lambda value: value < 1,
    lambda value: value <= 1,
)


def _is_ascending(values: Sequence[Any]) -> bool:
    return all(first <= second for first, second in pairwise(values))


def _is_descending(values: Sequence[Any]) -> bool:
    return _is_ascending(values[::-1])


def _get_rows(value: Node) -> list[list[Any]]:
    return [list(row.items) for row in value.items]  # type: ignore[union-attr]


_ORDER_PREDICATES = (_is_ascending, _is_descending)
# Of the values in one field.
_FIELD_PREDICATES: tuple[Predicate, ...] = (
    *_ORDER_PREDICATES,
    lambda values: len(set(values)) == len(values),
    lambda values: len(set(values)) > 1,
    lambda values: set(values) == set(range(len(set(values)))),
    lambda values: math.isclose(sum(values), 1),
    lambda values: any(values),
    lambda values: len(values) > 1 and values[0] == 0,
    lambda values: len(values) > 1 and values[-1] == 1,
)
# Of one argument.
_TABLE_PREDICATES: tuple[Predicate, ...] = (
    lambda table: len(set(table.items)) == len(table.items),
    lambda table: all(map(_is_ascending, _get_rows(table))),
    lambda table: all(len(set(row)) == len(row) for row in _get_rows(table)),
    lambda table: all(math.isclose(sum(row), 1) for row in _get_rows(table)),
    lambda table: all(map(any, _get_rows(table))),
    lambda table: _get_rows(table) == list(map(list, zip(*_get_rows(table), strict=True))),
    lambda table: all(row[-1] in (0, 1) for row in _get_rows(table)),
)
# Of two arguments.
_RELATIONS: tuple[Predicate, ...] = (
    operator.lt,
    operator.le,
    lambda first, second: is_number(first) and first != second,
    lambda index, values: type(index) is int and -len(values.items) <= index < len(values.items),
    lambda count, values: type(count) is int and count <= len(values.items),
    lambda index, table: type(index) is int and -len(table.items[0].items) <= index < len(table.items[0].items),
    lambda part, whole: is_container(whole) and set(iter_leaves(part)) <= set(iter_leaves(whole)),
    lambda indexes, values: all(type(index) is int and 0 <= index < len(values.items) for index in indexes.items),
    lambda point, bounds: all(
        low <= value <= high for value, (low, high) in zip(point.items, _get_rows(bounds), strict=True)
    ),
)


def _divides_range(low: float, high: float, step: float) -> bool:
    return math.isclose((high - low) / step, round((high - low) / step), abs_tol=1e-9)


class InputDomain:
    def __init__(self, seeds: Sequence[Arguments]) -> None:
        """`seeds` are the distinct arguments of the suite's calls."""
        lengths_by_seed = list(map(measure_axes, seeds))
        axes = sorted({axis for lengths in lengths_by_seed for axis in lengths})
        self._leaders = {axis: axis for axis in axes}
        for first, second in combinations(axes, 2):
            pairs = [(item[first], item[second]) for item in lengths_by_seed if first in item and second in item]
            if pairs and all(one == other and len(one) == 1 for one, other in pairs):
                old_leader, new_leader = self._leaders[second], self._leaders[first]
                self._leaders = {
                    axis: new_leader if leader == old_leader else leader for axis, leader in self._leaders.items()
                }
        lengths = {axis: {size for item in lengths_by_seed for size in item.get(axis, ())} for axis in axes}
        self._min_lengths = {axis: min(2, *lengths[axis]) for axis in axes}
        self._fixed_leaders = {self._leaders[axis] for axis in axes if _is_record_axis(axis, lengths[axis], seeds)}
        self._infer_predicates(seeds)

    def get_leader(self, axis: Axis) -> Axis:
        """Return the first of the axes whose lengths always equal that of `axis`."""
        return self._leaders[axis]

    def get_min_length(self, axis: Axis) -> int:
        return max(self._min_lengths[axis], 1)

    def is_fixed(self, axis: Axis) -> bool:
        return self._leaders.get(axis) in self._fixed_leaders

    def allows_number(self, field: Field, value: float) -> bool:
        return all(predicate(value) for predicate in self._number_predicates.get(field, ()))

    def allows_arguments(self, arguments: Arguments) -> bool:
        for field, values in self._collect_fields(arguments).items():
            if not all(self.allows_number(field, value) for value in values if is_number(value)) or not all(
                _holds(predicate, values) for predicate in self._field_predicates.get(field, ())
            ):
                return False
        return all(
            _holds(predicate, *(arguments[index] for index in indexes))
            for predicate, indexes in self._argument_predicates
        )

    def map_leaves(self, arguments: Arguments, function: Callable[[Field, Snapshot], Snapshot]) -> Arguments:
        """Return `arguments` with each leaf replaced by the result of `function`."""

        def map_value(value: Snapshot, argument_index: int, depth: int, column: int | None) -> Snapshot:
            if not isinstance(value, Node) or not is_container(value):
                return function((argument_index, column), value)
            is_record = self.is_fixed((argument_index, depth)) and (depth > 0 or value.kind in ("tuple", "dict"))
            items = [
                map_value(item, argument_index, depth + 1, index if is_record else column)
                for index, item in enumerate(value.items)
            ]
            return Node(value.kind, tuple(items), value.labels, value.index)

        return tuple(map_value(argument, index, 0, None) for index, argument in enumerate(arguments))

    def _collect_fields(self, arguments: Arguments) -> dict[Field, list[Any]]:
        values_by_field: dict[Field, list[Any]] = defaultdict(list)
        self.map_leaves(arguments, lambda field, value: values_by_field[field].append(value))
        return values_by_field

    def _infer_predicates(self, seeds: Sequence[Arguments]) -> None:
        samples: dict[Field, list[list[Any]]] = defaultdict(list)
        for seed in seeds:
            for field, values in self._collect_fields(seed).items():
                samples[field].append(values)
        self._number_predicates, self._field_predicates = {}, {}
        self.is_ordered = False  # True if the values of some field are always sorted
        for field, value_lists in samples.items():
            numbers = {(value, type(value)) for values in value_lists for value in values if is_number(value)}
            if numbers == {(1, int)}:  # a single 1 suggests a count rather than an upper bound
                numbers.add((2, int))
            self._number_predicates[field] = [
                predicate for predicate in _NUMBER_PREDICATES if all(predicate(value) for value, _ in numbers)
            ]
            if any(len(values) > 1 for values in value_lists):
                predicates = [item for item in _FIELD_PREDICATES if all(_holds(item, values) for values in value_lists)]
                self._field_predicates[field] = predicates
                self.is_ordered |= any(predicate in predicates for predicate in _ORDER_PREDICATES)
        self._argument_predicates = [
            (predicate, indexes)
            for predicate, indexes in _iter_argument_predicates(len(seeds[0]))
            if all(_holds(predicate, *(seed[index] for index in indexes)) for seed in seeds)
            and (len(seeds) > 1 or any(is_container(seeds[0][index]) for index in indexes) or predicate is operator.le)
        ]


def measure_axes(arguments: Arguments) -> dict[Axis, set[int]]:
    """Return the lengths of the containers along each axis. A ragged axis has several."""
    lengths = {}
    for index, argument in enumerate(arguments):
        level, depth = [argument], 0
        while level := list(filter(is_container, level)):
            lengths[index, depth] = {len(get_items(container)) for container in level}
            level, depth = [item for container in level for item in get_items(container)], depth + 1
    return lengths


def _is_record_axis(axis: Axis, lengths: set[int], seeds: Sequence[Arguments]) -> bool:
    """Return whether the positions along `axis` have meanings, as in a pair of bounds or a table's row."""
    index, depth = axis
    containers = [seed[index] for seed in seeds if is_container(seed[index])]
    kinds = {container.kind for container in containers if isinstance(container, Node)}
    if depth == 1 and "frame" in kinds:
        return True
    if depth == 0 and kinds == {"dict"}:
        return len({container.labels for container in containers if isinstance(container, Node)}) == 1
    is_constant = len(lengths) == 1 and max(lengths) <= _MAX_RECORD_LENGTH
    return is_constant and (depth > 0 or kinds == {"tuple"} or (len(set(containers)) > 2 and max(lengths) <= 3))


def _iter_argument_predicates(argument_count: int) -> Iterator[tuple[Predicate, tuple[int, ...]]]:
    indexes = range(min(argument_count, _MAX_RELATED_ARGUMENTS))
    yield from ((predicate, (index,)) for predicate in _TABLE_PREDICATES for index in range(argument_count))
    yield from ((predicate, pair) for predicate in _RELATIONS for pair in permutations(indexes, 2))
    yield from ((_divides_range, triple) for triple in combinations(indexes, 3))


def _holds(predicate: Predicate, *values: object) -> bool:
    try:
        return bool(predicate(*values))
    except (TypeError, AttributeError, ValueError, LookupError, ArithmeticError):  # it does not apply to such values
        return False
