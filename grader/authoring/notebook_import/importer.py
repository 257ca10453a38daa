"""Runs an imported exercise's solution, and leaves out the statements and tests that fail, until the rest passes."""

import re
from pathlib import Path

from grader.authoring.notebook_import.assignment_files import collect_files
from grader.authoring.notebook_import.autotest import fill_expected_values
from grader.authoring.notebook_import.exercise_writer import ExerciseWriter
from grader.authoring.notebook_import.source_reader import read_assignment
from grader.core.errors import GraderError
from grader.core.pool_context import PoolContext
from grader.core.process_pool import ProcessPool
from grader.core.progress import Deadline, Progress
from grader.course.exercise import HIDDEN_SUITE, PUBLIC_SUITE, Exercise
from grader.engine.runner.startup import start_exercise_runner

_MAX_CAUSE_CHARACTERS = 300


def import_notebook(path: Path, exercise: Exercise, deadline: Deadline, progress: Progress) -> list[str]:
    """Write the source files of `exercise`, and return the notes on what was not carried over."""
    progress.start_stage("Running the solution and its tests")
    assignment = read_assignment(path)
    public_files, secret_files = collect_files(assignment, exercise.name)
    fill_expected_values(assignment, public_files | secret_files, deadline)
    writer = ExerciseWriter(assignment, exercise)
    with ProcessPool(1) as pool:
        while True:
            exercise = writer.write_exercise()
            try:
                pool.map(_run_solution, [exercise])
            except GraderError as error:
                pool.stop_idle_workers()  # they have imported the suite
                _leave_out_failure(writer, exercise, str(error), deadline)
            else:
                return assignment.format_notes()


def _run_solution(_context: PoolContext, exercise: Exercise) -> None:
    start_exercise_runner(exercise).close()


def _leave_out_failure(writer: ExerciseWriter, exercise: Exercise, message: str, deadline: Deadline) -> None:
    """Leave out the part that the runner's error `message` names, or raise an error that names its source cell."""
    assignment = writer.assignment
    statement = re.search(
        rf"\b{exercise.name}\.ipynb, cell (\d+), line (\d+): (.*?)\.? The solution must", message, re.DOTALL
    )
    tests = re.findall(
        rf"({HIDDEN_SUITE}|{PUBLIC_SUITE}): the solution fails (\w+):? (.*?)\. Correct the", message, re.DOTALL
    )
    if statement:
        cell_number, line_number = int(statement[1]), int(statement[2])
        if not deadline.has_passed and writer.disable_statement(cell_number, line_number, _shorten(statement[3])):
            return
        message = (
            f"cell {writer.get_source_cell_number(cell_number)}, line {line_number}: {statement[3]}. "
            "The solution must run without error."
        )
    elif "`allow_in_process = true`" in message and not writer.allows_in_process:
        writer.allows_in_process = True
        assignment.add_note(0, "Some tests must run in the student's process, so `allow_in_process` is set.")
        return
    elif not deadline.has_passed and sum(
        writer.skip_test(suite, name, _shorten(cause)) for suite, name, cause in tests
    ):
        return
    if deadline.has_passed:
        message += f"\nThe import stopped after {deadline.budget_seconds:g} s. Fix this, or increase --time-budget."
    notes = "".join(f"\n  {note}" for note in assignment.format_notes())
    raise GraderError(f"{assignment.path}, {message}" + (notes and f"\nBefore that:{notes}"))


def _shorten(cause: str) -> str:
    cause = " ".join(cause.split())
    return f"{cause}." if len(cause) <= _MAX_CAUSE_CHARACTERS else f"{cause[:_MAX_CAUSE_CHARACTERS]}..."
