"""The fork server preloads the library modules that the solution uses, and learns nothing else about it."""

import pytest

from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.engine.sandbox.submodule_detection import find_used_submodules
from tests.builders import make_submission, write_course


@pytest.mark.parametrize(
    ("source", "expected_modules"),
    [
        ("from sklearn.tree import DecisionTreeClassifier", ("sklearn.tree",)),
        ("from sklearn import metrics, clone", ("sklearn.metrics",)),
        ("import scipy as sp\nsp.stats.norm", ("scipy.stats",)),
        ("def fit():\n    from scipy.sparse import linalg", ("scipy.sparse.linalg",)),
        ("import sklearn.secret_name, reference.metrics, matplotlib.pyplot", ()),
        ("from . import helper\nimport (", ()),
    ],
)
def test_only_installed_submodules_of_allowed_packages_are_found(source, expected_modules):
    assert find_used_submodules(source, ["sklearn"]) == expected_modules


def test_worker_starts_with_submodule_loaded(tmp_path):
    solution = make_submission("import sys; assert 'numpy.polynomial' in sys.modules; import numpy.polynomial")
    with start_exercise_runner(Course(write_course(tmp_path, solution)).get_exercise("sums")) as runner:
        assert runner.solution_result.get_task_verdicts() == {"double": "passed", "total": "passed"}
