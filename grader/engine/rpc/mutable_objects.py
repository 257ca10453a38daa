"""Keeps the mutable objects that both processes hold equal.

Both processes list the mutable objects of a call in the same order, so an index identifies one object. The arguments'
in-place changes are copied back after the call. An argument or a result that the worker retains becomes a shared
object, whose changes are then copied in both directions.
"""

from collections.abc import Container, Iterable
from typing import Any

from grader.engine.rpc import random_state
from grader.engine.rpc.codecs.registry import LEAF_TYPES, MUTABILITIES, find_codec


def find_mutable_objects(values: Iterable[Any], excluded_ids: Container[int] = ()) -> tuple[list[Any], bool]:
    """Return each mutable object in `values` once, at any depth, and whether every change to `values` shows in them."""
    objects_by_id: dict[int, Any] = {}
    pending, is_exact = list(values), True
    while pending:
        value = pending.pop()
        value_type = type(value)
        if value_type in LEAF_TYPES or id(value) in objects_by_id or id(value) in excluded_ids:
            continue
        if value_type is tuple or value_type is frozenset:
            elements = value if value_type is tuple else ()
        elif value_type in MUTABILITIES or ((codec := find_codec(value_type)) and codec.mutability):
            mutability, objects_by_id[id(value)] = MUTABILITIES[value_type], value
            is_exact = is_exact and mutability.is_tracked_exactly(value)
            elements = mutability.get_elements(value) if mutability.get_elements else ()
        else:
            is_exact, elements = is_exact and codec is not None and value_type is not type, ()
        if not LEAF_TYPES.issuperset(map(type, elements)):
            pending += elements
    return list(objects_by_id.values()), is_exact


def is_random_generator(value: object) -> bool:
    return type(value) in random_state.GENERATOR_TYPES


def copy_contents(value: Any) -> Any:
    """Return a shallow copy of a mutable object's contents."""
    return MUTABILITIES[type(value)].copy_contents(value)


def has_changed(value: Any, original_contents: Any) -> bool:
    """Return whether `value` was mutated since `copy_contents` returned `original_contents`."""
    return MUTABILITIES[type(value)].has_changed(value, original_contents)


def restore_contents(value: Any, contents: Any) -> None:
    """Replace the contents of `value`, in place, with a result of `copy_contents`."""
    MUTABILITIES[type(value)].restore_contents(value, contents)


def measure_cost(value: Any) -> int:
    return 20 + MUTABILITIES[type(value)].measure_cost(value)


class SharedObjects:
    """One process's copies of the shared objects."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.indexes: dict[int, int] = {}  # by `id(object)`
        self.argument_indexes: set[int] = set()  # of the objects that the test created
        self.cost = 0  # of one call of `collect_changes`
        self._contents: list[Any] = []  # as the other process has them

    def add_object(self, value: Any, *, is_argument: bool) -> None:
        if is_argument:
            self.argument_indexes.add(len(self.objects))
        self.indexes[id(value)] = len(self.objects)
        self.objects.append(value)
        self._contents.append(copy_contents(value))
        self.cost += measure_cost(value)

    def collect_changes(self) -> dict[int, Any]:
        """Return the contents of each object that changed since the last exchange, by index."""
        changes = {}
        for index, value in enumerate(self.objects):
            if has_changed(value, self._contents[index]):
                changes[index] = self._contents[index] = copy_contents(value)
        return changes

    def has_changes(self) -> bool:
        return any(map(has_changed, self.objects, self._contents))

    def apply_change(self, index: int, contents: Any) -> None:
        restore_contents(self.objects[index], contents)
        self._contents[index] = copy_contents(self.objects[index])
