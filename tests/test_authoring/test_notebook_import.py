"""Tests of `grader new --from` on the source notebooks of nbgrader and otter-grader."""

import ast
import json
import re
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from grader.authoring.notebook_import.free_names import find_free_names
from grader.authoring.notebook_import.source_reader import read_assignment
from grader.core.errors import GraderError
from grader.course.solution_regions import strip_prose_regions
from tests.builders import get_failed_tasks, read_results, write_class, write_files

SAMPLES_DIRECTORY = Path(__file__).with_name("imported_assignments")


@pytest.fixture(scope="module", params=["nbgrader", "otter"])
def imported_course(request, grader, tmp_path_factory):
    """Return the sample's directory, the course that was imported from it, and the command's output."""
    sample_directory, directory = SAMPLES_DIRECTORY / request.param, tmp_path_factory.mktemp(request.param)
    output = grader("new", "crops", "--from", sample_directory / "harvest.ipynb", cwd=directory).stdout
    return sample_directory, directory, output


def test_submissions_get_the_marks_of_the_original_tool(grader, imported_course, tmp_path):
    sample_directory, course_directory, _ = imported_course
    submissions, students = json.loads((sample_directory / "submissions.json").read_bytes()), {}
    for student, submission in submissions.items():
        notebook = json.loads((sample_directory / "released.ipynb").read_bytes())
        for index, source in submission["cells"].items():
            notebook["cells"][int(index)]["source"] = source
        students[student] = {"harvest.ipynb": json.dumps(notebook)}
    write_class(tmp_path / "class", students)
    grader("grade", "class", "--course", course_directory, "--out", "out", cwd=tmp_path)
    rows = read_results(tmp_path / "out")
    marks = {student: row["automatic_score"] for student, row in rows.items()}
    assert marks == pytest.approx({student: value["marks"] for student, value in submissions.items()}, abs=0.01)
    feedback = (tmp_path / "out/feedback/first-only.txt").read_text("utf-8")
    assert "cell 14, line 3. It was skipped" not in feedback  # a test cell of the nbgrader notebook


def test_handout_has_the_prose_and_data_but_no_secret(imported_course):
    _, course_directory, _ = imported_course
    directory = course_directory / "exercises/crops"
    notebook = nbformat.read(directory / "crops.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert [cell.source[:6] for cell in notebook.cells if cell.source.startswith("**")][:4] == [
        f"**{number}.**" for number in range(1, 5)
    ]
    assert (directory / "plots.csv").exists()
    for path in directory.glob("*.*"):
        for secret in ("dropna", "groupby", "11 / 34", "empty harvest", "single letter", "a draft", "9.0]})).to"):
            assert secret not in path.read_text("utf-8"), path


def test_settings_have_the_imports_and_the_written_question(imported_course):
    _, course_directory, output = imported_course
    config = tomllib.loads((course_directory / "solutions/crops/exercise.toml").read_text("utf-8"))
    assert (config["title"], config["imports"], config["manual"][0]["points"]) == ("Harvest", ["pandas"], 2)
    assert "Why is the plot without a yield left out" in config["manual"][0]["prompt"]
    assert "is skipped" not in output


def make_nbgrader_cell(source, grade_id, points=None, **flags):
    metadata = {"grade_id": grade_id, "grade": points is not None, "points": points, **flags}
    return new_code_cell(source, metadata={"nbgrader": metadata})


