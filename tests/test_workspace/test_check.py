"""Tests for the output of `grader check` and `grader hint`."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest


@pytest.fixture
def solved_workspace(workspace_directory, solution_source):
    (workspace_directory / "summary" / "summary.py").write_text(solution_source, encoding="utf-8")


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_fragments"),
    [
        ("def mean(values):", "def mean(values)", ["cannot run this line", "SyntaxError", "line 11"]),
        ("import numpy as np", "import pandas as np", ["cannot run this line", "may be imported", "line 3"]),
        ("return sum(values)", "return np.float(sum(values))", ["`np.float` is gone", "same line stops mean"]),
        ("return sum(values)", "sum(values)", ["Got       None", "`return`"]),
        ("return sum(values)", "return int(np.array([sum(values)]))", ["first: total", "line 7"]),
        ('delimiter=",")', 'delimiter=",").T', ["transposed", "(3, 2)"]),
        ("def spread", "def extent", ["`spread` is not defined"]),
        ("return max", "while True: pass\n    return max", ["took too long"]),
        ("return max", "print('\\x1b[2J\\x07')\n    return 1 + max", ["Printed   \\x1b[2J\\x07"]),
    ],
)
def test_check_reports_one_failure_per_error(
    solved_workspace, edit_file, run_cli, old_text, new_text, expected_fragments
):
    edit_file(old_text, new_text)
    output = run_cli("check", status=1)
    assert all(fragment in output for fragment in expected_fragments), output
    assert output.count("Fix this first") == 1 and "\x1b" not in output


def test_check_only_warns_about_skipped_top_level_statement(solved_workspace, edit_file, run_cli):
    edit_file("def total", "name = input()\n\n\ndef total")
    assert "line 6 is left out" in run_cli("check")


def test_hint_is_generic_when_student_introduced_the_bug(edit_file, run_cli):
    edit_file("return sum(values)", "return 0")
    assert "what you last changed" in run_cli("hint")


def test_check_works_without_fork_or_interval_timer(workspace_directory, run_cli, monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    for name in ("SIGALRM", "setitimer"):
        monkeypatch.delattr(signal, name, raising=False)
    assert "2 of 4" in run_cli("check", status=1)


def test_check_deletes_read_only_file_of_previous_worker(solved_workspace, edit_file, run_cli, monkeypatch):
    unlink = Path.unlink

    def unlink_like_windows(path, missing_ok=False):
        if path.exists() and not path.lstat().st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "Access is denied", str(path))
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink_like_windows)
    edit_file("def total", "import os\nos.close(os.open('log.txt', os.O_CREAT, 0o444))\n\n\ndef total")
    edit_file("return max", "os._exit(3)\n    return max")
    assert "3 of 4" in run_cli("check", status=1)


def test_standalone_handout_works_with_any_directory_name(workspace_directory, run_cli, tmp_path, monkeypatch):
    for student_id in ("s001", "s002"):
        shutil.copytree(workspace_directory / "summary", tmp_path / "handouts" / student_id)
    monkeypatch.chdir(tmp_path / "handouts")
    assert "several copies" in run_cli("check", status=2)
    monkeypatch.chdir(tmp_path / "handouts" / "s002")
    assert "2 of 4" in run_cli("check", status=1)
    assert "0 of 1 done" in run_cli("list")


def test_public_tests_pass_under_plain_pytest(solved_workspace, workspace_directory):
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", "--disable-plugin-autoload"]
    process = subprocess.run(command, cwd=workspace_directory / "summary", capture_output=True)
    assert b"4 passed" in process.stdout


def test_commands_require_selection_when_script_and_notebook_are_edited(solved_workspace, edit_file, run_cli):
    edit_file("+ min", "* min", "summary/summary.ipynb")
    assert "grader reset summary.ipynb" in run_cli("check", status=2)
    assert "only one can count" in run_cli("submit", status=2)
    assert not Path("submission.zip").exists()
    assert "summary.ipynb, cell" in run_cli("check", "summary.ipynb", status=1)
    run_cli("reset", "summary.ipynb")
    assert "4 of 4" in run_cli("check")


def test_check_reports_modified_and_missing_provided_files(solved_workspace, edit_file, run_cli):
    edit_file("sum([1, 2, 6])", "9", "summary/test_public.py")
    assert "test_public.py has been changed" in run_cli("check")
    Path("summary/table.csv").unlink()
    assert "table.csv is missing" in run_cli("check", "summary", status=2)


def test_submit_warns_about_errors_that_public_tests_miss(workspace_directory, run_cli):
    notebook = nbformat.read("double/double.ipynb", 4)
    notebook.cells[2:3] = [
        nbformat.v4.new_markdown_cell("def double(x):\n    return 2 * x"),
        nbformat.v4.new_code_cell("def twice(x):\n    import scipy\n    return x"),
    ]
    nbformat.write(notebook, "double/double.ipynb")
    Path("double/double.py").unlink()
    output = run_cli("submit")
    for fragment in ("`double` is not defined", "text cell 3", "`scipy` may not be imported", "nothing: summary."):
        assert fragment in output


@pytest.mark.parametrize(
    ("manifest_content", "expected_message"),
    [(b'{"format": 1, "ord', "damaged"), (b'{"format": 2}', "newer"), (b"\xff\xfe", "damaged")],
)
def test_check_reports_unreadable_manifest(workspace_directory, run_cli, manifest_content, expected_message):
    Path("summary/manifest.json").write_bytes(manifest_content)
    output = run_cli("check", status=2)
    assert expected_message in output and "manifest.json" in output


def test_list_and_hint_accept_format_1_workspace(tmp_path, run_cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "old"))
    # The suite is stored as public.txt so that pytest does not collect it from this repository.
    Path("double/public.txt").rename("double/test_public.py")
    assert "0 of 1 tasks pass" in run_cli("list")
    assert "Hint 2 of 2" in run_cli("hint")


def test_help_imports_no_slow_modules():
    command = [sys.executable, "-X", "importtime", "-m", "grader", "--help"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "grader.cli.options" in imported_modules and not imported_modules & {
        "numpy",
        "pytest",
        "msgspec",
        "jinja2",
        "nbformat",
    }
