"""Tests of the conventions of existing courses: Gradescope's decorators, nbgrader's generated ids and test styles."""

import html
import json
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.authoring.gradescope_decorators import convert_gradescope_decorators
from grader.core.errors import GraderError
from tests.builders import get_failed_tasks, read_results, write_class, write_files

DECORATORS_MODULE = "gradescope_utils.autograder_utils.decorators"
FARES_SOLUTION = """\
def get_fare():
    ### BEGIN SOLUTION
    return 0 if int(input("Age: ")) < 6 else 3
    ### END SOLUTION
"""
FARES_SUITE = f"""\
import unittest
from unittest.mock import patch
from {DECORATORS_MODULE} import (
    hide_errors, number, visibility, weight,
)
from fares import get_fare

class TestFares(unittest.TestCase):
    @weight(1.5)
    @patch("builtins.input", return_value="5")
    @number("1.1")
    def test_child(self, _):
        self.assertEqual(get_fare(), 0)

    @visibility("after_published")
    @hide_errors(
        "Try the age of six."
    )
    @weight(6)
    def test_boundary(self):
        with patch("builtins.input", return_value="6"):
            self.assertEqual(get_fare(), 3)

    def test_without_weight(self):
        self.assertTrue(callable(get_fare))
"""
LINE_CLASS = "class Line:\n    def __init__(self, slope):\n        self.slope = slope\n    def __call__(self, x):\n"
LINE_TEST = """\
import numpy as np
line = Line(2.0)
np.testing.assert_allclose([2.0, 6.0], [line(x) for x in (1, 3)])"""


def test_gradescope_weights_become_points(grader, tmp_path):
    write_files(tmp_path, {"answer.py": FARES_SOLUTION, "test_fares.py": FARES_SUITE})
    grader("new", "tickets", "--from", "answer.py", "--tests", "test_fares.py", cwd=tmp_path)
    students = {"correct": FARES_SOLUTION, "boundary": FARES_SOLUTION.replace("< 6", "<= 6")}
    grader("grade", write_class(tmp_path / "class", students, "tickets"), "--out", "out", cwd=tmp_path)
    rows = read_results(tmp_path / "out")
    assert {student: row["score"] for student, row in rows.items()} == {"correct": 7.5, "boundary": 1.5}
    assert rows["boundary"]["tasks"]["1.1"] == "passed"
    assert "Try the age of six." in (tmp_path / "out/feedback/boundary.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("import_statement", "decorator"),
    [
        (f"from {DECORATORS_MODULE} import *", "weight(2)"),
        (f"from {DECORATORS_MODULE} import weight as worth", "worth(val=2)"),
        ("from gradescope_utils.autograder_utils import decorators", "decorators.weight(2)"),
        (f"import {DECORATORS_MODULE}", f"{DECORATORS_MODULE}.weight(2)"),
    ],
)
def test_each_import_form_of_a_decorator_is_converted(import_statement, decorator):
    suite = f"{import_statement}\n@{decorator}\ndef test_a(): pass\n"
    expected = "import pytest\n@pytest.mark.task('test_a', points=2)\ndef test_a(): pass\n"
    assert convert_gradescope_decorators(suite, Path("suite.py")) == expected


def test_tests_with_the_same_number_stay_separate_tasks():
    suite = f"from {DECORATORS_MODULE} import number\n@number(1)\ndef test_a(): pass\n@number(1)\ndef test_b(): pass\n"
    assert re.findall(r"task\((.*)\)", convert_gradescope_decorators(suite, Path())) == ["'test_a'", "'test_b'"]


def test_partial_credit_is_refused_with_its_line():
    suite = f"from {DECORATORS_MODULE} import *\n@partial_credit(4)\ndef test_a(set_score=None): set_score(1)\n"
    with pytest.raises(GraderError, match=r"suite\.py, line 2: `partial_credit` is not supported\. Split"):
        convert_gradescope_decorators(suite, Path("suite.py"))


def make_nbgrader_cell(source, id_digit, create_cell=new_code_cell, **flags):
    return create_cell(source, metadata={"nbgrader": {"grade_id": f"cell-{id_digit * 16}", **flags}})


