"""Finding the answer to one manual task in one file.

Each search returns None if it cannot locate the answer, and an empty list only if the placeholder is untouched.
That scores 0 without a marker, so every doubt resolves to None or to some content.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from grader.course import question_text
from grader.course.checkpoints import SEED_COMMENT
from grader.course.config import CellLocator, ManualTask
from grader.course.question_text import END_MARKER, QUESTION_HEADING
from grader.submission.notebook_content import NotebookCell

_ANCHOR_CHARACTERS = 300
_MIN_SIMILARITY = 0.85
_MAX_ANCHOR_MATCHES = 50
_MAX_COMPARED_CELLS = 500
_OTTER_COMMENT = re.compile(r"<!-- (BEGIN|END) QUESTION -->")
_GRADER_CELL = re.compile(r"(?:#.*\n)*grader\.\w+\(.*\)")
_COMMENT_PREFIX = re.compile(r"^\s*# ?")
_QUOTE_LINE = re.compile(r"""\s*r?(\"\"\"|''')\s*""")
_EXPORTED_CELL_MARKER = re.compile(r"# ?(In\[[ \d]*\]:|%%.*)\s*")
_PLACEHOLDER_DECORATION = " \t#*_\"'"


def find_script_answer(source: str, task: ManualTask) -> list[str] | None:
    """Return the lines that the student added to the task's block in `source`. Prose loses its comment signs."""
    region: list[str] = []
    is_inside = is_trailing = False
    for line in source.split("\n"):
        if heading := QUESTION_HEADING.match(line):
            is_inside, is_trailing = heading["name"] == task.name, False
            if is_inside:
                region.append(line[heading.end() :])
        elif END_MARKER.match(line):
            is_inside, is_trailing = False, is_inside
        elif is_inside or (is_trailing and line.lstrip()[:1] in ("", "#")):  # some write below the end marker
            region.append(line)
        else:
            is_trailing = False
    region = [line for line in region if not _EXPORTED_CELL_MARKER.fullmatch(line)]
    if task.kind == "text":
        region = [_COMMENT_PREFIX.sub("", line) for line in region if not _QUOTE_LINE.fullmatch(line)]
    added_lines, has_placeholder = _remove_placeholders(_remove_prompt(region, task), task)
    if any(line.strip(_PLACEHOLDER_DECORATION) for line in added_lines):
        return added_lines
    return [] if has_placeholder else None


def find_notebook_answer(cells: Sequence[NotebookCell], task: ManualTask) -> list[NotebookCell] | None:
    """Return the cells that the student wrote for `task`, without the text that was handed out."""
    if task.cell:
        return _find_located_cells(cells, task.cell)
    own_cell_id = question_text.get_cell_id(task)
    answer_cells = []
    is_inside = has_placeholder = False
    for cell in cells:
        is_inside = cell.cell_id == own_cell_id or is_inside
        lines: list[str] = []
        # Markers are matched by line, because a student may merge cells.
        for line in cell.source.split("\n"):
            if heading := QUESTION_HEADING.match(line):
                is_inside = heading["name"] == task.name
                line = line[heading.end() :]
            elif END_MARKER.match(line):
                is_inside = False
            if is_inside:
                lines.append(line)
        if not lines:
            continue
        lines = _remove_prompt(lines, task)
        lines, is_placeholder = _remove_placeholders(lines, task)
        has_placeholder |= is_placeholder
        if any(line.strip() for line in lines) or cell.outputs:
            answer_cells.append(replace(cell, source="\n".join(lines)))
    return answer_cells if answer_cells or has_placeholder else None


def _remove_prompt(lines: list[str], task: ManualTask) -> list[str]:
    """Remove the leading `lines` if they are the whole prompt, however it is wrapped."""
    prompt = _normalize_text(question_text.format_prompt(task))
    position = 0
    for index, line in enumerate(lines):
        text = _normalize_text(line)
        if not prompt.startswith(text, position):
            break
        position += len(text)
        if position == len(prompt):
            return lines[index + 1 :]
    return lines


def _remove_placeholders(lines: list[str], task: ManualTask) -> tuple[list[str], bool]:
    """Return `lines` without those that are only a placeholder, and whether there was one."""
    placeholders = (
        question_text.TEXT_PLACEHOLDER,
        question_text.PLOT_PLACEHOLDER,
        question_text.format_script_placeholder(task),
    )
    kept_lines = [line for line in lines if line.strip(_PLACEHOLDER_DECORATION) not in placeholders]
    return kept_lines, len(kept_lines) < len(lines)


