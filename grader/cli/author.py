"""Commands for course authors: `grader new`, `build`, `verify` and `variants`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli.options import DIRECTORY, EXISTING_FILE, course_option, jobs_option, time_budget_option
from grader.cli.output import print_line

if TYPE_CHECKING:
    from grader.authoring.verify import VerificationReport
    from grader.course.exercise import Exercise

MAX_VARIANTS = 20_000
_MAX_LISTED_PATHS = 30


@click.command("new")
@click.argument("name")
@click.option(
    "--from",
    "solution_path",
    type=click.Path(exists=True, path_type=Path),
    help="An nbgrader or otter-grader source notebook, or a solution: a script, a notebook or a package.",
)
@click.option("--tests", "tests_path", type=EXISTING_FILE, help="The solution's pytest or unittest suite.")
@click.option(
    "--course",
    "course_directory",
    type=DIRECTORY,
    default=Path(),
    help="The course to extend or create. The default is the current directory.",
)
@time_budget_option(120, "the import makes do with what it has found")
def new_command(
    name: str, solution_path: Path | None, tests_path: Path | None, course_directory: Path, budget_seconds: float
) -> None:
    """Create an exercise, and a course if there is none."""
    if (solution_path is None) != (tests_path is None) and (solution_path or Path()).suffix != ".ipynb":
        raise click.UsageError("Give --from and --tests together. Only an nbgrader or otter notebook needs no --tests.")
    from grader.authoring.scaffold import ExerciseSource, create_exercise
    from grader.core.progress import Deadline, Progress

    source = ExerciseSource(solution_path, tests_path) if solution_path else None
    with Progress() as progress:
        paths, notes = create_exercise(course_directory, name, source, Deadline.from_budget(budget_seconds), progress)
    for path in paths[:_MAX_LISTED_PATHS]:
        print_line(f"  {path}")
    if len(paths) > _MAX_LISTED_PATHS:
        print_line(f"  and {_format_count(len(paths) - _MAX_LISTED_PATHS, 'more file')}")
    if notes:
        print_line(f"Not carried over as it was, from {solution_path}:", fg="yellow")
        for note in notes:
            print_line(f"  {note}", fg="yellow")
    print_line(
        f"Edit these, then run `grader build` and `grader verify {name}` in {course_directory.resolve()}.", bold=True
    )


@click.command("build")
@click.argument("name", required=False)
@course_option
@jobs_option
def build_command(name: str | None, course_directory: Path, process_count: int | None) -> None:
    """Regenerate the handouts under exercises/ from the solutions."""
    from grader.authoring.build import build_handouts
    from grader.core.progress import Progress
    from grader.course.exercise import Course

    course = Course(course_directory)
    with Progress() as progress:
        written_paths = build_handouts(
            [course.get_exercise(name)] if name else course.exercises, progress, process_count
        )
    for path in written_paths:
        print_line(f"  {path.relative_to(course.directory)}")
    if written_paths:
        print_line(f"Wrote {_format_count(len(written_paths), 'file')} in {course.directory}.")
    else:
        print_line(f"{course.directory} is up to date.")


@click.command("verify")
@click.argument("name", required=False)
@course_option
@jobs_option
@time_budget_option(300, "no more bugs are injected")
def verify_command(name: str | None, course_directory: Path, process_count: int | None, budget_seconds: float) -> None:
    """Verify a course or exercise, and list the bugs its tests miss."""
    from grader.authoring.verify import verify_exercises
    from grader.core.progress import Deadline, Progress
    from grader.course.exercise import Course

    course = Course(course_directory)
    exercises = [course.get_exercise(name)] if name else course.exercises
    with Progress() as progress:
        reports = verify_exercises(exercises, Deadline.from_budget(budget_seconds), progress, process_count)
    for report in reports:
        _print_verification_report(report, course.get_exercise(report.name))
    if any(report.missed_bugs for report in reports):
        print_line("For each bug that is not caught, add a test, or list it under [harmless] in exercise.toml.")
    if any(report.hidden_only_bugs for report in reports):
        print_line("A bug that only hidden tests catch passes `grader check` and then loses marks. Add a public test.")
    failed_count = sum(bool(report.errors) for report in reports)
    print_line(f"{len(reports) - failed_count} of {_format_count(len(reports), 'exercise')} verified.", bold=True)
    if failed_count:
        raise SystemExit(1)


@click.command("variants")
@click.argument("name")
@click.option(
    "--count",
    "variant_count",
    type=click.IntRange(1, MAX_VARIANTS),
    help="The number of handouts, which are named s001, s002 and so on.",
)
@click.option(
    "--roster", "roster_path", type=EXISTING_FILE, help="A class list or an LMS grade sheet: one handout per student."
)
@click.option(
    "--bugs",
    "bug_count",
    type=click.IntRange(1, 20),
    help="The number of bugs per handout. The default is 3, or 2 or 1 if 3 gives too few variants.",
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(["update", "logic", "concept"]),
    help="Use only bugs of this kind. May be repeated.",
)
@click.option(
    "--difficulty",
    "difficulties",
    multiple=True,
    type=click.IntRange(1, 3),
    help="Use only bugs of this difficulty. May be repeated.",
)
@click.option("--seed", help="Any number or word. The same seed always generates the same handouts. The default is 0.")
@click.option(
    "--out",
    "output_directory",
    required=True,
    type=DIRECTORY,
    help="The directory for handouts/, zips/ and the secret key.json.",
)
@click.option(
    "--site",
    "site_url",
    metavar="URL",
    help="Also write a static site to publish at URL, with a secret path for each student, and a table of the links.",
)
@course_option
@jobs_option
@time_budget_option(1800, "the handouts that are proved so far are written")
def variants_command(
    name: str,
    variant_count: int | None,
    roster_path: Path | None,
    bug_count: int | None,
    kinds: tuple[str, ...],
    difficulties: tuple[int, ...],
    seed: str | None,
    output_directory: Path,
    site_url: str | None,
    course_directory: Path,
    process_count: int | None,
    budget_seconds: float,
) -> None:
    """Generate a different, validated handout for each student.

    Running it again with the same --out keeps the existing handouts and adds one for each new student.
    """
    if (variant_count is None) == (roster_path is None):
        raise click.UsageError("Give either --count or --roster.")
    from grader.core.progress import Deadline, Progress
    from grader.course.exercise import Course
    from grader.lms.roster import read_grade_sheet
    from grader.variants.answer_key import VariantOptions
    from grader.variants.distribution import validate_site_url
    from grader.variants.handout_writer import write_variants

    options = VariantOptions(seed, bug_count, tuple(sorted(set(kinds))), tuple(sorted(set(difficulties))))
    exercise = Course(course_directory).get_exercise(name)
    roster_or_count = read_grade_sheet(roster_path) if roster_path else variant_count or 0
    deadline = Deadline.from_budget(budget_seconds)
    with Progress() as progress:
        summary = write_variants(
            exercise,
            roster_or_count,
            options,
            output_directory,
            deadline,
            progress,
            process_count,
            validate_site_url(site_url) if site_url else "",
        )
    for warning in summary.warnings:
        print_line(warning, fg="yellow")
    existing_clause = f", and kept {summary.existing_count}" if summary.existing_count else ""
    print_line(
        f"Made {_format_count(summary.added_count, 'proved handout')} with {_format_count(summary.bug_count, 'bug')} "
        f"each in {output_directory / 'handouts'}{existing_clause}."
    )
    for step in summary.delivery_steps:
        print_line(step)
    print_line(
        f"Keep {output_directory / 'key.json'} secret, and grade with `--variants {output_directory}`.", bold=True
    )


def _print_verification_report(report: VerificationReport, exercise: Exercise) -> None:
    heading = f"{report.name}: {'FAILED' if report.errors else 'ok'}"
    if report.total_count:
        uncaught_counts = {
            "harmless": report.harmless_count,
            "stopped at a resource limit": report.exceeded_limit_count,
            "missed": len(report.missed_bugs),
        }
        heading += f"; the suite catches {report.caught_count} of {_format_count(report.total_count, 'injected bug')}"
        heading += "".join(f", {count} {category}" for category, count in uncaught_counts.items() if count)
    print_line(heading, fg="red" if report.errors else "green")
    for error in report.errors:
        print_line(f"  error: {error}", fg="red")
    for warning in report.warnings:
        print_line(f"  note: {warning}", fg="yellow")
    if report.untested_count:
        untested_text = _format_count(report.untested_count, "bug")
        print_line(
            f"  note: The time budget ended with {untested_text} not injected. Increase --time-budget.", fg="yellow"
        )
    for bug in report.missed_bugs:
        print_line(f"  not caught: {exercise.format_location(bug.line)}: {bug.label}: {bug.explanation}")
    for bug in report.hidden_only_bugs:
        print_line(f"  only hidden tests catch: {exercise.format_location(bug.line)}: {bug.label}: {bug.explanation}")


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
