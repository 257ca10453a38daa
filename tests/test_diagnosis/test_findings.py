"""End-to-end tests of findings, on a small course that is unrelated to machine learning."""

import json

import pytest

from tests.builders import read_results, write_class, write_course

HIDDEN_INPUT = "8675309"
CORRECT_SOURCE = """import numpy as np


def total(xs):
    return sum(xs)


def mean(xs):
    return total(xs) / len(xs)


def doubled(table):
    return 2 * np.array(table)
"""
TEST_SUITE = f"""
import numpy as np
import pytest
from sums import doubled, mean, total

@pytest.mark.task("total")
def test_total():
    xs = [{HIDDEN_INPUT}, 2, 4]
    assert total(xs) == {HIDDEN_INPUT} + 6
    assert xs == [{HIDDEN_INPUT}, 2, 4]

@pytest.mark.task("mean")
def test_mean():
    assert mean([1, 2, 4]) == pytest.approx(7 / 3)

@pytest.mark.task("doubled")
def test_doubled():
    assert np.asarray(doubled([[1, 2, 3], [4, 5, 6]])).tolist() == [[2, 4, 6], [8, 10, 12]]
"""
DECLARED_BUGS = """
bugs = [
    {label = "skips-first", function = "total", old = "sum(xs)", new = "sum(xs[1:])", hints = ["a", "b", "c"]},
    {label = "mean-skips-first", function = "mean", old = "total(xs)", new = "sum(xs[1:])", hints = ["a", "b", "c"]},
    {label = "adds-two", function = "doubled", old = "2 *", new = "2 +", hints = ["a", "b", "c"]},
    {label = "adds-two-again", function = "doubled", old = "2 *", new = "1 + 1 +", hints = ["a", "b", "c"]},
]
"""


def replace_total_body(*lines):
    return CORRECT_SOURCE.replace("return sum(xs)", "\n    ".join(lines))