def _find_located_cells(cells: Sequence[NotebookCell], locator: CellLocator) -> list[NotebookCell] | None:
    """Return the answer between the cells that `locator` quotes, or else at its id."""
    id_index = next(
        (i for i, cell in enumerate(cells) if locator.id and locator.id in (cell.grade_id, cell.cell_id)), None
    )
    bounds = _find_bounds(cells, locator, id_index)
    if bounds is None:
        return None
    start, end = bounds
    end = next((index for index in range(start + 1, end) if _is_closing_cell(cells[index])), end)
    region = [cell for cell in cells[start:end] if _normalize_text(cell.source) or cell.outputs]
    placeholder = _normalize_text(locator.placeholder)
    if "".join(_normalize_text(cell.source) for cell in region) != placeholder:
        edited_cells = [cell for cell in region if _normalize_text(cell.source) != placeholder or _has_image(cell)]
        return [replace(cell, source=_OTTER_COMMENT.sub("", cell.source)) for cell in edited_cells] or None
    if any(map(_has_image, region)):  # the cell plots the student's results without any edit
        return region
    prompt = _normalize_text(locator.preceding_source)
    if start and len(locator.preceding_source) != _ANCHOR_CHARACTERS and not cells[start - 1].is_code:
        preceding_text = _normalize_text(cells[start - 1].source)
        if prompt and preceding_text != prompt and preceding_text.startswith(prompt):
            return None  # the answer may be in the prompt's cell
    return []


def _is_closing_cell(cell: NotebookCell) -> bool:
    """Return whether a tool generated `cell` after the last question, where the source notebook has none to quote."""
    text = cell.source.strip()
    if cell.is_code:
        return bool(SEED_COMMENT.fullmatch(text) or _GRADER_CELL.fullmatch(text))
    return text.startswith("<!-- END QUESTION -->") or bool(QUESTION_HEADING.match(text))


def _find_bounds(cells: Sequence[NotebookCell], locator: CellLocator, id_index: int | None) -> tuple[int, int] | None:
    """Return the range of cell indices that holds the answer, including any cells that the student added."""
    preceding_indices = _find_anchor(cells, locator.preceding_source, default_index=-1)
    following_indices = _find_anchor(cells, locator.following_source, default_index=len(cells))
    if id_index is None:
        if not (locator.preceding_source or locator.following_source):
            return None
        pairs = [
            (preceding_index + 1, min(later_indices))
            for preceding_index in preceding_indices[:_MAX_ANCHOR_MATCHES]
            if (later_indices := [index for index in following_indices if index > preceding_index])
        ]
        # Of several matches before one following cell, the nearest is the anchor.
        starts_by_end = {end: start for start, end in pairs}
        return next((start, end) for end, start in starts_by_end.items()) if len(starts_by_end) == 1 else None

    def is_foreign(index: int) -> bool:
        return cells[index].grade_id not in ("", locator.id)

    start = max((index + 1 for index in preceding_indices if 0 <= index < id_index), default=id_index)
    end = min((index for index in following_indices if index > id_index), default=len(cells))
    start = max((index + 1 for index in range(start, id_index) if is_foreign(index)), default=start)
    return start, next(filter(is_foreign, range(id_index + 1, end)), end)


def _find_anchor(cells: Sequence[NotebookCell], source: str, default_index: int) -> list[int]:
    """Return the indices of the cells that begin with `source`, or else of the one that nearly does."""
    if not source:
        return [default_index]
    anchor = _normalize_text(source)
    if not anchor:  # otter's closing comment is a cell of its own
        return [index for index, cell in enumerate(cells) if source.strip() in cell.source]
    texts = [_normalize_text(cell.source[: 4 * len(source) + 100]) for cell in cells]
    indices = [index for index, text in enumerate(texts) if text == anchor]
    if indices := indices or [index for index, text in enumerate(texts) if text.startswith(anchor)]:
        return indices
    matcher = SequenceMatcher(None, b=anchor[:_ANCHOR_CHARACTERS], autojunk=False)
    similar_indices = []
    for index, text in enumerate(texts[:_MAX_COMPARED_CELLS]):
        matcher.set_seq1(text[: min(len(anchor), _ANCHOR_CHARACTERS)])
        if matcher.quick_ratio() >= _MIN_SIMILARITY and matcher.ratio() >= _MIN_SIMILARITY:
            similar_indices.append(index)
    return similar_indices if len(similar_indices) == 1 else []


def _has_image(cell: NotebookCell) -> bool:
    return any(
        isinstance(data := output.get("data"), dict) and any(key.startswith("image/") for key in data)
        for output in cell.outputs
    )


def _normalize_text(text: str) -> str:
    """Return `text` without whitespace, comment signs and otter's comments."""
    return "".join(_OTTER_COMMENT.sub("", text).split()).replace("#", "")
