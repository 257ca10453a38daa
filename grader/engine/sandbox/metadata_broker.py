"""`os.chmod` and `os.utime` for a confined worker.

Landlock does not restrict these system calls to a directory, so seccomp denies them. The worker sends each request to
the runner, which applies it only inside the scratch directory. The fork server cannot do this, because a requested
path could carry a hidden input into its memory.
"""

import errno
import os
import socket
import stat
import struct
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from time import time_ns
from typing import Any

# The operation and two integers: the mode, or the access and modification times in nanoseconds. The path follows.
_REQUEST_HEADER = struct.Struct("<cqq")
_CHMOD, _UTIME = b"m", b"t"
_MAX_REQUEST_BYTES = 8192
_PERMISSION_BITS = 0o777  # excludes setuid


class MetadataBroker:
    """The runner's side. Each worker gets a new socket, so that it can leave no message for the next one."""

    def __init__(self, writable_directories: Collection[str]) -> None:
        self._writable_directories = writable_directories
        self.connection: socket.socket | None = None

    def connect_worker(self) -> socket.socket:
        """Return the socket for a new worker."""
        self.close()
        self.connection, worker_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        return worker_socket

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def serve_request(self) -> bool:
        """Serve one request. Return False, with the socket closed, if the worker has exited or broken the protocol."""
        assert self.connection
        try:
            request = self.connection.recv(_MAX_REQUEST_BYTES, socket.MSG_DONTWAIT)
            error_number = self._apply_request(request[_REQUEST_HEADER.size :], *_REQUEST_HEADER.unpack_from(request))
            self.connection.send(bytes([error_number]), socket.MSG_DONTWAIT)
        except (OSError, ValueError, struct.error):
            self.close()
            return False
        return True

    def _apply_request(self, path: bytes, operation: bytes, first_value: int, second_value: int) -> int:
        """Return an error number, or 0. The descriptor pins the file, so the worker cannot swap it after the check."""
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return errno.EACCES
        try:
            pinned_path = Path(f"/proc/self/fd/{descriptor}")
            real_path = pinned_path.readlink()
            if str(real_path) in self._writable_directories:
                return 0  # `shutil.copytree` may ask. These directories outlive the worker, so they stay as they are
            is_link = stat.S_ISLNK(os.fstat(descriptor).st_mode)
            if is_link or not any(map(real_path.is_relative_to, self._writable_directories)):
                return errno.EACCES
            if operation == _CHMOD:
                pinned_path.chmod(first_value & _PERMISSION_BITS)
            else:
                os.utime(pinned_path, ns=(first_value, second_value))
            return 0
        except OSError as error:
            return error.errno or errno.EACCES
        finally:
            os.close(descriptor)


class MetadataClient:
    """The worker's side: replacements for the functions of `os`."""

    def __init__(self) -> None:
        self.descriptor = -1
        self._lock = threading.Lock()

    def patch_os_module(self) -> None:
        replacements: dict[str, Any] = {"chmod": self.chmod, "utime": self.utime, "truncate": _truncate_file}
        for name, replacement in replacements.items():
            for supporting_functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if getattr(os, name) in supporting_functions:
                    supporting_functions.add(replacement)
        vars(os).update(replacements, fchmod=self.chmod)

    def chmod(self, path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
        sys.audit("os.chmod", path, mode, -1 if dir_fd is None else dir_fd)
        self._send_request(_REQUEST_HEADER.pack(_CHMOD, mode, 0), path, dir_fd)

    def utime(
        self,
        path: Any,
        times: tuple[float, float] | None = None,
        *,
        ns: tuple[int, int] | None = None,
        dir_fd: int | None = None,
        follow_symlinks: bool = True,
    ) -> None:
        sys.audit("os.utime", path, times, ns, -1 if dir_fd is None else dir_fd)
        if times:
            nanoseconds = [int(seconds // 1) * 10**9 + int(seconds % 1 * 1e9) for seconds in times]
        else:
            nanoseconds = list(ns or [time_ns()] * 2)
        self._send_request(_REQUEST_HEADER.pack(_UTIME, *nanoseconds), path, dir_fd)

    def _send_request(self, header: bytes, path: Any, directory_descriptor: int | None) -> None:
        # `os.stat` also raises the usual error for a bad `path`.
        if not os.stat(path, dir_fd=directory_descriptor).st_nlink:
            return  # an unlinked file has no path to send
        if isinstance(path, int):
            absolute_path = Path(f"/proc/self/fd/{path}").readlink()
        elif directory_descriptor is not None:
            absolute_path = Path(f"/proc/self/fd/{directory_descriptor}").readlink() / os.fsdecode(path)
        else:
            absolute_path = Path(os.fsdecode(path)).absolute()
        response = b""
        with self._lock, suppress(OSError):
            os.write(self.descriptor, header + os.fsencode(absolute_path))
            response = os.read(self.descriptor, 1)
        if error_number := response[0] if response else errno.EACCES:
            raise OSError(error_number, os.strerror(error_number), path)


def _truncate_file(path: Any, length: int) -> None:
    """Replace `os.truncate`, whose system call Landlock restricts only since Linux 6.2."""
    with open(path, "r+b", closefd=not isinstance(path, int)) as file:
        file.truncate(length)
