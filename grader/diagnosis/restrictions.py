"""Lists the marks that a restriction of the grader lowered, with the setting that lifts it."""

import importlib.util
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from grader.core.loader_messages import REFUSED_IMPORT_MESSAGE, parse_message_name
from grader.core.models import Decision, SkippedStatement
from grader.course.config import DEFAULT_LOAD_TIMEOUT_SECONDS
from grader.course.exercise import Exercise
from grader.engine.runner.results import TestRun
from grader.engine.sandbox.rules import RULE_MESSAGES, find_violated_rule

_MAX_DECISIONS = 10
_LIMIT_FACTOR = 4
# Allowing one of these would hand out the solutions.
_SECRET_PACKAGES = ("grader", "reference", "solutions")
# As Python and as NumPy word it.
_MISSING_PATH = re.compile(r"""No such file or directory: ['"](.{1,300})['"]|(\S{1,300}) not found\.""")


def list_restriction_decisions(
    exercise: Exercise, skipped_statements: Sequence[SkippedStatement], failed_runs: Sequence[TestRun]
) -> tuple[Decision, ...]:
    """Return one decision for each restriction that made some of the hidden `failed_runs` fail.

    A message depends only on the cause, so that the staff page can group the students who share it.
    """
    tasks_by_decision: dict[Decision, set[str]] = {}
    for statement in skipped_statements:
        for decision in _iter_statement_decisions(exercise, statement) if statement.tasks else ():
            tasks_by_decision.setdefault(decision, set()).update(statement.tasks)
    for run in failed_runs:
        for decision in _iter_test_decisions(exercise, run):
            tasks_by_decision.setdefault(decision, set()).add(run.spec.task)
    failed_tasks = dict.fromkeys(run.spec.task for run in failed_runs)
    return tuple(
        replace(decision, tasks=lowered_tasks)
        for decision, tasks in islice(tasks_by_decision.items(), _MAX_DECISIONS)
        if (lowered_tasks := tuple(task for task in failed_tasks if task in tasks))
    )


def _iter_statement_decisions(exercise: Exercise, statement: SkippedStatement) -> Iterator[Decision]:
    limits = exercise.config.limits
    if statement.error == "timeout":
        setting = f"load_seconds = {_LIMIT_FACTOR * (limits.load_timeout_seconds or DEFAULT_LOAD_TIMEOUT_SECONDS):g}"
        yield _create_limit_decision(exercise, "top-level-timeout", "time", setting)
    elif statement.error in ("memory", "MemoryError"):
        yield _create_limit_decision(exercise, "top-level-memory", "memory", f"memory_mb = {2 * limits.memory_mb}")
    elif statement.error == "FileNotFoundError" and (filename := _parse_missing_filename(statement.message)):
        yield _create_missing_file_decision(exercise, filename)
    else:
        yield from _iter_error_decisions(exercise, statement.message)


def _iter_test_decisions(exercise: Exercise, run: TestRun) -> Iterator[Decision]:
    message = f"{run.detail.message if run.detail else ''}\n{run.error_text}"
    yield from _iter_error_decisions(exercise, message)
    # A path that the test passed is not the grader's doing, so the student's own line must name the file.
    filename = _parse_missing_filename(message) if run.error == "FileNotFoundError" else ""
    if filename and run.location and filename in run.location.text:
        yield _create_missing_file_decision(exercise, filename)


def _parse_missing_filename(message: str) -> str:
    match = _MISSING_PATH.search(message)
    return re.split(r"[/\\]", match[1] or match[2])[-1].replace("`", "'")[:60] if match else ""


def _iter_error_decisions(exercise: Exercise, message: str) -> Iterator[Decision]:
    if module := parse_message_name(REFUSED_IMPORT_MESSAGE, message):
        yield _create_import_decision(exercise, module.partition(".")[0])
    if rule := find_violated_rule(message):
        remedy = "No setting lifts this rule."
        if rule in ("network", "files"):
            remedy += f" If the code needs a data file, put that in exercises/{exercise.name}/."
        yield Decision(
            "sandbox-rule",
            f"The sandbox lowered the mark. {RULE_MESSAGES[rule]} {remedy} "
            "To excuse a task for the whole class, run `grader adjust DIR --drop TASK`.",
        )


def _create_import_decision(exercise: Exercise, package: str) -> Decision:
    cause = f"The refused import of `{package}` lowered the mark."
    if package in _SECRET_PACKAGES or not package.isidentifier():
        return Decision("refused-import", f"{cause} That package must stay unavailable to students.")
    setting = f"imports = {json.dumps([*exercise.config.imports, package], ensure_ascii=False)}"
    remedy = f"set `{setting}` in {_format_config_path(exercise)} and grade again"
    if _is_installed(package):
        return Decision("refused-import", f"{cause} To allow it for the whole class, {remedy}.", setting=setting)
    return Decision(
        "refused-import",
        f"{cause} It is neither installed nor in the submission. If it is the student's own module, ask for that file. "
        f"If it is a library, install it, {remedy}.",
        setting=setting,
    )


def _create_limit_decision(exercise: Exercise, cause: str, resource: str, setting: str) -> Decision:
    return Decision(
        cause,
        f"Top-level code that a task needs exceeded the {resource} limit, which lowered the mark. To raise the limit "
        f"for the whole class, set `{setting}` under `[limits]` in {_format_config_path(exercise)} and grade again.",
        setting=f"limits.{setting}",
    )


def _create_missing_file_decision(exercise: Exercise, filename: str) -> Decision:
    if (exercise.exercise_directory / filename).is_file():
        remedy = "The exercise has that file, but the code looks for it in another directory. Override the mark if you "
        remedy += "accept that."
    else:
        remedy = f"To provide it to the whole class, put it in exercises/{exercise.name}/ and grade again."
    return Decision("missing-file", f"The code did not find `{filename}`, which lowered the mark. {remedy}")


def _format_config_path(exercise: Exercise) -> str:
    return exercise.config_path.relative_to(exercise.course_directory).as_posix()


def _is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None  # for a top-level name, this imports nothing
    except (ImportError, ValueError):
        return False
