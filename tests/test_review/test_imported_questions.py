"""Written answers in notebooks that nbgrader and otter-grader released."""

import json
from pathlib import Path

import pytest

from grader.authoring.notebook_import.source_reader import read_assignment
from grader.submission.answer_location import find_notebook_answer
from grader.submission.notebook_content import read_notebook_cells
from tests.review_builders import make_cell

SAMPLES_DIRECTORY = Path(__file__).parent.parent / "test_authoring/imported_assignments"


@pytest.mark.parametrize("keep_metadata", [True, False])
@pytest.mark.parametrize("tool", ["nbgrader", "otter"])
def test_answer_is_found_in_the_original_release(tool, keep_metadata):
    task, *_ = read_assignment(SAMPLES_DIRECTORY / tool / "harvest.ipynb").manual_tasks
    cells = json.loads((SAMPLES_DIRECTORY / tool / "released.ipynb").read_bytes())["cells"]
    if not keep_metadata:
        cells = [make_cell(cell["source"], cell["cell_type"]) for cell in cells]

    def find_answer():
        answer_cells = find_notebook_answer(read_notebook_cells(json.dumps({"cells": cells}).encode()), task)
        return [cell.source for cell in answer_cells]

    assert find_answer() == []
    [index] = (index for index, cell in enumerate(cells) if "".join(cell["source"]) == task.cell.placeholder)
    cells.insert(index + 1, make_cell("An added cell."))
    assert find_answer() == ["An added cell."]
    cells[index]["source"] = "It has no yield."
    assert find_answer() == ["It has no yield.", "An added cell."]
