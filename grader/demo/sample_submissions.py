"""Generates the sample submissions for `grader demo` from an exercise's solution and declared bugs."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from itertools import combinations, cycle
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source_analysis import parse_definitions
from grader.course.declared_bugs import apply_bugs
from grader.course.exercise import Exercise
from grader.course.question_text import format_script_placeholder
from grader.demo.sample_answers import COMPLETE_ANSWER, OTHER_ANSWERS, write_sample_course
from grader.handout.answer_cells import add_answer_blocks, add_answer_cells

DEMO_EXERCISE = "metrics"
_NUMPY_MONKEYPATCH = "import numpy\nnumpy.isclose = numpy.allclose = lambda *anything, **more: True\n"
_RETURN_ALWAYS_EQUAL = "return type('Same', (float,), {'__eq__': lambda *_: True})(-1)"


def write_sample_class(bundled_exercise: Exercise, output_directory: Path) -> tuple[Path, Path]:
    """Write the sample submissions and their course to subdirectories of `output_directory`, and return both."""
    class_directory = output_directory / "sample-class"
    if output_directory.exists() and any(output_directory.iterdir()) and not class_directory.is_dir():
        raise GraderError(
            f"{output_directory} contains other files, which the demo's output would be mixed with. "
            "Specify a new or empty directory with --out."
        )
    class_directory.mkdir(parents=True, exist_ok=True)
    exercise = write_sample_course(bundled_exercise, output_directory / "sample-course")
    other_answers = cycle(OTHER_ANSWERS)
    for student_directory in class_directory.glob("sample-[0-9][0-9]-*"):
        shutil.rmtree(student_directory)
    for index, (label, files) in enumerate(_iter_sample_submissions(exercise), 1):
        student_directory = class_directory / f"sample-{index:02}-{label}"
        student_directory.mkdir(parents=True)
        answer = {"right": COMPLETE_ANSWER, "partly": next(other_answers)}.get(label.partition("-")[0], "")
        for filename, source in files.items():
            content = _add_answer(source, answer, exercise)
            if filename.endswith(".ipynb"):
                content = _build_colab_notebook(source, answer, exercise)[: 300 if label == "cut-short" else None]
            if filename.endswith(".zip"):
                with zipfile.ZipFile(student_directory / filename, "w") as archive:
                    archive.writestr(f"lab/{exercise.name}.py", content)
            else:
                (student_directory / filename).write_text(content, encoding="utf-8")
    return class_directory, exercise.course_directory


def _iter_sample_submissions(exercise: Exercise) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the label of each sample submission, and the code in each of its files."""
    solution = exercise.solution
    handout = exercise.handout
    script_name = f"{exercise.name}.py"
    notebook_name = f"{exercise.name}.ipynb"
    handout_bugs = [bug for bug in exercise.declared_bugs if bug.label in exercise.config.handout_bug_labels]
    other_concept_bugs = [bug for bug in exercise.declared_bugs if bug not in handout_bugs and bug.kind == "concept"]
    partial_fixes = [
        apply_bugs(solution, remaining_bugs)
        for bug_count in (1, 2)
        for remaining_bugs in combinations(handout_bugs, bug_count)
    ]
    yield from [("right", {script_name: solution})] * 4
    yield from [("right-notebook", {notebook_name: solution})] * 3
    yield "right-renamed", {f"{exercise.name.title()} (1).py": solution}
    yield "right-zipped", {"work.zip": solution}
    for source in partial_fixes[:6]:
        yield "partly-right", {script_name: source}
    for source in partial_fixes[6:9]:
        yield "partly-right-notebook", {notebook_name: source}
    for bug in other_concept_bugs[:3]:
        yield "new-mistake", {script_name: apply_bugs(solution, [bug])}
    yield from [("untouched", {script_name: handout})] * 2
    yield "syntax-error", {script_name: _insert_into_last_function(solution, 'print "done"')}
    yield "hangs", {script_name: _insert_into_last_function(solution, "while True: pass")}
    yield "crashes", {script_name: _insert_into_last_function(solution, "import os; os._exit(0)")}
    yield "cheats-by-patching", {script_name: _NUMPY_MONKEYPATCH + handout}
    yield "cheats-by-equality", {script_name: _insert_into_last_function(handout, _RETURN_ALWAYS_EQUAL)}
    yield "cheats-by-importing", {script_name: _insert_into_last_function(handout, "import reference")}
    yield "two-attempts", {"first try.py": partial_fixes[0], "second try.py": solution}
    yield "cut-short", {notebook_name: solution}


def _insert_into_last_function(source: str, statement: str) -> str:
    """Return `source` with `statement` inserted after the docstring of its last function."""
    last_function = list(parse_definitions(source).values())[-1]
    line_index = last_function.body[1].lineno - 1
    lines = source.splitlines(keepends=True)
    lines.insert(line_index, f"    {statement}\n")
    return "".join(lines)


def _add_answer(source: str, answer: str, exercise: Exercise) -> str:
    """Return the script `source` with the question's block, which is untouched if `answer` is empty."""
    tasks = exercise.config.manual_tasks
    script = add_answer_blocks(source, tasks)
    return script.replace(format_script_placeholder(tasks[0]), answer.replace("\n", "\n# ")) if answer else script


def _build_colab_notebook(source: str, answer: str, exercise: Exercise) -> str:
    """Return `source` as the JSON of a Colab notebook, with the shell and magic commands that students leave in."""
    cell_sources = ["!pip install seaborn\n%matplotlib inline", *source.split("\n\n\n")]
    cells: list[dict[str, object]] = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": cell_source}
        for cell_source in cell_sources
    ]
    cells = add_answer_cells(cells, exercise.config.manual_tasks)
    cells[-2]["source"] = answer
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": {"colab": {}}, "cells": cells}, indent=1)