def make_question(config, solution, *tests):
    test_cells = [new_code_cell(test) if isinstance(test, str) else test for test in tests]
    return [
        new_raw_cell(f"# BEGIN QUESTION\n{config}"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell(solution),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        *test_cells,
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
    ]


def write_notebook(directory, cells):
    nbformat.write(new_notebook(cells=cells), directory / "source.ipynb")
    return directory / "source.ipynb"


def grade_answers(grader, directory, answers_by_student):
    """Return the failed tasks of each student, whose answers replace the handout's placeholders in order."""
    students = {}
    for student, answers in answers_by_student.items():
        notebook = json.loads((directory / "exercises/lab/lab.ipynb").read_bytes())
        answer_cells = [cell for cell in notebook["cells"] if re.search(r"CODE HERE|= \.\.\.", "".join(cell["source"]))]
        for cell, answer in zip(answer_cells, answers, strict=True):
            cell["source"] = answer
        students[student] = {"lab.ipynb": json.dumps(notebook)}
    grader("grade", write_class(directory / "class", students), "--out", "out", cwd=directory)
    return {student: set(get_failed_tasks(row)) for student, row in read_results(directory / "out").items()}


def test_nbgrader_idioms_are_converted_and_the_rest_is_listed_by_cell(grader, tmp_path):
    cells = [
        new_markdown_cell("![](attachment:a.png) ![](img/b.png)", attachments={"a.png": {"image/png": "YQ=="}}),
        make_nbgrader_cell("from nose.tools import assert_equal\nfrom tools import *\nLIMIT = 3", "setup", locked=True),
        new_code_cell("undefined_name()"),
        new_code_cell("for x in ___"),
        make_nbgrader_cell("stack = [1]", "first", solution=True),
        make_nbgrader_cell("stack.append(2)\nsize = 2\nassert_equal(len(stack), size)", "append", 1),
        make_nbgrader_cell("total = sum(stack) + size", "second", solution=True),
        make_nbgrader_cell("assert 'total' in globals() and is_odd(total) and total > LIMIT", "odd", 1),
        make_nbgrader_cell("### AUTOTEST stack\n### HASHED AUTOTEST total / 3", "recorded", 1),
        make_nbgrader_cell("score = 0\nscore += total == 5\nscore += 1\nscore", "partial", 2),
        make_nbgrader_cell("assert total == 6", "wrong", 4),
        make_nbgrader_cell('### BEGIN HIDDEN TESTS\ntext = """5\n"""\nassert open("key.txt").read() == f"{total}\\n" == text\n### END HIDDEN TESTS', "key", 1),
    ]  # fmt: skip
    write_files(tmp_path, {"tools.py": "def is_odd(n):\n    return n % 2\n", "img/b.png": "b", "key.txt": "5\n"})
    output = grader("new", "lab", "--from", write_notebook(tmp_path, cells), cwd=tmp_path).stdout
    assert re.findall(r"cell (\d+): ", output) == ["3", "4", "10", "11"]
    assert "`test_wrong` (4 points) is skipped" in output
    public_paths = {path.name for path in (tmp_path / "exercises/lab").rglob("*")}
    assert {"tools.py", "b.png", "cell-1-1.png"} <= public_paths
    assert "key.txt" not in public_paths
    assert "1.67" not in (tmp_path / "exercises/lab/test_public.py").read_text()
    answers = {"right": ["stack = [1]", "total = 5\nstack = list(stack)"], "wrong": ["stack = [1]", "total = 7"]}
    assert grade_answers(grader, tmp_path, answers) == {"right": set(), "wrong": {"recorded", "partial", "key"}}


def test_functions_use_the_globals_of_their_test_cell(grader, tmp_path):
    patch_test = "saved = double\ndel double\ntry:\n    scale(1)\nexcept NameError:\n    pass\nelse:\n    assert False\nfinally:\n    double = saved"
    definitions = "def double(x):\n    return np.add(x, x)\ndef scale(x):\n    return double(x) + 1"
    task_metadata = {"nbgrader": {"grade_id": "style", "task": True, "points": 1}}
    cells = [
        new_code_cell("import numpy as np"),
        make_nbgrader_cell(definitions, "first", solution=True),
        make_nbgrader_cell("assert scale(2) == 5", "value", 1),
        make_nbgrader_cell(patch_test, "uses_helper", 1),
        new_markdown_cell("Write **tidy** code.", metadata=task_metadata),
        make_nbgrader_cell("total = 3", "second", solution=True),
        make_nbgrader_cell("assert total == 3", "total", 1),
    ]  # fmt: skip
    grader("new", "lab", "--from", write_notebook(tmp_path, cells), cwd=tmp_path)
    for filename in ("lab.ipynb", "lab.py"):
        assert (tmp_path / "exercises/lab" / filename).read_text("utf-8").count("**tidy**") == 1
    answers = {
        "rebinds": [definitions, "total = np = double = scale = 3"],
        "inlines": [definitions.replace("double(x) + 1", "2 * x + 1"), "total = 3"],
        "wrong": [definitions.replace("np.add", "np.subtract"), "total = 3\ndouble = lambda x: 2 * x"],
    }
    assert grade_answers(grader, tmp_path, answers) == {
        "rebinds": set(),
        "inlines": {"uses_helper"},
        "wrong": {"value"},
    }
    assert "<strong>tidy</strong>" in (tmp_path / "out/feedback/rebinds.html").read_text("utf-8")
    assert "provisional: 3 / 3" in (tmp_path / "out/index.html").read_text("utf-8")


def test_exception_based_tests_take_their_parameters_from_the_notebook(grader, tmp_path):
    cells = [
        new_raw_cell(
            "# ASSIGNMENT CONFIG\ntests:\n  ok_format: false\nseed:\n  variable: seed\n  autograder_value: 9799"
        ),
        new_code_cell("import math\nimport otter\ngrader = otter.Notebook()\nseed = 9799"),
        *make_question(
            "name: q1",
            "lab = math.sqrt(seed + 2) # SOLUTION",
            "def test_type(env):\n    assert 'lab' in env and env['lab'] > 0\n\ntest_type(globals())  # IGNORE",
            "# HIDDEN\ndef test_value(math, lab):\n    assert math.isclose(lab, 99)\n\ntest_value(math, lab)",
        ),
    ]
    grader("new", "lab", "--from", write_notebook(tmp_path, cells), cwd=tmp_path)
    assert "isclose" not in (tmp_path / "exercises/lab/test_public.py").read_text()
    for path in (tmp_path / "exercises/lab").glob("*.*"):
        assert not re.search(r"\b9799\b", path.read_text("utf-8")), path
    answers = {"right": ["lab = (seed + 2) ** 0.5"], "wrong": ["lab = seed"]}
    assert grade_answers(grader, tmp_path, answers) == {"right": set(), "wrong": {"q1.2"}}


@pytest.mark.parametrize(
    ("question_points", "test_points", "expected_points"),
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [0, None], [0, 1]),
        (None, [2, None], [2, 0]),
        (5, [2, None, None], [2, 1.5, 1.5]),
        (5, [1, 1], [1, 1]),
        ([1, 3], [9, None], [1, 3]),
        ({"each": 2}, [None, None], [2, 2]),
    ],
)
def test_points_are_divided_as_otter_divides_them(tmp_path, question_points, test_points, expected_points):
    tests = [
        f'""" # BEGIN TEST CONFIG\npoints: {json.dumps(points)}\n""" # END TEST CONFIG\nx == 1'
        for points in test_points
    ]
    cells = make_question(f"name: q1\npoints: {json.dumps(question_points)}", "x = 1 # SOLUTION", *tests)
    assert [test.points for test in read_assignment(write_notebook(tmp_path, cells)).tests] == expected_points


