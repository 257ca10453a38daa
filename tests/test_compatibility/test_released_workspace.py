"""A student's workspace that release 0.1.0 wrote keeps its progress."""

import json
from zipfile import ZipFile

import pytest


@pytest.fixture
def workspace(samples):
    return samples / "workspace"


def read_progress(workspace, exercise):
    return json.loads((workspace / exercise / ".progress.json").read_bytes())


def test_released_workspace_lists_stored_progress(grader, workspace):
    inventory_line, averages_line, *_ = grader("list", cwd=workspace).stdout.splitlines()
    assert inventory_line.startswith("inventory")
    assert "4 of 7" in inventory_line
    assert averages_line.startswith("averages")
    assert averages_line.endswith("done")


def test_released_workspace_continues_at_stored_hint_level(grader, workspace):
    output = grader("hint", "inventory", cwd=workspace).stdout
    assert "A count that equals `limit` must be left out." in output  # the third hint
    assert read_progress(workspace, "inventory")["rungs"] == {"1": 3}


@pytest.mark.parametrize(("exercise", "status", "counts"), [("inventory", 1, "4 of 7"), ("averages", 0, "5 of 5")])
def test_released_workspace_checks_with_same_counts(grader, workspace, exercise, status, counts):
    expected = read_progress(workspace, exercise)
    assert counts in grader("check", exercise, status=status, cwd=workspace).stdout
    progress = read_progress(workspace, exercise)
    assert {key: progress[key] for key in expected} == expected


def test_released_workspace_submits_edited_scripts(grader, workspace):
    grader("submit", cwd=workspace)
    with ZipFile(workspace / "submission.zip") as archive:
        submitted = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    for exercise in ("averages", "inventory"):
        assert submitted[f"{exercise}.py"] == (workspace / exercise / f"{exercise}.py").read_bytes()
