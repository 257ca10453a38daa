"""Grading fails closed when pytest's private API differs from what the adapter expects."""

import re
import shutil
import sys
from pathlib import Path

import _pytest
import pytest

from tests.builders import HANDOUT_SOURCE, read_results, write_class, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="`grade` confines student code only on Linux")

UNITTEST_SUITE = """
import unittest
from sums import double

class DoubleTest(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(21), 42)
"""


def write_modified_pytest(directory, old_pattern, replacement):
    """Write a copy of pytest's private package with `old_pattern` replaced, and return the environment that uses it."""
    package_directory = shutil.copytree(Path(_pytest.__file__).parent, directory / "_pytest")
    replacement_count = 0
    for path in package_directory.rglob("*.py"):
        source, count = re.subn(old_pattern, replacement, path.read_text(encoding="utf-8"))
        if count:
            path.write_text(source, encoding="utf-8")
            replacement_count += count
    assert replacement_count
    return {"PYTHONPATH": f"{directory}:{Path(__file__).parents[3]}"}


@pytest.mark.parametrize(
    ("old_pattern", "replacement", "expected_cause"),
    [
        (r"\b_excinfo\b", "_failures", "`test_failing_unittest` passed, but should have failed"),
        (r"self\.ihook\.pytest_pyfunc_call\(pyfuncitem=self\)", "pass", "`test_failing_function` passed"),
        (r"def addSubTest\(", "def addSubTest(self, *args): pass\n    def unused(", "`test_failing_subtest` passed"),
        (r"\b_setupstate\b", "_setup_stack", "it raised AttributeError"),
        (r"\b_prepareconfig\b", "_create_config", "_prepareconfig"),
    ],
    ids=["unittest", "function", "subtest", "setup state", "configuration"],
)
def test_grade_refuses_incompatible_pytest(tmp_path, grader, old_pattern, replacement, expected_cause):
    course_directory = write_course(tmp_path / "course", suite=UNITTEST_SUITE)
    class_directory = write_class(tmp_path / "class", {"s1": f"{HANDOUT_SOURCE}# edited\n"})
    environment = write_modified_pytest(tmp_path / "packages", old_pattern, replacement)
    command = "grade", class_directory, "--course", course_directory, "--out", tmp_path / "out"
    stderr = grader(*command, env=environment, status=2).stderr
    assert f"self-test failed with pytest {pytest.__version__}" in stderr
    assert expected_cause in stderr
    assert "Traceback" not in stderr
    assert not (tmp_path / "out/results.json").exists()


def test_grade_ignores_pytest_options_in_environment(tmp_path, grader):
    course_directory = write_course(tmp_path / "course", suite=UNITTEST_SUITE)
    class_directory = write_class(tmp_path / "class", {"s1": f"{HANDOUT_SOURCE}# edited\n"})
    environment = {"PYTEST_ADDOPTS": "-k no_such_test", "PYTEST_PLUGINS": "no_such_plugin"}
    grader("grade", class_directory, "--course", course_directory, "--out", tmp_path / "out", env=environment)
    assert read_results(tmp_path / "out")["s1"]["tasks"] == {"DoubleTest.test_double": "wrong"}


def test_check_refuses_incompatible_pytest(tmp_path, grader):
    grader("start", tmp_path / "workspace")
    environment = write_modified_pytest(tmp_path / "packages", r"\b_excinfo\b", "_failures")
    assert "self-test failed" in grader("check", cwd=tmp_path / "workspace", env=environment, status=2).stderr
