"""Terminal output that escapes control characters in untrusted text."""

import os
from typing import Any

import click

from grader.core.control_characters import escape_control_characters


def print_line(text: str = "", **style: Any) -> None:
    """Print `text`, styled with the `click.style` arguments in `style` if the terminal supports color."""
    escaped_text = escape_control_characters(text)
    click.echo(click.style(escaped_text, **style) if style and not os.environ.get("NO_COLOR") else escaped_text)
