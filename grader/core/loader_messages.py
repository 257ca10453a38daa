"""Messages that the worker's module loader writes and that diagnosis recognizes."""

import re

REFUSED_IMPORT_MESSAGE = "No module named '{}' may be imported in this exercise"
OVERWRITTEN_FUNCTION_MESSAGE = (
    "This overwrites your function `{}`. The function was graded all the same. Give the variable another name."
)


def parse_message_name(template: str, message: str) -> str:
    """Return the dotted name with which `template` was formatted in `message`, or "" if it does not occur there."""
    match = re.search(re.escape(template).replace(r"\{\}", r"([\w.]{1,100})"), message)
    return match[1] if match else ""
