"""Assembly of a handout's files. The output is reproducible: the same inputs give the same bytes on every machine."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.course.exercise import MANIFEST, PUBLIC_SUITE, Exercise, list_data_files, list_files
from grader.course.package_source import encode_source_files, is_package_source
from grader.handout.answer_cells import add_answer_blocks
from grader.handout.manifest import FORMAT_VERSION, BugHints, KnownMistake, Manifest, compute_file_digest, read_manifest
from grader.handout.notebook_writer import README, build_notebook

if TYPE_CHECKING:
    from grader.engine.rpc.module_interface import ModuleInterface
    from grader.engine.runner.results import Baseline

_NON_DATA_FILES = (PUBLIC_SUITE, "conftest.py", README)
PYTEST_INI = {"pytest.ini": b"[pytest]\nmarkers = task(name, points, hint): the task that a check belongs to\n"}
# A bare package name is rejected: pip would install whatever a third party has published under that name.
_INSTALL_SOURCE_PATTERN = re.compile(r"(mendlab(\[[\w,]+\])? *@ *)?(git\+\w+|https?|file)://\S+|[^-\n].*\.whl")


def build_handout_files(
    exercise: Exercise,
    baseline: Baseline,
    script: str,
    bug_hints: Sequence[BugHints],
    install_source: str,
    known_mistakes: Sequence[KnownMistake] = (),
) -> dict[str, bytes]:
    """Return the content of each handout file, by POSIX path. `script` is the code that students must fix."""
    if install_source and not _INSTALL_SOURCE_PATTERN.fullmatch(install_source):
        raise GraderError(
            f"{exercise.course_directory / 'course.toml'}: `install` is {install_source!r}, which is neither a wheel "
            "nor a URL. Set it to the path or URL of Mendlab's .whl file, or to a git+https:// URL."
        )
    config = exercise.config
    provided_files = read_provided_files(exercise)
    public_interface = _redact_interface(baseline.interface, _find_public_words(script, provided_files))
    public_baseline = replace(baseline.select_public_tests(), interface=public_interface)
    baseline_json = _reuse_stored_baseline(exercise, public_baseline) or msgspec.Raw(
        msgspec.json.encode(public_baseline)
    )
    top_level_names = {path.partition("/")[0] for path in provided_files}
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name=exercise.name,
        title=exercise.title,
        order=config.order,
        limits=config.limits.fill_defaults(),
        imports=config.imports,
        install_source=install_source,
        data_names=tuple(sorted(top_level_names.difference(_NON_DATA_FILES))),
        file_digests={path: compute_file_digest(content) for path, content in provided_files.items() if path != README},
        script=script,
        hints=tuple(BugHints(bug.function, tuple(bug.hints), tuple(sorted(bug.tasks))) for bug in bug_hints),
        baseline=baseline_json,
        known_mistakes=tuple(known_mistakes),
        manual_tasks=tuple(replace(task, rubric=()) for task in config.manual_tasks),
    )
    return {
        **build_source_files(manifest, provided_files),
        **provided_files,
        **PYTEST_INI,
        MANIFEST: manifest.encode_json(),
    }


def build_source_files(manifest: Manifest, provided_files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files that students edit, by POSIX path: the modules of a package, or a script and a notebook."""
    files = encode_source_files(manifest.name, add_answer_blocks(manifest.script, manifest.manual_tasks))
    if not is_package_source(manifest.script):
        files[f"{manifest.name}.ipynb"] = build_notebook(manifest, provided_files)
    return files


def read_provided_files(exercise: Exercise) -> dict[str, bytes]:
    """Read the files that the author provides besides the script: the README, the public tests and the data."""
    data_paths = list_data_files(exercise.exercise_directory, exercise.name)
    return read_public_files(exercise, {*_NON_DATA_FILES, *(path.name for path in data_paths)})


def read_public_files(exercise: Exercise, top_level_names: Collection[str]) -> dict[str, bytes]:
    """Read the files of the exercise directory whose first path component is in `top_level_names`."""
    files = {}
    for path in list_files(exercise.exercise_directory):
        relative_path = path.relative_to(exercise.exercise_directory).as_posix()
        if relative_path.partition("/")[0] in top_level_names:
            content = path.read_bytes()
            # A checkout on Windows converts text files to CRLF. Data files are left unchanged: they may be binary.
            is_text = relative_path.endswith((".py", ".md"))
            files[relative_path] = content.replace(b"\r\n", b"\n") if is_text else content
    return files


def _reuse_stored_baseline(exercise: Exercise, baseline: Baseline) -> msgspec.Raw | None:
    """Return the baseline of the existing manifest if it is equivalent, so that building again changes no file."""
    from grader.handout.baseline_comparison import is_equivalent_baseline  # imports pytest

    try:
        stored_json = read_manifest(exercise.exercise_directory / MANIFEST).baseline
    except (OSError, GraderError):
        return None
    return stored_json if is_equivalent_baseline(stored_json, baseline) else None


def _find_public_words(script: str, provided_files: Mapping[str, bytes]) -> set[str]:
    """Return every word that students can read in the handout's Python files and README."""
    texts = [
        content.decode(errors="replace") for path, content in provided_files.items() if path.endswith((".py", README))
    ]
    return set(re.findall(r"\w+", "\n".join([script, *texts])))


def _redact_interface(interface: ModuleInterface, public_words: Collection[str]) -> ModuleInterface:
    """Remove the names that occur only in the solution, because they could reveal how it works."""

    def is_public(name: str) -> bool:
        return name.rpartition(".")[2] in public_words

    return replace(
        interface,
        functions=tuple(filter(is_public, interface.functions)),
        constants=tuple(filter(is_public, interface.constants)),
        classes=tuple(cls for cls in interface.classes if is_public(cls.name)),
        modules=tuple((alias, module) for alias, module in interface.modules if is_public(alias)),
    )
