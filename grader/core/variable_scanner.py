"""Finds the top-level variables of a script or a notebook without parsing it."""

import re

from grader.core.source_analysis import scan_top_level_names

# In a notebook's JSON, a line of code starts after a quotation mark or an escaped newline.
_ASSIGNMENT = re.compile(
    r"""(?:^|"|\\n)(?:%time +)?[(\[]?(\w[\w, ]{0,200}+)[)\]]? *+(?::[^=\n"]{0,100}+)?=(?!=)""", re.M
)


def scan_assigned_names(content: bytes) -> set[str]:
    """Return the names that unindented assignments bind in the undecoded `content`."""
    matches = _ASSIGNMENT.finditer(content.decode("utf-8-sig", errors="replace"))
    return {name for match in matches for name in map(str.strip, match[1].split(",")) if name.isidentifier()}


def find_tested_variables(solution: bytes, suite: bytes, module_name: str) -> set[str]:
    """Return the variables of `solution` that `suite` mentions, unless it only has its own variable of that name."""
    suite_text = suite.decode(errors="replace")
    own_names = set(re.findall(r"(?m)^\s*+(\w++) *+=(?!=)", suite_text))
    attribute_names = set(re.findall(rf"\b{re.escape(module_name)}\.(\w+)", suite_text))
    mentioned_names = (set(re.findall(r"\w+", suite_text)) - own_names) | attribute_names
    return scan_assigned_names(solution) & (mentioned_names - scan_top_level_names(solution))
