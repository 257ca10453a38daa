"""The `grader gradescope` command."""

from pathlib import Path

import click

from grader.cli.options import EXISTING_DIRECTORY, course_option
from grader.cli.output import print_line


@click.command("gradescope")
@click.argument("name")
@click.option(
    "--out",
    "output_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip file to write.",
)
@click.option(
    "--variants", "variants_directory", type=EXISTING_DIRECTORY, help="The output directory of `grader variants`."
)
@course_option
def gradescope_command(name: str, output_path: Path, variants_directory: Path | None, course_directory: Path) -> None:
    """Build a Gradescope autograder for the exercise NAME."""
    from grader.course.exercise import Course
    from grader.gradescope.bundle import write_bundle

    course = Course(course_directory)
    max_score = write_bundle(course, name, variants_directory, output_path)
    print_line(
        f"Upload {output_path} as the autograder of a programming assignment worth {max_score:g} points.", bold=True
    )
    if manual_tasks := course.get_exercise(name).config.manual_tasks:
        print_line(
            "The autograder does not score manual tasks: they are marked on Gradescope. Enable manual grading there, "
            f"and add these to the outline: {', '.join(f'{task.name} ({task.points:g})' for task in manual_tasks)}.",
            fg="yellow",
        )
    print_line("It holds the solution and the hidden suite, so keep it from students.")