def build_notebook(code, markdown):
    cells = [
        {"cell_type": "code", "metadata": {}, "source": code},
        {"cell_type": "markdown", "metadata": {}, "source": markdown},
    ]
    return {"sums.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})}


DOUBLED_OFFSET = CORRECT_SOURCE.index("def doubled")
# Maps a student id to the submission and its expected finding labels.
FINDING_CASES = {
    "right": (CORRECT_SOURCE, []),
    "right-with-dead-code": (f"{CORRECT_SOURCE}\n\ndef unused():\n    return np.float(1)\n", []),
    "removed": (replace_total_body("return np.int(sum(xs))"), ["removed-name"]),
    "no-return": (CORRECT_SOURCE.replace("return 2", "2"), ["missing-return"]),
    "in-place": (replace_total_body("xs.sort()", "return sum(xs)"), ["changed-input"]),
    "turned": (CORRECT_SOURCE.replace("(table)\n", "(table).T\n"), ["transposed"]),
    "flat": (CORRECT_SOURCE.replace("(table)\n", "(table).ravel()\n"), ["wrong-shape"]),
    "prose": (
        build_notebook(CORRECT_SOURCE[:DOUBLED_OFFSET], CORRECT_SOURCE[DOUBLED_OFFSET:]),
        ["answer-in-text-cell"],
    ),
    "import-inside": (replace_total_body("import sklearn", "return sum(xs)"), ["forbidden-import"]),
    "import-on-top": ("import sklearn\n" + replace_total_body("return sklearn.total(xs)"), ["forbidden-import"]),
    "array-method": (replace_total_body("return xs.sum()"), ["arrays-only"]),
    "array-arithmetic": (CORRECT_SOURCE.replace("2 * np.array(table)", "table / 0.5"), ["arrays-only"]),
    "list-repetition": (CORRECT_SOURCE.replace("2 * np.array(table)", "2 * table"), ["arrays-only"]),
    "array-method-and-wrong": (replace_total_body("return xs.max()"), []),
    "sort-result": (replace_total_body("ordered = list(xs).sort()", "return sum(ordered)"), ["in-place-result"]),
    "shuffle-result": (replace_total_body("return sum(np.random.shuffle(list(xs)))"), ["in-place-result"]),
    "unused-sort-result": (replace_total_body("unused = list(xs).sort()", "return sum(None)"), []),
    "numpy-sort": (replace_total_body("xs = np.sort(xs)", "return xs + None"), []),
    "append-for-effect": (replace_total_body("ys = []", "[ys.append(x) for x in xs]", "return ys + None"), []),
    "dedented-return": (replace_total_body("result = sum(xs)\nreturn result"), ["cut-short"]),
    "dedented-middle": (replace_total_body("result = 0\nresult += sum(xs)", "return result"), ["cut-short"]),
    "misindented-script": (replace_total_body("return max(xs)\nxs = [1]", "print(xs)"), []),
    "indented-return": (replace_total_body("n = 0", "for x in xs:", "    n += x", "    return n"), ["return-in-loop"]),
    "unknown-mistake": (replace_total_body("return max(xs)"), []),
    "two-bugs-fit": (CORRECT_SOURCE.replace("2 *", "2 +"), []),
    "passed-on": (replace_total_body("_, *rest = xs", "return sum(rest)"), ["skips-first"]),
    "own-mistake": (CORRECT_SOURCE.replace("total(xs) /", "(total(xs) - xs[0]) /"), ["mean-skips-first"]),
    "both": (
        replace_total_body("return sum(xs[1:])").replace("total(xs) /", "sum(xs[1:]) /"),
        ["skips-first", "mean-skips-first"],
    ),
}
# Bodies of `total` that try to leak the hidden input into the feedback.
LEAK_ATTEMPTS = {
    "raises": "raise ValueError(xs)",
    "names-an-error": "raise type(f'E{xs[0]}', (Exception,), {})()",
    "imports": "__import__(f'm{xs[0]}')",
    "warns": "raise DeprecationWarning(xs)",
    "asks-numpy": "getattr(np, f'float{xs[0]}')",
    "names-a-class": "return type(f'C{xs[0]}', (), {'__radd__': print, '__eq__': print})()",
    "makes-a-shape": "return np.broadcast_to(0, (xs[0], 0))",
    "compiles": "exec(compile('np.float', f'f{xs[0]}.py', 'exec'))",
    "renames-itself": "total.__name__ = total.__qualname__ = f'f{xs[0]}'",
}


@pytest.fixture(scope="module")
def output_directory(grader, tmp_path_factory):
    directory = tmp_path_factory.mktemp("findings")
    course = write_course(
        directory / "course", CORRECT_SOURCE, TEST_SUITE, replace_total_body("return 0"), DECLARED_BUGS
    )
    submissions = {student: submission for student, (submission, _) in FINDING_CASES.items()}
    submissions |= {student: replace_total_body(body) for student, body in LEAK_ATTEMPTS.items()}
    grader("grade", write_class(directory / "class", submissions), "--course", course, "--out", directory / "out")
    return directory / "out"


@pytest.mark.parametrize("student", FINDING_CASES)
def test_submission_gets_expected_finding_labels(output_directory, student):
    row = read_results(output_directory)[student]
    assert (row["status"], row["findings"]) == ("graded", FINDING_CASES[student][1])


def test_removed_name_finding_includes_replacement(output_directory):
    assert "Its successor is `int`" in (output_directory / "feedback/removed.txt").read_text("utf-8")


@pytest.mark.parametrize("student", LEAK_ATTEMPTS)
def test_feedback_does_not_leak_hidden_input(output_directory, student):
    assert read_results(output_directory)[student]["tasks"]["total"] != "passed"
    pages = [path.read_text("utf-8") for path in (output_directory / "feedback").glob(f"{student}.*")]
    assert pages
    assert HIDDEN_INPUT not in "".join([*pages, *read_results(output_directory)[student]["findings"]])
    assert HIDDEN_INPUT in (output_directory / f"staff/{student}.html").read_text("utf-8")
