"""`grader new`: creates an exercise that passes `verify`, from the sample or from an author's existing files."""

import keyword
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from grader.authoring.build import build_handouts
from grader.authoring.exercise_import import import_existing_files
from grader.authoring.notebook_import.importer import import_notebook
from grader.authoring.sample_exercise import SAMPLE_FILES
from grader.authoring.source_dependencies import RESERVED_MODULE_NAMES
from grader.core.errors import GraderError
from grader.core.file_io import write_file_tree
from grader.core.progress import Deadline, Progress
from grader.course.exercise import HIDDEN_SUITE, Exercise, list_files


class ExerciseSource(NamedTuple):
    solution_path: Path  # a script, a notebook or a package
    suite_path: Path | None  # None if the solution is an nbgrader or otter-grader notebook, which has its tests


class CreatedExercise(NamedTuple):
    paths: list[Path]
    notes: list[str]  # what was not carried over from the source


def create_exercise(
    course_directory: Path, name: str, source: ExerciseSource | None, deadline: Deadline, progress: Progress
) -> CreatedExercise:
    """Create an exercise from `source`, or else from the sample.

    The exercise is built in a staging directory, so a failure leaves the course unchanged.
    """
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
        raise GraderError(f"`{name}` cannot be imported as a module. Choose an exercise name like `my_topic`.")
    if name in sys.stdlib_module_names or name in RESERVED_MODULE_NAMES:
        raise GraderError(f"`{name}` would hide the module of that name. Choose another, such as `my_{name}`.")
    directories = [Path("solutions", name), Path("exercises", name)]
    for directory in directories:
        if (course_directory / directory).exists():
            raise GraderError(f"{course_directory / directory} already exists. Choose another exercise name.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        staged_exercise = Exercise(Path(temporary_directory).resolve(), name)
        notes = _stage_exercise(staged_exercise, course_directory, source, deadline, progress)
        for directory in directories:
            staged_directory = staged_exercise.course_directory / directory
            shutil.copytree(
                staged_directory, course_directory / directory, ignore=shutil.ignore_patterns("__pycache__")
            )
    paths = [path for directory in directories for path in list_files(course_directory / directory)]
    return CreatedExercise(paths, notes)


def _stage_exercise(
    exercise: Exercise, course_directory: Path, source: ExerciseSource | None, deadline: Deadline, progress: Progress
) -> list[str]:
    staging_directory, name = exercise.course_directory, exercise.name
    shared_files = {
        path.relative_to(course_directory).as_posix(): path.read_bytes()
        for pattern in ("course.toml", "*.py", "solutions/*.py")
        for path in course_directory.glob(pattern)
    }
    write_file_tree(staging_directory, shared_files)
    notes = []
    try:
        if source and source.suite_path:
            notes = import_existing_files(exercise, source.solution_path, source.suite_path, deadline, progress)
        elif source:
            notes = import_notebook(source.solution_path, exercise, deadline, progress)
        else:
            files = {path.replace("NAME", name): text.replace("NAME", name) for path, text in SAMPLE_FILES.items()}
            write_file_tree(staging_directory, files)
        build_handouts(
            [Exercise(staging_directory, name)], progress
        )  # a new object, since `exercise` caches its configuration
    except GraderError as error:
        # Name the author's own files instead of their staged copies.
        message = str(error)
        for staged_name, source_path in zip((exercise.solution_path.name, HIDDEN_SUITE), source or (), strict=False):
            if source and source.suite_path:
                message = message.replace(str(exercise.solution_directory / staged_name), str(source_path))
        raise GraderError(message.replace(str(staging_directory), str(course_directory))) from None
    return notes
