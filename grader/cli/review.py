"""The `grader review` command."""

import signal
import sys
from pathlib import Path

import click

from grader.cli.options import EXISTING_DIRECTORY
from grader.cli.output import print_line
from grader.core.errors import GraderError


@click.command("review")
@click.argument("gradebook_directory", metavar="DIR", type=EXISTING_DIRECTORY)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port to listen on. By default, a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the URL.")
@click.option(
    "--table",
    "table_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Instead, write the unmarked answers to this CSV file, to be filled in for `grader adjust --from`.",
)
def review_command(gradebook_directory: Path, port: int, no_browser: bool, table_path: Path | None) -> None:
    """Mark answers and settle decisions on a local web page.

    DIR is the output directory of `grader grade`.
    """
    if table_path:
        from grader.review.marking_table import write_marking_table

        row_count = write_marking_table(gradebook_directory, table_path)
        print_line(f"Answers in {table_path}: {row_count:,}. Fill in points, comment and author, then run:")
        print_line(f"  grader adjust {gradebook_directory} --from {table_path}")
        return
    try:
        from grader.review.server import serve_review_page
    except ModuleNotFoundError as error:
        raise GraderError(
            f"The review page needs the package {error.name}. Install Mendlab with its `review` extra: "
            "in its source directory, run pip install '.[review]'."
        ) from None

    def announce_address(url: str, bound_port: int) -> None:
        print_line(f"Open {url}", bold=True)
        print_line(f"From another computer, first run: ssh -N -L {bound_port}:127.0.0.1:{bound_port} USER@THIS-HOST")
        print_line("Anyone with that URL can change marks. Each change is saved at once. Press Ctrl+C to stop.")
        if not no_browser and sys.stdout.isatty():
            click.launch(url)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve_review_page(gradebook_directory, port, announce_address)
