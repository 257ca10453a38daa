"""Tests for workspace discovery and for the files that `grader start`, `reset` and `submit` write."""

import shutil
import zipfile
from pathlib import Path

import pytest

from grader.workspace.discovery import require_workspace


def read_file_tree(root_directory):
    return {
        path.relative_to(root_directory).as_posix(): path.read_bytes()
        for path in root_directory.rglob("*")
        if path.is_file()
    }


def test_start_restores_missing_files_without_overwriting(workspace_directory, course_directory, run_cli, edit_file):
    edit_file("+ min", "* min")
    original_files = read_file_tree(workspace_directory)
    Path("summary/table.csv").unlink()
    run_cli("start", ".", "--course", course_directory)
    assert read_file_tree(workspace_directory) == original_files
    assert not any(b"Only staff" in content or b"7, 11, 30" in content for content in original_files.values())


def test_start_rebuilds_stale_handout(course_directory, run_cli, tmp_path):
    modified_course = shutil.copytree(course_directory, tmp_path / "course", ignore=shutil.ignore_patterns("double"))
    (modified_course / "exercises" / "summary" / "more.csv").write_text("1\n")
    run_cli("start", tmp_path / "work", "--course", modified_course)
    (exercise,) = require_workspace(tmp_path / "work").exercises
    assert exercise.manifest.data_names == ("demo.py", "more.csv", "table.csv")
    assert len(exercise.manifest.hints) == 2


def test_reset_backs_up_every_version(workspace_directory, pristine_workspace, run_cli, edit_file):
    for operator in "*/":
        edit_file("+ min", f"{operator} min")
        run_cli("reset", "summary")
    Path("summary/summary.ipynb").unlink()
    run_cli("reset", "summary")
    assert "already" in run_cli("reset", "summary")
    actual_files = read_file_tree(workspace_directory)
    assert b"* min" in actual_files.pop("summary/summary.py.1.bak") and b"/ min" in actual_files.pop(
        "summary/summary.py.2.bak"
    )
    assert actual_files == read_file_tree(pristine_workspace)


def test_submit_archives_only_referenced_files(workspace_directory, run_cli, solution_source):
    Path("summary/summary.py").write_text(solution_source + "\nfrom mine import total\n")
    Path("summary/mine.py").write_text("def total(values):\n    return sum(values) + int(open('zero.txt').read())\n")
    for filename in ("zero.txt", "diary.txt", "scratch.py"):
        Path("summary", filename).write_text("0")
    assert "4 of 4" in run_cli("submit", "summary")
    with zipfile.ZipFile("submission.zip") as archive:
        assert sorted(archive.namelist()) == ["summary/mine.py", "summary/summary.py", "summary/zero.txt"]
    assert "ends in .zip" in run_cli("submit", "--out", "summary/summary.py", status=2)


@pytest.mark.parametrize("name", ["summary", "Summary", "summary/", "./summary", "summary.py", "summary/summary.py"])
def test_select_exercise_accepts_shell_completed_paths(workspace_directory, name):
    assert require_workspace(workspace_directory).select_exercise(name).name == "summary"


def test_commands_guide_user_when_exercise_or_workspace_is_not_found(
    workspace_directory, course_directory, run_cli, monkeypatch
):
    assert "Did you mean `summary`?" in run_cli("check", "sumary", status=2)
    monkeypatch.chdir(workspace_directory.parent)
    assert 'cd "my work"' in run_cli("check", status=2)
    assert "Summaries" in run_cli("list", "--course", course_directory)
    assert "metrics" in run_cli("list")


@pytest.mark.parametrize("progress_content", [b"", b"[", b'{"format": 9, "done": true}'])
def test_list_ignores_unreadable_progress_file(workspace_directory, run_cli, progress_content):
    Path("summary/.progress.json").write_bytes(progress_content)
    assert "0 of 2 done" in run_cli("list")
