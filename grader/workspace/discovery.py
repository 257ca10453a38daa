"""Locates the workspace that contains a directory, and selects an exercise in it."""

import difflib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.core.errors import GraderError
from grader.course.exercise import MANIFEST
from grader.workspace.exercise_directory import SOURCE_SUFFIXES, ExerciseDirectory
from grader.workspace.progress import is_exercise_complete

_MANIFEST_HEADER_BYTES = 400


@dataclass(frozen=True)
class Workspace:
    root_directory: Path
    exercises: tuple[ExerciseDirectory, ...]  # in teaching order
    current_exercise: ExerciseDirectory | None = None  # the exercise that contains the working directory

    def select_exercise(self, name_or_path: str | None) -> ExerciseDirectory:
        """Return the exercise with this name, directory or source file.

        The default is `current_exercise`, or else the first unfinished exercise, or else the last exercise.
        """
        if not name_or_path:
            return self.current_exercise or self.find_unfinished_exercise() or self.exercises[-1]
        path = Path(name_or_path).resolve()
        for exercise in self.exercises:
            if path == exercise.path or Path(name_or_path).name.lower() == exercise.name.lower():
                return exercise
            if path.is_relative_to(exercise.path) and path.is_file() and path.suffix in SOURCE_SUFFIXES:
                return replace(exercise, selected_file=path.relative_to(exercise.path).as_posix())
            if path.stem.lower() == exercise.name.lower() and path.suffix in SOURCE_SUFFIXES:
                return replace(exercise, selected_file=exercise.name + path.suffix)
        names = [exercise.name for exercise in self.exercises]
        matches = difflib.get_close_matches(path.stem.lower(), names, n=1)
        suggestion = f"Did you mean `{matches[0]}`?" if matches else f"Available exercises: {', '.join(names)}."
        raise GraderError(f"{self.root_directory} has no exercise `{name_or_path}`. {suggestion}")

    def find_unfinished_exercise(self, after: ExerciseDirectory | None = None) -> ExerciseDirectory | None:
        """Return the first incomplete exercise. With `after`, start at the next exercise and wrap around."""
        exercises = self.exercises
        if after:
            index = [exercise.path for exercise in exercises].index(after.path)
            exercises = exercises[index + 1 :] + exercises[:index]
        return next((exercise for exercise in exercises if not is_exercise_complete(exercise)), None)


def find_workspace(directory: Path) -> Workspace | None:
    """Return the workspace at or above `directory`. A standalone handout is a workspace with one exercise."""
    directory = directory.resolve()
    if handout_directory := next(filter(_is_handout_directory, (directory, *directory.parents)), None):
        current_exercise = ExerciseDirectory.from_path(handout_directory)
        exercises: tuple[ExerciseDirectory, ...] = ()
        with suppress(GraderError):  # an invalid sibling must not prevent checking the current exercise
            exercises = _load_exercises(handout_directory.parent)
        # Sibling handouts form one workspace, unless they are variants of the same exercise.
        if current_exercise not in exercises or _has_duplicate_names(exercises):
            return Workspace(handout_directory, (current_exercise,), current_exercise)
        return Workspace(handout_directory.parent, exercises, current_exercise)
    exercises = _load_exercises(directory)
    if _has_duplicate_names(exercises):
        raise GraderError(f"{directory} contains several copies of one exercise. Use `cd` to enter one of them.")
    return Workspace(directory, exercises) if exercises else None


def require_workspace(directory: Path) -> Workspace:
    if workspace := find_workspace(directory):
        return workspace
    if nested_workspace := next(filter(_contains_handouts, _list_subdirectories(directory)), None):
        suggestion = f'Run `cd "{nested_workspace.name}"` first.'
    else:
        suggestion = "Use `cd` to enter your workspace, or create one with `grader start mendlab`."
    raise GraderError(f"There is no exercise in {directory}. {suggestion}")


def _is_handout_directory(directory: Path) -> bool:
    """Return whether `directory` has a Mendlab manifest, even a corrupt one, which must be reported as such.

    The filename alone is not sufficient, because other programs also write a manifest.json.
    """
    try:
        with (directory / MANIFEST).open("rb") as file:
            header = file.read(_MANIFEST_HEADER_BYTES)
        return (b'"format"' in header and b'"order"' in header) or (directory / f"{directory.name}.py").is_file()
    except OSError:
        return False


def _contains_handouts(directory: Path) -> bool:
    return any(map(_is_handout_directory, _list_subdirectories(directory)))


def _list_subdirectories(directory: Path) -> list[Path]:
    try:
        return sorted(
            Path(entry) for entry in os.scandir(directory) if entry.is_dir() and not entry.name.startswith(".")
        )
    except OSError:
        return []


def _load_exercises(directory: Path) -> tuple[ExerciseDirectory, ...]:
    exercises = map(ExerciseDirectory.from_path, filter(_is_handout_directory, _list_subdirectories(directory)))
    return tuple(sorted(exercises, key=lambda exercise: (exercise.manifest.order, exercise.name)))


def _has_duplicate_names(exercises: tuple[ExerciseDirectory, ...]) -> bool:
    return len({exercise.name for exercise in exercises}) < len(exercises)
