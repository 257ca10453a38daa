"""The main loop of a pool worker: reads pickled jobs from standard input and writes results to standard output."""

import _thread
import errno
import gc
import os
import pickle
import queue
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from grader.core.errors import GraderError, MachineFaultError
from grader.core.logging_config import configure_logging
from grader.core.pool_context import PoolContext

_FATAL_ERROR_NUMBERS = (errno.ENOSPC, errno.EROFS)  # these would fail every job, so they stop the run
_SHUTDOWN_TIMEOUT_SECONDS = 3


@dataclass(frozen=True)
class WorkerFailure:
    """The result of a job that raised an unexpected exception or terminated its process."""

    reason: str


def run_pool_worker(cpu: int | None, temporary_directory: str, *, verbose: bool) -> NoReturn:
    """Run jobs until standard input closes, which also happens when the parent process is killed."""
    configure_logging(verbose=verbose)
    _configure_scheduling(cpu)
    gc.set_threshold(50_000)  # at the default of 700, collections scan all imported modules repeatedly
    input_stream, output_stream = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    context = PoolContext(Path(temporary_directory))
    requests = queue.SimpleQueue[Any]()

    def read_requests() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                requests.put(pickle.load(input_stream))
        _thread.interrupt_main()
        requests.put(None)
        time.sleep(_SHUTDOWN_TIMEOUT_SECONDS)
        os._exit(1)

    with suppress(KeyboardInterrupt):
        threading.Thread(target=read_requests, daemon=True).start()
        with suppress(BrokenPipeError):
            while request := requests.get():
                pickle.dump(_run_job(context, *request), output_stream)
                output_stream.flush()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the reader's interrupt must not abort the cleanup
    context.close()
    os._exit(0)  # interpreter finalization would only take time


def _configure_scheduling(cpu: int | None) -> None:
    if cpu is not None and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {cpu})  # a test runner and its worker alternate, which is fastest on one CPU
    if hasattr(os, "SCHED_BATCH"):
        with suppress(OSError):  # keeps each message between the two from preempting its sender
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _run_job(context: PoolContext, function: Callable[[PoolContext, Any], object], job: object) -> object:
    """Return the job's result, an exception for the parent to raise, or a `WorkerFailure`."""
    try:
        return function(context, job)
    except MachineFaultError as error:
        return WorkerFailure(str(error))
    except GraderError as error:
        return error
    except Exception as error:
        is_fatal = isinstance(error, OSError) and error.errno in _FATAL_ERROR_NUMBERS
        return error if is_fatal else WorkerFailure(traceback.format_exc())
