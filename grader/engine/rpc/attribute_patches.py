"""Replaces attributes for a while. Both sides use it to keep a test's patches away from the grader's own code."""

from builtins import delattr, setattr, vars  # a test may patch these too
from typing import Any

ABSENT = object()
Replacement = tuple[Any, str, object]  # the owner, the attribute's name, and a value or ABSENT


class AttributePatches:
    def __init__(self) -> None:
        self.replacements: list[Replacement] = []
        self.is_applied = False
        self._originals: list[Replacement] = []

    def apply_patches(self) -> None:
        if self.replacements and not self.is_applied:
            self._originals, self.is_applied = replace_attributes(self.replacements), True

    def revert_patches(self) -> None:
        if self.is_applied:
            replace_attributes(self._originals)
            self.is_applied = False


def replace_attributes(replacements: list[Replacement]) -> list[Replacement]:
    """Apply `replacements`, and return those that undo them."""
    originals = []
    for owner, name, value in replacements:
        originals.append((owner, name, vars(owner).get(name, ABSENT)))
        if value is not ABSENT:
            setattr(owner, name, value)
        elif name in vars(owner):
            delattr(owner, name)
    return originals[::-1]
