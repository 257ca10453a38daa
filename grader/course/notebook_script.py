"""Converts a solution notebook to a script, and a handout made from that script back to cells.

The script is valid Python, so bugs and stubs apply to it as to any other solution. It has the percent format that
editors know: `# %%` starts a cell, and prose and IPython's syntax are comments.
"""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent
from typing import Any

from grader.core.errors import GraderError

NOTEBOOK_HEADER = "# This script has the same cells as the notebook. Work in only one of the two files."

_CELL_MARKER = re.compile(r"# %%(?: \[(markdown|raw)\])?(?: id=(\S+))?")
_IPYTHON_COMMENT = "# ipython: "
_TIME_COMMENT = "  # ipython: %time"
# The Python that stands for a line of IPython, and that line.
_TRANSLATED_LINE = re.compile(rf"([ \t]*)(?:pass  |from [\w.]+ import \*  )?{_IPYTHON_COMMENT}(.*)")
_IPYTHON_LINE = re.compile(r"([ \t]*)((?:[\w, ]+=\s*)?[%!].*|\?.*|[\w.]+\?\??|(?:pip3?|conda|cd|ls) .*)")
_CELL_MAGIC = re.compile(r"\s*%%(\w+|!)")
_PYTHON_CELL_MAGICS = ("time", "capture", "prun")


@dataclass(frozen=True)
class NotebookCell:
    cell_type: str  # "code", "markdown" or "raw"
    source: str
    id: str = ""
    content: Mapping[str, Any] = field(default_factory=dict)  # the cell's JSON, with its metadata and outputs

    @property
    def nbgrader_metadata(self) -> Mapping[str, Any]:
        metadata = self.content.get("metadata", {}).get("nbgrader")
        return metadata if isinstance(metadata, dict) else {}


def read_notebook(path: Path) -> tuple[list[NotebookCell], dict[str, Any]]:
    """Return the cells and the metadata of an author's notebook."""
    try:
        notebook = json.loads(path.read_bytes(), strict=False)
        cells = [
            NotebookCell(
                cell["cell_type"],
                re.sub(r"\r\n?", "\n", "".join(cell.get("source") or "")).encode(errors="replace").decode(),
                str(cell.get("id", "")),
                cell | {"metadata": dict(cell.get("metadata") or {})},
            )
            for cell in notebook["cells"]
        ]
        return cells, dict(notebook.get("metadata") or {})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise GraderError(
            f"{path} is not a notebook of format 4 ({type(error).__name__}: {error}). Save it again in Jupyter."
        ) from None


def is_notebook_script(script: str) -> bool:
    return script.startswith(NOTEBOOK_HEADER)


def join_cells(cells: Iterable[NotebookCell], path: Path, kept_ids: Collection[str] = ()) -> str:
    """Return the script of `cells`, which are from the notebook `path`. Only the ids in `kept_ids` are recorded."""
    blocks = [NOTEBOOK_HEADER]
    for cell_number, cell in enumerate(cells, 1):
        if cell.cell_type == "code":
            marker = "# %%"
            try:
                lines = translate_ipython(cell.source).split("\n")
            except SyntaxError as error:
                raise GraderError(
                    f"{path}, cell {cell_number}, line {error.lineno}: {error.msg}. Fix the syntax error."
                ) from None
        else:
            marker = "# %% [markdown]" if cell.cell_type == "markdown" else "# %% [raw]"
            lines = [f"# {line}" if line else "#" for line in _inline_attachments(cell).strip("\n").split("\n")]
        marker += f" id={cell.id}" if cell.id and cell.id in kept_ids else ""
        # A trailing space keeps a line of the cell from being read as a marker.
        lines = [f"{line} " if _CELL_MARKER.fullmatch(line) else line for line in lines]
        blocks.append("\n".join([marker, *lines]).rstrip("\n"))
    return "\n\n".join(blocks) + "\n"


