"""Reads a solution that is a notebook."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from grader.core.errors import GraderError
from grader.course.notebook_script import NotebookCell, join_cells, read_notebook
from grader.course.solution_regions import ANSWER_PLACEHOLDER, RegionError, find_code_regions, strip_prose_regions

OTTER_DELIMITER = re.compile(r"\s*#\s*(BEGIN|END)\s+(QUESTION|PROMPT|SOLUTION|TESTS)\s*?(\n|$)", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"answer:\S+")  # on the model answer to a manual task


def read_solution_notebook(path: Path, kept_ids: Collection[str]) -> str:
    """Return the notebook as a script, without its outputs and its written model answers."""
    cells, kept_ids = [], {*kept_ids}
    for cell_number, cell in enumerate(read_notebook(path)[0], 1):
        if cell.cell_type == "raw" and OTTER_DELIMITER.match(cell.source):
            raise GraderError(
                f"{path}, cell {cell_number}: this is a block of an otter-grader source notebook, whose tests and "
                "answers would reach the handout. Import the notebook with `grader new NAME --from NOTEBOOK`."
            )
        tags = cell.content["metadata"].get("tags") or ()
        if answer_tag := next((tag for tag in map(str, tags) if _ANSWER_TAG.fullmatch(tag)), ""):
            kept_ids.add(answer_tag)
            cell = replace(cell, id=answer_tag)
        try:
            cells.append(mark_secrets(cell))
        except RegionError as error:
            raise GraderError(f"{path}, cell {cell_number}, line {error.line_number}: {error}.") from None
    return join_cells(cells, path, kept_ids)


def mark_secrets(cell: NotebookCell) -> NotebookCell:
    """Strip the regions of prose. As in nbgrader, an answer cell without a region is secret as a whole."""
    is_answer = bool(cell.nbgrader_metadata.get("solution") or _ANSWER_TAG.fullmatch(cell.id))
    if cell.cell_type != "code":
        source = strip_prose_regions(cell.source)
        return replace(cell, source=ANSWER_PLACEHOLDER if is_answer and ANSWER_PLACEHOLDER not in source else source)
    regions = find_code_regions(cell.source.split("\n"))
    if is_answer and all(region.kind == "removed" for region in regions):
        return replace(cell, source=_enclose_in_region(cell.source))
    return cell


def _enclose_in_region(source: str) -> str:
    cell_magic, code = re.findall(r"\A(\s*%%.*\n)?((?s:.*))", source)[0]
    return f"{cell_magic}### BEGIN SOLUTION\n{code.rstrip()}\n### END SOLUTION"
