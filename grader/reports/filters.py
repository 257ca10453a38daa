"""Jinja filters, and the other functions that format values and untrusted text for a report."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from html import escape
from typing import Protocol

from markupsafe import Markup

from grader.core.control_characters import CONTROL_CHARACTER, escape_control_characters

# Tab, newline and printable ASCII. Deleting these bytes first makes the search for control characters fast.
_SAFE_ASCII_BYTES = bytes([9, 10, *range(32, 127)])

_VERDICT_LABELS = {
    "passed": "passed",
    "wrong": "wrong result",
    "raised": "raised an error",
    "timeout": "took too long",
    "memory": "used too much memory",
    "crashed": "crashed Python",
    "missing": "not found",
    "not-run": "not run",
}
_UNGRADED_STATUS_LABELS = {
    "missing": "not submitted",
    "unreadable": "unreadable",
    "needs-review": "needs review",
    "error": "not graded",
    "unmarked": "awaiting marking",
}


class HasScore(Protocol):
    """The attributes of a `Grade` or a `Feedback` that `format_grade` reads."""

    @property
    def status(self) -> str: ...
    @property
    def score(self) -> float | None: ...
    @property
    def max_score(self) -> float: ...


def encode_page(page: str) -> bytes:
    """Encode `page` as UTF-8, with control characters and lone surrogates replaced by escape sequences."""
    encoded_page = page.encode(errors="backslashreplace")
    if not CONTROL_CHARACTER.search(encoded_page.translate(None, _SAFE_ASCII_BYTES).decode()):
        return encoded_page
    return escape_control_characters(page.replace("\r\n", "\n")).encode(errors="backslashreplace")


@lru_cache(maxsize=512)
def format_inline_code(text: str) -> Markup:
    """Escape `text` as HTML, and convert each span between backticks to a `<code>` element."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@lru_cache(maxsize=512)
def format_markdown(text: str) -> Markup:
    from grader.reports.rendering import render_markdown  # slow to import, and only manual tasks need it

    return render_markdown(text)


def format_number(value: float) -> str:
    """Format a score without trailing zeros: two decimal places, or six if two would round it to an integer."""
    rounded_text = f"{value:.2f}"
    return (f"{value:.6f}" if rounded_text.endswith(".00") else rounded_text).rstrip("0").rstrip(".")


def format_grade(grade: HasScore) -> str:
    """Return text such as "7.5 / 10", or the label of the status if `grade` has no score."""
    if grade.score is None:
        return _UNGRADED_STATUS_LABELS[grade.status]
    return f"{format_number(grade.score)} / {format_number(grade.max_score)}"


def encode_svg_url(svg: str) -> str:
    """Return `svg` as a data URL for an `<img>` element, in which it can neither run scripts nor fetch resources."""
    return "data:image/svg+xml;base64," + b64encode(svg.encode(errors="replace")).decode()


def format_verdict(verdict: str) -> str:
    return _VERDICT_LABELS[verdict]


def count_items(items: Iterable[Hashable]) -> Iterable[tuple[Hashable, int]]:
    """Return (item, count) for each distinct item, in order of first occurrence."""
    return Counter(items).items()


def truncate_text(text: str, max_characters: int) -> str:
    """Keep the first `max_characters` of `text`, and append the number of omitted characters, if any."""
    if len(text) <= max_characters:
        return text
    return f"{text[:max_characters]}… ({len(text) - max_characters:,} more characters)"
