"""Creates a workspace from a course, for `grader start`."""

import os
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import write_file_tree
from grader.course.exercise import MANIFEST, Course, Exercise
from grader.engine.runner.startup import start_exercise_runner
from grader.handout.builder import PYTEST_INI, build_handout_files, read_provided_files, read_public_files
from grader.handout.manifest import BugHints, compute_file_digest, read_manifest
from grader.handout.notebook_writer import README


def initialize_workspace(course: Course, directory: Path) -> int:
    """Write the handout files that are missing from `directory`, and return their count. Never overwrite a file."""
    if not course.exercise_names:
        raise GraderError(f"The course in {course.directory} has no exercises. Add one with `grader new NAME`.")
    files = {
        f"{exercise.name}/{filename}": content
        for exercise in course.exercises
        for filename, content in _load_or_build_handout(exercise, course.config.install_source).items()
    }
    missing_files = {path: content for path, content in files.items() if not os.path.lexists(directory / path)}
    write_file_tree(directory, missing_files)
    return len(missing_files)


def _load_or_build_handout(exercise: Exercise, install_source: str) -> dict[str, bytes]:
    """Return the handout's files. Reuse the output of `grader build` unless it is missing or stale."""
    provided_files = read_provided_files(exercise)
    generated_filenames = {f"{exercise.name}.py", f"{exercise.name}.ipynb", MANIFEST}
    generated_files = read_public_files(exercise, generated_filenames)
    manifest = read_manifest(exercise.exercise_directory / MANIFEST) if MANIFEST in generated_files else None
    hints: tuple[BugHints, ...] = ()
    if manifest and manifest.script == exercise.handout:
        hints = manifest.hints
        config = exercise.config
        file_digests = {
            filename: compute_file_digest(content) for filename, content in provided_files.items() if filename != README
        }
        if (
            set(generated_files) == generated_filenames
            and manifest.file_digests == file_digests
            and manifest.limits == config.limits.fill_defaults()
            and manifest.imports == config.imports
            and manifest.install_source == install_source
        ):
            return provided_files | generated_files | PYTEST_INI
    with start_exercise_runner(exercise, "none") as runner:
        return build_handout_files(exercise, runner.baseline, exercise.handout, hints, install_source)
