"""Grading after the author has changed an exercise that was already handed out."""

import json

import pytest

from tests.builders import make_notebook, read_results, write_class, write_files

NAMES = ("one", "two", "three", "four")
BUGS = "".join(
    f'[[bugs]]\nlabel = "{name}"\nfunction = "get_{name}"\nold = "{value}"\nnew = "-{value}"\nhints = ["a", "b", "c"]\n'
    for value, name in enumerate(NAMES[:3], 1)
)


def write_exercise(directory, task_count, bug_labels):
    tasks = list(enumerate(NAMES[:task_count], 1))
    files = {
        "solutions/lab/lab.py": "\n\n".join(f"def get_{name}():\n    return {value}\n" for value, name in tasks),
        "solutions/lab/test_hidden.py": "import lab\n"
        + "".join(f"def test_{name}(): assert lab.get_{name}() == {value}\n" for value, name in tasks),
        "solutions/lab/exercise.toml": f"max_score = 10\nhandout = {bug_labels!r}\n{BUGS}",
        "exercises/lab/README.md": "# Lab\n",
    }
    write_files(directory, files)


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory, grader):
    """Version 2 adds a bug to version 1, and version 3 adds a task."""
    directory = tmp_path_factory.mktemp("handouts")
    handouts = []
    for task_count, bug_labels in ((3, ["one"]), (3, ["one", "two"]), (4, ["one", "two", "three"])):
        write_exercise(directory, task_count, bug_labels)
        grader("build", "--jobs", 1, cwd=directory)
        handouts.append((directory / "exercises/lab/lab.py").read_text())
    first, second, third = handouts
    students = {
        "first-untouched": first,
        "first-notebook": {"lab.ipynb": make_notebook("import math", *first.split("\n\n\n"))},
        "first-repaired": {"lab.py": first.replace("-1", "1"), "lab.ipynb": make_notebook(first)},
        "second-untouched": second,
        "second-half": second.replace("-2", "2"),  # the same code as the first handout
        "second-repaired": second.replace("return -", "return "),
        "third-without-comment": third.partition("#")[0].replace("-1", "1"),
        "uncertain": first.replace("-1", "5"),
    }
    write_class(directory / "class", students, name="lab")
    return directory, grader("grade", "class", "--out", "out", "--jobs", 1, cwd=directory).stdout


def test_each_student_is_scored_against_their_own_handout(graded_class):
    scores = {student_id: row["score"] for student_id, row in read_results(graded_class[0] / "out").items()}
    assert scores == {
        **{"first-untouched": 0, "first-notebook": 0, "first-repaired": 10, "uncertain": 0},
        **{"second-untouched": 0, "second-half": 5, "second-repaired": 10},
        "third-without-comment": pytest.approx(10 / 3),
    }


def test_staff_see_counts_and_uncertain_versions(graded_class):
    directory, output = graded_class
    assert "Handouts: 4 had version 1, 3 had version 2, 1 had version 3." in output
    assert "4 had version 1 · 3 had version 2" in (directory / "out/index.html").read_text(encoding="utf-8")
    assert [line.split()[0] for line in output.splitlines() if "fits several versions" in line] == ["uncertain"]


def test_rebuild_records_nothing_new(graded_class, grader):
    assert "is up to date" in grader("build", "--jobs", 1, cwd=graded_class[0]).stdout
    history = json.loads((graded_class[0] / "solutions/lab/handouts.json").read_bytes())
    assert [record["version"] for record in history["handouts"]] == [1, 2, 3]


def test_build_never_replaces_authors_script(tmp_path, grader):
    write_exercise(tmp_path, 3, ["one"])
    write_files(tmp_path, {"exercises/lab/lab.py": "# My own handout\n"})
    assert "lab.py was not generated" in grader("build", "--jobs", 1, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "exercises/lab/lab.py").read_text() == "# My own handout\n"
