"""One exercise's directory in a workspace: the provided files (public tests, data, README) and the student's files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from posixpath import basename

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.file_io import write_atomic, write_file_tree
from grader.core.source_analysis import scan_top_level_names
from grader.course.exercise import MANIFEST
from grader.course.package_source import is_package_source, split_source_files
from grader.handout.builder import PYTEST_INI, build_source_files
from grader.handout.manifest import Manifest, compute_file_digest, format_restore_instructions, read_manifest
from grader.handout.notebook_writer import DEMO_SCRIPT, README
from grader.submission.answers import list_answer_files
from grader.submission.compiler import Program, compile_script
from grader.submission.extraction import extract_files, is_zip
from grader.submission.file_selection import AmbiguousSubmissionError, read_submission
from grader.submission.file_tree import FileNode

SOURCE_SUFFIXES = (".py", ".ipynb")
_BACKUP_SUFFIX = ".bak"  # grading never selects a file with this suffix as the submission


@dataclass(frozen=True)
class ExerciseDirectory:
    path: Path  # absolute
    manifest: Manifest
    selected_file: str = ""  # the source file named on the command line, if any

    @classmethod
    def from_path(cls, path: Path) -> "ExerciseDirectory":
        return cls(path.resolve(), read_manifest(path / MANIFEST))

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def handout_names(self) -> set[str]:
        """The names of the functions and classes that the handout defines."""
        return scan_top_level_names(self.manifest.script.encode())

    def compile_handout(self) -> Program:
        return compile_script(self.name, self.manifest.script)

    def scan_readme_names(self) -> set[str]:
        """Return the names of the functions and classes that the README's examples define."""
        return scan_top_level_names(self._read_provided_files().get(README, b""))

    def read_student_files(self) -> dict[str, bytes]:
        """Read every file that the student may have written, with the size limits that grading applies."""
        provided_names = {*self.manifest.data_names, *self.manifest.file_digests, MANIFEST, README, *PYTEST_INI}
        nodes = sorted(FileNode(self.path.name, "directory", str(self.path)).list_children())
        student_nodes = [
            node for node in nodes if node.name not in provided_names and not node.name.endswith(_BACKUP_SUFFIX)
        ]
        try:
            return extract_files((node.name, node) for node in student_nodes if not is_zip(node.name))
        except UngradableSubmissionError as error:
            raise GraderError(
                f"{self.path}: {error.reason} Move files that are not part of your submission out of that directory."
            ) from None

    def read_submission_files(self) -> dict[str, bytes]:
        """Read only the source files and data files that the student's program or written answers use."""
        program, files = self.load_program(), self.read_student_files()
        used_filenames = {*(cell.file for cell in program.cells), *program.data_files}
        used_filenames |= list_answer_files(files, program, self.manifest.manual_tasks)
        return {filename: content for filename, content in files.items() if filename in used_filenames}

    def compute_files_digest(self) -> str:
        """Return a digest of every file that can affect the test results. It is stored in .progress.json."""
        student_file_digests = [
            (filename, compute_file_digest(content)) for filename, content in self.read_student_files().items()
        ]
        return compute_file_digest(repr((student_file_digests, self.compute_provided_file_digests())).encode())

    def compute_provided_file_digests(self) -> dict[str, str]:
        return {
            filename: compute_file_digest(content)
            for filename, content in self._read_provided_files().items()
            if filename != README
        }

    def load_program(self) -> Program:
        """Compile the saved files as `grader submit` packs them: with only the data files that the code names."""
        try:
            program = self.compile_files(self.read_student_files(), {self.name: self.handout_names}, self.selected_file)
        except UngradableSubmissionError as error:
            raise GraderError(
                f"{self.path}: {error.reason} `grader reset {self.name}` restores the original files."
            ) from None
        source = "\n".join(cell.text for cell in program.cells)
        data_files = {
            filename: content for filename, content in program.data_files.items() if basename(filename) in source
        }
        return replace(program, data_files=data_files)

    def compile_files(
        self, files: Mapping[str, bytes], names_by_exercise: Mapping[str, set[str]], selected_file: str = ""
    ) -> Program:
        """Select and compile this exercise's submission from `files`, as grading does."""
        try:
            return read_submission(files, self.name, names_by_exercise, self.manifest.script, selected_file)
        except AmbiguousSubmissionError as error:
            if extra_filenames := [filename for filename in error.files if filename not in self._source_filenames]:
                suggestion = (
                    f"Copy your work into {self.name}.py or {self.name}.ipynb, "
                    f"then move {' and '.join(extra_filenames)} out of the directory."
                )
            else:
                reset_commands = " or ".join(f"`grader reset {filename}`" for filename in error.files)
                suggestion = f"Discard one with {reset_commands}, which keeps a backup."
            raise GraderError(
                f"{' and '.join(error.files)} could each be your submission, and only one can count. {suggestion}"
            ) from None

    def verify_provided_files(self) -> list[str]:
        """Return a warning for each modified test or data file. Raise `GraderError` if one is missing."""
        actual_digests = self.compute_provided_file_digests()
        for filename in self.manifest.file_digests:
            if filename not in actual_digests:
                raise GraderError(
                    f"{self.path / filename} is missing. Run `grader start` again, or copy it from your handout."
                )
        return [
            f"{filename} has been changed, and grading uses the original. {format_restore_instructions(filename)}"
            for filename, expected_digest in self.manifest.file_digests.items()
            # Students may experiment with the demo.
            if actual_digests[filename] != expected_digest and filename != DEMO_SCRIPT
        ]

    def reset_files(self) -> list[tuple[Path, Path | None]]:
        """Restore the script and the notebook, or only `selected_file`.

        Return the path and the backup path of each restored file. A file that was missing has no backup.
        """
        if self.selected_file and self.selected_file not in self._source_filenames:
            raise GraderError(
                f"Cannot reset {self.selected_file}: it is not the handout's script or notebook. "
                f"Specify {' or '.join(self._source_filenames)}."
            )
        restored_files: list[tuple[Path, Path | None]] = []
        for filename, original_content in build_source_files(self.manifest, self._read_provided_files()).items():
            if self.selected_file not in ("", filename):
                continue
            path = self.path / filename
            backup_path = None
            if path.exists():
                content = path.read_bytes()
                if compute_file_digest(content) == compute_file_digest(original_content):
                    continue
                backup_path = self._find_unused_backup_path(filename)
                write_atomic(backup_path, content)
            write_file_tree(self.path, {filename: original_content})
            restored_files.append((path, backup_path))
        return restored_files

    @property
    def _source_filenames(self) -> tuple[str, ...]:
        if is_package_source(self.manifest.script):
            return tuple(split_source_files(self.name, self.manifest.script))
        return f"{self.name}.py", f"{self.name}.ipynb"

    def _read_provided_files(self) -> dict[str, bytes]:
        paths = {filename: self.path / filename for filename in (*self.manifest.file_digests, README)}
        return {filename: path.read_bytes() for filename, path in paths.items() if path.is_file()}

    def _find_unused_backup_path(self, filename: str) -> Path:
        paths = (self.path / f"{filename}.{index}{_BACKUP_SUFFIX}" for index in count(1))
        return next(path for path in paths if not path.exists())
