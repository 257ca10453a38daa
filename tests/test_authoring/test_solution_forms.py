"""Tests of solutions that are notebooks or packages, and of the answers that are removed from a handout."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course.declared_bugs import apply_bugs
from grader.course.notebook_script import NotebookCell, join_cells, split_cells
from grader.course.solution_regions import RegionError
from grader.mutation.stubs import create_stubs
from tests.builders import get_failed_tasks, make_notebook, read_results, write_class, write_files

NOTEBOOK_CELLS = [
    ("markdown", "# Lab\n\nAdd the numbers."),
    ("code", "%matplotlib inline\nnumbers = [98000, 765]\n%time count = len(numbers)"),
    ("markdown", "Why?\n\n=== BEGIN SOLUTION ===\nBecause of the zebra.\n=== END SOLUTION ==="),
    ("code", "### BEGIN SOLUTION\ntotal = sum(numbers)\n### END SOLUTION\ntotal"),
    ("code", "largest = max(numbers)  # it is 98000"),
    ("code", "def double(x):\n    return (x\n            % 1000) * 2"),
]
NOTEBOOK_SUITE = """
import lab
def test_total(): assert lab.total == 98765
def test_largest(): assert lab.largest == 98000
def test_double(): assert lab.double(1021) == 42
"""
NOTEBOOK_CONFIG = """
blank = ["largest"]
handout = ["triple"]
[[bugs]]
label = "triple"
function = "double"
old = "* 2"
new = "* 3"
hints = ["Look at the factor."]
"""
PACKAGE_FILES = {
    "shop/__init__.py": "from .cart import get_total\n",
    "shop/cart.py": "from shop import prices\n\n\ndef get_total(items):\n    return sum(map(len, items))\n",
    "shop/prices.py": "def get_price(item):\n    ### BEGIN SOLUTION\n    return 7 * len(item)\n    ### END SOLUTION\n",
}
PACKAGE_SUITE = """
import shop
from shop.prices import get_price
def test_total(): assert shop.get_total(["ab", "c"]) == 3
def test_price(): assert get_price("ab") == 14
"""


@pytest.fixture(scope="module")
def course_directory(grader, tmp_path_factory):
    notebook = nbformat.v4.new_notebook()
    for cell_type, source in NOTEBOOK_CELLS:
        notebook.cells.append(getattr(nbformat.v4, f"new_{cell_type}_cell")(source))
    notebook.cells[3].outputs = [nbformat.v4.new_output("stream", text="98765")]
    files = {
        "solutions/lab/lab.ipynb": nbformat.writes(notebook),
        "solutions/lab/test_hidden.py": NOTEBOOK_SUITE,
        "solutions/lab/exercise.toml": NOTEBOOK_CONFIG,
        "solutions/shop/test_hidden.py": PACKAGE_SUITE,
        "solutions/shop/exercise.toml": 'blank = ["get_total"]\n',
        **{f"solutions/shop/{path}": source for path, source in PACKAGE_FILES.items()},
    }
    directory = write_files(tmp_path_factory.mktemp("course"), files)
    grader("build", cwd=directory)
    return directory


def test_notebook_handout_keeps_prose_and_cell_order(course_directory):
    notebook = nbformat.read(course_directory / "exercises/lab/lab.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells if cell.id.startswith("cell-")] == [
        NOTEBOOK_CELLS[0][1],
        NOTEBOOK_CELLS[1][1],
        "Why?\n\nYOUR ANSWER HERE",
        "# YOUR CODE HERE\ntotal",
        "largest = ...  # YOUR CODE HERE",
        NOTEBOOK_CELLS[5][1].replace("* 2", "* 3"),
    ]


def test_no_public_file_has_an_answer(course_directory):
    for path in (course_directory / "exercises").rglob("*.*"):
        for secret in ("98765", "zebra", "sum(", "max(numbers", "it is 98000", "7 * len"):
            assert secret not in path.read_text("utf-8"), path


def test_verify_accepts_both_forms_and_rejects_leaked_answers(grader, course_directory, tmp_path):
    directory = shutil.copytree(course_directory, tmp_path / "course")
    write_files(directory, {"exercises/lab/README.md": "Try `total=sum( numbers )`.\n"})
    write_files(directory, {"exercises/lab/.ignored": "", "exercises/lab/tools.py": "# BEGIN SOLUTION\n"})
    output = grader("verify", cwd=directory, status=1).stdout
    assert "README.md gives away the answer at lab.ipynb, cell 4, line 1" in output
    assert "tools.py has a solution region" in output
    assert "shop: ok" in output


def test_submissions_of_both_forms_are_graded(grader, course_directory, tmp_path):
    notebook_text = (course_directory / "exercises/lab/lab.ipynb").read_text("utf-8")
    edited_notebook = notebook_text.replace("largest = ...", "largest = max(numbers)")
    wrong_prices = "def get_price(item):\n    return 0\n"
    students = {
        "notebook": {"lab.ipynb": edited_notebook, "lab.py": (course_directory / "exercises/lab/lab.py").read_bytes()},
        "nested": {f"work/{path}": source for path, source in PACKAGE_FILES.items()},
        "flat": {"cart.py": PACKAGE_FILES["shop/cart.py"], "prices.py": wrong_prices},
        "partial": {"prices.py": PACKAGE_FILES["shop/prices.py"]},
        "two": {"a/prices.py": PACKAGE_FILES["shop/prices.py"], "b/prices.py": wrong_prices},
    }
    write_class(tmp_path / "class", students)
    grader("grade", "class", "--course", course_directory, "--out", "out", cwd=tmp_path)
    rows = json.loads((tmp_path / "out/results.json").read_bytes())["results"]
    rows = {row["student"]: row for row in rows if row["status"] != "missing"}
    assert {student: set(get_failed_tasks(row)) for student, row in rows.items() if row["status"] == "graded"} == {
        "notebook": {"test_total", "test_double"},
        "nested": set(),
        "flat": {"test_price"},
        "partial": {"test_total"},
    }
    assert rows["two"]["status"] == "needs-review"


def test_student_can_start_reset_and_submit_a_package(grader, course_directory, tmp_path):
    grader("start", "work", "--course", course_directory, cwd=tmp_path)
    directory = tmp_path / "work" / "shop"
    (directory / "shop/cart.py").unlink()
    grader("reset", "shop", cwd=directory)
    assert "raise NotImplementedError" in (directory / "shop/cart.py").read_text()
    write_files(directory, PACKAGE_FILES)
    (tmp_path / "class").mkdir()
    grader("submit", "shop", "--out", tmp_path / "class" / "s1.zip", cwd=directory)
    grader("grade", "class", "--course", course_directory, "--out", "out", cwd=tmp_path)
    assert read_results(tmp_path / "out")["s1"]["score"] == 2


@pytest.mark.parametrize(
    ("solution", "blank", "expected_handout"),
    [
        ("def f():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n", [], "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError\n"),
        ("def f():\n### BEGIN SOLUTION\n    return 1\n### END SOLUTION\n", ["f"], "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError\n"),
        ("for i in x:\n    # begin solution\n    y = 1\n    # end solution\n", [], "for i in x:\n    ...  # YOUR CODE HERE\n"),
        ("a, b['k'] = f(1) # SOLUTION\nf(2) # SOLUTION\n", [], "a, b['k'] = ...\n...\n"),
        ("a = f(\n    1,\n) # SOLUTION\nb = 2\n", [], "a = ...\nb = 2\n"),
        ("a = f(\n    n=1, # SOLUTION\n)\n", [], "a = f(\n    n= ...\n)\n"),
        ("a = 1 # SOLUTION NO PROMPT\nb = 2\n", [], "b = 2\n"),
        ('# BEGIN SOLUTION NO PROMPT\na = 1\n# END SOLUTION\n""" # BEGIN PROMPT\na = ...\n""" # END PROMPT\n', [], "a = ...\n"),
        ("assert a\n### BEGIN HIDDEN TESTS\nassert a == 1\n### END HIDDEN TESTS\n", [], "assert a\n"),
        ("m = M()\nm.fit(1)\nn = 2\nfor i in x:\n    m.k[i] += 1\nprint(m)\n", ["m"], "m = ...  # YOUR CODE HERE\nn = 2\nprint(m)\n"),
        ("a, b = f()\n", ["b"], "a = ...  # YOUR CODE HERE\nb = ...  # YOUR CODE HERE\n"),
        ("# SOLUTION\na = 1\n", [], "# SOLUTION\na = 1\n"),
    ],
)  # fmt: skip
def test_answers_are_replaced_with_placeholders(solution, blank, expected_handout):
    assert apply_bugs(solution, create_stubs(solution, blank, Path())) == expected_handout


