"""Finding answers in the files that students really submit."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course.config import CellLocator, ManualTask
from grader.course.question_text import remove_answer_blocks
from grader.handout.answer_cells import add_answer_blocks, add_answer_cells
from grader.submission.answers import extract_answers
from grader.submission.file_selection import read_submission
from tests.builders import CORRECT_SOURCE, HANDOUT_SOURCE
from tests.review_builders import SVG_SOURCE, SVG_URL, make_cell, make_output

TASKS = (
    ManualTask("why", 2, "Why? " * 40 + "\n\n# A heading\nAnd more."),
    ManualTask("figure", 1, "Plot it.", kind="plot"),
)
SCRIPT = add_answer_blocks(CORRECT_SOURCE, TASKS)
PLACEHOLDER_LINE = "# Write your answer here. Begin each line with #.\n"
CODE_CELL = make_cell(CORRECT_SOURCE, "code")


def extract(files, tasks=TASKS):
    """Return the state and the content of each answer."""
    files = {path: content.encode() for path, content in files.items()}
    program = read_submission(files, "sums", {"sums": {"double", "total"}}, HANDOUT_SOURCE)
    answers, _ = extract_answers(files, program, tasks)
    return [(answer.state, [part.content for part in answer.parts]) for answer in answers]


def encode_cells(cells, *, keep_metadata=True):
    if not keep_metadata:
        cells = [{key: value for key, value in cell.items() if key not in ("id", "metadata")} for cell in cells]
    return json.dumps({"cells": cells})


def make_handout_cells():
    """Return the code, the first prompt and answer, the second prompt and answer, and the end marker."""
    return [cell | {"source": "".join(cell["source"])} for cell in add_answer_cells([CODE_CELL], TASKS)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", ("untouched", [])),
        ("\n", "\r\n", ("untouched", [])),
        (PLACEHOLDER_LINE, "# Because.\n#\n# # Also\n", ("answered", ["Because.\n\n# Also"])),
        (PLACEHOLDER_LINE, f"{PLACEHOLDER_LINE}It's no comment.\n", ("answered", ["It's no comment."])),
        (PLACEHOLDER_LINE, '"""\nBecause.\n"""\n', ("answered", ["Because."])),
        ("`why` ====\n", "`why` ====\n# Below the marker.\n", ("answered", ["Below the marker."])),
        ("`why` ====\n", "`why` ====\nprint(total([1]))\n", ("untouched", [])),
        (PLACEHOLDER_LINE, "", ("not-found", [])),
        (SCRIPT, CORRECT_SOURCE, ("not-found", [])),
    ],
    ids=range(9),
)
def test_script_answer_is_found(old, new, expected):
    assert extract({"sums.py": SCRIPT.replace(old, new)})[0] == expected


@given(st.text(), st.text(min_size=1).filter(str.strip))
def test_answer_blocks_can_be_removed_exactly(script, prompt):
    assert remove_answer_blocks(add_answer_blocks(script, [ManualTask("a", 1, prompt), *TASKS])) == script


@given(
    added_texts=st.lists(st.from_regex(r"[a-z][a-z $^]{0,10}[a-z]", fullmatch=True), max_size=3),
    offset=st.sampled_from([2, 3]),
    unrelated_index=st.sampled_from([0, 1, 100]),
    keep_metadata=st.booleans(),
)
def test_added_cells_are_the_answer_with_or_without_metadata(added_texts, offset, unrelated_index, keep_metadata):
    cells = make_handout_cells()
    cells[offset:offset] = map(make_cell, added_texts)
    cells.insert(unrelated_index, make_cell("A note to myself."))
    expected = ("answered" if added_texts else "untouched", added_texts)
    assert extract({"sums.ipynb": encode_cells(cells, keep_metadata=keep_metadata)}) == [expected, ("untouched", [])]


def test_answer_is_found_after_cells_are_merged_moved_or_exported():
    code, prompt, answer, *rest = make_handout_cells()
    answer["source"] = "Because."
    merged_cell = make_cell(f"{prompt['source']}\n\nBecause.\n\n{rest[0]['source']}")
    exported_text = "".join(
        "# " + cell["source"].replace("\n", "\n# ") + "\n\n# In[ ]:\n\n" for cell in (prompt, answer, *rest)
    )
    for files in (
        {"sums.ipynb": encode_cells([code, merged_cell, *rest[1:]])},
        {"sums.ipynb": encode_cells([code, prompt, *rest, answer])},
        {"sums.py": CORRECT_SOURCE + exported_text},
        {"sums.py": SCRIPT, "lab 1.ipynb": encode_cells([make_cell(HANDOUT_SOURCE, "code"), prompt, answer, *rest])},
    ):
        assert extract(files) == [("answered", ["Because."]), ("untouched", [])]


def test_images_come_from_outputs_attachments_and_submitted_files():
    cells = make_handout_cells()
    cells[2] |= {
        "source": f'A ![x](attachment:a.svg) B ![]({SVG_URL}) <img width="9" src="my%20plot.svg">',
        "attachments": {"a.svg": {"image/svg+xml": SVG_SOURCE}},
    }
    cells[4]["outputs"] = [make_output({"image/svg+xml": SVG_SOURCE.splitlines(), "text/plain": "<Figure>"})]
    assert extract({"sums.ipynb": encode_cells(cells), "my plot.svg": SVG_SOURCE}) == [
        ("answered", ["A", SVG_URL, "B", SVG_URL, SVG_URL]),
        ("answered", [SVG_URL]),
    ]
    assert extract({"sums.py": SCRIPT, "figure.png": "PNG"})[1] == ("answered", ["data:image/png;base64,UE5H"])


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda values: (
        st.lists(values, max_size=2)
        | st.dictionaries(
            st.sampled_from(["data", "text", "image/png", "text/html", "nbgrader", "grade_id"]), values, max_size=2
        )
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(["id", "metadata", "outputs", "attachments"]), JSON_VALUES))
def test_malformed_cell_fields_do_not_lose_the_answer(fields):
    cells = make_handout_cells()
    cells[4] |= {"source": "x = 1", **fields}
    state, contents = extract({"sums.ipynb": encode_cells(cells)})[1]
    assert (state, contents[0]) == ("answered", "x = 1")


def test_code_task_shows_its_function_or_the_whole_submission():
    tasks = [ManualTask(f"t{name}", 1, "Style", kind="code", function=name) for name in ("total", "absent", "")]
    expected = [("answered", ["def total(xs):\n    return sum(xs)"]), ("not-found", []), ("answered", [])]
    assert extract({"sums.py": CORRECT_SOURCE}, tasks) == expected


@pytest.mark.parametrize("keep_metadata", [True, False])
@pytest.mark.parametrize(
    ("grade_id", "before", "placeholder", "after"),
    [
        ("q 1", "**Part B.** Explain the result.", "YOUR ANSWER HERE", "## Part C"),
        ("", "<!-- BEGIN QUESTION -->\n\nExplain the result.", "_Type your answer here._", "<!-- END QUESTION -->\n\n"),
    ],
    ids=["nbgrader", "otter"],
)
def test_imported_answer_is_found(keep_metadata, grade_id, before, placeholder, after):
    task = ManualTask("q", 1, "Explain the result.", cell=CellLocator(grade_id, placeholder, before, after))

    def extract_imported(answer, *added_texts, prompt=before):
        answer_cell = make_cell(answer, metadata={"nbgrader": {"grade_id": grade_id}})
        other_question = [make_cell("Another question."), make_cell(placeholder), make_cell("<!-- END QUESTION -->")]
        cells = [
            CODE_CELL,
            make_cell(prompt),
            answer_cell,
            *map(make_cell, added_texts),
            make_cell(after),
            *other_question,
        ]
        return extract({"sums.ipynb": encode_cells(cells, keep_metadata=keep_metadata)}, [task])[0]

    assert extract_imported(placeholder) == ("untouched", [])
    assert extract_imported("One.", "Two.") == ("answered", ["One.", "Two."])
    assert extract_imported(placeholder, "Below.") == ("answered", ["Below."])
    assert extract_imported("One.", prompt=before.replace("result", "results")) == ("answered", ["One."])
    assert extract_imported(placeholder, prompt=f"{before}\nMy answer.") == ("not-found", [])


@pytest.mark.parametrize("cell_id", ["answer:q", "q1"])
def test_answer_is_found_in_the_script_of_a_notebook(cell_id):
    task = ManualTask("q", 1, "Why?", cell=CellLocator("q1", "YOUR ANSWER HERE", "Why?") if cell_id == "q1" else None)
    cells = f"# %%\n{CORRECT_SOURCE}\n# %% [markdown]\n# Why?\n\n# %% [markdown] id={cell_id}\n# YOUR ANSWER HERE\n"
    script = add_answer_blocks(f"{cells}\n# %%\n# Seed of each cell during grading: 42\n", [task])
    assert extract({"sums.py": script}, [task]) == [("untouched", [])]
    assert extract({"sums.py": script.replace("YOUR ANSWER HERE", "Because.")}, [task]) == [("answered", ["Because."])]