def test_format_before_otter_4_is_read(tmp_path):
    cells = [
        new_markdown_cell("Set `x`.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```"),
        new_code_cell("x = 1 # SOLUTION"),
        new_code_cell("# TEST\nx > 0"),
        new_code_cell("## Hidden Test ##\nx == 1"),
        new_markdown_cell("Why?\n\n```\nBEGIN QUESTION\nname: q2\nmanual: true\npoints: 3\n```"),
        new_markdown_cell("**SOLUTION:** It is so."),
    ]
    assignment = read_assignment(write_notebook(tmp_path, cells))
    assert [(test.code, test.public_code, test.points) for test in assignment.tests] == [
        ("assert x > 0", "assert x > 0", 1),
        ("assert x == 1", "", 1),
    ]
    assert [(task.name, task.points, task.prompt) for task in assignment.manual_tasks] == [("q2", 3, "Why?")]
    assert "It is so" not in strip_prose_regions(assignment.cells[-1].source)


@pytest.mark.parametrize(
    ("cells", "expected_message"),
    [
        ([new_code_cell("x = 1")], "Give a pytest file with --tests"),
        (make_question("name: q1", "x = 1", "x == 1")[:-1], "cell 7: a block is still open"),
        (make_question("name: q1", "x = 1", "x == 1")[1:], "cell 1: `# BEGIN SOLUTION` is out of place"),
        (make_question("points: 1", "x = 1", "x == 1"), "cell 1: the question has no `name`"),
        (make_question("name: [", "x = 1", "x == 1"), "cell 1: the configuration is not YAML"),
        (make_question("name: q1\npoints: many", "x = 1", "x == 1"), "`points` is 'many'"),
        (make_question("name: q1", "# BEGIN SOLUTION\nx = 1", "x == 1"), "cell 3: `BEGIN SOLUTION` has no"),
        (make_question("name: q1", "x = ( # SOLUTION", "x == 1"), "cell 3: line 1: .* Fix the syntax error"),
    ],
)
def test_invalid_source_is_rejected_with_its_cell(tmp_path, cells, expected_message):
    with pytest.raises(GraderError, match=expected_message):
        read_assignment(write_notebook(tmp_path, cells))


@pytest.mark.parametrize(("tool", "expected_message"), [("nbgrader", "students' version"), ("otter", "generated by")])
def test_released_notebook_is_rejected(tool, expected_message):
    with pytest.raises(GraderError, match=expected_message):
        read_assignment(SAMPLES_DIRECTORY / tool / "released.ipynb")


@pytest.mark.parametrize(
    ("code", "expected_names"),
    [
        ("a = a + b\nc = 1\nc", ["a", "b"]),
        ("for i in rows:\n    total += i", ["rows", "total"]),
        ("[x for x in xs if x > y]\nx", ["xs", "y", "x"]),
        ("def f(p, q=d):\n    r = p\n    return r + later + g\nlater = 1", ["d", "g"]),
        ("import numpy as np\nwith np.errstate() as e:\n    del z, e", ["z"]),
    ],
)
def test_free_names_are_those_read_before_they_are_bound(code, expected_names):
    assert find_free_names(ast.parse(code).body) == expected_names
