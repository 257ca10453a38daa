"""Verifies that file modes protect the secrets from a worker that runs as nobody, which matters without Landlock."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.exit_codes import format_exit_code
from grader.engine.sandbox.policy import NOBODY_ID

# For each path, it prints the permissions of the calling user. An owner can give itself all of them.
_PROBE_SCRIPT = """
import os, sys, numpy.random
for path in sys.argv[1:]:
    is_owner = os.path.exists(path) and os.stat(path).st_uid == os.getuid()
    modes = zip("rwx", (os.R_OK, os.W_OK, os.X_OK))
    print("".join(letter for letter, mode in modes if is_owner or os.access(path, mode)))
"""
_SHARED_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")


def verify_private_paths(private_paths: Iterable[Path], read_only_paths: Iterable[Path] = ()) -> None:
    """Raise GraderError if the user nobody can access `private_paths`, or can modify Python or `read_only_paths`."""
    if sys.platform != "linux" or os.geteuid() != 0:
        raise GraderError("Only root on Linux can run student code as the user nobody. Run the command as root.")
    private_paths, temporary_directory = list(private_paths), Path(tempfile.gettempdir())
    read_only_paths = [*read_only_paths, Path(sys.prefix), Path(os.__file__).parent]
    permissions = _probe_permissions([*private_paths, *read_only_paths, temporary_directory])
    if accessible_paths := [str(path) for path in private_paths if permissions[path]]:
        raise _create_error(f"it can access {', '.join(accessible_paths)}", "go-rwx", accessible_paths)
    if writable_paths := [str(path) for path in read_only_paths if "w" in permissions[path]]:
        raise _create_error(f"it can write to {', '.join(writable_paths)}", "go-w", writable_paths)
    if "x" not in permissions[temporary_directory]:
        raise _create_error("it cannot enter the temporary directory", "o+x", [str(temporary_directory)])


def verify_class_confinement(private_paths: Iterable[Path]) -> None:
    """Also require what grading a class needs: seccomp, and no directory in which one worker can write to another."""
    verify_private_paths(private_paths)
    from grader.engine.sandbox.landlock_support import find_landlock_problem
    from grader.engine.sandbox.seccomp_filter import IsolationUnavailableError, build_seccomp_filter

    try:
        build_seccomp_filter()
    except IsolationUnavailableError as error:
        raise GraderError(f"Student code cannot be confined here: {error}") from None
    if not find_landlock_problem():
        return
    permissions = _probe_permissions([Path(path) for path in (tempfile.gettempdir(), *_SHARED_DIRECTORIES)])
    if shared_directories := [str(path) for path, granted in permissions.items() if granted not in ("", "x")]:
        raise _create_error(
            f"without Landlock, it could save hidden inputs in {', '.join(shared_directories)}",
            "o-rw",
            shared_directories,
        )


def _probe_permissions(paths: list[Path]) -> dict[Path, str]:
    """Return the permissions of the user nobody for each path, such as "rx"."""
    command = [sys.executable, "-Ic", _PROBE_SCRIPT, *map(str, paths)]
    try:
        probe = subprocess.run(command, user=NOBODY_ID, group=NOBODY_ID, extra_groups=[], cwd="/", capture_output=True)
    except OSError as error:
        cause = str(error)
    else:
        if not probe.returncode:
            return dict(zip(paths, probe.stdout.decode().splitlines(), strict=True))
        cause = probe.stderr.decode(errors="replace").strip() or format_exit_code(probe.returncode)
    raise GraderError(
        f"Student code cannot safely run as the user nobody: it cannot run {sys.executable} ({cause}). Install "
        "Python and Mendlab in a directory that all users can read."
    )


def _create_error(cause: str, mode: str, paths: list[str]) -> GraderError:
    return GraderError(
        f"Student code cannot safely run as the user nobody: {cause}. Run `chmod {mode} {shlex.join(paths)}`, and "
        "make root the owner."
    )
