"""Implements `grader.setup`, `check`, `hint` and `demo` in a notebook's kernel. Tests run in a subprocess."""

import os
import shutil
import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from grader.core.control_characters import escape_control_characters
from grader.core.errors import GraderError
from grader.core.exit_codes import format_exit_code
from grader.core.file_io import write_file_tree
from grader.course.exercise import MANIFEST
from grader.handout.manifest import Manifest, decode_manifest
from grader.handout.notebook_writer import DEMO_SCRIPT, README
from grader.submission.extraction import MAX_DATA_FILE_BYTES
from grader.workspace.check_report import CheckReport, NotebookRequest
from grader.workspace.formatting import OutputLine, format_summary
from grader.workspace.hints import get_next_hint
from grader.workspace.notebook_html import render_html


class NotebookSession:
    """The state that persists between calls to the notebook API."""

    def __init__(self) -> None:
        self._manifest: Manifest | None = None
        self.embedded_files: dict[str, bytes] = {}
        self.hint_levels: dict[str, int] = {}

    def load_files(self, embedded_files: dict[str, bytes]) -> None:
        """Load the files of a set-up cell. Running the same cell again preserves `hint_levels`."""
        self._manifest = decode_manifest(embedded_files[MANIFEST], Path(MANIFEST))
        if embedded_files != self.embedded_files:
            self.hint_levels = {}
        self.embedded_files = embedded_files

    def require_manifest(self) -> Manifest:
        if self._manifest is None:
            raise GraderError("Run the notebook's set-up cell first. In a terminal, run `grader check` instead.")
        return self._manifest

    def require_uploaded_files(self) -> list[Path]:
        """Return the provided files that were too large to embed. Raise `GraderError` if one is not uploaded."""
        filenames = self.require_manifest().file_digests
        paths = [Path(filename) for filename in filenames if filename not in self.embedded_files]
        if missing_filenames := [path.as_posix() for path in paths if not path.is_file()]:
            raise GraderError(
                f"Upload {', '.join(missing_filenames)} from your handout to this notebook's directory, "
                "then run the cell again."
            )
        return paths

    def run_public_tests(self, *, include_hints: bool = False) -> CheckReport:
        """Copy the exercise to a temporary directory, and test the kernel's input history there in a subprocess."""
        exercise_name = self.require_manifest().name
        shell = _get_ipython_shell()
        if not shell:
            raise GraderError("This function works only in a notebook. In a terminal, run `grader check`.")
        history = list(shell.history_manager.input_hist_raw)
        source = "\n".join(cell for cell in history if "grader.setup(" not in cell)
        student_paths = [
            path for path in Path().iterdir() if path.stem != exercise_name and _is_referenced_file(path, source)
        ]
        with tempfile.TemporaryDirectory(prefix="mendlab-") as temporary_directory:
            directory = Path(temporary_directory, exercise_name)
            write_file_tree(directory, {path.name: path.read_bytes() for path in student_paths} | self.embedded_files)
            for path in self.require_uploaded_files():
                (directory / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, directory / path)
            saved_notebook = _find_saved_notebook(shell.user_ns, exercise_name)
            if Path(README).is_file() and Path(MANIFEST).is_file():  # another directory's README is unrelated
                shutil.copyfile(README, directory / README)
            request = NotebookRequest(
                str(directory), history[1:], "" if include_hints else saved_notebook, include_hints
            )
            command = [sys.executable, "-P", "-m", "grader.workspace.notebook_subprocess"]
            process = subprocess.run(command, input=msgspec.json.encode(request), capture_output=True)
        if process.returncode:
            raise GraderError(
                process.stderr.decode(errors="replace").strip()
                or f"The test process exited with {format_exit_code(process.returncode)}. Run this cell again."
            )
        return msgspec.json.decode(process.stdout, type=CheckReport)


# The public functions take no session argument, so each kernel has exactly one session.
_session = NotebookSession()


