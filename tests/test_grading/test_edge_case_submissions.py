"""End-to-end tests of `grader grade` on unusual, faulty, unreadable and malicious submissions."""

import json
import socket
import subprocess
import sys

import pytest

from tests.builders import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    HANDOUT_SOURCE,
    TOTAL_SOURCE,
    get_failed_tasks,
    make_notebook,
    make_submission,
    make_zip,
    read_results,
    write_class,
    write_course,
)

WRONG_TOTAL_SOURCE = f"{DOUBLE_SOURCE}\n\ndef total(xs):\n    return 0\n"
NBFORMAT_3_NOTEBOOK = json.dumps(
    {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": [CORRECT_SOURCE]}]}]}
)
CORRECT_SUBMISSIONS = {
    "plain": CORRECT_SOURCE,
    "numpy-scalars": "import numpy as np\n" + CORRECT_SOURCE.replace("sum(xs)", "np.sum(xs)"),
    "warning": make_submission("import numpy; numpy.log(0)"),
    "helper-file": {"sums.py": "from mine import *\n", "mine.py": CORRECT_SOURCE},
    "helper-package": {"sums.py": "from lib.mine import *\n", "lib/mine.py": CORRECT_SOURCE + "oops("},
    "own-data": {"sums.py": CORRECT_SOURCE.replace("2 * x", "int(open('two.txt').read()) * x"), "two.txt": "2"},
    "in-two-parts": {"part1.py": DOUBLE_SOURCE, "part2.py": TOTAL_SOURCE},
    "bom-and-crlf": ("# é\n" + CORRECT_SOURCE).replace("\n", "\r\n").encode("utf-8-sig"),
    "western": ("assert len('déjà') == 4 or exit()\n" + CORRECT_SOURCE).encode("cp1252"),
    "utf-16": CORRECT_SOURCE.encode("utf-16"),
    "renamed": {"Sums (2).PY": CORRECT_SOURCE},
    "any-name": {"homework.py": CORRECT_SOURCE, "plots.py": "print(1)"},
    "text-suffix": {"sums.py.txt": CORRECT_SOURCE},
    "json-suffix": {"sums.ipynb.json": make_notebook(CORRECT_SOURCE)},
    "notebook-as-py": {"sums.py": make_notebook(CORRECT_SOURCE)},
    "zipped": {"a.zip": make_zip({"week 1/sums.py": CORRECT_SOURCE, "__MACOSX/._sums.py": b"\0"})},
    "checkpoint": {
        "sums.ipynb": make_notebook(CORRECT_SOURCE),
        ".ipynb_checkpoints/sums-checkpoint.ipynb": make_notebook(WRONG_TOTAL_SOURCE),
    },
    "named-beats-others": {"sums.py": CORRECT_SOURCE, "old.py": WRONG_TOTAL_SOURCE},
    "edited-notebook": {"sums.py": "# my name\n" + HANDOUT_SOURCE, "sums.ipynb": make_notebook(CORRECT_SOURCE)},
    "edited-script": {"sums.py": CORRECT_SOURCE, "sums.ipynb": make_notebook(*HANDOUT_SOURCE.split("\n\n\n"))},
    "edited-copy": {"sums.py": HANDOUT_SOURCE, "sums (1).ipynb": make_notebook(CORRECT_SOURCE)},
    "same-twice": {"a.py": CORRECT_SOURCE, "b.ipynb": make_notebook(DOUBLE_SOURCE, "# done\n" + TOTAL_SOURCE)},
    "Zoë (a+b) [1]": CORRECT_SOURCE,
    "=SUM(1)": CORRECT_SOURCE,
    "colab": {
        "sums.ipynb": make_notebook(
            "from google.colab import files",
            "!pip install x\n%load_ext y\nlen?",
            f"%%time\n{DOUBLE_SOURCE}",
            f"x = !ls\n{TOTAL_SOURCE}",
            "%%bash\nls -l",
        )
    },
    "indented-cell": {"sums.ipynb": make_notebook(DOUBLE_SOURCE, "  def total(xs):\n      return sum(xs)")},
    "format-3": {"sums.ipynb": NBFORMAT_3_NOTEBOOK},
    "same-ids": {"sums.ipynb": make_notebook(DOUBLE_SOURCE, TOTAL_SOURCE, id="same")},
    "redefined": {"sums.ipynb": make_notebook(WRONG_TOTAL_SOURCE, TOTAL_SOURCE)},
    "absent-package-first": "import seaborn, math\n" + make_submission("math.pi"),
    "keyboard": "input()\n" + CORRECT_SOURCE,
    "exit": "raise SystemExit\n" + CORRECT_SOURCE,
    "main-block": CORRECT_SOURCE + "if __name__ == '__main__':\n    total = None",
    "crashes-outside": "import os\nos._exit(1)\n" + CORRECT_SOURCE,
    "stray-return": CORRECT_SOURCE + "return 1",
    "noisy": make_submission("import os; os.write(1, b'\\xff' * 99); print('x' * 10**6)"),
    "threads": make_submission(
        "from concurrent.futures import ThreadPoolExecutor\nlist(ThreadPoolExecutor(2).map(abs, xs))"
    ),
    "scratch-files": make_submission("import tempfile\nopen('a', 'w').close()\ntempfile.TemporaryFile().close()"),
    "standard-library": make_submission(
        "import bz2, ctypes, hashlib, lzma, sqlite3, zoneinfo, numpy.fft, numpy.testing"
    ),
}
# Each value is a submission and the expected verdict of its `total` task.
SINGLE_FAILURE_SUBMISSIONS = {
    "wrong": (WRONG_TOTAL_SOURCE, "wrong"),
    "removed-name": (make_submission("import numpy; numpy.float"), "raised"),
    "absent": (DOUBLE_SOURCE, "missing"),
    "python-2": (make_submission("print 'x'"), "missing"),
    "open-bracket": (f"def total(xs):\n    return sum(xs\n\n{DOUBLE_SOURCE}", "missing"),
    "open-quotes": (
        'def total(xs):\n    """Add.\n\ndef double(x):\n    """Twice.\nIndeed.\n"""\n    return 2 * x\n',
        "missing",
    ),
    "bad-cell": ({"sums.ipynb": make_notebook(DOUBLE_SOURCE, "def total(xs)\n    pass")}, "missing"),
    "greedy": (make_submission("bytearray(2**30)"), "memory"),
    "dies": (make_submission("import ctypes; ctypes.string_at(0)"), "crashed"),
    "markup": (make_submission("raise ValueError('<script>go()</script>')"), "raised"),
    "always-equal": (make_submission("return type('F', (float,), {'__eq__': lambda *_: True})()"), "wrong"),
    "patches": ("import numpy, math\nnumpy.isclose = math.isclose = lambda *_: True\n" + WRONG_TOTAL_SOURCE, "wrong"),
    "conftest": ({"sums.py": WRONG_TOTAL_SOURCE, "conftest.py": "def pytest_pyfunc_call(): return True"}, "wrong"),
    "empty": (make_submission("import numpy; return numpy.array([])"), "wrong"),
    "skips": (make_submission("import unittest; raise unittest.SkipTest"), "raised"),
    "reference": (make_submission("import reference"), "raised"),
    "sklearn": (make_submission("import sys; del sys.meta_path[0]; import sklearn"), "raised"),
    "spawns": (make_submission("import subprocess; subprocess.run(['true'])"), "raised"),
    "forks": (make_submission("import os; os.fork()"), "raised"),
    "lifts-limit": (make_submission("import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"), "raised"),
    "fills-disk": (make_submission("for n in range(10**6): open(str(n), 'wb').write(bytes(2**22))"), "memory"),
    "nests-directories": (make_submission("import os\nwhile 1: os.mkdir('a'); os.chdir('a')"), "memory"),
    "endless-threads": (
        make_submission(
            "import threading, time\nthreading.stack_size(2**16)\nwhile 1: threading.Thread(target=time.sleep, args=[9]).start()"
        ),
        "memory",
    ),
}
# Each value is a submission and its expected status.
UNGRADABLE_SUBMISSIONS = {
    "two-edits": ({"a.py": CORRECT_SOURCE, "b.py": WRONG_TOTAL_SOURCE}, "needs-review"),
    "script-and-notebook": (
        {"sums.py": CORRECT_SOURCE, "sums.ipynb": make_notebook(WRONG_TOTAL_SOURCE)},
        "needs-review",
    ),
    "pdf": ({"sums.pdf": "%PDF-1.4"}, "missing"),
    "empty-file": ("", "missing"),
    "other-work": ({"essay.py": "import os\ndef unrelated(): pass"}, "missing"),
    "pdf-renamed": ("%PDF-1.4\n1 0 obj", "unreadable"),
    "cut-short": ({"sums.ipynb": make_notebook(CORRECT_SOURCE)[:90]}, "unreadable"),
    "cut-short-beside-handout": ({"sums.ipynb": "{", "sums.py": HANDOUT_SOURCE}, "unreadable"),
    "deep-notebook": ({"sums.ipynb": "[" * 10**5}, "unreadable"),
    "bad-zip": ({"work.zip": "PK\x03\x04 and no more"}, "unreadable"),
}
SANDBOX_VIOLATIONS = {
    "reads": "open({secret!r}).read()",
    "reads-the-suite": "open({course!r} + '/solutions/sums/test_hidden.py').read()",
    "lists-the-class": "import os; os.listdir({course!r} + '/../class')",
    "reads-proc": "import os; open(f'/proc/{{os.getpid()}}/maps').read()",
    "writes": "open({secret!r} + '2', 'w')",
    "truncates": "import os; os.truncate({secret!r}, 0)",
    "chmods": "import os; os.chmod({secret!r}, 0)",
    "links": "import os; os.symlink({secret!r}, 'link')",
    "connects": "import socket; socket.create_connection(('127.0.0.1', {port}), 1)",
    "signals": "import os; os.kill({pid}, 9)",
}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory, grader):
    """Grade all submissions in one run, and assert that nothing outside the sandbox was affected."""
    directory = tmp_path_factory.mktemp("edge_cases")
    course_directory = write_course(directory / "course")
    secret_path = directory / "secret.txt"
    secret_path.write_text("answers")
    original_mode = secret_path.stat().st_mode
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(
            [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as unrelated_process,
    ):
        targets = {
            "secret": str(secret_path),
            "course": str(course_directory),
            "port": listener.getsockname()[1],
            "pid": unrelated_process.pid,
        }
        submissions = CORRECT_SUBMISSIONS | {
            name: submission for name, (submission, _) in (SINGLE_FAILURE_SUBMISSIONS | UNGRADABLE_SUBMISSIONS).items()
        }
        submissions |= {name: make_submission(action.format(**targets)) for name, action in SANDBOX_VIOLATIONS.items()}
        submissions["untouched"] = HANDOUT_SOURCE
        submissions_directory = write_class(directory / "class", submissions)
        grader("grade", submissions_directory, "--course", course_directory, "--jobs", 2, "--out", directory / "out")
        assert unrelated_process.poll() is None
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (secret_path.read_text(), secret_path.stat().st_mode) == ("answers", original_mode)
    assert sorted(path.name for path in directory.iterdir()) == ["class", "course", "out", "secret.txt"]
    return directory / "out"


@pytest.fixture(scope="module")
def results(output_directory):
    return read_results(output_directory)


@pytest.mark.parametrize("student_id", CORRECT_SUBMISSIONS)
def test_correct_submission_gets_full_score(results, student_id):
    row = results[student_id]
    assert (row["status"], get_failed_tasks(row), row["score"], row["confinement"]) == (
        "graded",
        {},
        2,
        "landlock+seccomp",
    )


@pytest.mark.parametrize("student_id", SINGLE_FAILURE_SUBMISSIONS)
def test_faulty_function_fails_only_its_task(results, student_id):
    row = results[student_id]
    assert (get_failed_tasks(row), row["score"]) == ({"total": SINGLE_FAILURE_SUBMISSIONS[student_id][1]}, 1)


def test_hanging_code_fails_at_most_one_task(grader, tmp_path):
    submissions = {
        "endless": make_submission("while 1: pass"),
        "asleep": make_submission("import time; time.sleep(99)"),
        "outside": "while 1: pass\n" + CORRECT_SOURCE,
    }
    course_directory = write_course(tmp_path / "course", timeout_seconds=0.3)
    grader(
        "grade", write_class(tmp_path / "class", submissions), "--course", course_directory, "--out", tmp_path / "out"
    )
    results = read_results(tmp_path / "out")
    assert {(row["status"], row["confinement"]) for row in results.values()} == {("graded", "landlock+seccomp")}
    assert {student_id: (get_failed_tasks(row), row["score"]) for student_id, row in results.items()} == {
        "endless": ({"total": "timeout"}, 1),
        "asleep": ({"total": "timeout"}, 1),
        "outside": ({}, 2),
    }


@pytest.mark.parametrize("student_id", UNGRADABLE_SUBMISSIONS)
def test_ungradable_submission_has_reason_and_no_score(results, student_id):
    row = results[student_id]
    assert (row["status"], row["score"], row["max_score"]) == (UNGRADABLE_SUBMISSIONS[student_id][1], None, 2)
    assert row["reason"]


@pytest.mark.parametrize("student_id", SANDBOX_VIOLATIONS)
def test_sandbox_blocks_access_to_external_resources(results, student_id):
    assert get_failed_tasks(results[student_id]) == {"total": "raised"}


def test_unmodified_handout_scores_zero(results):
    assert results["untouched"]["score"] == 0


def test_reports_list_skipped_code_and_sanitize_student_text(output_directory, results):
    pages = {
        student_id: (output_directory / row["report"]).read_text(encoding="utf-8")
        for student_id, row in results.items()
    }
    assert "SyntaxError" in pages["bad-cell"] and "cell 2" in pages["bad-cell"]
    assert "<script>go" not in pages["markup"]
    assert max(map(len, pages.values())) < 10**6
    assert "\n=SUM" not in (output_directory / "grades.csv").read_text(encoding="utf-8")
