"""A fault of the machine leaves a submission ungraded, and a submission cannot imitate one."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from grader.core.errors import MachineFaultError
from grader.course.exercise import Course
from grader.engine.runner.startup import start_exercise_runner
from grader.submission.compiler import compile_script
from tests.builders import CORRECT_SOURCE, make_submission, read_results, wait_until, write_class, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses the confinement of Linux")

WRITES_8_MB = "open('a', 'wb').write(bytes(2**23))"


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="class")
def runner(course_directory):
    with start_exercise_runner(Course(course_directory).get_exercise("sums"), "kernel") as runner:
        yield runner


def get_total_verdict(runner, statements):
    return runner.run_tests(compile_script("sums", make_submission(statements))).get_task_verdicts()["total"]


@pytest.mark.parametrize(
    ("statements", "expected_verdicts"),
    [
        ("import errno, os; raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", {"raised"}),
        ('raise RuntimeError("can\'t start new thread")', {"raised"}),
        ("files = [open('a', 'w') for _ in range(99)]", {"raised"}),
        ("open('a', 'wb').write(bytes(2**26 + 2**20))", {"raised", "memory"}),
        (
            "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(3)]\nfor file in files: file.truncate(2**25)\ntime.sleep(60)",
            {"memory"},
        ),
        ("import os, time; os.closerange(3, 48); time.sleep(60)", {"crashed"}),
    ],
    ids=["forged-disk", "forged-threads", "own-descriptors", "own-file-size", "own-unlinked-files", "closed-socket"],
)
def test_forged_fault_or_exhausted_quota_is_graded(runner, statements, expected_verdicts):
    assert get_total_verdict(runner, statements) in expected_verdicts


def test_worker_killed_by_system_is_machine_fault(runner):
    def kill_worker():
        [fork_server] = [child for child in psutil.Process().children() if "fork_server" in " ".join(child.cmdline())]
        wait_until(Path(fork_server.cwd(), "started").exists)
        os.kill(fork_server.children()[0].pid, signal.SIGKILL)

    killer = threading.Thread(target=kill_worker)
    killer.start()
    with pytest.raises(MachineFaultError, match="killed the worker"):
        get_total_verdict(runner, "import time; open('started', 'w').close(); time.sleep(60)")
    killer.join()
    assert get_total_verdict(runner, "return 0") == "wrong"


def test_full_disk_gives_error_and_next_run_grades_again(course_directory, tmp_path, grader):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs a mount namespace")
    submissions = {
        "correct": CORRECT_SOURCE,
        "wrong": make_submission("return 0"),
        "writes": make_submission(WRITES_8_MB),
        "catches": make_submission(f"try: {WRITES_8_MB}\nexcept OSError: return 0"),
        "top-level": f"factor = {WRITES_8_MB}\n" + make_submission("factor"),
    }
    small_directory, output_directory = tmp_path / "small", tmp_path / "out"
    small_directory.mkdir()
    class_directory = write_class(tmp_path / "class", submissions)
    arguments = ["grade", class_directory, "--course", course_directory, "--jobs", "1", "--out", output_directory]
    script = 'mount -t tmpfs -o size=4m tmpfs "$TMPDIR" && exec "$@"'
    output = subprocess.check_output(
        ["unshare", "-m", "sh", "-c", script, "sh", sys.executable, "-m", "grader", *arguments],
        env=os.environ | {"TMPDIR": str(small_directory)},
        text=True,
    )
    assert "No space left on device" in output
    outcomes = {student: (row["status"], row["score"]) for student, row in read_results(output_directory).items()}
    expected_errors = dict.fromkeys(("writes", "catches", "top-level"), ("error", None))
    assert outcomes == {"correct": ("graded", 2), "wrong": ("graded", 1), **expected_errors}
    assert "3 graded now, 2 unchanged" in grader(*arguments).stdout
    assert [read_results(output_directory)[student]["score"] for student in expected_errors] == [2, 2, 2]
