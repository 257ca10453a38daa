"""Finds the variant of a student who may be listed under other ids than when the variants were made."""

from collections import defaultdict
from collections.abc import Mapping

from grader.core.models import Student
from grader.lms.roster import list_personal_aliases
from grader.variants.answer_key import Variant


class OwnerIndex:
    def __init__(self, variants: Mapping[str, Variant]) -> None:
        self._variants = variants
        self._by_folded_id = {owner_id.casefold(): owner_id for owner_id in variants}
        self._by_folded_alias: dict[str, set[str]] = defaultdict(set)
        for owner_id, variant in variants.items():
            for alias in variant.aliases:
                self._by_folded_alias[alias.casefold()].add(owner_id)

    def find_owner_id(self, student: Student) -> str:
        """Return the id under which the key lists `student`, or an empty string if there is not exactly one."""
        student_ids = (student.id, *list_personal_aliases(student))
        for student_id in student_ids:
            if student_id in self._variants:
                return student_id
            if owner_id := self._by_folded_id.get(student_id.casefold()):
                return owner_id
        # An alias that several students have, such as a placeholder address, identifies nobody.
        owner_sets = (self._by_folded_alias.get(student_id.casefold(), ()) for student_id in student_ids)
        owner_ids = {owner_id for owners in owner_sets if len(owners) == 1 for owner_id in owners}
        return owner_ids.pop() if len(owner_ids) == 1 else ""
