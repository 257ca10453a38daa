"""Tests of `build_handout_files` and of the notebooks that it generates."""

import hashlib
import json
import re
import subprocess
import sys

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient

from grader.core.errors import GraderError
from grader.core.file_io import BUNDLED_DIRECTORY
from grader.course.exercise import Course, Exercise
from grader.engine.rpc.module_interface import ClassInterface, ModuleInterface
from grader.engine.runner.results import Baseline
from grader.engine.runner.startup import start_exercise_runner
from grader.engine.suite.test_spec import TestSpec
from grader.handout.builder import build_handout_files
from grader.handout.manifest import BugHints
from grader.handout.notebook_writer import MAX_EMBEDDED_BYTES, split_into_cells
from grader.submission.compiler import compile_script
from grader.submission.file_selection import read_submission

SCRIPT = '"""Área."""\n\n\n# Above.\ndef area(r):\n    return r\n\n\nclass Disc:\n    def grow(self): ...\n'
BASELINE = Baseline(
    ModuleInterface(("area", "secret_helper"), ("SECRET_PI",), (ClassInterface("Disc"), ClassInterface("SecretShape"))),
    (TestSpec("a#1", True, "area", "Open"), TestSpec("b#1", False, "secret_task", "Secret title")),
)


@pytest.fixture
def exercise(tmp_path):
    (tmp_path / "exercises" / "disc").mkdir(parents=True)
    return Exercise(tmp_path, "disc")


def build_files(exercise, script=SCRIPT, install_source=""):
    return build_handout_files(exercise, BASELINE, script, [BugHints("area", ("Look.",), ("area",))], install_source)


def read_notebook_program(name, files, script):
    return read_submission({f"{name}.ipynb": files[f"{name}.ipynb"]}, name, {name: ()}, script)


def test_handout_bytes_are_reproducible(exercise):
    (exercise.exercise_directory / "README.md").write_bytes(b"# Discs\r\n\r\nText.\r\n")
    (exercise.exercise_directory / "test_public.py").write_bytes(b"import disc\r\n")
    (exercise.exercise_directory / "data").mkdir()
    (exercise.exercise_directory / "data" / "radii.bin").write_bytes(b"\r\n\xff")
    files = build_files(exercise)
    assert files["data/radii.bin"] == b"\r\n\xff" and files["test_public.py"] == b"import disc\n"
    assert hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:16] == "98e8e224f5ce7a7c"
    for path, content in files.items():
        (exercise.exercise_directory / path).write_bytes(content)
    (exercise.exercise_directory / ".progress.json").write_text("{}")
    assert build_files(exercise) == files


def test_manifest_omits_hidden_tests_and_solution_only_names(exercise):
    manifest = build_files(exercise)["manifest.json"].decode()
    assert "secret" not in manifest.lower() and json.loads(manifest)["baseline"]["shape"]["functions"] == ["area"]


