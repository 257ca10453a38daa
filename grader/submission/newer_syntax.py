"""Recognition of syntax that is valid only in a newer Python than the running one."""

import ast
import re
import sys
from collections.abc import Callable

_MAX_SOURCE_CHARACTERS = 100_000
_MESSAGE = "this syntax needs Python {}.{} or later"
_MESSAGE_PATTERN = re.compile(r"this syntax needs Python (\d+\.\d+) or later")

_STRING_START = re.compile(r"""#.*|(?P<prefix>\b[A-Za-z]{1,2})?(?P<quote>\"{3}|'{3}|["'])""")
_FIELD_TOKEN = re.compile(rf"{_STRING_START.pattern}|[=!<>]=|[()\[\]{{}}:]|![rsa]\b|=")
_TYPE_PARAMETERS = r"\[(?:[^\[\]]|\[[^\[\]]*+\])++\]"
_GENERIC_DEFINITION = re.compile(rf"\b((?:def|class) +\w+) *{_TYPE_PARAMETERS}")
_TYPE_ALIAS = re.compile(rf"^([ \t]*+)type +(\w+) *(?:{_TYPE_PARAMETERS})? *=", re.MULTILINE)


def describe_newer_syntax(source: str) -> str:
    """Return a message that names the Python version in which the statement `source` is valid, or ""."""
    if len(source) > _MAX_SOURCE_CHARACTERS:
        return ""
    rewrites: list[tuple[tuple[int, int], Callable[[str], str]]] = [
        ((3, 12), lambda text: _remove_type_parameters(_replace_interpolated_strings(text, "f"))),
        ((3, 14), lambda text: _replace_interpolated_strings(text, "t")),
    ]
    for version, rewrite_source in rewrites:
        if version > sys.version_info:
            try:
                source = rewrite_source(source)
                compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
                continue
            return _MESSAGE.format(*version)
    return ""


def get_required_version(message: str) -> str:
    """Return the version, such as "3.12", in a message from `describe_newer_syntax`, or "" for any other message."""
    match = _MESSAGE_PATTERN.fullmatch(message)
    return match[1] if match else ""


def _remove_type_parameters(source: str) -> str:
    return _TYPE_ALIAS.sub(r"\1\2 =", _GENERIC_DEFINITION.sub(r"\1", source))


def _replace_interpolated_strings(source: str, prefix_letter: str) -> str:
    """Replace each string that has `prefix_letter` with an empty one. Raises SyntaxError if a field is invalid."""
    parts, position = [], 0
    while match := _STRING_START.search(source, position):
        end = _find_token_end(source, match)
        is_replaced = prefix_letter in (match["prefix"] or "").lower()
        parts.append(f'{source[position : match.start()]}"" ' if is_replaced else source[position:end])
        position = end
    return "".join(parts) + source[position:]


def _find_token_end(source: str, start: re.Match[str]) -> int:
    """Return the end of the token that `start` matched. A string is read by the rules of PEP 701."""
    quote, position = start["quote"], start.end()
    if not quote:
        return position
    has_fields = (start["prefix"] or "").lower() in ("f", "fr", "rf", "t", "tr", "rt")
    while not source.startswith(quote, position):
        pair = source[position : position + 2]
        if not pair or (pair[0] == "\n" and len(quote) == 1):
            raise SyntaxError("unterminated string")
        if (pair[0] == "\\" and pair[1:] not in "{}") or (has_fields and pair in ("{{", "}}")):
            position += 2
        elif has_fields and pair[0] == "}":
            raise SyntaxError("unmatched brace")
        else:
            position = _find_field_end(source, position + 1) if has_fields and pair[0] == "{" else position + 1
    return position + len(quote)


def _find_field_end(source: str, start: int) -> int:
    """Return the offset after the replacement field whose expression begins at `start`."""
    position, depth, expression = start, 0, ""
    while match := _FIELD_TOKEN.search(source, position):
        token = match[0]
        expression += source[position : match.start()]
        if not depth and token in ("}", ":", "=", "!r", "!s", "!a"):
            ast.parse(f"[{expression}\n][0]" if expression.strip() else "?")
            return _find_format_end(source, match.start())
        depth += (token in "([{") - (token in ")]}")
        expression += ' "" ' if match["quote"] else token
        position = _find_token_end(source, match)
    raise SyntaxError("unterminated field")


def _find_format_end(source: str, position: int) -> int:
    while position < len(source) and source[position] != "}":
        position = _find_field_end(source, position + 1) if source[position] == "{" else position + 1
    return position + 1
