"""Builds the autograder zip, which contains two shell scripts, Mendlab and one exercise."""

import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.core.file_io import BUNDLED_DIRECTORY, PACKAGE_DIRECTORY, write_atomic
from grader.core.pool_worker import WorkerFailure
from grader.core.process_pool import ProcessPool
from grader.course.exercise import Course, Exercise, list_files
from grader.course.package_source import encode_source_files
from grader.gradescope.requirements import compute_requirements
from grader.grading.submission_grader import GradingJob, grade_submission
from grader.variants.answer_key import KEY_FILENAME, read_answer_key

_SHELL_SCRIPTS = ("setup.sh", "run_autograder")
_REFERENCE_DIRECTORY = PACKAGE_DIRECTORY.with_name("reference")


def write_bundle(course: Course, exercise_name: str, variants_directory: Path | None, output_path: Path) -> float:
    """Write the zip, and return the exercise's maximum score."""
    if output_path.exists() and not _is_bundle(output_path):
        raise GraderError(
            f"{output_path} exists, and is not a Mendlab autograder. Move it, or set --out to another path."
        )
    exercise = course.get_exercise(exercise_name)
    files = dict((*_iter_package_files(), *_iter_course_files(course, exercise_name)))
    if variants_directory:
        if (key_exercise := read_answer_key(variants_directory).exercise) != exercise_name:
            raise GraderError(
                f"{variants_directory} holds variants of {key_exercise}, not of {exercise_name}. "
                "Set --variants to this exercise's directory."
            )
        files[KEY_FILENAME] = (variants_directory / KEY_FILENAME).read_bytes()
    shared_requirements, suite_requirements = compute_requirements(course, exercise_name)
    lines_by_file = {
        "exercise.txt": [exercise_name],
        "python.txt": [f">=3.11,<3.{sys.version_info.minor + 1}"],  # if uv downloads Python, it gets this version
        "requirements.txt": shared_requirements,
        "suite-requirements.txt": suite_requirements,
    }
    files |= {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in lines_by_file.items()}
    max_score = _compute_max_score(exercise)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(output_path, build_zip(sorted(files.items()), executable_names=_SHELL_SCRIPTS))
    return max_score


def _compute_max_score(exercise: Exercise) -> float:
    files = encode_source_files(exercise.name, exercise.solution)
    job = GradingJob(exercise.course_directory, exercise.name, "best", "solution", files, handout=exercise.handout)
    with ProcessPool(1) as pool:
        result = pool.run_job(grade_submission, job)
    if isinstance(result, WorkerFailure):
        raise GraderError(
            f"The solution of {exercise.name} could not be graded. Run `grader verify {exercise.name}`.\n"
            f"{result.reason}"
        )
    return result.max_score


def _iter_package_files() -> Iterator[tuple[str, bytes]]:
    for name in _SHELL_SCRIPTS:  # a checkout on Windows may have changed the line endings
        yield name, Path(__file__).with_name(name).read_bytes().replace(b"\r\n", b"\n")
    for package in (PACKAGE_DIRECTORY, _REFERENCE_DIRECTORY):
        for path in list_files(package):
            if not path.is_relative_to(PACKAGE_DIRECTORY / "bundled"):
                yield f"site-packages/{path.relative_to(PACKAGE_DIRECTORY.parent).as_posix()}", path.read_bytes()
    template_path = "templates/feedback.txt"
    yield f"site-packages/grader/bundled/{template_path}", (BUNDLED_DIRECTORY / template_path).read_bytes()


def _iter_course_files(course: Course, exercise_name: str) -> Iterator[tuple[str, bytes]]:
    # Of the other solutions, grading needs only the names by which their files are recognized.
    stubs = {
        f"course/solutions/{name}/{name}.py": "".join(f"def {function}(): ...\n" for function in sorted(functions))
        for name, functions in course.defined_names.items()
        if name != exercise_name
    }
    other_directories = [
        course.directory / "solutions" / name for name in course.exercise_names if name != exercise_name
    ]
    yield from ((path, stub.encode()) for path, stub in stubs.items())
    for path in (*course.list_grading_files(exercise_name), *list_files(course.directory / "templates")):
        if not path.is_relative_to(_REFERENCE_DIRECTORY) and not any(map(path.is_relative_to, other_directories)):
            yield f"course/{path.relative_to(course.directory).as_posix()}", path.read_bytes()


def _is_bundle(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {"exercise.txt", "site-packages/grader/gradescope/__main__.py"} <= set(archive.namelist())
    return False
