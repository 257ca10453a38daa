"""`grader build`: the common handout of each exercise, generated from its solution."""

import difflib
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import write_atomic
from grader.course.declared_bugs import Bug, apply_bugs
from grader.course.exercise import MANIFEST, Course, Exercise
from grader.engine.runner.startup import examiner_for
from grader.handout.builder import build_handout_files
from grader.handout.manifest import BugHints
from grader.mutation.bench import Bench
from grader.mutation.evaluation import find_all_bugs, try_bugs
from grader.mutation.independence import get_configured_stubs


def build_handouts(exercises: Sequence[Exercise], jobs: int | None = None) -> list[Path]:
    """Bring the generated files up to date, and give those that changed. One faulty exercise stops them all."""
    with Bench(jobs) as bench:
        changes = {
            path: content for found in bench.map(find_outdated_files, exercises) for path, content in found.items()
        }
    for path, content in changes.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)
    return list(changes)


def find_outdated_files(exercise: Exercise) -> dict[Path, bytes]:
    """The generated files that are missing or differ, with what they should hold."""
    bugs, script, notebook = get_handout_bugs(exercise), f"{exercise.name}.py", f"{exercise.name}.ipynb"
    if (exercise.exercise_directory / notebook).exists() and b"grader.setup(" not in (
        exercise.exercise_directory / notebook
    ).read_bytes():
        raise GraderError(
            f"{exercise.exercise_directory / notebook} was not generated, and would be replaced. Move it away."
        )
    baseline = examiner_for(exercise).baseline
    hints = [
        BugHints(bug.function, bug.hints, tuple(try_bugs(exercise, (bug,), True).failed_public_tasks)) for bug in bugs
    ]
    files = build_handout_files(
        exercise,
        baseline,
        build_handout_script(exercise),
        hints,
        Course(exercise.course_directory).config.install_source,
    )
    wanted = {exercise.exercise_directory / file: files[file] for file in [*[script] * bool(bugs), notebook, MANIFEST]}
    return {
        path: content
        for path, content in wanted.items()
        if not path.exists() or path.read_bytes().replace(b"\r\n", b"\n") != content
    }


def build_handout_script(exercise: Exercise) -> str:
    """The solution with the named bugs and blanks. Where none is named, it is the file that the author wrote."""
    if bugs := get_handout_bugs(exercise):
        return apply_bugs(exercise.solution, bugs)
    if not (exercise.exercise_directory / f"{exercise.name}.py").exists():
        raise GraderError(
            f"{exercise.solution_directory / 'exercise.toml'} names no bugs, and {exercise.exercise_directory / exercise.name}.py does not "
            "exist. List some labels under `handout` or functions under `blank`, or write that file."
        )
    return exercise.handout


def get_handout_bugs(exercise: Exercise) -> list[Bug]:
    """Those under `handout` and `blank`, in the order of the text."""
    file, labels = exercise.solution_directory / "exercise.toml", dict.fromkeys(exercise.config.handout_bug_labels)
    bugs = list(get_configured_stubs(exercise))
    known = {bug.label: bug for bug in exercise.declared_bugs}
    if labels.keys() - known.keys():
        known = {bug.label: bug for bug in find_all_bugs(exercise)}
    for label in labels:
        if label not in known:
            close = difflib.get_close_matches(label, known, 1)
            remedy = f"Did you mean `{close[0]}`?" if close else "Declare it under [[bugs]], or remove it."
            raise GraderError(f"{file}: `handout` lists `{label}`, which is no bug of this solution. {remedy}")
        bugs.append(known[label])
    for first, second in combinations(bugs, 2):
        if first.overlaps_with(second):
            raise GraderError(
                f"{file}: `{first.label}` and `{second.label}` change the same text. Take one out of `handout`."
            )
    return sorted(bugs, key=lambda bug: bug.start)
