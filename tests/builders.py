"""Builders for small courses and submissions, and other utilities that the tests share."""

import io
import json
import time
import zipfile
from textwrap import dedent

# A minimal exercise, unrelated to machine learning: two functions, both of which are wrong in the handout.
DOUBLE_SOURCE = "def double(x):\n    return 2 * x\n"
TOTAL_SOURCE = "def total(xs):\n    return sum(xs)\n"
CORRECT_SOURCE = f"{DOUBLE_SOURCE}\n\n{TOTAL_SOURCE}"
HANDOUT_SOURCE = "def double(x):\n    return x + 2\n\n\ndef total(xs):\n    return max(xs)\n"
SUITE_SOURCE = """
import pytest
from sums import double, total

@pytest.mark.task("double")
def test_double():
    assert double(21) == 42

@pytest.mark.task("total")
def test_total():
    assert total([1, 2, 4]) == pytest.approx(7)
"""


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def write_course(
    directory,
    solution=CORRECT_SOURCE,
    suite=SUITE_SOURCE,
    handout=HANDOUT_SOURCE,
    config="",
    name="sums",
    extra_files=None,
    timeout_seconds=20,
):
    """Write a course with one exercise into `directory`, and return `directory`.

    The default `timeout_seconds` is long enough for any machine. Reduce it only to test code that hangs.
    """
    limits = f"seconds = {timeout_seconds}\nload_seconds = {timeout_seconds}\nmemory_mb = 200\n"
    files = {
        f"solutions/{name}/{name}.py": dedent(solution),
        f"solutions/{name}/test_hidden.py": dedent(suite),
        f"solutions/{name}/exercise.toml": f"{config}\n[limits]\n{limits}",
        f"exercises/{name}/{name}.py": dedent(handout),
    }
    return write_files(directory, files | (extra_files or {}))


def write_class(directory, students, name="sums"):
    """Write one subdirectory per student. `students` maps each ID to source code, or to a dict of files by name."""
    for student_id, submission in students.items():
        files = submission if isinstance(submission, dict) else {f"{name}.py": submission}
        write_files(directory / student_id, files)
    return directory


def read_results(output_directory):
    return {row["student"]: row for row in json.loads((output_directory / "results.json").read_bytes())["results"]}


def get_failed_tasks(row):
    return {task: verdict for task, verdict in row["tasks"].items() if verdict != "passed"}


def make_submission(statements):
    """Return the correct source with the statements in `action` inserted at the start of `total`."""
    body = "".join(f"    {line}\n" for line in dedent(statements).strip().splitlines())
    return f"{DOUBLE_SOURCE}\n\ndef total(xs):\n{body}    return sum(xs)\n"


def make_notebook(*sources, cell_type="code", **cell_fields):
    cells = [
        {
            "cell_type": cell_type,
            "metadata": {},
            "outputs": [],
            "source": source.splitlines(keepends=True),
            **cell_fields,
        }
        for source in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def make_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def iter_writable_memory(process):
    with open(f"/proc/{process.pid}/maps") as maps, open(f"/proc/{process.pid}/mem", "rb", 0) as memory:  # noqa: PTH123
        for address_range, permissions, *_ in map(str.split, maps):
            if permissions.startswith("rw"):
                start, end = (int(address, 16) for address in address_range.split("-"))
                memory.seek(start)
                yield memory.read(end - start)


def wait_until(condition, timeout_seconds=60):
    """Poll `condition` until it returns a true value, and fail the test after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"The condition was not met within {timeout_seconds} s."
        time.sleep(0.01)
