"""Selects the passages of an exercise's README that state the rule behind a failed test."""

import re
from collections.abc import Iterator

_MAX_PASSAGE_CHARACTERS = 400
_MIN_SHARED_WORDS = 2
_STEM_LENGTH = 5
_STOP_WORDS = frozenset(
    {"the", "and", "are", "has", "its", "for", "that", "with", "each", "when", "from", "not", "readme", "example"}
)
_CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_PASSAGE_START = re.compile(r"\n\s*\n|\n(?=[-*] |\d+\. |\||#)")


def select_rules(readme: str, function: str, test_title: str) -> list[str]:
    """Return at most two passages: the best one that names `function`, and a general one that resembles the title."""
    name_pattern = re.compile(rf"`(\w+\.)?{re.escape(function.rpartition('.')[2])}[`(]")
    title_words = _find_word_stems(test_title)

    def count_shared_words(passage: str) -> int:
        return len(title_words & _find_word_stems(passage))

    passages = list(_iter_passages(readme))[::-1]  # of equal passages the last wins, since rules follow the motivation
    named_passages = [passage for passage in passages if name_pattern.search(passage)]
    general_passages = [
        passage
        for passage in passages
        if passage not in named_passages
        and not passage.startswith("`")
        and count_shared_words(passage) >= _MIN_SHARED_WORDS
    ]
    return [max(group, key=count_shared_words) for group in (named_passages, general_passages) if group]


def _iter_passages(readme: str) -> Iterator[str]:
    """Yield each paragraph, list item and table row on one line. Worked examples are omitted: they state no rule."""
    is_example = False
    for block in _PASSAGE_START.split(_CODE_BLOCK.sub("", readme.replace("\r\n", "\n"))):
        text = " ".join(block.split()).replace("**", "")
        if text.startswith("#"):
            is_example = "example" in text.lower()
        elif text and not (is_example or block.startswith("    ") or "grader check" in text):
            if text.startswith("|"):
                cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", text) if cell.strip()]
                text = ": ".join(cells)
            text = re.sub(r"^([-*]|\d+\.) ", "", text)
            if len(text) <= _MAX_PASSAGE_CHARACTERS:
                yield text


def _find_word_stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{3,}", text.lower())
    return {word.removesuffix("s")[:_STEM_LENGTH] for word in words if word not in _STOP_WORDS}
