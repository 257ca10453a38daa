"""End-to-end tests of `grader grade` on untidy notebooks, and of the decisions that it lists for staff."""

import re
import sys

import pytest

from grader.gradebook.repository import Gradebook
from tests.builders import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    HANDOUT_SOURCE,
    TOTAL_SOURCE,
    get_failed_tasks,
    make_notebook,
    make_submission,
    read_results,
    write_class,
    write_course,
)

WRONG_SOURCE = f"{DOUBLE_SOURCE}\n\ndef total(xs):\n    return 0\n"
SCALED_TOTAL_SOURCE = "def total(xs):\n    return scale * sum(xs)\n"


def make_notebook_files(*sources, **other_files):
    return {"sums.ipynb": make_notebook(*sources)} | {f"{stem}.py": source for stem, source in other_files.items()}


def make_scaled_notebook(*sources, **other_files):
    """Return a notebook whose `total` is correct only if `sources` set `scale` to 1."""
    return make_notebook_files(*sources, DOUBLE_SOURCE, SCALED_TOTAL_SOURCE, **other_files)


CORRECT_SUBMISSIONS = {
    "writefile-backup": make_notebook_files(CORRECT_SOURCE, f"%%writefile backup.py\n{WRONG_SOURCE}"),
    "renamed-writefile-backup": {"a.ipynb": make_notebook(CORRECT_SOURCE, f"%%writefile b.py\n{WRONG_SOURCE}")},
    "writefile-answer": make_notebook_files(f"%%writefile sums.py\n{CORRECT_SOURCE}", "!python sums.py"),
    "writefile-answer-imported": {"a.ipynb": make_notebook(f"%%writefile sums.py\n{CORRECT_SOURCE}", "import sums")},
    "writefile-over-handout": make_notebook_files(f"%%writefile sums.py\n{CORRECT_SOURCE}", sums=HANDOUT_SOURCE),
    "writefile-helper": make_scaled_notebook("%%writefile b.py\nscale = 1", "from b import scale", b="scale = 0"),
    "writefile-data": make_scaled_notebook("%%writefile a.txt\n1", "scale = int(open('a.txt').read())"),
    "timeit-cell": make_notebook_files(CORRECT_SOURCE, f"%%timeit\n{WRONG_SOURCE}"),
    "comment-above-magic": make_scaled_notebook("#@title Scale\n%%time\nscale = 1"),
    "run-on-colab": make_scaled_notebook("%run '/content/drive/My Drive/b.py'", b="scale = 1"),
    "run-answer": make_notebook_files("%run sums.py", "total([1])", sums=CORRECT_SOURCE),
    "run-provided-script": make_scaled_notebook("%run provided.py"),
    "main-guard": make_scaled_notebook("if __name__ == '__main__':\n    scale = 1"),
    "display": {"sums.ipynb": make_notebook(make_submission("display(xs)"))},
    "ipython-import": "from IPython.display import *\n" + make_submission("clear_output(); display(HTML('a'))"),
    "overwritten": make_notebook_files(CORRECT_SOURCE, "total = total([1])", "for double in range(2): pass"),
    "overwritten-then-corrected": make_notebook_files(WRONG_SOURCE, "total = total([1])", TOTAL_SOURCE, "total = 1"),
    "imports-script": make_notebook_files("from sums import *", "total = total([1])", sums=CORRECT_SOURCE),
    "imports-renamed-script": make_notebook_files("import mine", "print(mine.total([1]))", mine=CORRECT_SOURCE),
    "extends-script": make_notebook_files(
        "import importlib, sums\nimportlib.reload(sums)\nfrom sums import *", TOTAL_SOURCE, sums=DOUBLE_SOURCE
    ),
    "relative-imports": {
        "lab/sums.py": f"from . import b\nfrom ..c.d import scale\n{SCALED_TOTAL_SOURCE}double = b.twice",
        "lab/b.py": "def twice(x): return 2 * x",
        "c/__init__.py": "from .e import one",
        "c/d.py": "from . import one as scale",
        "c/e.py": "one = 1",
    },
    "refused-annotation": (
        f"import pandas as pd\nfrom torch import Tensor\n{DOUBLE_SOURCE}"
        "def total(xs: pd.Series) -> list[Tensor]:\n    def add(ys: Tensor): return sum(ys)\n    return add(xs)"
    ),
    "nbconvert-script": (
        f"#!/usr/bin/env python\n# In[1]:\nget_ipython().system('ls')\nget_ipython().run_line_magic('time', 'scale = 1')\n"
        f"get_ipython().run_cell_magic('time', '', {DOUBLE_SOURCE + SCALED_TOTAL_SOURCE!r})\n"
    ),
    "colab-script": (
        f"{DOUBLE_SOURCE}\n# Commented out IPython magic to ensure Python compatibility.\n"
        "# %%time\n# def total(xs):\n# \n#     return sum(xs)\n\n!ls\n"
    ),
    "otter": make_notebook_files(
        "import otter\ngrader = otter.Notebook('sums.ipynb')",
        CORRECT_SOURCE,
        "grader.check('q1')\nresults = grader.check_all()",
        "grader.export(pdf=False, run_tests=True)",
    ),
    "nbgrader": make_notebook_files(
        CORRECT_SOURCE, "# YOUR CODE HERE\nraise NotImplementedError()", "from nose.tools import assert_equal"
    ),
    "unneeded-newer-syntax": CORRECT_SOURCE + 'print(f"{"a"}")',
    "worse-alternative": {"sums.py": CORRECT_SOURCE, "old.py": WRONG_SOURCE},
}
# Each value is a submission whose `total` fails, the causes of its decisions, and a part of its next step.
FAILING_SUBMISSIONS = {
    "import": ("import pandas as pd\n" + make_submission("pd.Series(xs)"), ["refused-import"], "sums.py, line 1."),
    "import-in-function": (make_submission("import pandas"), ["refused-import"], "does not allow"),
    "import-chain": (
        make_scaled_notebook("import seaborn", "import math, pandas as pd", "s = pd.Series([1])", "scale = s[0]"),
        ["refused-import"],
        "cell 2, line 1.",
    ),
    "import-chain-with-stale-value": (
        make_scaled_notebook("from pandas import *", "scale = 0", "scale = Series([1])[0]"),
        ["refused-import"],
        "cell 1, line 1.",
    ),
    "import-in-helper": (
        {
            "sums.py": f"import b\n{DOUBLE_SOURCE}def total(xs): return b.add(xs)",
            "b.py": "import pandas\ndef add(xs):\n    return pandas.Series(xs).sum()",
        },
        ["refused-import"],
        "b.py, line 1.",
    ),
    "network": (make_submission("import socket; socket.socket()"), ["sandbox-rule"], "Sandbox rule"),
    "top-level-process": (
        make_scaled_notebook("import subprocess", "scale = 1 + subprocess.call(['true'])"),
        ["sandbox-rule"],
        "Sandbox rule",
    ),
    "download": (
        make_scaled_notebook("!wget scale.txt", "scale = int(open('scale.txt').read())"),
        ["missing-file"],
        "cell 1, line 1.",
    ),
    "changed-directory": (
        make_notebook_files("%cd data", make_submission("open('scale.txt')")),
        ["missing-file"],
        "because of %cd",
    ),
    "better-alternative": ({"sums.py": WRONG_SOURCE, "final.py": CORRECT_SOURCE}, ["file-choice"], "`total`"),
    "timeit-definition": (make_notebook_files(DOUBLE_SOURCE, f"%%timeit\n{TOTAL_SOURCE}"), [], "%%timeit"),
    "own-error": (make_scaled_notebook("unused = 1 / 0", "one = 1 / 0", "scale = one"), [], "cell 2, line 1."),
    "superseded-error": (make_scaled_notebook("import pandas", "scale = pandas.a", "scale = 2"), [], "with `total`"),
    "unrelated-import": (
        make_scaled_notebook(
            "import seaborn\nfrom nose.tools import assert_equal\nscale = 2",
            "def plot(x): seaborn.plot(x)",
            "plot(scale)\nassert_equal(scale, 1)\nassert scale == 1",
        ),
        [],
        "with `total`",
    ),
    "one-nested-answer": (f"{DOUBLE_SOURCE}    def total(xs): return sum(xs)", [], "top level"),
    "invalid-f-string": (make_submission('f"{xs"'), [], "SyntaxError"),
}
# Each value is a submission and a part of the reason why it needs review.
REVIEW_SUBMISSIONS = {
    "marimo": (
        {"notebook.py": "import marimo\napp = marimo.App()\n@app.cell\ndef _():\n    def total(xs): return sum(xs)"},
        "marimo export script",
    ),
    "inside-main": ("def main():\n    def double(x): return 2 * x\n    def total(xs): return sum(xs)", "top level"),
}
if sys.version_info < (3, 12):
    REVIEW_SUBMISSIONS |= {
        "nested-quotes": (make_submission('f"{", ".join("ab")}"'), "Python 3.12"),
        "type-parameters": (CORRECT_SOURCE.replace("total(", "total[T]("), "Python 3.12"),
        "newer-variable": (make_scaled_notebook('scale = len(f"{"a"}")'), "Python 3.12"),
    }

