"""The public tests and the demos of the bundled exercises."""

import runpy
import sys
from types import ModuleType

import matplotlib
import pytest

from grader.course.declared_bugs import apply_bugs
from tests.test_course.conftest import COURSE, TEST_DIRECTORY, run_public_tests


@pytest.fixture
def run_demo(exercise, monkeypatch):
    module = ModuleType(exercise.name)
    exec(exercise.solution, vars(module))
    monkeypatch.setitem(sys.modules, exercise.name, module)
    monkeypatch.syspath_prepend(exercise.exercise_directory)
    return lambda: runpy.run_path(str(exercise.exercise_directory / "demo.py"))


def test_demo_draws_one_figure(run_demo, monkeypatch):
    matplotlib.use("agg")
    from matplotlib import pyplot

    figures = []
    monkeypatch.setattr(pyplot, "show", lambda: figures.append(pyplot.gcf()))
    run_demo()
    pyplot.close("all")
    [figure] = figures
    assert all(axes.has_data() for axes in figure.axes)


def test_demo_is_skipped_without_matplotlib(run_demo, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(SystemExit) as exit_info:
        run_demo()
    assert not exit_info.value.code and "Skipped" in capsys.readouterr().out


def test_public_tests_accept_alternative_solution(exercise):
    source = (TEST_DIRECTORY / "alternative_solutions" / f"{exercise.name}.py").read_text("utf-8")
    assert run_public_tests(exercise, source).__name__ == exercise.name


@pytest.mark.filterwarnings("ignore")
def test_public_tests_reject_every_declared_bug(exercise):
    for bug in exercise.declared_bugs:
        with pytest.raises(Exception):  # noqa: B017  # a bug may fail an assertion or raise any error
            run_public_tests(exercise, apply_bugs(exercise.solution, [bug]))


@pytest.mark.parametrize(
    ("name", "old_text", "new_text"),
    [
        ("perceptron", "range(max_epochs)", "range(1000)"),
        ("wrangling", "shuffled = np.array(table)", "shuffled = table"),
        ("wrangling", "shuffled = np.array(table)", "shuffled = np.asarray(table)"),
        ("annealing", "rng.random(", "np.random.random("),
    ],
)
def test_public_tests_enforce_readme_rules(name, old_text, new_text):
    exercise = COURSE.get_exercise(name)
    with pytest.raises(AssertionError):
        run_public_tests(exercise, exercise.solution.replace(old_text, new_text))
