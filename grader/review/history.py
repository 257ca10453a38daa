"""The history screen: every adjustment with its author, and undoing."""

from itertools import groupby, islice
from typing import Annotated

from msgspec import Meta, Struct

from grader.gradebook.adjustments import Adjustment
from grader.gradebook.repository import Gradebook
from grader.review.protocol import Author, Json, ShortText


class HistoryRequest(Struct, kw_only=True):
    search: ShortText = ""
    limit: Annotated[int, Meta(ge=1, le=1_000_000)] = 100


class UndoRequest(Struct, kw_only=True):
    author: Author
    numbers: list[int]


def list_history(gradebook: Gradebook, request: HistoryRequest) -> Json:
    """Return the latest entries. Consecutive adjustments that differ only in their student are one entry."""
    names = {student.id: student.name or student.id for student in gradebook.get_students().values()}
    item_texts = {
        item.id: item.text for tasks in gradebook.manual_tasks.values() for task in tasks for item in task.rubric
    }

    def get_entry_key(adjustment: Adjustment) -> Json:
        item_ids = adjustment.items.split() if adjustment.kind == "points" else []
        values = [adjustment.value, *(item_texts.get(item_id, "(a removed item)") for item_id in item_ids)]
        return {
            "kind": adjustment.kind,
            "subject": " · ".join(filter(None, (adjustment.exercise, adjustment.task))),
            "value": " + ".join(filter(None, values)) or "(cleared)",
            "reason": adjustment.reason,
            "author": adjustment.author,
            "made": adjustment.made,
            "undone": adjustment.undone,
            "undoneBy": adjustment.undone_by,
        }

    words = request.search.casefold().split()

    def is_match(adjustment: Adjustment) -> bool:
        fields = adjustment.student, names.get(adjustment.student, ""), *get_entry_key(adjustment).values()
        return all(word in " ".join(fields).casefold() for word in words)

    entries = []
    matches = filter(is_match, reversed(gradebook.get_adjustments()))
    for entry, group in islice(groupby(matches, get_entry_key), request.limit + 1):
        adjustments = list(group)
        entries.append(
            entry
            | {
                "numbers": [adjustment.number for adjustment in adjustments],
                "names": [names.get(item.student, item.student) for item in adjustments if item.student],
            }
        )
    return {"entries": entries[: request.limit], "hasMore": len(entries) > request.limit}


def undo_adjustments(gradebook: Gradebook, request: UndoRequest) -> list[Adjustment]:
    """Undo those of the numbered adjustments that are active, and return them."""
    numbers = set(request.numbers)
    with gradebook.lock_adjustments():
        adjustments = [item for item in gradebook.get_adjustments() if item.number in numbers and not item.undone]
        gradebook.record_adjustments(undo=[adjustment.number for adjustment in adjustments], undone_by=request.author)
    return adjustments
