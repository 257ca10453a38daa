"""Escapes control characters, so that users' text cannot inject terminal escapes or bidirectional overrides."""

import re

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    return CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
