"""Keeps users' text in a CSV file from being read as a formula."""

import re

_FORMULA_START = re.compile(r"""(?:^|[,;\t\n])(?=[ "]{0,20}[=+@-])""")


def escape_formula(value: str | float | None) -> str | float | None:
    """Insert an apostrophe wherever a spreadsheet could start a formula, whichever separator it splits at."""
    return _FORMULA_START.sub(r"\g<0>'", value) if value and isinstance(value, str) else value
