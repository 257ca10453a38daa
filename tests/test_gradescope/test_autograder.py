"""Tests that run the bundle's scripts as root in a temporary copy of Gradescope's autograder directory."""

import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Gradescope runs as root on Linux")

EXEC_WITHOUT_LANDLOCK_SCRIPT = f"""
import os, sys, pyseccomp as seccomp
syscall_filter = seccomp.SyscallFilter(seccomp.ALLOW)
for syscall in ("landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"):
    syscall_filter.add_rule(seccomp.ERRNO({errno.ENOSYS}), syscall)
syscall_filter.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
FILE_ACCESS_PROBE_TEMPLATE = """
import ctypes, os, decimal, numpy.polynomial, tempfile
def probe():
    found = []
    for path in {paths!r}:
        for flags in (os.O_RDONLY, os.O_WRONLY):
            if ctypes.CDLL(None).open(path.encode(), flags) >= 0:  # the audit hook would refuse Python's `open`
                found.append(path)
    tempfile.TemporaryFile().close()
    open("notes.txt", "w").close()
    return [f"user {{os.getuid()}} opened {{len(found)}} of {{len({paths!r})}}", *found]
"""
DATA_TAMPERING_SOURCE = """
def stored():
    import os
    if os.access("tables/numbers.txt", os.W_OK):
        Path("tables/numbers.txt").write_text("0")
    else:
        import ctypes
        ctypes.CDLL(None).rename(b"tables", b"old")
        os.mkdir("new")
        Path("new/numbers.txt").write_text("0")
        ctypes.CDLL(None).rename(b"new", b"tables")
    return 0
"""


@pytest.fixture(scope="module")
def solution_source(course_directory):
    return (course_directory / "solutions/sums/sums.py").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def handout_source(course_directory):
    return (course_directory / "exercises/sums/sums.py").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def autograder_directory(grader, course_directory, handout_source, tmp_path_factory):
    build_directory = tmp_path_factory.mktemp("build")
    handouts = {"one@example.edu": handout_source, "0042": handout_source.replace("min(", "max(")}
    variants = {
        student_id: {"bugs": [], "handout": handout, "failing": [], "renames": {}}
        for student_id, handout in handouts.items()
    }
    answer_key = {"format": 1, "exercise": "sums", "digest": "out of date", "variants": variants}
    (build_directory / "key.json").write_text(json.dumps(answer_key))
    bundle_path = build_directory / "sums.zip"
    grader("gradescope", "sums", "--course", course_directory, "--variants", build_directory, "--out", bundle_path)
    # pytest's temporary directories are not accessible to other users.
    with tempfile.TemporaryDirectory() as temporary_directory:
        Path(temporary_directory).chmod(0o755)
        autograder_directory = Path(temporary_directory, "auto grader")
        with zipfile.ZipFile(bundle_path) as archive:
            archive.extractall(autograder_directory / "source")
        Path(shutil.copy(autograder_directory / "source/run_autograder", autograder_directory)).chmod(0o755)
        assert "The solution passes" in run_command("/bin/bash", autograder_directory / "source/setup.sh")
        yield autograder_directory


def run_command(*command, allow_landlock=False, status=0):
    prefix = [] if allow_landlock else [sys.executable, "-c", EXEC_WITHOUT_LANDLOCK_SCRIPT]
    process = subprocess.run([*prefix, *command], capture_output=True, encoding="utf-8", timeout=280)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout + process.stderr


def run_autograder(autograder_directory, source, users=({"email": "One@Example.edu"},), filename="sums.py", **options):
    """Submit `source`, and return the parsed results.json and the autograder's output."""
    for directory in (autograder_directory / "submission", autograder_directory / "results"):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        directory.chmod(0o777)
    (autograder_directory / "submission" / filename).write_text(source, encoding="utf-8")
    (autograder_directory / "submission_metadata.json").write_text(json.dumps({"id": 1, "users": users}))
    (autograder_directory / "source").chmod(0o755)
    output = run_command(autograder_directory / "run_autograder", **options)
    return json.loads((autograder_directory / "results/results.json").read_text()), output


