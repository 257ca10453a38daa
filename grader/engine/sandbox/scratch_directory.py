"""The two directories that a worker may write to: its working directory and its temporary directory."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from grader.core.errors import MachineFaultError
from grader.engine.sandbox.policy import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES, NOBODY_ID, SandboxPolicy

_WORKER_GROUP_IDS = range(60_000, 65_000)  # above those of accounts, and mapped even in a rootless container
_DISK_ERROR_NUMBERS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE)


class ScratchDirectory:
    def __init__(self, root_directory: str, policy: SandboxPolicy) -> None:
        self.root_directory = root_directory
        self.working_directory = str(Path(root_directory, "work"))
        self.temporary_directory = str(Path(root_directory, "tmp"))
        self.suite_directory = str(Path(root_directory, "suites"))  # read-only; for in-process runs
        self.writable_directories = (self.working_directory, self.temporary_directory)
        self._runs_as_nobody = policy.confinement == "user"
        # The user nobody cannot read the course, so it gets read-only copies of the public data.
        self.data_copies = {
            source: Path(root_directory, "data", Path(source).name)
            for source in policy.data_paths
            if self._runs_as_nobody
        }
        self.data_sources = {
            Path(self.working_directory, Path(source).name): str(self.data_copies.get(source, source))
            for source in policy.data_paths
        }
        self.uses_symlinks = False  # safe only if the confinement keeps the worker from writing to their targets

    def create_directories(self) -> None:
        for directory in self.writable_directories:
            Path(directory).mkdir()
        Path(self.suite_directory).mkdir()
        Path(self.suite_directory).chmod(0o755)
        if self._runs_as_nobody:
            # Concurrent workers share a user, so a group for each test runner keeps them out of each other's files.
            os.chown(self.root_directory, 0, _WORKER_GROUP_IDS[os.getpid() % len(_WORKER_GROUP_IDS)])
            Path(self.root_directory).chmod(0o710)
            Path(self.root_directory, "data").mkdir()
            for source, destination in self.data_copies.items():
                _copy_path(source, destination)
            for path in Path(self.root_directory).glob("data/**/*"):
                path.chmod(0o755)

    def reset_contents(self, submitted_files: Mapping[str, bytes]) -> None:
        """Delete what the last worker left, then add the public data and `submitted_files`."""
        self.delete_contents()
        try:
            for path, source in self.data_sources.items():
                if self.uses_symlinks:
                    path.symlink_to(source)
                else:
                    _copy_path(source, path)
            for name, content in submitted_files.items():
                self._write_submitted_file(name, content)
        except OSError as error:
            raise MachineFaultError(
                f"{self.working_directory} cannot be written ({error.strerror or error}). Free some space, or set "
                "TMPDIR to another directory."
            ) from None
        self.chown_to_worker()

    def chown_to_worker(self) -> None:
        """Give a worker that runs as nobody access to the files that the test has written."""
        if self._runs_as_nobody:
            for path in (*self.writable_directories, *(entry.path for entry in self._iter_entries())):
                os.chown(path, NOBODY_ID, NOBODY_ID, follow_symlinks=False)

    def is_data_replaced(self) -> bool:
        """Return whether the worker replaced a public data file, from which a test may read its expected values."""
        try:  # it runs after every message, and pathlib takes several times as long
            links = self.data_sources.items() if self.uses_symlinks else ()
            return any(os.readlink(path) != source for path, source in links)  # noqa: PTH115
        except OSError:
            return True

    def exceeds_quota(self, worker_pid: int) -> bool:
        total_bytes = _measure_unlinked_files(worker_pid)
        try:
            for file_count, entry in enumerate(self._iter_entries()):
                total_bytes += entry.stat(follow_symlinks=False).st_size
                if file_count > MAX_SCRATCH_FILES or total_bytes > MAX_SCRATCH_BYTES:
                    return True
        except FileNotFoundError:
            return False
        except OSError:  # nested too deeply to measure, or made unreadable
            return True
        return total_bytes > MAX_SCRATCH_BYTES

    def remove_directories(self) -> None:
        with suppress(OSError):
            self.delete_contents()
        shutil.rmtree(self.root_directory, ignore_errors=True)

    def _write_submitted_file(self, name: str, content: bytes) -> None:
        path = Path(self.working_directory, name)
        replaces_data = Path(self.working_directory, name.partition("/")[0]) in self.data_sources
        if replaces_data or ".." in path.parts:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except (OSError, ValueError) as error:  # skip a name that this file system cannot store
            if isinstance(error, OSError) and error.errno in _DISK_ERROR_NUMBERS:
                raise

    def _iter_entries(self) -> Iterator[os.DirEntry[str]]:
        """Yield everything except copies of the public data, which count toward no quota."""
        pending, data_paths = list(self.writable_directories), set(map(str, self.data_sources))
        while pending:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if entry.path in data_paths and not self.uses_symlinks:
                        continue
                    yield entry
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)

    def delete_contents(self) -> None:
        # `rmtree` fails on deep or unreadable directories, so each subdirectory is first moved up to the root.
        pending = list(self.writable_directories)
        while pending:
            directory = pending.pop()
            for entry in list(os.scandir(directory)):
                if entry.is_dir(follow_symlinks=False):
                    Path(entry).chmod(0o700)
                    pending.append(str(Path(entry).rename(Path(self.root_directory, os.urandom(16).hex()))))
                else:
                    _delete_file(Path(entry))
            if directory not in self.writable_directories:
                Path(directory).rmdir()


def _delete_file(path: Path) -> None:
    try:
        path.unlink()
    except PermissionError:  # Windows does not delete a read-only file
        if not path.is_symlink():
            path.chmod(0o600)
        path.unlink()


def _measure_unlinked_files(pid: int) -> int:
    """Return the size of the open files that have no name, such as a `TemporaryFile`. Only Linux reports them."""
    sizes_by_inode = {}
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as entries:
        for entry in entries:
            with suppress(OSError):
                if not (status := entry.stat()).st_nlink:
                    sizes_by_inode[status.st_ino] = status.st_size
    return sum(sizes_by_inode.values())


def _copy_path(source: str, destination: Path) -> None:
    (shutil.copytree if Path(source).is_dir() else shutil.copyfile)(source, destination)
