"""Finds the parts of a solution that its author marked as secret, in the spellings of nbgrader and otter-grader."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

RegionKind = Literal["block", "line", "prompt", "removed"]

ANSWER_PLACEHOLDER = "YOUR ANSWER HERE"

_REGION_NAMES = "SOLUTION|HIDDEN TESTS|MARK SCHEME|PROMPT"
# Upper case anywhere in a comment, as nbgrader matches it, or any case if the comment has nothing else.
_CODE_DELIMITER = re.compile(
    rf"#.*?\b(BEGIN|END)[ _]+({_REGION_NAMES})\b|(?i:#[^\w#]*(BEGIN|END)[ _]+({_REGION_NAMES})\W*$)"
)
_PROSE_DELIMITER = re.compile(r"\b(BEGIN|END)[ _]+(SOLUTION|MARK SCHEME)\b")
_SOLUTION_LINE = re.compile(r"(?<=\S)\s*# ?SOLUTION\b")


class Region(NamedTuple):
    """`lines[start:end]`, including its delimiters.

    A "block" or a "line" is replaced with a placeholder, a "prompt" loses only its delimiters, and the rest is removed.
    """

    kind: RegionKind
    start: int
    end: int


class RegionError(ValueError):
    def __init__(self, line_index: int, message: str) -> None:
        super().__init__(message)
        self.line_number = line_index + 1


def find_code_regions(lines: Sequence[str], ignored_indices: Collection[int] = ()) -> list[Region]:
    """Return the regions in source order. Raises RegionError if the delimiters do not pair up."""
    lines = ["" if index in ignored_indices else line for index, line in enumerate(lines)]
    regions = list(_pair_delimiters(lines, _CODE_DELIMITER))
    covered_indices = {index for region in regions for index in range(region.start, region.end)}
    for index, line in enumerate(lines):
        if index not in covered_indices and "SOLUTION" in line and _SOLUTION_LINE.search(line):
            regions.append(Region("removed" if "SOLUTION NO PROMPT" in line else "line", index, index + 1))
    return sorted(regions, key=lambda region: region.start)


def strip_prose_regions(text: str) -> str:
    """Return Markdown `text` without its model answers and mark schemes. Raises RegionError."""
    lines = text.split("\n")
    for region in reversed(list(_pair_delimiters(lines, _PROSE_DELIMITER))):
        lines[region.start : region.end] = [ANSWER_PLACEHOLDER] if region.kind == "block" else []
    return "\n".join(lines)


def _pair_delimiters(lines: Sequence[str], delimiter: re.Pattern[str]) -> Iterator[Region]:
    """Yield the outermost regions."""
    open_regions: list[tuple[str, int]] = []
    for index, line in enumerate(lines):
        if not (match := delimiter.search(line)):
            continue
        keyword, name = (group.upper() for group in match.groups() if group)
        if keyword == "BEGIN":
            if any(name == open_name for open_name, _ in open_regions):
                raise RegionError(index, f"`BEGIN {name}` is inside another such region. Add `END {name}` before it")
            open_regions.append((name, index))
        elif not open_regions or open_regions[-1][0] != name:
            raise RegionError(index, f"`END {name}` has no `BEGIN {name}`. Add that line, or remove this one")
        else:
            _, start = open_regions.pop()
            if not open_regions:
                has_placeholder = name == "SOLUTION" and "NO PROMPT" not in lines[start]
                yield Region(
                    "prompt" if name == "PROMPT" else "block" if has_placeholder else "removed", start, index + 1
                )
    for name, start in open_regions:
        raise RegionError(start, f"`BEGIN {name}` has no `END {name}`. Add that line after the region")
