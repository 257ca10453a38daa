"""Fixtures: a small course, a workspace created from it, and an in-process runner for the student commands."""

import shutil

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.core.file_io import write_file_tree

SOLUTION_SOURCE = '''\
"""Summaries of a list of numbers."""

import numpy as np


def total(values):
    return sum(values)


# The plain average.
def mean(values):
    return total(values) / len(values)


def spread(values):
    return max(values) - min(values)


def load(path):
    return np.loadtxt(path, delimiter=",")
'''
SUITE_TEMPLATE = '''\
import numpy as np
import pytest
from summary import load, mean, spread, total


@pytest.mark.task("total")
def test_total():
    assert total({values}) == sum({values})


@pytest.mark.task("mean")
def test_mean():
    """The mean lies in the middle."""
    assert mean({values}) == pytest.approx(np.mean({values}))


@pytest.mark.task("spread")
def test_spread():
    assert spread({values}) == np.ptp({values})


@pytest.mark.task("load")
def test_load():
    np.testing.assert_allclose(load("table.csv"), [[1, 2, 3], [4, 5, 6]])
'''
EXERCISE_CONFIG = """\
title = "Summaries"
order = 1
handout = ["mean-off-by-one", "spread-adds"]
limits = {seconds = 1}

[[bugs]]
label = "mean-off-by-one"
function = "mean"
old = "len(values)"
new = "(len(values) - 1)"
hints = ["Look at the divisor.", "How many values are there?"]
explanation = "Only staff may read this."

[[bugs]]
label = "spread-adds"
function = "spread"
old = ") - min"
new = ") + min"
hints = ["Look at the sign.", "A spread is a distance."]
"""
SUMMARY_EXERCISE_FILES = {
    "solutions/summary/summary.py": SOLUTION_SOURCE,
    "solutions/summary/test_hidden.py": SUITE_TEMPLATE.format(values=[7, 11, 30]),
    "solutions/summary/exercise.toml": EXERCISE_CONFIG,
    "exercises/summary/test_public.py": SUITE_TEMPLATE.format(values=[1, 2, 6]),
    "exercises/summary/demo.py": 'from summary import mean\n\nprint("The mean is", mean([2, 4]))\n',
    "exercises/summary/table.csv": "1,2,3\n4,5,6\n",
    "exercises/summary/README.md": "# Summaries\n\nRepair the functions.\n",
}
MINIMAL_EXERCISE_FILES = {
    "solutions/double/double.py": "def double(x):\n    return 2 * x\n",
    "solutions/double/test_hidden.py": "from double import double\n\n\ndef test_it():\n    assert double(4) == 8\n",
    "exercises/double/double.py": "def double(x):\n    return 2 + x\n",
}


@pytest.fixture(scope="session")
def solution_source():
    return SOLUTION_SOURCE


@pytest.fixture(scope="session")
def course_directory(tmp_path_factory, grader):
    """A course with the built exercise `summary` and the minimal, unbuilt exercise `double`."""
    root_directory = tmp_path_factory.mktemp("course")
    write_file_tree(root_directory, SUMMARY_EXERCISE_FILES)
    grader("build", "--course", root_directory)
    write_file_tree(root_directory, MINIMAL_EXERCISE_FILES)
    return root_directory


@pytest.fixture(scope="session")
def pristine_workspace(tmp_path_factory, course_directory, grader):
    root_directory = tmp_path_factory.mktemp("pristine")
    grader("start", root_directory, "--course", course_directory)
    return root_directory


@pytest.fixture
def workspace_directory(tmp_path, pristine_workspace, monkeypatch):
    root_directory = shutil.copytree(pristine_workspace, tmp_path / "my work")
    monkeypatch.chdir(root_directory)
    return root_directory


@pytest.fixture
def edit_file(workspace_directory):
    def replace_text(old_text, new_text, filename="summary/summary.py"):
        text = (workspace_directory / filename).read_text(encoding="utf-8")
        assert old_text in text
        (workspace_directory / filename).write_text(text.replace(old_text, new_text), encoding="utf-8")

    return replace_text


@pytest.fixture
def run_cli():
    def invoke_cli(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke_cli