def set_up_notebook(encoded_files: dict[str, str]) -> None:
    files = {filename: b64decode(encoded_content) for filename, encoded_content in encoded_files.items()}
    _session.load_files(files)
    manifest = _session.require_manifest()
    # Code that the student runs in the kernel reads the data files from the working directory.
    missing_data_files = {
        filename: content
        for filename, content in files.items()
        if filename.partition("/")[0] in manifest.data_names and not Path(filename).exists()
    }
    write_file_tree(Path(), missing_data_files)
    with _display_errors():
        _session.require_uploaded_files()
        _display_lines([OutputLine("success", f"Ready: {manifest.title}. Run the cells below.")])


def check_notebook() -> None:
    with _display_errors():
        report = _session.run_public_tests()
        lines = format_summary(report, "grader.hint()")
        if report.is_complete:
            lines.append(OutputLine("muted", "Save this notebook before you hand it in."))
        if report.first_failure and report.first_failure.detail:
            lines += [OutputLine("image", svg) for svg in report.first_failure.detail.pictures]
        _display_lines(lines)


def display_next_hint() -> None:
    with _display_errors():
        report = _session.run_public_tests(include_hints=True)
        lines, _session.hint_levels = get_next_hint(report, _session.hint_levels)
        _display_lines(lines)


def run_demo() -> None:
    """Run the exercise's demo script, in which the exercise's module holds the kernel's definitions."""
    with _display_errors():
        exercise_name = _session.require_manifest().name
        shell = _get_ipython_shell()
        if not shell or DEMO_SCRIPT not in _session.embedded_files:
            raise GraderError(f"This function works only in a notebook whose exercise has a {DEMO_SCRIPT}.")
        module = ModuleType(exercise_name)
        vars(module).update(shell.user_ns, __name__=exercise_name)
        # Importing the real module would run the unrepaired script beside the notebook.
        previous_module = sys.modules.get(exercise_name)
        sys.modules[exercise_name] = module
        try:
            code = compile(_session.embedded_files[DEMO_SCRIPT], f"<{DEMO_SCRIPT}>", "exec")
            with suppress(SystemExit):
                exec(code, {"__name__": "__main__"})
        except Exception as error:  # "Run All" must reach the end of a notebook that is not repaired yet
            summary = f"{type(error).__name__}: {error}".partition("\n")[0]
            raise GraderError(f"The demo stopped with {summary}\nIt needs code that passes `grader.check()`.") from None
        finally:
            del sys.modules[exercise_name]
            if previous_module:
                sys.modules[exercise_name] = previous_module


@contextmanager
def _display_errors() -> Iterator[None]:
    """Display a `GraderError` as a message, because a traceback through the grader is of no use to a student."""
    try:
        yield
    except GraderError as error:
        _display_lines([OutputLine("error", str(error))])


def _display_lines(lines: Sequence[OutputLine]) -> None:
    text = "\n".join(escape_control_characters(str(line)) for line in lines if line.style != "image")
    if _get_ipython_shell():
        sys.modules["IPython.display"].display({"text/plain": text, "text/html": render_html(lines)}, raw=True)
    else:
        print(text)


def _get_ipython_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _find_saved_notebook(namespace: dict[str, Any], exercise_name: str) -> str:
    """Return the path of the kernel's notebook, or "" if it is not on this disk, as on Colab."""
    # VS Code and Jupyter Server name the notebook. Jupyter's path may be relative to the server's root directory.
    declared_path = namespace.get("__vsc_ipynb_file__") or namespace.get("__session__") or os.getenv("JPY_SESSION_NAME")
    path = Path(str(declared_path or f"{exercise_name}.ipynb"))
    candidates = (path, Path(path.name)) if path.suffix == ".ipynb" else (Path(f"{exercise_name}.ipynb"),)
    return next((str(candidate.resolve()) for candidate in candidates if candidate.is_file()), "")


def _is_referenced_file(path: Path, source: str) -> bool:
    """Return whether `path` is a module or data file, within the size limit, whose name occurs in `source`."""
    name = path.stem if path.suffix == ".py" else path.name
    return name in source and path.is_file() and path.suffix != ".ipynb" and path.stat().st_size <= MAX_DATA_FILE_BYTES
