"""Runners that grade a workload with pytest, nbgrader and otter-grader on one core."""

import csv
import json
import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from coursework import Workload
from harness import GradingResult, install_environment, time_command, write_files
from workload import (
    get_student_id,
    make_notebook,
    make_submission_cells,
    make_test_suite,
    write_class,
    write_data_files,
)


class Peer(NamedTuple):
    name: str
    run: Callable[[Workload, Path, int], GradingResult]
    default_student_count: int
    # Above 1 for a tool that starts once for the whole class, so that its start-up does not dominate.
    minimum_student_count: int = 1


def install_peer(name: str, *packages: str) -> Path:
    """Install `packages` with the versions of the workloads' libraries that Mendlab uses. Return the bin directory."""
    libraries = (f"{library}=={version(library)}" for library in ("numpy", "pytest", "pandas", "scikit-learn"))
    return install_environment(name, *packages, *libraries)


def make_test_setup(workload: Workload) -> str:
    """Return the suite's header with each fixture as a global variable, for graders that have no fixtures."""
    return workload.test_header + "".join(f"{name} = {expression}\n" for name, expression in workload.fixtures.items())


def run_pytest_loop(workload: Workload, directory: Path, student_count: int) -> GradingResult:
    """Time one pytest process for each script, with no plugins and with the rewritten suite already cached."""
    python = install_peer("pytest") / "python"
    write_files(directory, {"test_hidden.py": make_test_suite(workload), "pytest.ini": "[pytest]\nmarkers = task\n"})
    command = (python, "-m", "pytest", "-q", directory / "test_hidden.py")
    student_directories = sorted(write_class(workload, directory / "class", student_count, "py").iterdir())
    time_command(student_directories[0], *command, "--collect-only", cpu_count=1)
    seconds, scores = 0.0, {}
    for student_directory in student_directories:
        write_data_files(workload, student_directory)
        result = time_command(student_directory, *command, cpu_count=1, allowed_statuses=(0, 1))
        seconds += result.seconds
        failed_tasks = set(re.findall(r"^(?:FAILED|ERROR) \S+::test_(\w+)_\d", result.output, re.M))
        scores[student_directory.name] = len(workload.tasks) - len(failed_tasks)
    return GradingResult(seconds, scores)


def run_nbgrader(workload: Workload, directory: Path, student_count: int) -> GradingResult:
    """Time only `nbgrader autograde`, although generating feedback takes another command."""
    time_subcommand = partial(time_command, directory, install_peer("nbgrader", "nbgrader") / "nbgrader", cpu_count=1)

    def make_cell_metadata(name: str, **overrides: object) -> dict:
        defaults = {"grade_id": name, "schema_version": 3, "grade": False, "solution": False, "locked": False}
        return {"nbgrader": defaults | overrides}

    test_cells = [make_test_setup(workload), *("\n".join(task.test_bodies) for task in workload.tasks)]
    metadata = [
        {},
        *(make_cell_metadata(task.name, solution=True) for task in workload.tasks),
        *({} for _ in workload.usage_cells),
        make_cell_metadata("setup", locked=True),
        *(make_cell_metadata(f"test_{task.name}", grade=True, locked=True, points=1) for task in workload.tasks),
    ]
    student_indices = {"source": 0} | {f"submitted/{get_student_id(index)}": index for index in range(student_count)}
    for subdirectory, index in student_indices.items():
        notebook = make_notebook(make_submission_cells(workload, index) + test_cells, metadata)
        write_files(directory, {f"{subdirectory}/set/{workload.exercise_name}.ipynb": notebook})
    write_data_files(workload, directory / "source/set")
    time_subcommand("generate_assignment", "set")
    seconds = time_subcommand("autograde", "set").seconds
    time_subcommand("export")
    with (directory / "grades.csv").open(encoding="utf-8") as file:
        return GradingResult(seconds, {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)})


def run_otter(workload: Workload, directory: Path, student_count: int) -> GradingResult:
    """Time `otter run` on each notebook. It is otter-grader's fastest mode, because it starts no container."""
    executable = install_peer("otter", "otter-grader", "ipykernel") / "otter"
    time_subcommand = partial(time_command, directory, executable, cpu_count=1)
    for task in workload.tasks:
        header = f'from otter.test_files import test_case\nOK_FORMAT = False\nname = "{task.name}"\npoints = 1\n'
        # A test file is also imported where the data files are missing, so each test case creates its fixtures.
        setup = make_test_setup(workload)
        cases = (
            f"@test_case()\ndef test_{index}({task.name}):\n{indent(setup + body, '    ')}\n"
            for index, body in enumerate(task.test_bodies)
        )
        write_files(directory, {f"tests/{task.name}.py": "\n".join([header, *cases])})
    write_data_files(workload, directory)
    time_subcommand("generate", "--no-requirements", "--no-environment", *workload.data_files)
    task_names = {task.name for task in workload.tasks}
    seconds, scores = 0.0, {}
    for student_directory in sorted(write_class(workload, directory / "class", student_count, "ipynb").iterdir()):
        seconds += time_subcommand("run", "--no-logo", student_directory / f"{workload.exercise_name}.ipynb").seconds
        tests = json.loads((directory / "results.json").read_bytes())["tests"]
        scores[student_directory.name] = sum(test["score"] > 0.99 for test in tests if test["name"] in task_names)
    return GradingResult(seconds, scores)


PYTEST_LOOP = Peer("pytest", run_pytest_loop, default_student_count=6)
NBGRADER = Peer("nbgrader", run_nbgrader, default_student_count=10, minimum_student_count=10)
OTTER = Peer("otter-grader", run_otter, default_student_count=2)
