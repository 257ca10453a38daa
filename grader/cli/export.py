"""The `grader export` command."""

from pathlib import Path

import click

from grader.cli.options import EXISTING_DIRECTORY, EXISTING_FILE
from grader.cli.output import print_line


@click.command("export")
@click.argument("gradebook_directory", metavar="DIR", type=EXISTING_DIRECTORY)
@click.option(
    "--into", "sheet_path", required=True, type=EXISTING_FILE, help="The grade sheet that you exported from the LMS."
)
@click.option(
    "--out",
    "output_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The filled copy of the grade sheet to write.",
)
@click.option("--column", help="The title or id of the column to fill, if the sheet has several.")
@click.option(
    "--exercise",
    "exercise_names",
    multiple=True,
    help="An exercise to include in the sum. The default is those named at `grade`, or the one in the column's title.",
)
@click.option(
    "--not-uploaded",
    "is_earlier_export_discarded",
    is_flag=True,
    help="Use a Moodle worksheet again, because nothing from its earlier export was uploaded.",
)
def export_command(
    gradebook_directory: Path,
    sheet_path: Path,
    output_path: Path,
    column: str | None,
    exercise_names: tuple[str, ...],
    is_earlier_export_discarded: bool,
) -> None:
    """Export the grades in DIR to an LMS grade sheet.

    It accepts Canvas, Moodle, Blackboard and Brightspace sheets, scales the scores to the column's maximum and
    changes no other cell. For Canvas and Moodle it also writes a zip file of feedback to upload.
    """
    from grader.export.exporter import export_grades

    summary = export_grades(
        gradebook_directory,
        sheet_path,
        output_path,
        column,
        exercise_names,
        is_earlier_export_discarded=is_earlier_export_discarded,
    )
    for warning in summary.warnings:
        print_line(warning, fg="yellow")
    print_line(
        f"Entered {' + '.join(summary.exercises)} under {summary.column!r} "
        f"for {summary.graded_count} of {summary.row_count} students."
    )
    print_line(f"This changes {summary.replaced_count} existing grade{'s' * (summary.replaced_count != 1)}.")
    if not summary.feedback_path:
        print_line(f"Upload {output_path}.", bold=True)
        return
    print_line(f"First upload {output_path} as grades, then {summary.feedback_path} as feedback.", bold=True)
    if summary.lms == "moodle":
        print_line(
            "In the other order, Moodle silently skips the grades. For a later export, download a new worksheet."
        )
