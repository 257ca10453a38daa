"""A hint names a mistake only if the code has it now."""

import json
import shutil
from pathlib import Path

import pytest

from grader.course.exercise import Course
from grader.workspace.checker import Checker
from grader.workspace.exercise_directory import ExerciseDirectory
from grader.workspace.hints import get_next_hint
from grader.workspace.readme_rules import select_rules
from tests.builders import write_course

COURSE = Course(Path(__file__).parents[2])
METRICS = COURSE.get_exercise("metrics")
PRECISION_HINT = "This is precision"


def define_ratio(name, numerator, denominator):
    return (
        f"def {name}(a, b):\n    tp, fp, fn, tn = confusion_counts(a, b)\n"
        f"    return ({numerator}) / ({denominator}) if {denominator} else 0.0\n"
    )


@pytest.fixture
def get_hints(tmp_path):
    """Return a function that appends code to the solution of `metrics`, and returns the text of three hints."""
    directory = shutil.copytree(METRICS.exercise_directory, tmp_path / "metrics")
    with Checker(ExerciseDirectory.from_path(directory)) as checker:

        def get_hint_texts(code, base=METRICS.solution):
            (directory / "metrics.py").write_text(f"{base}\n\n{code}", encoding="utf-8")
            report, levels, texts = checker.check_saved_files(include_hints=True), {}, []
            for _ in range(3):
                lines, levels = get_next_hint(report, levels)
                texts.append("\n".join(map(str, lines)))
            return texts

        yield get_hint_texts


@pytest.mark.parametrize(
    ("code", "expected_text"),
    [
        (define_ratio("recall", "tp", "fp + tp"), PRECISION_HINT),
        ("recall = lambda a, b: precision(a, b)", PRECISION_HINT),
        (define_ratio("precision", "tp + tn", "len(a)"), "This is accuracy"),
        (define_ratio("precision", "tp", "tp + fn"), "This is recall"),
    ],
)
def test_hint_names_mistake_in_rewritten_code(get_hints, code, expected_text):
    first_hint, *_, last_hint = get_hints(code)
    assert expected_text not in first_hint and expected_text in last_hint


@pytest.mark.parametrize(
    "code",
    [
        define_ratio("recall", "tp", "tp + tn"),
        define_ratio("recall", "tn", "tn + fp + 1"),  # equals the precision of the README's example alone
        define_ratio("recall", "fn", "tp + fn"),
        "def recall(a, b):\n    return 2 / 3",
        "def recall(a, b):\n    return undefined_name",
        "def recall(a, b):\n    sum(a)",
    ],
)
def test_hint_gives_call_and_rule_for_another_mistake(get_hints, code):
    for hint in get_hints(code):
        assert "known mistake" not in hint and PRECISION_HINT not in hint
        assert "recall([" in hint and "what share was found?" in hint


def test_hint_says_that_handout_failure_is_gone(get_hints):
    assert "`recall` failed in the handout is gone" in get_hints(define_ratio("recall", "tp", "tp + tn"))[0]


def test_hint_does_not_describe_removed_name_after_its_replacement(get_hints):
    hints = get_hints("", base=METRICS.handout.replace("np.float(correct)", "np.flaot(correct)"))
    assert "`np.float`" not in "".join(hints)


def test_hint_blames_callee_only_if_its_own_task_fails(get_hints):
    assert "changed places" not in "".join(get_hints(define_ratio("specificity", "tn", "tn + fn")))


def test_first_hint_does_not_repeat_location():
    for exercise in COURSE.exercises:
        assert not [bug.label for bug in exercise.declared_bugs if bug.hints[0].startswith("Look")]


def test_variant_hints_follow_current_code(tmp_path, grader, run_cli, monkeypatch):
    solution = "def total(xs):\n    result = 0\n    for x in xs:\n        result += x\n    return result\n"
    suite = "from sums import total\n\ndef test_total():\n    assert total([1, 2, 4]) == 7\n"
    config = 'bugs = [{label = "a", function = "total", old = "+=", new = "-=", hints = ["Look at `total`.", "?!"]}]'
    course = write_course(
        tmp_path / "course", solution, suite, solution, config, extra_files={"exercises/sums/test_public.py": suite}
    )
    grader("variants", "sums", "--course", course, "--count", 1, "--bugs", 1, "--out", tmp_path / "out", "--jobs", 1)
    monkeypatch.chdir(tmp_path / "out/handouts/s001")
    [bug] = json.loads(Path("manifest.json").read_bytes())["hints"]
    first_hint = run_cli("hint")
    assert bug["hints"][1] in first_hint and bug["hints"][0] not in first_hint
    Path("sums.py").write_text("def total(xs):\n    return sum(xs) * 100\n")
    hint = run_cli("hint")
    assert "is gone" in hint and not any(text in hint for text in bug["hints"])


def test_hint_compares_with_handout_beyond_public_inputs(tmp_path, grader, run_cli, monkeypatch):
    solution = "def shift(xs, offset):\n    return [int(x + offset > 0) for x in xs]\n"
    suite = "from sums import shift\n\ndef test_shift():\n    assert shift([1, 5], -2) == [0, 1]\n"
    config = """handout = ["a"]
bugs = [{label = "a", function = "shift", old = "x + offset", new = "x", hints = ["The offset is ignored."]}]"""
    write_course(tmp_path, solution, suite, solution, config, extra_files={"exercises/sums/test_public.py": suite})
    (tmp_path / "exercises/sums/sums.py").unlink()
    grader("build", "--course", tmp_path, "--jobs", 1)
    monkeypatch.chdir(shutil.copytree(tmp_path / "exercises/sums", tmp_path / "work/sums"))
    Path("sums.py").write_text(solution.replace("x + offset > 0", "0 < x"))
    assert "The offset is ignored." in run_cli("hint")
    Path("sums.py").write_text(solution.replace("x + offset", "x - offset"))  # also gives [1, 1] in the test
    assert "The offset is ignored." not in run_cli("hint")


def test_check_labels_shapes(tmp_path, run_cli, monkeypatch):
    exercise = COURSE.get_exercise("wrangling")
    monkeypatch.chdir(shutil.copytree(exercise.exercise_directory, tmp_path / "wrangling"))
    Path("wrangling.py").write_text(exercise.solution.replace("return shuffled", "return shuffled[1:]"))
    output = run_cli("check", status=1)
    assert "Got       shape (14, 2)" in output and "Expected  shape (15, 2)" in output


def test_rules_come_from_conventions_and_not_from_examples():
    readme = (COURSE.get_exercise("perceptron").exercise_directory / "README.md").read_text("utf-8")
    rule, *_ = select_rules(readme, "train", "Training ends after `max_epochs` epochs, even if mistakes remain.")
    assert rule.startswith("`train` starts from weights") and rule.endswith("returns the latest model.")
