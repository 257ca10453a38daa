"""The .progress.json file in an exercise's directory, which records the latest test results and the hint levels."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import field

from grader.core.file_io import write_atomic
from grader.core.models import FrozenStruct
from grader.workspace.exercise_directory import ExerciseDirectory

FORMAT_VERSION = 1
_PROGRESS_FILENAME = ".progress.json"


class Progress(FrozenStruct, frozen=True):
    format_version: int = field(name="format")
    files_digest: str = field(name="stamp", default="")  # the digest of the files that were tested
    passed_count: int = field(name="passed", default=0)
    task_count: int = field(name="total", default=0)
    is_complete: bool = field(name="done", default=False)
    # The number of hints displayed for each mistake, by `MatchedMistake.key`.
    hint_levels: dict[str, int] = field(name="rungs", default_factory=dict)


def load_progress(exercise: ExerciseDirectory) -> Progress:
    """Return the stored progress, or the default if it is unreadable. It holds no student work, so none is lost."""
    with suppress(OSError, ValueError, RecursionError, msgspec.MsgspecError):
        progress = msgspec.json.decode((exercise.path / _PROGRESS_FILENAME).read_bytes(), type=Progress)
        if progress.format_version == FORMAT_VERSION:
            return progress
    return Progress(FORMAT_VERSION)


def update_progress(exercise: ExerciseDirectory, **changes: Any) -> None:
    progress = msgspec.structs.replace(load_progress(exercise), **changes)
    with suppress(OSError):  # `grader check` must also work in a read-only directory
        write_atomic(exercise.path / _PROGRESS_FILENAME, msgspec.json.encode(progress))


def is_exercise_complete(exercise: ExerciseDirectory) -> bool:
    progress = load_progress(exercise)
    return progress.is_complete and progress.files_digest == exercise.compute_files_digest()


def format_progress(exercise: ExerciseDirectory) -> str:
    progress = load_progress(exercise)
    if not progress.files_digest:
        return "not checked yet"
    if progress.files_digest != exercise.compute_files_digest():
        return "changed since the last check"
    return "done" if progress.is_complete else f"{progress.passed_count} of {progress.task_count} tasks pass"