def split_cells(script: str) -> list[NotebookCell]:
    """Return the cells of a script from `join_cells`, which may have been edited since."""
    cells = []
    for marker, lines in _group_lines(script):
        if cell_type := marker[1]:
            prose_end = lines.index("") if "" in lines else len(lines)
            cells.append(NotebookCell(cell_type, "\n".join(line[2:] for line in lines[:prose_end]), marker[2] or ""))
            if appended_code := "\n".join(lines[prose_end:]).strip("\n"):
                cells.append(NotebookCell("code", appended_code))
        else:
            cells.append(NotebookCell("code", "\n".join(map(_restore_ipython, lines)).strip("\n"), marker[2] or ""))
    return cells


def locate_cell_line(script: str, line_number: int) -> tuple[int, int]:
    """Return the cell number, and the line number in that cell, of a line of `script`."""
    groups = _group_lines("\n".join(script.split("\n")[:line_number]))
    return (len(groups), len(groups[-1][1])) if groups else (1, 1)


def find_prose_lines(script: str) -> set[int]:
    """Return the indices of the lines that belong to Markdown and raw cells."""
    indices, is_prose = set(), False
    for index, line in enumerate(script.split("\n") if is_notebook_script(script) else ()):
        if marker := _CELL_MARKER.fullmatch(line):
            is_prose = bool(marker[1])
        elif is_prose and line:
            indices.add(index)
    return indices


def translate_ipython(source: str) -> str:
    """Return a code cell as Python with the same line numbers. Raises SyntaxError."""
    lines = dedent(source).split("\n") if source.lstrip("\n")[:1].isspace() else source.split("\n")
    if (cell_magic := _CELL_MAGIC.match(source)) and cell_magic[1] not in _PYTHON_CELL_MAGICS:
        return "\n".join(_IPYTHON_COMMENT + line for line in lines)
    translated_indices: set[int] = set()
    # Only a line that Python rejects is translated, because a continuation line may also start with `%`.
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text := "\n".join(lines))
            return text
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error), (None, 1, 0, "")) from None
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            if index in translated_indices or not (match := _IPYTHON_LINE.fullmatch(lines[index])):
                raise
        translated_indices.add(index)
        lines[index] = _translate_line(match[1], match[2])
        while lines[index].endswith("\\") and index + 1 < len(lines):
            index += 1
            lines[index] = _IPYTHON_COMMENT + lines[index]


def _translate_line(indent: str, command: str) -> str:
    if command.startswith("%time "):
        return indent + command.removeprefix("%time ").lstrip() + _TIME_COMMENT
    if script := re.fullmatch(r"%run +(?:-i +)?(?:\./)?([A-Za-z_]\w*)(?:\.py)?\s*", command):
        return f"{indent}from {script[1]} import *  {_IPYTHON_COMMENT}{command}"
    return f"{indent}{'pass  ' if indent else ''}{_IPYTHON_COMMENT}{command}"


def _restore_ipython(line: str) -> str:
    if line.endswith(_TIME_COMMENT):
        statement = line.lstrip()
        return f"{line.removesuffix(statement)}%time {statement.removesuffix(_TIME_COMMENT)}"
    match = _TRANSLATED_LINE.fullmatch(line)
    return match[1] + match[2] if match else line


def _group_lines(script: str) -> list[tuple[re.Match[str], list[str]]]:
    """Return each cell's marker with the lines that follow it."""
    groups: list[tuple[re.Match[str], list[str]]] = []
    for line in script.split("\n"):
        if marker := _CELL_MARKER.fullmatch(line):
            groups.append((marker, []))
        elif groups:
            groups[-1][1].append(line)
    return groups


def _inline_attachments(cell: NotebookCell) -> str:
    """Return the source of `cell` with a data URL for each attached image."""
    source = cell.source
    for name, data_by_type in (cell.content.get("attachments") or {}).items():
        for media_type, data in data_by_type.items():
            url = f"data:{media_type};base64,{''.join(''.join(data).split())}"
            source = source.replace(f"attachment:{name}", url)
    return source