@pytest.mark.parametrize("solution", ["# BEGIN SOLUTION\na = 1\n", "a = 1\n# END SOLUTION\n", "# BEGIN SOLUTION\n" * 2])
def test_unpaired_delimiter_is_an_error(solution):
    with pytest.raises(RegionError):
        create_stubs(solution, [], Path())


def test_build_names_the_cell_of_an_unclosed_region_and_keeps_a_handwritten_handout(grader, tmp_path):
    files = {
        "solutions/one/one.ipynb": make_notebook("a = 1", "b = 2\n### BEGIN SOLUTION\nc = 3"),
        "solutions/two/two.py": "### BEGIN SOLUTION\na = 1\n### END SOLUTION\n",
        "solutions/two/test_hidden.py": "import two\ndef test_a(): assert two.a == 1\n",
        "exercises/two/two.py": "# Set a.\n",
    }
    write_files(tmp_path, files)
    assert "one.ipynb, cell 2, line 2: `BEGIN SOLUTION` has no" in grader("build", "one", cwd=tmp_path, status=2).stderr
    grader("build", "two", cwd=tmp_path)
    assert (tmp_path / "exercises/two/two.py").read_text() == "# Set a.\n"


def test_build_names_the_cell_in_which_a_solution_notebook_fails(grader, tmp_path):
    files = {
        "solutions/one/one.ipynb": make_notebook("a = 1 # SOLUTION", "b = 2\nc = b / 0"),
        "solutions/one/test_hidden.py": "import one\ndef test_a(): assert one.a == 1\n",
    }
    write_files(tmp_path, files)
    assert "one.ipynb, cell 2, line 2: ZeroDivisionError" in grader("build", cwd=tmp_path, status=2).stderr


