"""The questions of manual tasks in a handout: comment blocks in a script, and cells in a notebook."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from grader.course import question_text
from grader.course.config import ManualTask

NotebookCell = dict[str, Any]

_COMMENT_WIDTH = 100


def add_answer_blocks(script: str, tasks: Sequence[ManualTask]) -> str:
    """Return `script` with one comment block at its end for each of `tasks` that has no `cell` locator."""
    blocks = (
        "".join(f"# {line}".rstrip() + "\n" for line in _iter_block_lines(task)) for task in tasks if not task.cell
    )
    return "\n\n".join([script, *blocks])


def _iter_block_lines(task: ManualTask) -> Iterator[str]:
    yield f"==== {question_text.format_heading(task)} ===="
    for line in question_text.format_prompt(task).splitlines():
        yield from textwrap.wrap(line, _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False) or [""]
    if task.kind != "code":
        yield from ("", question_text.format_script_placeholder(task))
    yield f"==== {question_text.END_OF_QUESTION} `{task.name}` ===="


def add_answer_cells(cells: Sequence[NotebookCell], tasks: Sequence[ManualTask]) -> list[NotebookCell]:
    """Return `cells` with the question of each task, in place of the cell tagged `answer:NAME` or else at the end.

    A task with a `cell` locator already has its cells.
    """
    unplaced_tasks = {f"answer:{task.name}": task for task in tasks if not task.cell}
    result = []
    for cell in cells:
        tags = cell.get("metadata", {}).get("tags", ())
        if tag := next((tag for tag in tags if tag in unplaced_tasks), None):
            task = unplaced_tasks.pop(tag)
            end_text = f"*{question_text.END_OF_QUESTION} `{task.name}`.*"
            result += _build_question_cells(task)
            result.append(_make_cell("markdown", f"{question_text.get_cell_id(task)}-end", end_text))
        else:
            result.append(cell)
    if unplaced_tasks:
        result += (cell for task in unplaced_tasks.values() for cell in _build_question_cells(task))
        result.append(_make_cell("markdown", "end-of-questions", f"*{question_text.END_OF_QUESTIONS}*"))
    return result


def _build_question_cells(task: ManualTask) -> list[NotebookCell]:
    cell_id = question_text.get_cell_id(task)
    prompt = f"### {question_text.format_heading(task)}\n\n{question_text.format_prompt(task)}"
    cells = [_make_cell("markdown", f"{cell_id}-prompt", prompt)]
    if task.kind == "text":
        cells.append(_make_cell("markdown", cell_id, f"*{question_text.TEXT_PLACEHOLDER}*"))
    elif task.kind == "plot":
        code_cell = _make_cell("code", cell_id, f"# {question_text.PLOT_PLACEHOLDER}")
        cells.append(code_cell | {"execution_count": None, "outputs": []})
    return cells


def _make_cell(cell_type: str, cell_id: str, source: str) -> NotebookCell:
    return {"cell_type": cell_type, "id": cell_id, "metadata": {}, "source": source.splitlines(keepends=True)}
