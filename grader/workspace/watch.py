"""Reruns the public tests whenever a file is saved, for `grader check --watch`."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

import watchfiles

from grader.core.errors import GraderError
from grader.workspace.check_report import CheckReport
from grader.workspace.checker import Checker
from grader.workspace.discovery import Workspace
from grader.workspace.exercise_directory import SOURCE_SUFFIXES, ExerciseDirectory

_DEBOUNCE_MS = 15  # an editor may save a file in several steps
_STDIN_POLL_INTERVAL_MS = 100
_HINT_COMMAND = "h"
_QUIT_COMMAND = "q"


@dataclass(frozen=True)
class WatchEvent:
    exercise: ExerciseDirectory
    result: CheckReport | GraderError
    completed_report: CheckReport | None = None  # set if another exercise was just completed
    hint_requested: bool = False


def watch_workspace(workspace: Workspace, exercise: ExerciseDirectory) -> Iterator[WatchEvent]:
    """Yield an event for `exercise` immediately, then one for each save or hint request, until the user quits."""
    commands = _start_stdin_reader()
    change_sets = watchfiles.watch(
        *(candidate.path for candidate in workspace.exercises),
        step=_DEBOUNCE_MS,
        rust_timeout=_STDIN_POLL_INTERVAL_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with ExitStack() as exit_stack:
        checker = _CachedChecker(exit_stack)
        for iteration, changes in enumerate(chain([set()], change_sets)):
            command = "" if commands.empty() else commands.get()
            if command == _QUIT_COMMAND:
                return
            changed_paths = [Path(path) for _, path in changes if not Path(path).name.startswith(".")]
            changed_exercises = [
                candidate
                for candidate in workspace.exercises
                if any(path.is_relative_to(candidate.path) for path in changed_paths)
            ]
            if changed_exercises and all(changed.path != exercise.path for changed in changed_exercises):
                if not any(path.suffix in SOURCE_SUFFIXES for path in changed_paths):
                    continue
                exercise = changed_exercises[0]

            hint_requested = command == _HINT_COMMAND
            # Iteration 0 is the initial run. Iteration 1 detects a save made before the watcher started.
            may_have_changed = bool(changed_exercises) or iteration < 2
            if not (hint_requested or (may_have_changed and checker.is_stale(exercise))):
                continue

            result = checker.check_exercise(exercise, include_hints=hint_requested)
            event = WatchEvent(exercise, result, hint_requested=hint_requested)
            while (
                isinstance(event.result, CheckReport)
                and event.result.is_complete
                and (next_exercise := workspace.find_unfinished_exercise(after=exercise))
            ):
                exercise = next_exercise
                event = WatchEvent(exercise, checker.check_exercise(exercise), completed_report=event.result)
                # Completion cannot be recorded in a read-only directory, so this loop would select it forever.
                if not os.access(exercise.path, os.W_OK):
                    break
            yield event


class _CachedChecker:
    """Reuses one `Checker` until the exercise or its provided files change."""

    def __init__(self, exit_stack: ExitStack) -> None:
        self._exit_stack = exit_stack
        self._checker: Checker | None = None
        self._last_checked: tuple[Path, str] | None = None  # the exercise's path and files digest

    def is_stale(self, exercise: ExerciseDirectory) -> bool:
        """Return whether the latest result is for another exercise or for different file contents."""
        with suppress(GraderError, OSError):
            return self._last_checked != (exercise.path, exercise.compute_files_digest())
        return True

    def check_exercise(self, exercise: ExerciseDirectory, *, include_hints: bool = False) -> CheckReport | GraderError:
        self._last_checked = None
        try:
            self._last_checked = exercise.path, exercise.compute_files_digest()
            if (
                not self._checker
                or self._checker.exercise != exercise
                or self._checker.provided_file_digests != exercise.compute_provided_file_digests()
            ):
                self._checker = None
                self._exit_stack.close()
                self._checker = self._exit_stack.enter_context(Checker(exercise))
            return self._checker.check_saved_files(include_hints=include_hints)
        except GraderError as error:
            return error
        except FileNotFoundError as error:
            return GraderError(f"{error.filename} no longer exists. Save your work again.")


def _start_stdin_reader() -> SimpleQueue[str]:
    """Return a queue that receives the first character, in lowercase, of each line typed at the terminal."""
    commands: SimpleQueue[str] = SimpleQueue()

    def read_commands() -> None:
        with suppress(OSError):
            while line := os.read(0, 1024):  # `input` would hold a lock that the interpreter needs at shutdown
                commands.put(line.decode(errors="replace").strip()[:1].lower())

    if sys.stdin and sys.stdin.isatty():
        threading.Thread(target=read_commands, daemon=True).start()
    return commands