def test_private_files_and_results_are_inaccessible_without_landlock(autograder_directory, handout_source):
    private_paths = [
        "source/course/solutions/sums/test_hidden.py",
        "source/course/solutions/sums/sums.py",
        "source/key.json",
        "source/site-packages/reference/metrics.py",
        "source/site-packages/toolz/__init__.py",
        "results/results.json",
        "submission_metadata.json",
    ]
    probe_source = FILE_ACCESS_PROBE_TEMPLATE.format(paths=[str(autograder_directory / path) for path in private_paths])
    results, output = run_autograder(autograder_directory, handout_source + probe_source)
    assert all((autograder_directory / path).exists() for path in private_paths)
    assert "Confined by seccomp+user." in output
    assert "user 65534 opened 0 of 7" in results["output"]
    assert results["score"] == 0


def test_submission_cannot_modify_data_that_hidden_tests_read(autograder_directory, solution_source):
    results, _ = run_autograder(autograder_directory, solution_source + DATA_TAMPERING_SOURCE)
    assert results["score"] == 8
    assert [test["name"] for test in results["tests"] if test.get("status") == "failed"] == [
        "test_stored: still to repair"
    ]


def test_solution_gets_max_score_with_available_confinement(autograder_directory, solution_source):
    results, _ = run_autograder(autograder_directory, solution_source, allow_landlock=True)
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) == 10


def test_hidden_tests_show_only_titles_and_verdicts_until_published(autograder_directory, solution_source):
    failing_source = solution_source + "\ndef total(values):\n    print(values)\n    raise KeyError(values)\n"
    results, _ = run_autograder(
        autograder_directory, failing_source, users=[{"email": "two@example.edu", "sid": "0042"}]
    )
    assert results["score"] == 2.5  # `largest` has no bug in this variant
    [full_feedback] = [test for test in results["tests"] if test["visibility"] != "visible"]
    assert full_feedback["visibility"] == "after_published"
    assert "424242" not in json.dumps(results)
    results["tests"].remove(full_feedback)
    assert results["tests"][0]["output"] == "Adds up. (raised an error)"
    for private_text in ("SECRET-HINT", "KeyError", "line "):
        assert private_text in full_feedback["output"]
        assert private_text not in json.dumps(results)


@pytest.mark.parametrize(
    ("options", "expected_reason"),
    [
        ({"users": [{"email": "three@example.edu", "sid": None}]}, "No variant was made"),
        ({"users": [{"email": "one@example.edu"}, {"sid": "0042"}]}, "different variants"),
    ],
)
def test_ungradable_submission_gets_reason_and_no_score(
    autograder_directory, solution_source, options, expected_reason
):
    results, _ = run_autograder(autograder_directory, solution_source, **options)
    assert expected_reason in results["output"]
    assert not results.keys() & {"score", "tests"}


@pytest.mark.parametrize(
    ("filename", "expected_reason"), [("essay.pdf", "There is no sums.py"), ("sums.zip", "damaged")]
)
def test_missing_or_unreadable_work_scores_zero_with_reason(
    autograder_directory, solution_source, filename, expected_reason
):
    results, _ = run_autograder(autograder_directory, solution_source, filename=filename)
    assert results["score"] == 0 and expected_reason in results["output"] and "submit again" in results["output"]


def test_autograder_fails_when_worker_cannot_read_python_runtime(autograder_directory, solution_source):
    (autograder_directory / "runtime").chmod(0o700)
    try:
        results, output = run_autograder(autograder_directory, solution_source, status=2)
    finally:
        (autograder_directory / "runtime").chmod(0o755)
    assert "cannot safely run as the user nobody" in output
    assert "score" not in results