VARIABLE_SOLUTION = "values = [1, 2, 3]\ntotal = sum(values)\naverage = total / 3\n"
VARIABLE_SUITE = """
import lab
from lab import average

def test_sum():
    assert lab.total == 6

def test_mean():
    assert average == 2
"""
VARIABLE_SUBMISSIONS = {
    "renamed": {"Untitled.ipynb": make_notebook("total, average = 6, 2"), "plots.py": "values = 1"},
    "beside-handout": {
        "lab.py": "total = ...\naverage = ...\n",
        "lab.ipynb": make_notebook("total = 6", "average = 2"),
    },
    "slow": {"lab.ipynb": make_notebook("total = 6", "average = 0", "while True:\n    average += 1")},
    "under-main-guard": "if __name__ == '__main__':\n    total = 6\n    average = 2",
}


def read_grades(output_directory):
    with Gradebook.open(output_directory) as gradebook:
        return {grade.student: grade for grade in gradebook.get_grades()}


def read_feedback(output_directory, student_id):
    return (output_directory / f"feedback/{student_id}.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory, grader):
    directory = tmp_path_factory.mktemp("coursework")
    course_directory = write_course(directory / "course", extra_files={"exercises/sums/provided.py": "scale = 1"})
    submissions = CORRECT_SUBMISSIONS | {
        student_id: case[0] for student_id, case in (FAILING_SUBMISSIONS | REVIEW_SUBMISSIONS).items()
    }
    write_class(directory / "class", submissions)
    grader("grade", directory / "class", "--course", course_directory, "--jobs", 1, "--out", directory / "out")
    return directory / "out"


@pytest.fixture(scope="module")
def grades(output_directory):
    return read_grades(output_directory)


@pytest.fixture(scope="module")
def variable_output_directory(tmp_path_factory, grader):
    directory = tmp_path_factory.mktemp("variables")
    course_directory = write_course(directory / "course")  # so that the exercise has to be detected
    write_course(
        course_directory,
        VARIABLE_SOLUTION,
        VARIABLE_SUITE,
        "total = ...\naverage = ...\n",
        name="lab",
        timeout_seconds=0.3,
    )
    write_class(directory / "class", VARIABLE_SUBMISSIONS, name="lab")
    grader("grade", directory / "class", "--course", course_directory, "--jobs", 1, "--out", directory / "out")
    return directory / "out"


@pytest.mark.parametrize("student_id", CORRECT_SUBMISSIONS)
def test_correct_submission_gets_full_score_and_no_decision(grades, student_id):
    grade = grades[student_id]
    assert (grade.status, grade.reason, grade.score, grade.questions) == ("graded", "", 2, ())


@pytest.mark.parametrize("student_id", FAILING_SUBMISSIONS)
def test_failure_lists_its_decisions_and_first_cause(output_directory, grades, student_id):
    _, expected_causes, expected_text = FAILING_SUBMISSIONS[student_id]
    grade = grades[student_id]
    assert grade.score == 1
    assert [(decision.cause, decision.tasks) for decision in grade.decisions] == [
        (cause, ("total",)) for cause in expected_causes
    ]
    [next_step] = re.findall("Next step: .*", read_feedback(output_directory, student_id))
    assert expected_text in next_step


@pytest.mark.parametrize("student_id", REVIEW_SUBMISSIONS)
def test_unreachable_answers_need_review(grades, student_id):
    grade = grades[student_id]
    assert (grade.status, grade.score) == ("needs-review", None)
    assert REVIEW_SUBMISSIONS[student_id][1] in grade.reason


def test_student_is_told_of_overwritten_function(output_directory):
    assert "overwrites your function `total`" in read_feedback(output_directory, "overwritten")


def test_staff_page_groups_decisions_and_gives_remedies(output_directory, grades):
    page = (output_directory / "index.html").read_text(encoding="utf-8")
    assert page.count("The refused import of <code>pandas</code>") == 1
    assert "--student better-alternative --exercise sums --file final.py" in page
    assert grades["import"].decisions[0].setting == 'imports = ["pandas"]'


def test_unneeded_skipped_statements_are_folded(output_directory):
    feedback = read_feedback(output_directory, "own-error")
    assert "Skipped sums.ipynb, cell 2" in feedback and "cell 1" not in feedback
    page = (output_directory / "feedback/own-error.html").read_text(encoding="utf-8")
    [folded_html] = re.findall("<details.*?</details>", page, re.DOTALL)
    assert "cell 1" in folded_html and "cell 2" not in folded_html


def test_variable_answers_identify_their_file(variable_output_directory):
    results = read_results(variable_output_directory)
    assert [results[student_id]["score"] for student_id in ("renamed", "beside-handout")] == [2, 2]
    assert results["under-main-guard"]["status"] == "needs-review"


def test_top_level_timeout_is_listed_with_its_setting(variable_output_directory):
    [decision] = read_grades(variable_output_directory)["slow"].decisions
    assert get_failed_tasks(read_results(variable_output_directory)["slow"]).keys() == set(decision.tasks)
    assert (decision.cause, decision.setting) == ("top-level-timeout", "limits.load_seconds = 1.2")


def test_only_exercise_with_faulty_handout_says_repaired(output_directory, variable_output_directory):
    assert "double: repaired" in read_feedback(output_directory, "import")
    for student_id in ("renamed", "slow"):
        assert "repair" not in read_feedback(variable_output_directory, student_id)


def test_adjustments_settle_decisions(output_directory, grades, grader, tmp_path):
    table = tmp_path / "adjustments.csv"
    table.write_text("student,file,dismiss\nbetter-alternative,final.py,\nworse-alternative,old.py,\nimport,,pandas\n")
    grader("adjust", output_directory, "--from", table)
    adjusted_grades = read_grades(output_directory)
    assert [
        (adjusted_grades[student_id].score, adjusted_grades[student_id].questions)
        for student_id in ("better-alternative", "worse-alternative", "import")
    ] == [(2, ()), (1, ()), (1, ())]