def test_new_renames_an_imported_package(grader, tmp_path):
    write_files(tmp_path, {**PACKAGE_FILES, "test_it.py": PACKAGE_SUITE})
    grader("new", "store", "--from", "shop", "--tests", "test_it.py", cwd=tmp_path)
    assert "from store import prices" in (tmp_path / "exercises/store/store/cart.py").read_text()
    assert "7 * len" not in (tmp_path / "exercises/store/store/prices.py").read_text()


def test_commands_finish_when_their_time_budget_ends(grader, tmp_path):
    files = {
        "answers.ipynb": make_notebook("RATE = 2\ntotal = 98765", "def scale(x):\n    return RATE * x"),
        "test_it.py": "import pytest\nfrom lab import RATE, scale, total\n"
        "@pytest.mark.task(taskno=1)\ndef test_total(): assert total == 98765\n"
        "def test_scale(): assert scale(21) == 21 * RATE\n",
    }
    write_files(tmp_path, files)
    arguments = ("--from", "answers.ipynb", "--tests", "test_it.py", "--time-budget", "0.000001")
    assert "`RATE` stays in the handout" in grader("new", "sums", *arguments, cwd=tmp_path).stdout
    assert 'blank = ["scale", "total"]' in (tmp_path / "solutions/sums/exercise.toml").read_text()
    assert "not injected" in grader("verify", "--time-budget", "0.000001", cwd=tmp_path).stdout


CODE_CELLS = st.lists(
    st.sampled_from(["a = 1", "%time b = 2", "!ls", "c = !ls", "if a:\n    %cd x", "%run tools.py", "d = (a\n% 2)"]),
    min_size=1,
).map("\n".join) | st.sampled_from(["%%bash\nls -l\n\npwd", "%%time\na = 1", ""])
PROSE_CELLS = st.text("#% a\n`").map(lambda text: text.strip("\n")).filter(lambda text: "%%" not in text.split("\n"))


@given(st.lists(st.builds(NotebookCell, st.just("code"), CODE_CELLS) | st.builds(NotebookCell, st.just("markdown"), PROSE_CELLS)))  # fmt: skip
def test_script_of_a_notebook_is_python_and_converts_back(cells):
    script = join_cells(cells, Path())
    compile(script, "", "exec")
    assert split_cells(script) == cells
