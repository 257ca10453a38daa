"""Renders output lines as HTML for a notebook cell."""

from collections.abc import Iterable
from html import escape

from grader.core.control_characters import escape_control_characters
from grader.reports.filters import encode_svg_url, format_inline_code
from grader.workspace.formatting import LineStyle, OutputLine

# No style sets the text color, so that the text is legible in every notebook theme.
_CSS_BY_STYLE: dict[LineStyle, str] = {
    "title": "font-weight:bold;font-size:1.1em",
    "success": "font-weight:bold;border-left:4px solid #2da44e;padding-left:.6em",
    "error": "font-weight:bold;border-left:4px solid #e5534b;padding-left:.6em",
    "warning": "border-left:4px solid #c69026;padding-left:.6em",
    "hint": "font-weight:bold",
    "muted": "opacity:.8",
    "code": "font-family:monospace",
}


def render_html(lines: Iterable[OutputLine]) -> str:
    rows = "".join(map(_render_line, lines))
    # The two classes prevent MathJax from interpreting dollar signs in a student's text as TeX delimiters.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.5">{rows}</div>'


def _render_line(line: OutputLine) -> str:
    if line.style == "image":
        url = encode_svg_url(line.text)
        return f'<img src="{url}" alt="A picture for the check that failed" style="max-width:100%">'
    label_column = ""
    if line.label:
        label_column = f'<div style="flex:0 0 {line.label_width}ch;padding-left:1em">{escape(line.label)}</div>'
    text = escape_control_characters(line.text)
    text_html = escape(text) if line.style == "code" else format_inline_code(text)
    css = f"white-space:pre-wrap;overflow-wrap:anywhere;{_CSS_BY_STYLE.get(line.style, '')}"
    text_column = f'<div style="{css}">{text_html}</div>'
    return f'<div style="display:flex;align-items:baseline;min-height:.7em">{label_column}{text_column}</div>'
