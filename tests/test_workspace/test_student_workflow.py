"""End-to-end tests from `grader start` to a grade, with a script, a notebook and watch mode."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial

import nbformat
import pytest
from nbclient import NotebookClient


@pytest.fixture
def grade_submission(grader, course_directory, tmp_path):
    def grade_archive(archive_path):
        """Run `grader grade` on `archive_path`, and return the score and the failed tasks."""
        (tmp_path / "class").mkdir(exist_ok=True)
        shutil.copy(archive_path, tmp_path / "class" / "sample.zip")
        output_directory = tmp_path / "out"
        options = ("--course", course_directory, "--exercise", "summary", "--out", output_directory, "--unconfined")
        grader("grade", tmp_path / "class", *options)
        (result,) = json.loads((output_directory / "results.json").read_text(encoding="utf-8"))["results"]
        return result["score"], [task for task, verdict in result["tasks"].items() if verdict != "passed"]

    return grade_archive


def test_script_workflow_from_start_to_grade(workspace_directory, run_cli, edit_file, grade_submission):
    initial_output = run_cli("check", status=1)
    for fragment in ("2 of 4 tasks", "first: mean", "mean([1, 2, 6])", "Got       4.5", "Expected  3.0", "py, line 11"):
        assert fragment in initial_output
    assert "spread(" not in initial_output
    hint_output = run_cli("hint")
    assert "divisor" in hint_output and "How many" not in hint_output
    assert "How many" in run_cli("hint")
    assert "last hint" in run_cli("hint")

    edit_file("(len(values) - 1)", "len(values)")
    assert "changed since the last check" in run_cli("list")
    hint_output = run_cli("hint")
    assert "the sign" in hint_output and "distance" not in hint_output
    assert "3 of 4 tasks pass" in run_cli("list")
    assert "Still failing: spread." in run_cli("submit")
    assert grade_submission("submission.zip") == (2, ["spread"])

    edit_file(") + min", ") - min")
    final_output = run_cli("check")
    assert "grader check double" in final_output and "demo.py" in final_output
    assert "1 of 2 done" in run_cli("list")
    assert "double.py" in run_cli("check")
    assert "Warning" not in run_cli("submit", "summary")
    assert grade_submission("submission.zip") == (4, [])


def test_standalone_notebook_workflow_from_start_to_grade(workspace_directory, run_cli, grade_submission, tmp_path):
    notebook_path = workspace_directory / "summary" / "summary.ipynb"
    notebook = nbformat.read(notebook_path, 4)
    mean_cell, spread_cell = (
        next(cell for cell in notebook.cells if f"def {name}" in cell.source) for name in ("mean", "spread")
    )
    kernel_directory = tmp_path / "kernel"
    kernel_directory.mkdir()
    client = NotebookClient(
        notebook, resources={"metadata": {"path": str(kernel_directory)}}, allow_errors=True, timeout=120
    )

    def execute_cell(source, mime_type="text/plain"):
        cell = nbformat.v4.new_code_cell(source)
        client.nb = nbformat.v4.new_notebook(cells=[cell])
        client.execute_cell(cell, 0)
        return "".join(output.get("data", {}).get(mime_type, output.get("text", "")) for output in cell.outputs)

    with client.setup_kernel():
        assert "set-up cell first" in execute_cell("import grader; grader.check()")
        *_, initial_output, _ = (execute_cell(cell.source) for cell in notebook.cells if cell.cell_type == "code")
        for fragment in ("2 of 4 tasks", "mean([1, 2, 6])", "cell [5], line 2"):
            assert fragment in initial_output
        assert "(2, 3)" in execute_cell("load('table.csv').shape")
        assert "divisor" in execute_cell("grader.hint()")

        execute_cell("def mean(values)\n    return 0")
        assert "SyntaxError" in execute_cell("grader.check()")
        execute_cell("import sklearn_that_is_absent")
        execute_cell("def mean(values):\n    print('<script>')\n    return np.float(3)")
        html = execute_cell("grader.check()", "text/html")
        assert "&lt;script&gt;" in html and "<script>" not in html and "<code>np.float</code>" in html

        execute_cell("print(mean([1]))")
        mean_cell.source = mean_cell.source.replace("(len(values) - 1)", "len(values)")
        spread_cell.source = spread_cell.source.replace("+", "-")
        execute_cell("def total(values):\n    return math.fsum(values)")
        execute_cell("import math\nfrom absent import unused")
        for cell in (mean_cell, spread_cell):
            execute_cell(cell.source)
        final_output = execute_cell("grader.check()")
        assert "4 of 4 tasks" in final_output and "Note" not in final_output
        assert "mean is 3.0" in execute_cell("grader.demo()")

        saved_path = shutil.copyfile(notebook_path, kernel_directory / "summary.ipynb")
        stale_output = execute_cell("grader.check()")
        assert "a different `mean`, `spread`" in stale_output and "it passes 2 of 4 tasks" in stale_output
        nbformat.write(notebook, saved_path)
        deleted_cell_output = execute_cell("grader.check()")
        assert "no saved cell defines `math`" in deleted_cell_output and "it passes" not in deleted_cell_output
        execute_cell(next(cell.source for cell in notebook.cells if "def total" in cell.source))
        assert "Note" not in execute_cell("grader.check()")

    nbformat.write(notebook, notebook_path)
    assert "summary.ipynb" in run_cli("check", "summary")
    assert "Warning" not in run_cli("submit", "summary")
    assert grade_submission("submission.zip") == (4, [])


@pytest.mark.skipif(os.name == "nt", reason="the test simulates Ctrl-C with SIGINT")
def test_watch_reruns_on_save_and_advances_to_next_exercise(workspace_directory, solution_source):
    command = [sys.executable, "-m", "grader", "check", "--watch"]
    stdout_lines = queue.Queue()

    def read_screen():
        """Return the output up to the next "Waiting" prompt."""
        output = ""
        while "Waiting" not in (line := stdout_lines.get(timeout=60)):
            output += line
        return output

    def enqueue_lines(stream):
        for line in stream:
            stdout_lines.put(line)

    def save_file(filename, text):
        (workspace_directory / "draft").write_text(text, encoding="utf-8")
        (workspace_directory / "draft").replace(workspace_directory / filename)

    # A shell's background job ignores SIGINT, and its children inherit that.
    restore_signal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **streams, encoding="utf-8", preexec_fn=restore_signal) as process:
        try:
            threading.Thread(target=enqueue_lines, args=(process.stdout,), daemon=True).start()
            assert "2 of 4" in read_screen()
            save_file("summary/summary.py", "%PDF")
            assert "not code" in read_screen()
            save_file("summary/summary.py", solution_source)
            output = read_screen()
            assert "summary is done" in output and "double.py" in output
            save_file("double/double.py", "def double(x):\n    return x + x\n")
            assert "Every exercise is done" in read_screen()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_start_reuses_built_handouts(tmp_path, grader):
    assert "fork server" not in grader("--verbose", "start", tmp_path).stderr
