"""Distinguishes a fault of the machine from a failure of the submission.

A worker's error message is never proof, since a submission can raise any exception. It only selects a probe, in which
the runner tests whether the machine can supply the quota that the sandbox promises.
"""

import errno
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from grader.core.errors import MachineFaultError
from grader.engine.sandbox.launcher import Sandbox
from grader.engine.sandbox.policy import MAX_OPEN_FILES, MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES, MAX_THREADS

_MIN_FREE_BYTES = 2**16
_PROBE_FILE_BYTES = MAX_SCRATCH_BYTES // MAX_SCRATCH_FILES
_DISK_SYMPTOMS = (
    *(os.strerror(getattr(errno, name)) for name in ("ENOSPC", "EDQUOT", "EIO", "EROFS", "EFBIG")),
    "disk is full",  # SQLite
    "disk I/O error",
    "unable to open database",
    " requested and ",  # NumPy's `tofile`
    "No usable temporary directory",
)
_THREAD_SYMPTOMS = ("can't start new thread", os.strerror(errno.EAGAIN))
_DESCRIPTOR_SYMPTOMS = (os.strerror(errno.EMFILE), os.strerror(errno.ENFILE))


def verify_machine(sandbox: Sandbox, error_messages: Iterable[str]) -> None:
    """Raise MachineFaultError if the machine may have caused a failure. The worker must have been stopped."""
    if reason := sandbox.pop_fault():
        raise MachineFaultError(reason)
    text, directory = "\n".join(error_messages), sandbox.scratch.root_directory
    # A submission may catch the error, so a full disk needs no symptom.
    if shutil.disk_usage(directory).free < _MIN_FREE_BYTES or any(symptom in text for symptom in _DISK_SYMPTOMS):
        sandbox.kill_worker()  # waits until its unlinked files are released
        sandbox.scratch.delete_contents()
        _probe_disk(directory)
    if any(symptom in text for symptom in _THREAD_SYMPTOMS):
        sandbox.kill_worker()
        _probe_threads()
    if any(symptom in text for symptom in _DESCRIPTOR_SYMPTOMS):
        _probe_descriptors()


def _probe_disk(directory: str) -> None:
    content = os.urandom(_PROBE_FILE_BYTES)  # incompressible
    try:
        with (
            tempfile.TemporaryDirectory(dir=directory) as probe_directory,
            Path(probe_directory, "content").open("wb") as file,
        ):
            for index in range(MAX_SCRATCH_FILES):
                file.write(content)
                Path(probe_directory, str(index)).touch()
    except OSError as error:
        raise MachineFaultError(
            f"{tempfile.gettempdir()} cannot hold a worker's {MAX_SCRATCH_BYTES >> 20} MB of files "
            f"({error.strerror}). Free some space, or set TMPDIR to another directory."
        ) from None


def _probe_threads() -> None:
    finished = threading.Event()
    with ExitStack() as cleanup:
        try:
            for _ in range(MAX_THREADS):
                thread = threading.Thread(target=finished.wait)
                thread.start()
                cleanup.callback(thread.join)
        except RuntimeError:
            raise MachineFaultError(
                f"The system cannot start a worker's {MAX_THREADS} threads. Raise `ulimit -u` or the container's "
                "process limit, or lower --jobs."
            ) from None
        finally:
            finished.set()


def _probe_descriptors() -> None:
    with ExitStack() as cleanup:
        try:
            for _ in range(MAX_OPEN_FILES):
                cleanup.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        except OSError as error:
            raise MachineFaultError(
                f"The system cannot open a worker's {MAX_OPEN_FILES} files ({error.strerror}). Raise `ulimit -n`."
            ) from None
