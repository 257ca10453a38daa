"""The manual tasks that a gradebook stores, and their rubrics.

A mark refers to rubric items by id, so changing an item changes every mark that has it.
"""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from msgspec import field
from msgspec.structs import replace

from grader.core.file_io import compute_digest
from grader.core.models import FrozenStruct
from grader.course.config import ManualTask
from grader.gradebook.adjustments import Adjustment

REMOVED = "removed"  # the value of a "rubric" adjustment that removes its item


class RubricItem(FrozenStruct, frozen=True):
    id: str = field(name="id")
    points: float = field(name="points")
    text: str = field(name="text")


class TaskDefinition(FrozenStruct, frozen=True):
    """A manual task as `grade` last read it from exercise.toml."""

    name: str = field(name="name")
    points: float = field(name="points")
    prompt: str = field(name="prompt")
    rubric: tuple[RubricItem, ...] = field(name="rubric", default=())


def merge_definitions(
    tasks: Sequence[ManualTask], stored_definitions: Sequence[TaskDefinition], used_item_ids: Collection[str]
) -> tuple[TaskDefinition, ...]:
    """Return the definitions of `tasks`. A rubric item keeps its stored id when it is reordered or slightly reworded.

    A stored item that exercise.toml no longer has is kept if it is in `used_item_ids`, so that no mark changes.
    """
    stored_rubrics = {definition.name: definition.rubric for definition in stored_definitions}
    return tuple(
        TaskDefinition(
            task.name, task.points, task.prompt, _merge_rubric(task, stored_rubrics.get(task.name, ()), used_item_ids)
        )
        for task in tasks
    )


def _merge_rubric(
    task: ManualTask, stored_items: Sequence[RubricItem], used_item_ids: Collection[str]
) -> tuple[RubricItem, ...]:
    unmatched_items = list(stored_items)
    ids_by_index = {}
    for cutoff in (1.0, 0.9):  # exact matches first
        for index, entry in enumerate(task.rubric):
            candidates = [item for item in unmatched_items if cutoff == 1 or item.points == entry.points]
            texts = [item.text for item in candidates]
            if index not in ids_by_index and (matches := get_close_matches(entry.text, texts, 1, cutoff)):
                matched_item = candidates[texts.index(matches[0])]
                unmatched_items.remove(matched_item)
                ids_by_index[index] = matched_item.id
    stored_ids = "".join(item.id for item in stored_items)  # so that a new id differs from each of them
    items = [
        RubricItem(
            ids_by_index.get(index) or compute_digest(ascii((task.name, index, entry, stored_ids)).encode(), length=8),
            entry.points,
            entry.text,
        )
        for index, entry in enumerate(task.rubric)
    ]
    return *items, *(item for item in unmatched_items if item.id in used_item_ids)


def format_rubric_value(points: str, text: str) -> str:
    """Return the value of the "rubric" adjustment that adds or changes an item."""
    return f"{points}: {text}"


def apply_rubric_changes(definition: TaskDefinition, adjustments: Iterable[Adjustment]) -> TaskDefinition:
    """Apply the "rubric" adjustments among the exercise's `adjustments`, which are ordered oldest first."""
    items = {item.id: item for item in definition.rubric}
    for adjustment in adjustments:
        if adjustment.kind != "rubric" or adjustment.task != definition.name:
            continue
        if adjustment.value == REMOVED:
            items.pop(adjustment.items, None)
        else:
            points, _, text = adjustment.value.partition(": ")
            items[adjustment.items] = RubricItem(adjustment.items, float(points), text)
    return replace(definition, rubric=tuple(items.values()))
