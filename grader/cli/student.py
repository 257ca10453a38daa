"""Commands for students: `grader list`, `start`, `check`, `hint`, `reset` and `submit`."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from grader.cli.options import DIRECTORY, course_option
from grader.cli.output import print_line

if TYPE_CHECKING:
    from grader.workspace.check_report import CheckReport
    from grader.workspace.discovery import Workspace
    from grader.workspace.exercise_directory import ExerciseDirectory
    from grader.workspace.formatting import LineStyle, OutputLine

_MAX_TERMINAL_COLUMNS = 100
_MIN_WRAP_WIDTH = 30
_TERMINAL_STYLES: dict[LineStyle, dict[str, Any]] = {
    "title": {"bold": True},
    "success": {"fg": "green"},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow"},
    "hint": {"fg": "cyan"},
    "muted": {"dim": True},
}


@click.command("list")
@course_option
@click.pass_context
def list_command(context: click.Context, course_directory: Path) -> None:
    """List the exercises and your progress."""
    from grader.course.exercise import Course
    from grader.workspace.discovery import find_workspace
    from grader.workspace.progress import format_progress

    is_default_course = context.get_parameter_source("course_directory") is ParameterSource.DEFAULT
    workspace = find_workspace(Path.cwd()) if is_default_course else None
    if not workspace:
        _print_exercise_table([(exercise.name, exercise.title, "") for exercise in Course(course_directory).exercises])
        print_line("\n`grader start mendlab` puts these in a folder for you to work in.", dim=True)
        return
    rows = [(exercise.name, exercise.manifest.title, format_progress(exercise)) for exercise in workspace.exercises]
    _print_exercise_table(rows)
    completed_count = sum(status == "done" for _, _, status in rows)
    print_line(f"\n{completed_count} of {len(rows)} done.", bold=True)
    _print_next_step(workspace.find_unfinished_exercise())


@click.command("start")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
@course_option
def start_command(directory: Path, course_directory: Path) -> None:
    """Create a directory of exercises to work in.

    Run it again to add new exercises or restore deleted files. It never overwrites a file.
    """
    from grader.course.exercise import Course
    from grader.workspace.initialization import initialize_workspace

    if file_count := initialize_workspace(Course(course_directory), directory):
        print_line(f"Wrote {file_count} files into {directory}.", fg="green")
    else:
        print_line(f"{directory} already has every file.", fg="green")
    print_line(
        "Each exercise has a README, and the same code as a script and as a notebook. Edit either one. To begin:\n"
    )
    if directory.resolve() != Path.cwd():
        print_line(f'  cd "{directory}"' if " " in str(directory) else f"  cd {directory}", bold=True)
    print_line("  grader check --watch", bold=True)


@click.command("check")
@click.argument("name", required=False)
@click.option("--watch", is_flag=True, help="Rerun the tests on each save, and advance when an exercise is complete.")
def check_command(name: str | None, watch: bool) -> None:
    """Run the public tests and show what to fix first.

    NAME is an exercise or a file. The default is the exercise that contains the current directory, or else the first
    unfinished exercise.
    """
    workspace = _require_current_workspace()
    exercise = workspace.select_exercise(name)
    if watch:
        with suppress(KeyboardInterrupt):
            _run_watch_mode(workspace, exercise)
        return
    report = _check_exercise(exercise)
    _print_summary(report, f"grader hint {name}" if name else "grader hint")
    if report.is_complete:
        _print_demo_command(exercise)
        _print_next_step(workspace.find_unfinished_exercise(after=exercise))
    if not report.is_passing:
        raise SystemExit(1)


@click.command("hint")
@click.argument("name", required=False)
def hint_command(name: str | None) -> None:
    """Show a hint for the current failure.

    Each call shows a more specific hint. Hints do not affect your score.
    """
    exercise = _require_current_workspace().select_exercise(name)
    _print_next_hint(exercise, _check_exercise(exercise, include_hints=True))


@click.command("reset")
@click.argument("name")
def reset_command(name: str) -> None:
    """Restore an exercise's original code, and back up your version.

    NAME is an exercise, or only its script or its notebook, such as metrics.py.
    """
    restored_files = _require_current_workspace().select_exercise(name).reset_files()
    for path, backup_path in restored_files:
        backup_message = f" Your version is kept as {relpath(backup_path)}." if backup_path else ""
        print_line(f"Restored {relpath(path)}.{backup_message}")
    if not restored_files:
        print_line(f"{name} is already as it was handed out.")


@click.command("submit")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--out", "output_path", type=click.Path(dir_okay=False, path_type=Path), default="submission.zip", show_default=True
)
def submit_command(names: tuple[str, ...], output_path: Path) -> None:
    """Write the zip file to upload.

    It contains the named exercises, or all of them by default. This command uploads nothing.
    """
    from grader.workspace.formatting import OutputLine, list_warnings
    from grader.workspace.submit import write_submission

    workspace = _require_current_workspace()
    selected_exercises = {exercise.name: exercise for exercise in map(workspace.select_exercise, names)}
    summary = write_submission(workspace, list(selected_exercises.values() or workspace.exercises), output_path)
    for report in summary.reports:
        if report.task_count:
            status = f"{report.passed_count} of {report.task_count} public tasks pass"
        else:
            status = "no public checks"
        print_line(f"{report.filename}: {status}", fg="green" if report.is_complete else "yellow")
        warnings = [f"Still failing: {', '.join(report.failed_tasks)}."] if report.failed_tasks else []
        warnings += list_warnings(report, include_all=True)
        _print_lines(OutputLine("warning", f"  Warning: {warning}") for warning in warnings)
    unmodified_names = summary.unmodified_exercises + [
        report.exercise_name for report in summary.reports if report.is_unmodified
    ]
    if unmodified_names:
        _print_lines([OutputLine("warning", f"Warning: untouched, so earning nothing: {', '.join(unmodified_names)}.")])
    print_line(f"\nWrote {output_path.resolve()}", bold=True)
    print_line("Nothing has been sent. Upload that file where your instructor asks.")


def _require_current_workspace() -> Workspace:
    from grader.workspace.discovery import require_workspace

    return require_workspace(Path.cwd())


def _check_exercise(exercise: ExerciseDirectory, *, include_hints: bool = False) -> CheckReport:
    from grader.workspace.checker import Checker

    with Checker(exercise) as checker:
        return checker.check_saved_files(include_hints=include_hints)


def _run_watch_mode(workspace: Workspace, initial_exercise: ExerciseDirectory) -> None:
    from grader.core.errors import GraderError
    from grader.workspace.formatting import OutputLine
    from grader.workspace.watch import watch_workspace

    is_interactive = sys.stdin.isatty()
    key_help = "Type h for a hint or q to quit, then Enter." if is_interactive else "Ctrl-C quits."
    for event in watch_workspace(workspace, initial_exercise):
        click.clear()
        if event.completed_report:
            readme_path = relpath(event.exercise.path / "README.md")
            print_line(f"{event.completed_report.exercise_name} is done. On to {readme_path}.", fg="green")
            _print_demo_command(workspace.select_exercise(event.completed_report.exercise_name))
            print_line()
        if isinstance(event.result, GraderError):
            _print_lines([OutputLine("error", str(event.result))])
        else:
            _print_summary(event.result, "" if is_interactive else f"grader hint {event.exercise.name}")
            if event.result.is_complete:
                _print_demo_command(event.exercise)
                _print_next_step(next_exercise=None)
            elif event.hint_requested:
                print_line()
                _print_next_hint(event.exercise, event.result)
        print_line(f"\nWaiting for you to save. {key_help}", dim=True)


def _print_summary(report: CheckReport, hint_command: str) -> None:
    from grader.workspace.formatting import format_summary

    _print_lines(format_summary(report, hint_command))


def _print_next_hint(exercise: ExerciseDirectory, report: CheckReport) -> None:
    from grader.workspace.hints import get_next_hint
    from grader.workspace.progress import load_progress, update_progress

    lines, hint_levels = get_next_hint(report, load_progress(exercise).hint_levels)
    update_progress(exercise, hint_levels=hint_levels)
    _print_lines(lines)


def _print_demo_command(exercise: ExerciseDirectory) -> None:
    from grader.handout.notebook_writer import DEMO_SCRIPT

    if DEMO_SCRIPT in exercise.manifest.data_names:
        command = f'python "{relpath(exercise.path / DEMO_SCRIPT)}"'
        print_line(f"See your code at work: run `{command}`, or the notebook's last cell.")


def _print_next_step(next_exercise: ExerciseDirectory | None) -> None:
    if next_exercise:
        readme_path = relpath(next_exercise.path / "README.md")
        print_line(f"Next: read {readme_path}, then run `grader check {next_exercise.name}`.")
    else:
        print_line("Every exercise is done. `grader submit` writes the file to upload.")


def _print_lines(lines: Iterable[OutputLine]) -> None:
    """Print `lines`, wrapped to the terminal width. Multiline text and redirected output are not wrapped."""
    columns = min(shutil.get_terminal_size().columns, _MAX_TERMINAL_COLUMNS)
    wrap_width = max(columns - 1, _MIN_WRAP_WIDTH)
    for line in lines:
        text = str(line)
        if sys.stdout.isatty() and "\n" not in text:
            indent = " " * (len(text) - len(line.text.lstrip()))
            text = textwrap.fill(text, wrap_width, subsequent_indent=indent, break_on_hyphens=False)
        print_line(text, **_TERMINAL_STYLES.get(line.style, {}))


def _print_exercise_table(rows: list[tuple[str, str, str]]) -> None:
    name_width = max((len(name) for name, _, _ in rows), default=0)
    title_width = max((len(title) for _, title, _ in rows), default=0)
    for name, title, status in rows:
        text = f"{name:<{name_width}}  {title:<{title_width}}  {status}".rstrip()
        print_line(text, **(_TERMINAL_STYLES["success"] if status == "done" else {}))
