"""What a marker reads of a submission: prose, code and saved outputs, within limits of size."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from posixpath import dirname, join, normpath, splitext
from typing import Any
from urllib.parse import unquote

from grader.core.models import AnswerPart

MAX_PARTS = 300
MAX_TEXT_CHARACTERS = 40_000  # total for prose and code
MAX_OUTPUT_CHARACTERS = 4_000  # for each text output
MAX_HTML_CHARACTERS = 30_000  # for each HTML output; a longer one is replaced by its plain text
MAX_TOTAL_OUTPUT_CHARACTERS = 100_000
MAX_IMAGE_CHARACTERS = 4_000_000  # total, in base64

_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_IMAGE_REFERENCE = re.compile(
    r"""!\[[^\]\n]{0,200}\]\(<?(?P<markdown>data:[\w/+;,=-]++|[^()<>"\n]{1,500}+)>?(?:"[^"\n]{0,200}")?\)"""
    r"""|<img\s[^<>]{0,200}?src=["'](?P<html>[^"'<>]++)["'][^<>]{0,200}>"""
)
_IMAGE_DATA_URL = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
_ANSI_SEQUENCE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class NotebookCell:
    cell_id: str
    grade_id: str  # nbgrader's name for the cell
    is_code: bool
    source: str
    outputs: list[dict[str, Any]]
    attachments: dict[str, Any]


def read_notebook_cells(content: bytes) -> list[NotebookCell] | None:
    """Return every cell of a notebook, or None if `content` is not one. A field of the wrong type counts as empty."""
    try:
        notebook = _as_dict(json.loads(content, strict=False))
    except (ValueError, RecursionError):
        return None
    containers = [notebook, *_list_dicts(notebook.get("worksheets"))]  # nbformat 3 has worksheets
    cells = []
    for cell in (cell for container in containers for cell in _list_dicts(container.get("cells"))):
        metadata = _as_dict(cell.get("metadata"))
        cells.append(
            NotebookCell(
                cell_id=_join_text(cell.get("id") or metadata.get("id")),
                grade_id=_join_text(_as_dict(metadata.get("nbgrader")).get("grade_id")),
                is_code=cell.get("cell_type") == "code",
                source=_join_text(cell.get("source") or cell.get("input")),
                outputs=_list_dicts(cell.get("outputs")),
                attachments=_as_dict(cell.get("attachments")),
            )
        )
    return cells


def iter_cell_parts(cell: NotebookCell, path: str, files: Mapping[str, bytes]) -> Iterator[AnswerPart]:
    """Yield the content of `cell`, which is in the notebook `path` of the submitted `files`."""
    if not cell.is_code:
        yield from iter_markdown_parts(cell.source, path, files, cell.attachments)
        return
    if cell.source.strip():
        yield AnswerPart("code", cell.source.strip("\n"))
    yield from filter(None, map(_convert_output, cell.outputs))


def iter_markdown_parts(
    text: str, path: str, files: Mapping[str, bytes], attachments: Mapping[str, Any]
) -> Iterator[AnswerPart]:
    """Split `text` at each image that was submitted with it: embedded, attached, or as one of `files`."""
    position = 0
    for match in _IMAGE_REFERENCE.finditer(text):
        target = unquote(match["markdown"] or match["html"]).strip()
        if target.startswith("attachment:"):
            image = _convert_image(_as_dict(attachments.get(target.removeprefix("attachment:"))))
        elif _IMAGE_DATA_URL.fullmatch(target):
            image = AnswerPart("image", target)
        else:
            image = read_image_file(normpath(join(dirname(path), target)), files)
        if image:
            if preceding_text := text[position : match.start()].strip():
                yield AnswerPart("markdown", preceding_text)
            yield image
            position = match.end()
    if text[position:].strip():
        yield AnswerPart("markdown", text[position:].strip("\n").rstrip())


def read_image_file(path: str, files: Mapping[str, bytes]) -> AnswerPart | None:
    media_type = _MEDIA_TYPES.get(splitext(path)[1].lower())
    if not media_type or path not in files:
        return None
    if not files[path]:  # extraction leaves a large data file empty
        return AnswerPart("note", "An image file is too large to show. Open the submission to see it.")
    return AnswerPart("image", f"data:{media_type};base64,{base64.b64encode(files[path]).decode()}")


def limit_parts(parts: Iterable[AnswerPart]) -> tuple[AnswerPart, ...]:
    """Return as much of `parts` as the limits allow. Outputs have their own budgets, so they never displace prose."""
    budgets = {"text": MAX_TEXT_CHARACTERS, "output": MAX_TOTAL_OUTPUT_CHARACTERS, "image": MAX_IMAGE_CHARACTERS}
    kept_parts: list[AnswerPart] = []
    is_complete = True
    for part in parts:
        group = {"image": "image", "output": "output", "html": "output"}.get(part.kind, "text")
        max_length = min(budgets[group], MAX_OUTPUT_CHARACTERS) if part.kind == "output" else budgets[group]
        if len(kept_parts) >= (MAX_PARTS if group == "text" else MAX_PARTS // 2):
            max_length = 0
        if len(part.content) > max_length:
            is_complete = False
            if part.kind in ("image", "html") or max_length <= 0:
                continue
            part = AnswerPart(part.kind, f"{part.content[:max_length]}…")
        budgets[group] -= len(part.content)
        kept_parts.append(part)
    if not is_complete:
        kept_parts.append(
            AnswerPart("note", "Some content is too large to show. Open the submission to see all of it.")
        )
    return tuple(kept_parts)


def _convert_output(output: Mapping[str, Any]) -> AnswerPart | None:
    """Return the richest representation of `output` that is useful without scripts."""
    data = _as_dict(output.get("data"))
    if image := _convert_image(data):
        return image
    html = _join_text(data.get("text/html"))
    if "<table" in html and len(html) <= MAX_HTML_CHARACTERS:
        return AnswerPart("html", html)
    if markdown := _join_text(data.get("text/markdown") or data.get("text/latex")):
        return (
            AnswerPart("markdown", markdown)
            if len(markdown) <= MAX_OUTPUT_CHARACTERS
            else AnswerPart("output", markdown)
        )
    if output.get("output_type") == "error":
        text = f"{_join_text(output.get('ename'))}: {_join_text(output.get('evalue'))}"
    else:
        text = _join_text(output.get("text") or data.get("text/plain"))
    if data and (html or not text) and (not text or text.startswith("<")):  # the text is only an object's repr
        if html and len(html) <= MAX_HTML_CHARACTERS and "<script" not in html:
            return AnswerPart("html", html)
        return AnswerPart("note", "An interactive or large output is not shown. Open the submission to see it.")
    return AnswerPart("output", _ANSI_SEQUENCE.sub("", text).rstrip()) if text.strip() else None


def _convert_image(data: Mapping[str, Any]) -> AnswerPart | None:
    """Return the image in the MIME bundle `data`, if there is one."""
    for media_type in _MEDIA_TYPES.values():
        if content := _join_text(data.get(media_type)):
            if media_type == "image/svg+xml" and "<" in content:
                content = base64.b64encode(content.encode()).decode()
            url = f"data:{media_type};base64,{''.join(content.split())}"
            if _IMAGE_DATA_URL.fullmatch(url):
                return AnswerPart("image", url)
    return None


def _join_text(value: object) -> str:
    """Return a notebook's multiline string with LF line endings and without lone surrogates."""
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list_dicts(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
