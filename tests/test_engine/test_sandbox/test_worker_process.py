"""The messages that describe how a worker ended."""

import os
import sys

import pytest

from grader.core.errors import GraderError
from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import CORRECT_SOURCE, make_submission, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux signal numbers")

SEGMENTATION_FAULT = "import ctypes; ctypes.string_at(0)"


@pytest.fixture(params=["with fork", "without fork"])
def runner(request, tmp_path):
    exercise = Course(write_course(tmp_path)).get_exercise("sums")
    with pytest.MonkeyPatch.context() as monkeypatch:
        if request.param == "without fork":
            monkeypatch.delattr(os, "fork")
        runner = start_exercise_runner(exercise)
    with runner:
        yield runner


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        (SEGMENTATION_FAULT, "The worker process exited with signal 11 (SIGSEGV) during `total`."),
        ("import os; os._exit(3)", "The worker process exited with status 3 during `total`."),
        (
            "import os, time; os.closerange(3, 48); time.sleep(600)",
            "The worker process closed its connection or was killed during `total`.",
        ),
    ],
    ids=["signal", "status", "closed"],
)
def test_crash_message_names_exit_code_and_call(runner, statement, expected_message):
    double_result, total_result = runner.run_tests(
        compile_script("sums", make_submission(statement))
    ).get_test_results()
    assert double_result.verdict == "passed"
    assert (total_result.verdict, total_result.detail.message) == ("crashed", expected_message)
    assert not runner.run_tests(compile_script("sums", CORRECT_SOURCE)).get_failed_tasks()


def test_crash_during_import_skips_only_that_statement(runner):
    result = runner.run_tests(compile_script("sums", f"{SEGMENTATION_FAULT}\n{CORRECT_SOURCE}"))
    [skipped] = result.skipped
    assert skipped.message == "The worker process exited with signal 11 (SIGSEGV) during import."
    assert not result.get_failed_tasks()


@pytest.mark.parametrize(
    ("statement", "timeout_seconds", "expected_pattern"),
    [
        ("while True: pass", 0.3, r"within 0\.3 s\..* increase `limits\.seconds`"),
        ("bytearray(2**30)", 20, r"more than 200 MB.* increase `limits\.memory_mb`"),
    ],
    ids=["timeout", "memory"],
)
def test_solution_over_limit_names_setting(tmp_path, statement, timeout_seconds, expected_pattern):
    course_directory = write_course(tmp_path, make_submission(statement), timeout_seconds=timeout_seconds)
    with pytest.raises(GraderError, match=expected_pattern):
        start_exercise_runner(Course(course_directory).get_exercise("sums"))
