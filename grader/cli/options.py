"""Options and parameter types that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from grader.core.file_io import BUNDLED_DIRECTORY

DIRECTORY = click.Path(file_okay=False, path_type=Path)
EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _get_default_course_directory() -> Path:
    is_unbuilt_course = any(Path().glob("solutions/*/test_hidden.py"))
    is_course = is_unbuilt_course or (Path("solutions").is_dir() and Path("exercises").is_dir())
    return Path() if is_course else BUNDLED_DIRECTORY


course_option = click.option(
    "--course",
    "course_directory",
    type=EXISTING_DIRECTORY,
    default=_get_default_course_directory,
    help="A directory that contains exercises/ and solutions/. "
    "The default is the current directory if it is a course, or else the bundled course.",
)


def time_budget_option(default_seconds: int, effect: str) -> Callable[[Any], Any]:
    help_text = f"The seconds after which {effect}. The default is {default_seconds}, and 0 is no limit."
    return click.option(
        "--time-budget", "budget_seconds", type=click.FloatRange(min=0), default=default_seconds, help=help_text
    )


jobs_option = click.option(
    "--jobs", "process_count", type=click.IntRange(min=1), help="The number of CPU cores to use. The default is all."
)
