"""The types that the page's requests and responses share."""

from typing import Annotated, Any

from msgspec import Meta

from grader.gradebook.adjustment_validation import MAX_FIELD_CHARACTERS

Json = dict[str, Any]
Author = Annotated[str, Meta(pattern=r"\S", max_length=100)]
ShortText = Annotated[str, Meta(max_length=1_000)]
LongText = Annotated[str, Meta(max_length=MAX_FIELD_CHARACTERS)]


class ConflictError(Exception):
    """A write would replace something that its author has not agreed to replace. Nothing was recorded."""

    def __init__(self, current_state: Json) -> None:
        super().__init__()
        self.current_state = current_state
