"""Encodes the result of a request, with the changes that it made to arguments and shared objects."""

from typing import Any

from grader.engine.rpc import random_state
from grader.engine.rpc.messages import RequestContext, Response
from grader.engine.rpc.mutable_objects import (
    SharedObjects,
    copy_contents,
    find_mutable_objects,
    has_changed,
    is_random_generator,
    measure_cost,
)
from grader.engine.rpc.serialization import Encoder
from grader.engine.worker.object_table import ObjectTable
from grader.engine.worker.retention import release_unretained_objects

# Shared objects are compared after every request. These limits are in the unit of `measure_cost`.
_MAX_SHARED_COST = 500_000
_MAX_COST_PER_TEST = 20 * _MAX_SHARED_COST


class WatchedArguments:
    """The mutable objects among a request's arguments, and their contents before it."""

    def __init__(self, values: tuple[Any, ...], shared_objects: SharedObjects) -> None:
        self.objects = find_mutable_objects(values, shared_objects.indexes)[0]
        self._original_contents = list(map(copy_contents, self.objects))

    def collect_changes(self, first_index: int) -> dict[int, Any]:
        return {
            first_index + index: copy_contents(value)
            for index, value in enumerate(self.objects)
            if is_random_generator(value) or has_changed(value, self._original_contents[index])
        }


class ResultEncoder:
    def __init__(self, object_table: ObjectTable) -> None:
        self._object_table = object_table
        self._spent_cost = 0
        self._is_sharing = True

    def begin_test(self, *, clear_shared_objects: bool) -> None:
        self._spent_cost, self._is_sharing = 0, True
        if clear_shared_objects:
            self._object_table.shared_objects = SharedObjects()

    def collect_changes(self, response: Response, arguments: WatchedArguments) -> dict[int, Any]:
        """Return the new contents of the changed objects by memo index, and record their kind in `response`."""
        shared = self._object_table.shared_objects
        changes = arguments.collect_changes(len(shared.objects))
        if shared.objects:
            self._spent_cost += shared.cost
            changes |= shared.collect_changes()
        for index in changes:
            is_shared = index < len(shared.objects)
            if not is_random_generator(
                shared.objects[index] if is_shared else arguments.objects[index - len(shared.objects)]
            ):
                response.is_exact = False
                response.mutated_arguments |= not is_shared or index in shared.argument_indexes
        return changes

    def encode_result(
        self,
        response: Response,
        value: Any,
        arguments: WatchedArguments,
        changes: dict[int, Any],
        context: RequestContext,
    ) -> Encoder:
        """Fill the trees of `response`, and return the encoder that holds their buffer and memo."""
        known_objects = self._object_table.shared_objects.objects + arguments.objects
        if response.mutated_arguments and "discard_argument_mutations" in context:
            # The test keeps the original, so a mutated argument that is also the result must be sent as a copy.
            changes = {index: changes[index] for index in changes if is_random_generator(known_objects[index])}
            known_objects, response.stops_sharing = [object() for _ in known_objects], True
        encoder = Encoder(self._object_table.create_reference, known_objects)
        response.body = encoder.encode_value(value)
        response.mutations = encoder.encode_value(changes) if changes else None
        if "random_state" in context:
            response.random_state = encoder.encode_value(random_state.get_global_states())
        response.is_exact &= encoder.is_exact
        return encoder

    def share_retained_objects(self, response: Response, memo: list[Any], argument_count: int) -> None:
        """Share each object in `memo` that the submission retains. The caller must hold no other reference to it."""
        shared = self._object_table.shared_objects
        first_index = len(shared.objects)
        response.stops_sharing |= self._is_sharing and self._spent_cost > _MAX_COST_PER_TEST
        if response.stops_sharing:
            self._object_table.shared_objects, self._is_sharing = SharedObjects(), False
        if not self._is_sharing:
            response.is_exact = False
        elif len(memo) > first_index and (indexes := release_unretained_objects(memo, first_index)):
            if shared.cost + sum(measure_cost(memo[index]) for index in indexes) > _MAX_SHARED_COST:
                response.is_exact = False
                return
            response.retained_indexes = indexes
            for index in indexes:
                shared.add_object(memo[index], is_argument=index < first_index + argument_count)
