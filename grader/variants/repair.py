"""Reconstructs the solution as it was when a variant was generated."""

import re

from grader.variants.answer_key import Variant

_HUNK_HEADER_PATTERN = re.compile(r"@@ -\S+ \+(?P<start>\d+)(?:,(?P<count>\d+))? @@")


def repair_variant(variant: Variant) -> str:
    """Return the handout with its diff reversed, or an empty string if the key has no diff."""
    handout_lines, repaired_lines, line_index = variant.handout.splitlines(), [], 0
    for line in variant.diff.splitlines()[2:]:
        if header := _HUNK_HEADER_PATTERN.match(line):
            start_index = int(header["start"]) - (header["count"] != "0")  # an empty range names the line before it
            repaired_lines += handout_lines[line_index:start_index]
            line_index = start_index
            continue
        line_index += not line.startswith("-")
        if not line.startswith("+"):
            repaired_lines.append(line[1:])
    return "\n".join([*repaired_lines, *handout_lines[line_index:], ""]) if variant.diff else ""
