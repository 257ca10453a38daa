"""An audit hook that raises SandboxRuleError on every platform, so that `check` and `grade` fail in the same words.

This is not the security boundary. Code that evades the hook is stopped by the kernel, with a less helpful message.
"""

# ruff: noqa: PTH100, PTH110, PTH120 - pathlib is several times slower, and the hook runs for each opened file
import os
import signal
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from grader.engine.sandbox.rules import SandboxRuleError
from grader.engine.sandbox.scratch_directory import ScratchDirectory
from grader.engine.sandbox.system_files import list_system_files

_EVENTS_BY_RULE = {
    "network": "socket.connect socket.bind socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.sendto",
    "processes": """
        subprocess.Popen os.system os.fork os.forkpty os.exec os.spawn os.posix_spawn os.startfile os.kill os.killpg
        _winapi.CreateProcess
    """,
    "links": "os.symlink os.link os.chown",
    "system": "resource.setrlimit",
}
# seccomp denies these too, but they raise no audit event.
_UNAUDITED_FUNCTIONS = (
    (signal, "raise_signal", "processes"),
    (signal, "pthread_kill", "processes"),
    (os, "mkfifo", "links"),
    (os, "nice", "system"),
    (os, "setpriority", "system"),
    (os, "sched_setaffinity", "system"),
)
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NO_DIRECTORY_DESCRIPTOR = -1


class RuleEnforcer:
    """The fork server creates one, and each worker installs it."""

    def __init__(self, scratch: ScratchDirectory, readable_paths: Iterable[Path]) -> None:
        python_paths: list[str | Path] = [
            *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
            *(path for path in sys.path if path.endswith(("-packages", "lib-dynload", "DLLs", ".zip"))),
            Path(__file__).parents[2],
        ]
        self._writable_prefixes = _create_prefixes([*scratch.writable_directories, os.devnull])
        self._data_prefixes = _create_prefixes([*scratch.data_sources, *scratch.data_sources.values()])
        self._has_database = any(
            path.suffix in _DATABASE_SUFFIXES
            for source in map(Path, scratch.data_sources.values())
            for path in (source, *source.glob("*"))
        )
        self._readable_prefixes = self._writable_prefixes + self._data_prefixes
        self._readable_prefixes += _create_prefixes([*python_paths, *readable_paths, *list_system_files()])
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._check_open,
            "os.listdir": self._check_read,
            "os.scandir": self._check_read,
            "os.mkdir": self._check_mkdir,
            "os.remove": self._check_write,
            "os.rmdir": self._check_write,
            "os.rename": self._check_rename,
            "os.truncate": lambda path, _length: self._check_write(path),
            "os.chmod": lambda path, _mode, directory_descriptor: self._check_write(path, directory_descriptor),
            "os.utime": lambda path, *arguments: self._check_write(path, arguments[-1]),
            "sqlite3.connect": self._check_database,
            "socket.__new__": create_refusal("network"),
        }
        for rule, events in _EVENTS_BY_RULE.items():
            self._handlers |= dict.fromkeys(events.split(), create_refusal(rule))

    def patch_functions(self) -> None:
        """Cover what the hook cannot. The fork server calls this once."""
        for module, name, rule in _UNAUDITED_FUNCTIONS:
            if hasattr(module, name):
                setattr(module, name, create_refusal(rule))
        if self._has_database:
            import sqlite3

            connect = sqlite3.connect

            def connect_database(database: Any, *args: Any, **kwargs: Any) -> Any:
                if _normalize_path(database).startswith(self._data_prefixes):  # `check` has a writable copy
                    database, kwargs["uri"] = f"{Path(os.fsdecode(database)).absolute().as_uri()}?mode=ro", True
                return connect(database, *args, **kwargs)

            vars(sqlite3)["connect"] = connect_database

    def install_hook(self) -> None:
        handlers = self._handlers

        def handle_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*arguments)

        sys.addaudithook(handle_event)

    def _check_open(self, path: Any, _mode: str | None, flags: int) -> None:
        (self._check_write if flags & _WRITE_FLAGS else self._check_read)(path)

    def _check_read(self, path: Any) -> None:
        # A missing file keeps its FileNotFoundError, which a test may expect.
        if not _is_within(path or ".", self._readable_prefixes) and os.path.exists(path or "."):
            raise SandboxRuleError("files")

    def _check_write(self, path: Any, directory_descriptor: int = _NO_DIRECTORY_DESCRIPTOR) -> None:
        if isinstance(path, int) or directory_descriptor != _NO_DIRECTORY_DESCRIPTOR:
            return
        if _normalize_path(path).startswith(self._data_prefixes):
            raise SandboxRuleError("data")
        if not _is_within(path, self._writable_prefixes) and os.path.exists(os.path.dirname(os.path.abspath(path))):
            raise SandboxRuleError("files")

    def _check_mkdir(self, path: Any, _mode: int, directory_descriptor: int) -> None:
        if not os.path.exists(path):
            self._check_write(path, directory_descriptor)

    def _check_rename(self, source: Any, target: Any, source_descriptor: int, target_descriptor: int) -> None:
        self._check_write(source, source_descriptor)
        self._check_write(target, target_descriptor)

    def _check_database(self, database: Any) -> None:
        path = os.fsdecode(database)
        if path.startswith("file:"):
            from urllib.request import url2pathname

            path = url2pathname(path.removeprefix("file:").partition("?")[0])
        if path not in ("", ":memory:") and not _is_within(path, self._readable_prefixes):
            self._check_write(path)


def create_refusal(rule: str) -> Callable[..., None]:
    def refuse_event(*_: object, **__: object) -> None:
        # asyncio needs a socket pair, which Windows builds from a loopback connection.
        frame = sys._getframe().f_back
        while frame and rule == "network":
            if frame.f_code.co_name.endswith("socketpair") and frame.f_globals.get("__name__") == "socket":
                return
            frame = frame.f_back
        raise SandboxRuleError(rule)

    return refuse_event


def _normalize_path(path: Any) -> str:
    """Return the absolute `path` with a final separator, so that a prefix matches only whole components."""
    return os.path.normcase(os.path.abspath(os.fsdecode(path))) + os.sep


def _create_prefixes(paths: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple({_normalize_path(form) for path in paths for form in (path, os.path.realpath(path))})


def _is_within(path: Any, prefixes: tuple[str, ...]) -> bool:
    return (
        isinstance(path, int)
        or _normalize_path(path).startswith(prefixes)
        or _normalize_path(os.path.realpath(path)).startswith(prefixes)
    )
