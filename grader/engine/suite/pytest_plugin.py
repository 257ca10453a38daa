"""The pytest plugin that suites run under. Its fixtures replace the built-in ones that cannot reach the sandbox."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from grader.engine.suite.assertion_context import AssertionContext
from grader.engine.suite.pytest_adapter import capture_logs, create_legacy_path


class CaptureResult(NamedTuple):
    out: str
    err: str


class CaptureFixture:
    """The interface of `pytest.CaptureFixture`."""

    def __init__(self) -> None:
        self.stdout, self.stderr = io.StringIO(), io.StringIO()

    def readouterr(self) -> CaptureResult:
        result = CaptureResult(self.stdout.getvalue(), self.stderr.getvalue())
        for stream in (self.stdout, self.stderr):
            stream.seek(0)
            stream.truncate()
        return result

    @contextmanager
    def disabled(self) -> Iterator[None]:
        yield


class TempPathFactory:
    """The interface of `pytest.TempPathFactory`, for directories that the worker can access."""

    def __init__(self, base_directory: Path) -> None:
        self._base_directory = base_directory

    def getbasetemp(self) -> Path:
        return self._base_directory

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        index = 0
        while (path := self._base_directory / (f"{basename}{index}" if numbered else basename)).exists() and numbered:
            index += 1
        path.mkdir()
        return path


class ProgramResult(NamedTuple):
    stdout: str
    stderr: str
    returncode: int


class SandboxPlugin:
    def __init__(self, temporary_directory: Path, execute_program: Callable[[str, list[str]], Any]) -> None:
        """`execute_program` takes the input and the arguments, and returns the fields of a `ProgramResult`."""
        self._execute_program = execute_program
        self._temp_path_factory = TempPathFactory(temporary_directory)
        self.assertion_context = AssertionContext()  # of the most recent test

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "task(name, points, hint): the task that a test belongs to")

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> TempPathFactory:
        return self._temp_path_factory

    @pytest.fixture
    def tmp_path(self) -> Path:
        return self._temp_path_factory.mktemp("test")  # pytest's name would reveal the test's parameters

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> object:
        return create_legacy_path(tmp_path)

    @pytest.fixture
    def capsys(self) -> Iterator[CaptureFixture]:
        capture = CaptureFixture()
        with redirect_stdout(capture.stdout), redirect_stderr(capture.stderr):
            yield capture

    @pytest.fixture
    def capfd(self, capsys: CaptureFixture) -> CaptureFixture:
        return capsys

    @pytest.fixture
    def caplog(self, request: pytest.FixtureRequest) -> Iterator[pytest.LogCaptureFixture]:
        with capture_logs(request.node) as fixture:
            yield fixture

    @pytest.fixture
    def run_program(self) -> Callable[..., ProgramResult]:
        """Run the submission as `python NAME.py *args` would, with `input` as its standard input."""

        def run_program(input: str = "", args: Iterable[object] = ()) -> ProgramResult:
            stdout, stderr, returncode = self._execute_program(input, list(map(str, args)))
            return ProgramResult(str(stdout), str(stderr), int(returncode))

        return run_program

    @pytest.fixture
    def record_property(self) -> Callable[[str, object], None]:
        return lambda name, value: self.assertion_context.pictures.append(str(value)) if name == "picture" else None