@pytest.fixture(scope="module")
def output_directory(grader, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lines")
    solution = f"{LINE_CLASS}        ### BEGIN SOLUTION\n        return self.slope * x\n        ### END SOLUTION"
    cells = [
        new_markdown_cell("Evaluate a line through the origin."),
        make_nbgrader_cell(solution, "a", solution=True),
        make_nbgrader_cell(LINE_TEST, "b", grade=True, points=2),
        make_nbgrader_cell("np.testing.assert_allclose(20.0, Line(4.0)(5))", "c", grade=True, points=1),
        make_nbgrader_cell("Draw it.", "d", new_markdown_cell, task=True, points=1),
    ]
    nbformat.write(new_notebook(cells=cells), directory / "source.ipynb")
    grader("new", "lines", "--from", "source.ipynb", cwd=directory)
    handout = (directory / "exercises/lines/lines.ipynb").read_text("utf-8")
    students = {"unchanged": {"lines.ipynb": handout}}
    for student, body in {"overwritten": "self.slope * x\nLine = Line(3)", "wrong": "self.slope + x"}.items():
        notebook = json.loads(handout)
        [answer_cell] = [cell for cell in notebook["cells"] if "".join(cell["source"]).startswith("class Line")]
        answer_cell["source"] = f"{LINE_CLASS}        return {body}"
        students[student] = {"lines.ipynb": json.dumps(notebook)}
    grader("grade", write_class(directory / "class", students), "--out", "out", cwd=directory)
    return directory / "out"


def test_generated_cell_ids_become_readable_task_names(output_directory):
    assert list(read_results(output_directory)["wrong"]["tasks"]) == ["Line", "Line-2"]
    assert "cell-dddd" not in (output_directory / "feedback/wrong.txt").read_text("utf-8")


def test_class_overwritten_by_its_callable_instance_is_restored(output_directory):
    assert get_failed_tasks(read_results(output_directory)["overwritten"]) == {}


def test_expected_value_as_first_operand_is_not_shown_as_the_result(output_directory):
    page = html.unescape(re.sub(r"<[^>]+>", " ", (output_directory / "feedback/wrong.html").read_text("utf-8")))
    assert "3.0 should be 2.0" in page
    assert re.search(r"Got\s+(array\()?9\.0\)?\s+Expected\s+(array\()?20\.0", page)


def test_notebook_diff_has_only_the_changed_code(output_directory):
    def list_changed_lines(student):
        page = (output_directory / f"feedback/{student}.html").read_text("utf-8")
        return [re.sub(r"<[^>]+>", "", line).strip() for _, line in re.findall(r"<(del|ins)>(.*?)</\1>", page)]

    assert list_changed_lines("unchanged") == []
    assert list_changed_lines("wrong") == ["# YOUR CODE HERE", "raise NotImplementedError", "return self.slope + x"]


PROGRAM_SOURCE = 'name = input()\nprint("Your name is", name)\n'


def test_program_without_functions_is_left_out_of_the_handout(grader, tmp_path):
    suite = 'def test_echo(run_program):\n    assert run_program(input="Ab").stdout == "Your name is Ab\\n"\n'
    write_files(tmp_path, {"echo.py": PROGRAM_SOURCE, "test_it.py": suite})
    grader("new", "echo", "--from", "echo.py", "--tests", "test_it.py", cwd=tmp_path)
    handout = (tmp_path / "exercises/echo/echo.py").read_text("utf-8")
    assert handout.strip() == "# YOUR CODE HERE"
    students = {"wrong": "print(input())\n", "restyled": 'print(f"Your name is {input()}")\n'}
    grader("grade", write_class(tmp_path / "class", students, "echo"), "--out", "out", cwd=tmp_path)
    scores = {student: row["score"] for student, row in read_results(tmp_path / "out").items()}
    assert scores == {"wrong": 0, "restyled": 1}


@pytest.mark.parametrize(
    ("solution", "suite_import", "remedy"),
    [
        (PROGRAM_SOURCE, "", "use the `run_program` fixture"),
        ("total = 1\n", "import absent_package\n", "Install the package"),
    ],
)
def test_import_error_names_the_remedy(grader, tmp_path, solution, suite_import, remedy):
    write_files(tmp_path, {"echo.py": solution, "test_it.py": f"{suite_import}def test_it():\n    import echo\n"})
    assert remedy in grader("new", "echo", "--from", "echo.py", "--tests", "test_it.py", cwd=tmp_path, status=2).stderr
