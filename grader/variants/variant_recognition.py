"""Detects, without key.json, whether a submission is based on a variant rather than the common handout."""

import re
from collections.abc import Mapping
from functools import lru_cache

from grader.course.exercise import Exercise
from grader.variants.released_watermark import find_released_names
from grader.variants.variable_naming import find_variable_groups, read_reserved_names
from grader.variants.watermark_matcher import split_words

VARIANT_COMMENT = "# This is a personal variant: your classmates have other bugs."
_MIN_RENAMED_GROUPS = 5  # a student may well choose fewer of these names for the common handout
_ESCAPED_WHITESPACE = re.compile(rb"\\[nrt]")  # otherwise the `n` of a JSON `\n` would join the next identifier


def is_variant_submission(files: Mapping[str, bytes], exercise: Exercise) -> bool:
    """Return whether a script or notebook in `files` contains `VARIANT_COMMENT` or watermarked variable names."""
    for filename, raw_content in files.items():
        if filename.lower().endswith((".py", ".ipynb", ".txt", ".json")):
            content = raw_content.replace(b"\0", b"")  # makes ASCII text in UTF-16 searchable
            words = set(split_words(_ESCAPED_WHITESPACE.sub(b" ", content)))
            if VARIANT_COMMENT.encode() in content or _has_watermark(words, exercise):
                return True
    return False


def _has_watermark(words: set[bytes], exercise: Exercise) -> bool:
    original_names, min_variable_count = find_released_names(exercise.solution)
    if len({original_names[word] for word in original_names.keys() & words}) >= min_variable_count:
        return True
    renamed_group_count = sum(
        any(map(words.issuperset, alternatives)) for alternatives in _list_group_alternatives(exercise)
    )
    return renamed_group_count >= _MIN_RENAMED_GROUPS


@lru_cache(maxsize=32)
def _list_group_alternatives(exercise: Exercise) -> list[list[set[bytes]]]:
    """Return, for each group of variables, the names that each of its patterns gives."""
    return [
        [{pattern.format(name).encode() for name in names} for pattern in patterns]
        for names, patterns in find_variable_groups(exercise.solution, read_reserved_names(exercise))
    ]
