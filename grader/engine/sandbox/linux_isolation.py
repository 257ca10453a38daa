"""Confinement by Landlock, seccomp and resource limits. The fork server builds the rules; each worker applies them."""

import ctypes
import os
import resource
import signal
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from grader.engine.sandbox.landlock_support import find_landlock_problem
from grader.engine.sandbox.policy import MAX_OPEN_FILES, MAX_SCRATCH_BYTES, NOBODY_ID, SandboxPolicy
from grader.engine.sandbox.scratch_directory import ScratchDirectory
from grader.engine.sandbox.seccomp_filter import IsolationUnavailableError, build_seccomp_filter
from grader.engine.sandbox.system_files import list_system_files

if TYPE_CHECKING:
    from landlockpy import Ruleset

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 1, 22, 38, 2
_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


class LinuxIsolation:
    def __init__(self, policy: SandboxPolicy, readable_paths: Iterable[Path], scratch: ScratchDirectory) -> None:
        self._runs_as_nobody = policy.confinement == "user"
        self._group_id = Path(scratch.root_directory).stat().st_gid
        self._landlock_ruleset = self._seccomp_filter = None
        if policy.confinement != "none":
            try:
                self._seccomp_filter = build_seccomp_filter()
                self._landlock_ruleset = _build_landlock_ruleset(
                    [*readable_paths, *map(Path, policy.data_paths)], scratch.writable_directories
                )
            except IsolationUnavailableError:
                if policy.confinement == "kernel":
                    raise
        mapped_page_count = int(Path("/proc/self/statm").read_text().split()[0])
        self._resource_limits = {
            resource.RLIMIT_AS: mapped_page_count * resource.getpagesize() + policy.memory_mb * 2**20,
            resource.RLIMIT_FSIZE: MAX_SCRATCH_BYTES,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        mechanisms = {"landlock": self._landlock_ruleset, "seccomp": self._seccomp_filter, "user": self._runs_as_nobody}
        self.description = "+".join(name for name, is_active in mechanisms.items() if is_active) or "none"

    def confine_process(self) -> None:
        """Confine the calling process irreversibly."""
        for resource_id, limit in self._resource_limits.items():
            hard_limit = resource.getrlimit(resource_id)[1]
            resource.setrlimit(resource_id, (limit if hard_limit < 0 else min(limit, hard_limit),) * 2)
        if self._runs_as_nobody:
            os.setgroups([])
            os.setgid(self._group_id)
            os.setuid(NOBODY_ID)
        _call_prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        _call_prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if self._landlock_ruleset:
            self._landlock_ruleset.restrict(no_new_privs=False)
            self._landlock_ruleset.close()  # otherwise this worker could add rules for the next one
        if self._seccomp_filter:
            _call_prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self._seccomp_filter))


def _call_prctl(option: int, first_argument: int, second_argument: int = 0) -> None:
    if _libc.prctl(option, first_argument, second_argument, 0, 0):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed while confining the worker")


def _build_landlock_ruleset(readable_paths: list[Path], writable_directories: Iterable[str]) -> "Ruleset":
    from landlockpy import AccessFS as Access
    from landlockpy import Ruleset

    if problem := find_landlock_problem():
        raise IsolationUnavailableError(problem)
    ruleset = Ruleset()
    stdlib_directories = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")}
    library_directories = _find_shared_library_directories()
    site_directories = {Path(directory).resolve() for directory in site.getsitepackages([sys.base_prefix])}
    site_directories |= {path.resolve() for parent in stdlib_directories for path in parent.glob("*-packages")}
    site_directories |= {path.resolve() for parent in library_directories for path in parent.glob("python*/*-packages")}
    system_paths = _exclude_paths(stdlib_directories | library_directories, site_directories)
    for path in {*system_paths, *readable_paths, *map(Path, list_system_files())}:
        if path.exists():
            ruleset.allow_path(path, Access.READ_FILE | Access.READ_DIR if path.is_dir() else Access.READ_FILE)
    package_parents = {path.parent for path in readable_paths if path.parent.name.endswith("-packages")}
    for path in stdlib_directories | package_parents:
        ruleset.allow_path(path, Access.READ_DIR)  # `import` lists a directory before it opens a file in it
    ruleset.allow_path(os.devnull, Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE)
    write_access = Access.READ_FILE | Access.READ_DIR | Access.WRITE_FILE | Access.TRUNCATE | Access.REFER
    write_access |= Access.MAKE_REG | Access.MAKE_DIR | Access.REMOVE_FILE | Access.REMOVE_DIR
    for directory in writable_directories:
        ruleset.allow_path(directory, write_access)
    return ruleset


def _find_shared_library_directories() -> set[Path]:
    """Return the directories of the system libraries that the standard library's extension modules load."""
    mapped_files = {Path(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
    directories = {path.parent for path in mapped_files if path.name.startswith(("libc.", "libc-", "libffi", "ld-"))}
    return {directory for directory in directories if "-packages" not in str(directory)}


def _exclude_paths(paths: Iterable[Path], excluded_paths: set[Path]) -> Iterator[Path]:
    """Yield paths that cover `paths` but not `excluded_paths`, because a Landlock rule cannot have exceptions."""
    for path in paths:
        if any(excluded != path and excluded.is_relative_to(path) for excluded in excluded_paths):
            yield from _exclude_paths((child for child in path.iterdir() if not child.is_symlink()), excluded_paths)
        elif path not in excluded_paths:
            yield path
