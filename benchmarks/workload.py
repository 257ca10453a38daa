"""Write a workload's course and class to a directory, and print the command that grades them."""

import argparse
import json
import random
import shlex
import sys
import tempfile
from pathlib import Path
from textwrap import indent

from coursework import STUDENT_PLACEHOLDER, WORKLOADS, Task, Workload
from harness import GRADER_COMMAND, GradingResult, time_command, write_files


def get_student_id(index: int) -> str:
    return f"sample{index:05}"


def choose_bugs(workload: Workload, student_index: int) -> dict[str, tuple[str, str]]:
    """Return the replacement for each of a student's wrong functions. Odd indices have one to three."""
    rng = random.Random(student_index)
    is_wrong = workload.has_bugs and student_index % 2
    names = rng.sample(sorted(task.name for task in workload.tasks), rng.randint(1, 3)) if is_wrong else []
    candidates = {task.name: rng.choice((task.declared_bug, task.undeclared_bug)) for task in workload.tasks}
    bugs = {name: candidates[name] for name in names}
    if workload.hang_interval and student_index % workload.hang_interval == 0:
        bugs[workload.tasks[-1].name] = ("    return ", "    while True:\n        pass\n    return ")
    return bugs


def make_definition_cells(workload: Workload, bugs: dict[str, tuple[str, str]], student_index: int = 0) -> list[str]:
    sources = (task.source.replace(*bugs[task.name]) if task.name in bugs else task.source for task in workload.tasks)
    return [workload.import_cell, *(source.replace(STUDENT_PLACEHOLDER, str(student_index)) for source in sources)]


def make_submission_cells(workload: Workload, student_index: int) -> list[str]:
    definitions = make_definition_cells(workload, choose_bugs(workload, student_index), student_index)
    return [*definitions, *workload.usage_cells]


def make_script(sources: list[str]) -> str:
    return "\n\n".join(sources)


def make_notebook(sources: list[str], metadata: list[dict] | None = None) -> str:
    notebook_cells = [
        {
            "cell_type": "code",
            "id": f"c{index}",
            "execution_count": None,
            "outputs": [],
            "source": source,
            "metadata": cell_metadata,
        }
        for index, (source, cell_metadata) in enumerate(zip(sources, metadata or [{}] * len(sources), strict=True))
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps({"cells": notebook_cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})


def make_submission(workload: Workload, student_index: int, suffix: str) -> str:
    if suffix == "ipynb":
        return make_notebook(make_submission_cells(workload, student_index))
    cells = make_definition_cells(workload, choose_bugs(workload, student_index), student_index)
    if workload.usage_cells:
        cells.append(f'if __name__ == "__main__":\n{indent("".join(workload.usage_cells), "    ")}')
    return make_script(cells)


def make_test_suite(workload: Workload) -> str:
    def make_test(task: Task, index: int, body: str) -> str:
        parameters = ", ".join(name for name in workload.fixtures if name in body)
        return (
            f'@pytest.mark.task("{task.name}")\ndef test_{task.name}_{index}({parameters}):\n{indent(body, "    ")}\n'
        )

    function_names = ", ".join(task.name for task in workload.tasks)
    header = f"import pytest\nfrom {workload.exercise_name} import {function_names}\n{workload.test_header}"
    fixtures = (
        f'@pytest.fixture(scope="module")\ndef {name}():\n    return {expression}\n'
        for name, expression in workload.fixtures.items()
    )
    tests = (make_test(task, index, body) for task in workload.tasks for index, body in enumerate(task.test_bodies))
    return make_script([header, *fixtures, *tests])


def write_data_files(workload: Workload, directory: Path) -> Path:
    return write_files(directory, {name: make_text() for name, make_text in workload.data_files.items()})


def write_course(workload: Workload, directory: Path) -> None:
    """Write a course whose handout has every declared bug, so that each task is worth one point."""
    name = workload.exercise_name
    declared_bugs = {task.name: task.declared_bug for task in workload.tasks}
    bug_tables = (
        f'[[bugs]]\nlabel = "{function}"\nfunction = "{function}"\nold = {json.dumps(old)}\nnew = {json.dumps(new)}\n'
        'hints = ["See the definition."]\n'
        for function, (old, new) in declared_bugs.items()
    )
    files = {
        f"solutions/{name}/{name}.py": make_script(make_definition_cells(workload, {})),
        f"solutions/{name}/test_hidden.py": make_test_suite(workload),
        f"solutions/{name}/exercise.toml": "\n".join([f"imports = {json.dumps(workload.packages)}\n", *bug_tables]),
        f"exercises/{name}/{name}.py": make_script(make_definition_cells(workload, declared_bugs)),
    }
    write_files(directory, files)
    write_data_files(workload, directory / "exercises" / name)


def write_class(workload: Workload, directory: Path, student_count: int, suffix: str) -> Path:
    files = {
        f"{get_student_id(index)}/{workload.exercise_name}.{suffix}": make_submission(workload, index, suffix)
        for index in range(student_count)
    }
    return write_files(directory, files)


def prepare_grade_command(
    workload: Workload, directory: Path, student_count: int, suffix: str, output_directory: Path
) -> tuple[object, ...]:
    """Return the command that grades `student_count` submissions, first writing them and the course if missing."""
    if not (course_directory := directory / "course").exists():
        write_course(workload, course_directory)
    if not (submissions_directory := directory / f"{student_count}-{suffix}").exists():
        write_class(workload, submissions_directory, student_count, suffix)
    return *GRADER_COMMAND, "grade", submissions_directory, "--course", course_directory, "--out", output_directory


def run_mendlab(
    workload: Workload, directory: Path, student_count: int, suffix: str, cpu_count: int | None = 1
) -> GradingResult:
    """Time `grader grade` with its default settings and a new output directory."""
    output_directory = Path(tempfile.mkdtemp(dir=directory))
    command = prepare_grade_command(workload, directory, student_count, suffix, output_directory)
    seconds = time_command(directory, *command, cpu_count=cpu_count).seconds
    rows = json.loads((output_directory / "results.json").read_bytes())["results"]
    return GradingResult(seconds, {row["student"]: row["score"] for row in rows})


def check_scores(workload: Workload, grader_name: str, student_count: int, scores: dict[str, float]) -> None:
    """Exit unless each student has one point for each function without a bug."""
    expected_scores = {
        get_student_id(index): len(workload.tasks) - len(choose_bugs(workload, index)) for index in range(student_count)
    }
    if scores != expected_scores:
        differences = (
            f"{student}: {scores.get(student)}, expected {expected_scores.get(student)}"
            for student in sorted(scores | expected_scores)
            if scores.get(student) != expected_scores.get(student)
        )
        sys.exit("\n".join([f"{grader_name} gave wrong scores for {workload.exercise_name}:", *differences]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("directory", type=Path, help="use a separate directory for each workload")
    parser.add_argument("--students", type=int, default=100, metavar="N", help="the class size (default: 100)")
    parser.add_argument("--notebooks", action="store_true", help="write notebooks instead of scripts")
    arguments = parser.parse_args()
    directory, suffix = arguments.directory.resolve(), "ipynb" if arguments.notebooks else "py"
    command = prepare_grade_command(WORKLOADS[arguments.name], directory, arguments.students, suffix, directory / "out")
    print(shlex.join(map(str, command)))


if __name__ == "__main__":
    main()