@pytest.mark.parametrize("script", [SCRIPT, SCRIPT.replace("(r):", "(r)"), SCRIPT + "print 'old'\n"])
def test_notebook_contains_same_code_as_script(exercise, script):
    files = build_files(exercise, script)
    notebook = nbformat.reads(files["disc.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[3].source.startswith("# Above.\ndef area")
    assert notebook.cells[-1].source.endswith("grader.check()")
    assert read_notebook_program("disc", files, script).normalized_ast == compile_script("disc", script).normalized_ast


def test_notebook_stays_readable_when_data_exceeds_embedding_limit(exercise):
    for index in range(4):
        (exercise.exercise_directory / f"part{index}.bin").write_bytes(bytes(MAX_EMBEDDED_BYTES // 2 - 1000))
    assert read_notebook_program("disc", build_files(exercise), SCRIPT).defined_names == {"area", "Disc"}


@pytest.mark.parametrize("install_source", ["mendlab", "mendlab==0.1", "--index-url=x.whl"])
def test_build_rejects_install_source_that_is_not_wheel_or_url(exercise, install_source):
    with pytest.raises(GraderError, match=r"course\.toml"):
        build_files(exercise, install_source=install_source)


@pytest.mark.parametrize(
    ("install_source", "wheel_name", "expected_output"),
    [
        ("", "", "Ask your instructor"),
        ("", "mendlab-1-py3-none-any.whl", "mendlab-1-py3-none-any.whl"),
        ("file:///it's;$x.whl", "", "file:///it's;$x.whl"),
    ],
)
def test_setup_cell_installs_or_asks_for_wheel_when_mendlab_is_missing(
    exercise, tmp_path, install_source, wheel_name, expected_output
):
    files = build_files(exercise, install_source=install_source)
    setup_source = nbformat.reads(files["disc.ipynb"].decode(), 4).cells[1].source
    if wheel_name:
        (tmp_path / wheel_name).touch()
    pip_stub = "import subprocess, sys\nsubprocess.run = lambda command, check: sys.exit(command[-1])\n"
    process = subprocess.run(
        [sys.executable, "-IS", "-c", pip_stub + setup_source], cwd=tmp_path, capture_output=True, text=True
    )
    assert expected_output in process.stderr.splitlines()[-1]


SCRIPT_FRAGMENTS = (
    "import os",
    "X = [\n1,\n]",
    "# comment",
    "",
    "def f():\n    pass\n    # tail",
    "@property\n# why\n@staticmethod\ndef g(\n): pass",
    'class C:\n    """\ndef text():\n# text\n"""',
    "if X:\n    pass\n# between\nelse:\n    pass",
)


@given(st.lists(st.sampled_from(SCRIPT_FRAGMENTS), max_size=8))
def test_split_into_cells_preserves_text_and_statements(fragments):
    script = "\n".join(fragments)
    cells = split_into_cells(script)
    assert "".join(cells).replace("\n", "") == script.replace("\n", "")
    programs = [compile_script("x", cell) for cell in cells]
    assert sum((program.normalized_ast for program in programs), ()) == compile_script("x", script).normalized_ast
    assert all(len(program.statements) == 1 for program in programs if program.defined_names & {"f", "g", "C"})


@pytest.mark.parametrize("name", Course(BUNDLED_DIRECTORY).exercise_names)
def test_bundled_notebook_is_valid_and_matches_script(name):
    exercise = Course(BUNDLED_DIRECTORY).get_exercise(name)
    files = build_handout_files(exercise, BASELINE, exercise.handout, (), "")
    nbformat.validate(json.loads(files[f"{name}.ipynb"]))
    notebook_program = read_notebook_program(name, files, exercise.handout)
    assert notebook_program.normalized_ast == compile_script(name, exercise.handout).normalized_ast


@pytest.mark.parametrize("name", ["metrics", "wrangling"])
def test_bundled_notebook_runs_standalone_with_same_verdicts_as_script(name, tmp_path):
    exercise = Course(BUNDLED_DIRECTORY).get_exercise(name)
    with start_exercise_runner(exercise) as runner:
        files = build_handout_files(exercise, runner.baseline, exercise.handout, (), "")
        notebook = nbformat.reads(files[f"{name}.ipynb"].decode(), 4)
        NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}, timeout=120).execute()
        script_result = runner.run_tests(compile_script(name, exercise.handout))
        notebook_program = read_notebook_program(
            name, {f"{name}.ipynb": nbformat.writes(notebook).encode()}, exercise.handout
        )
        assert runner.run_tests(notebook_program).get_task_verdicts() == script_result.get_task_verdicts()
    check_cell, demo_cell = [cell for cell in notebook.cells if cell.cell_type == "code"][-2:]
    assert "The demo stopped" in demo_cell.outputs[-1].data["text/plain"]
    check_output = check_cell.outputs[0].data["text/plain"]
    passed_count, task_count = re.search(r"(\d+) of (\d+) tasks", check_output).groups()
    assert int(task_count) - int(passed_count) == len(script_result.get_failed_tasks(public=True)) > 0
