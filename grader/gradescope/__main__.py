"""The entry point inside a Gradescope autograder. It grades one submission; only staff see its standard output."""

import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import msgspec

from grader.core.errors import GraderError
from grader.core.file_io import write_file_tree
from grader.core.models import FrozenStruct, Student, SubmissionMetadata
from grader.course.exercise import Course, Exercise
from grader.course.package_source import encode_source_files
from grader.gradescope.permissions import restrict_permissions
from grader.gradescope.results import build_results, build_ungraded_results
from grader.grading.exercise_detection import read_submission_files
from grader.grading.submission_grader import GradingJob, SubmissionGrader
from grader.grading.variant_lookup import VariantLookup
from grader.lms.download.attempts import StudentSubmission
from grader.reports.templates import TemplateRenderer
from grader.submission.file_tree import FileNode
from grader.variants.answer_key import KEY_FILENAME, read_answer_key
from grader.variants.owners import OwnerIndex


class _Submitter(FrozenStruct, frozen=True):
    email: str | None = None
    sid: str | int | None = None
    name: str | None = None


class _GradescopeMetadata(FrozenStruct, frozen=True):
    users: tuple[_Submitter, ...] = ()


def run_autograder(root_directory: Path) -> None:
    # This result remains if anything below fails or is killed.
    _write_results(
        root_directory, build_ungraded_results("The autograder did not finish. Please tell your instructor.")
    )
    restrict_permissions(root_directory)
    source_directory = root_directory / "source"
    submitters = _read_submitters(root_directory / "submission_metadata.json")
    exercise = _load_exercise(source_directory)
    key = read_answer_key(source_directory) if (source_directory / KEY_FILENAME).exists() else None
    identifiers = (str(value or "").strip() for submitter in submitters for value in (submitter.email, submitter.sid))
    student_ids = list(filter(None, identifiers))
    owner_index = OwnerIndex(key.variants if key else {})
    owner_ids = sorted({owner_index.find_owner_id(Student(student_id)) for student_id in student_ids} - {""})
    names = ", ".join(submitter.name for submitter in submitters if submitter.name)
    student = Student(next(iter(owner_ids or student_ids), "unknown"), names)
    submission_node = FileNode("submission", "directory", str(root_directory / "submission"))
    files, ungradable = read_submission_files(
        StudentSubmission(student, SubmissionMetadata(), ([("", submission_node)],))
    )
    job = GradingJob(exercise.course_directory, exercise.name, "user", student.id, files, ungradable)
    if len(owner_ids) > 1:
        job = replace(job, ungradable=("needs-review", "The submitters were given different variants."))
    lookup = VariantLookup(exercise, key)
    # A pool would retry a failed job. Without Landlock, the first attempt could save hidden inputs for the second.
    with closing(SubmissionGrader(job.course_directory, job.exercise, job.confinement)) as grader:
        result = lookup.finalize_result(grader.grade_job(lookup.attach_variant(job, student)))
        print(f"{student.id}: {result.status}. {result.reason or f'Confined by {result.confinement}.'}", *result.flags)
        renderer = TemplateRenderer(str(exercise.course_directory / "templates"))
        _write_results(root_directory, build_results(result, student, renderer))


def verify_solution(root_directory: Path) -> None:
    """Grade the solution, so that an image that cannot grade fails to build before any student uses it."""
    restrict_permissions(root_directory)
    exercise = _load_exercise(root_directory / "source")
    files = encode_source_files(exercise.name, exercise.solution)
    job = GradingJob(exercise.course_directory, exercise.name, "user", "solution", files)
    with closing(SubmissionGrader(job.course_directory, job.exercise, job.confinement)) as grader:
        result = grader.grade_job(job)
    if {task.verdict for task in result.tasks} != {"passed"}:
        raise GraderError(
            f"The solution fails in the autograder image. {result.reason} Run `grader verify {exercise.name}`."
        )
    print(f"The solution passes. Confined by {result.confinement}.")


def _write_results(root_directory: Path, results: dict[str, object]) -> None:
    write_file_tree(root_directory, {"results/results.json": json.dumps(results, indent=1, allow_nan=False)})


def _load_exercise(source_directory: Path) -> Exercise:
    name = (source_directory / "exercise.txt").read_text(encoding="utf-8").strip()
    return Course(source_directory / "course").get_exercise(name)


def _read_submitters(metadata_path: Path) -> tuple[_Submitter, ...]:
    if not metadata_path.exists():
        return ()
    try:
        return msgspec.json.decode(metadata_path.read_bytes(), type=_GradescopeMetadata).users
    except msgspec.DecodeError as error:
        raise GraderError(
            f"{metadata_path} is not in Gradescope's format ({error}). Run the autograder again."
        ) from None


if __name__ == "__main__":
    try:
        (verify_solution if sys.argv[2:] == ["--trial"] else run_autograder)(Path(sys.argv[1]))
    except GraderError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
