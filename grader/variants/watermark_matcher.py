"""Identifies the student whose watermark a submission contains."""

import math
import string
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import islice

from grader.variants import released_watermark
from grader.variants.variable_naming import MIN_GROUP_COUNT, MIN_PATTERN_COUNT
from grader.variants.watermark import Watermark

_MAX_REPORTED_STUDENTS = 3
_COINCIDENCE_ODDS = 40  # names that are chosen at random from the candidates match some handout once in this many times
_GROUPING_SAMPLE_SIZE = 20
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_"
_NON_WORD_TO_SPACE = bytes(byte if chr(byte) in _WORD_CHARACTERS or byte > 127 else ord(" ") for byte in range(256))


def split_words(content: bytes) -> list[bytes]:
    """Split `content` at every ASCII character that cannot be part of an identifier."""
    return content.translate(_NON_WORD_TO_SPACE).split()


def _is_released(watermark: Watermark) -> bool:
    return all(released_watermark.is_released_name(*names) for names in watermark.items())


class WatermarkMatcher:
    """Uses only the stored watermarks, so it does not depend on the solution or on how the names were chosen."""

    def __init__(self, watermarks: Mapping[str, Watermark]) -> None:
        self._watermarks = watermarks
        self._student_ids = list(watermarks)
        # Bit i of a name's mask is set if the handout of `_student_ids[i]` has that name.
        self._student_masks: dict[bytes, int] = {}
        for student_index, renames in enumerate(watermarks.values()):
            for name in map(str.encode, renames.values()):
                self._student_masks[name] = self._student_masks.get(name, 0) | 1 << student_index
        self._max_name_count = max(map(len, watermarks.values()), default=0)

    def find_copy_evidence(self, student_id: str, source: str) -> str:
        """Return a message for staff if `source` has a classmate's watermark instead of that of `student_id`, or "".

        `source` may have syntax errors.
        """
        matched_names = {
            name.decode() for name in self._student_masks.keys() & split_words(source.encode(errors="replace"))
        }
        student_names = set(self._watermarks.get(student_id, {}).values())
        if matched_names <= student_names:
            return ""
        match_count, student_mask = self._find_best_matches(matched_names)
        classmate_ids: list[str] = []
        while student_mask and len(classmate_ids) < _MAX_REPORTED_STUDENTS:
            lowest_bit = student_mask & -student_mask
            classmate_ids.append(self._student_ids[lowest_bit.bit_length() - 1])
            student_mask ^= lowest_bit
        watermark = self._watermarks[classmate_ids[0]]
        classmate_names = set(watermark.values())
        if match_count < len(matched_names) * 3 / 4 or (student_names & matched_names) - classmate_names:
            return ""
        if not self._rules_out_coincidence(watermark, matched_names, student_names):
            return ""
        classmates_text = " or ".join(classmate_ids) + (" or others" if student_mask else "")
        names_text = ", ".join(f"`{name}`" for name in sorted(matched_names & classmate_names))
        return (
            f"Bears the fingerprint of {classmates_text}: it has {match_count} of the {len(classmate_names)} "
            f"variable names of that handout ({names_text}), and none that only its own handout had."
        )

    def _rules_out_coincidence(self, watermark: Watermark, matched_names: set[str], student_names: set[str]) -> bool:
        """Return whether enough independent choices of `watermark` match, of which some are not the student's own."""
        is_released = _is_released(watermark)
        choices = {new: old if is_released else self._group_keys.get(old, old) for old, new in watermark.items()}
        alternative_count = released_watermark.NAME_COUNT if is_released else MIN_PATTERN_COUNT
        significant_count = math.ceil(math.log(_COINCIDENCE_ODDS * len(self._watermarks), alternative_count))
        required_count = min(max(MIN_GROUP_COUNT, significant_count), len(set(choices.values())))
        matched_choices = {choices[name] for name in matched_names if name in choices}
        foreign_choices = {choices[name] for name in matched_names - student_names if name in choices}
        return len(matched_choices) >= required_count and len(foreign_choices) >= min(2, required_count)

    @cached_property
    def _group_keys(self) -> dict[str, object]:
        """Maps variables that have the same pattern in every handout, and so are one choice, to the same key."""
        watermarks = (watermark for watermark in self._watermarks.values() if not _is_released(watermark))
        sample = list(islice(watermarks, _GROUPING_SAMPLE_SIZE))
        return {
            name: tuple(_extract_pattern(name, watermark.get(name, "")) for watermark in sample)
            for name in set[str]().union(*sample)
        }

    def _find_best_matches(self, names: Collection[str]) -> tuple[int, int]:
        """Return the largest number of `names` in any one handout, and the mask of the students with that many."""
        # masks_by_count[n] selects the students whose handouts have at least n of the names so far. -1 selects all.
        masks_by_count = [-1] + [0] * self._max_name_count
        for name in names:
            name_mask = self._student_masks[name.encode()]
            for count in range(self._max_name_count, 0, -1):
                masks_by_count[count] |= masks_by_count[count - 1] & name_mask
        return max((count, mask) for count, mask in enumerate(masks_by_count) if mask)


def _extract_pattern(original_name: str, new_name: str) -> str:
    if new_name.startswith(f"{original_name}_"):
        return new_name.removeprefix(original_name)
    return new_name.removesuffix(original_name)
