"""A pool of long-lived processes that restarts a worker when it crashes.

`multiprocessing` is not used: one crash breaks its whole pool, and a Dask worker may not start its processes.
"""

import logging
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

from grader.core.deterministic_environment import DETERMINISTIC_ENVIRONMENT
from grader.core.errors import GraderError
from grader.core.exit_codes import format_exit_code
from grader.core.pool_context import PoolContext
from grader.core.pool_worker import WorkerFailure
from grader.core.progress import Progress

logger = logging.getLogger(__name__)

Job = TypeVar("Job")
Result = TypeVar("Result")
JobFunction = Callable[[PoolContext, Job], Result]

PENDING_JOBS_PER_PROCESS = 4
_MAX_ATTEMPTS = 2
_BOOTSTRAP = """import sys
cpu, temporary_directory, verbose, *sys.path[:] = sys.argv[1:]
from grader.core.pool_worker import run_pool_worker
run_pool_worker(int(cpu) if cpu else None, temporary_directory, verbose=verbose == "True")"""


def get_available_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


class ProcessPool:
    """Runs `function(context, job)` in worker processes, which start on first use.

    A job that fails unexpectedly is retried once in a new process. A `GraderError` is raised in the caller.
    """

    def __init__(self, process_count: int | None = None, *, pin_to_cpus: bool = True) -> None:
        cpus = get_available_cpus()
        self.process_count = process_count or len(cpus)
        # The offset keeps two commands that each use a few CPUs from pinning to the same CPUs.
        self._workers = [
            _WorkerHandle(cpus[(os.getpid() + index) % len(cpus)] if pin_to_cpus else None)
            for index in range(self.process_count)
        ]
        self._idle_workers = queue.LifoQueue[_WorkerHandle]()
        for worker in self._workers:
            self._idle_workers.put(worker)
        self._threads = ThreadPoolExecutor(self.process_count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.cancel_jobs()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop_process()

    def run_job(self, function: JobFunction[Job, Result], job: Job, *, group: str = "") -> Result | WorkerFailure:
        """Run one job and wait for its result. Jobs of different `group`s never share a process."""
        worker = self._idle_workers.get()
        try:
            return worker.run_job(function, job, group)
        finally:
            self._idle_workers.put(worker)

    def imap_unordered(
        self, function: JobFunction[Job, Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | WorkerFailure]]:
        """Yield each job with its result, in order of completion. `jobs` is consumed lazily."""
        for _, job, result in self._run_jobs(function, jobs):
            yield job, result

    def map(
        self, function: JobFunction[Job, Result], jobs: Iterable[Job], progress: Progress | None = None
    ) -> list[Result]:
        """Return the results in the order of `jobs`, each of which advances `progress`. Raises GraderError."""
        results = {}
        for index, _, result in self._run_jobs(function, jobs):
            if isinstance(result, WorkerFailure):
                raise GraderError(f"{result.reason.strip()}\nCheck that the suite runs under plain pytest.")
            results[index] = result
            if progress:
                progress.advance()
        return [results[index] for index in sorted(results)]

    def stop_idle_workers(self) -> None:
        """Stop the processes that have no job. The pool remains usable."""
        workers = []
        with suppress(queue.Empty):
            while True:
                workers.append(self._idle_workers.get_nowait())
        for worker in workers:
            worker.stop_process()
            self._idle_workers.put(worker)

    def _run_jobs(
        self, function: JobFunction[Job, Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Job, Result | WorkerFailure]]:
        indexed_jobs = enumerate(jobs)
        pending: dict[Future[Result | WorkerFailure], tuple[int, Job]] = {}
        while True:
            for index, job in islice(indexed_jobs, PENDING_JOBS_PER_PROCESS * self.process_count - len(pending)):
                pending[self._threads.submit(self.run_job, function, job)] = index, job
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield *pending.pop(future), future.result()


class _WorkerHandle:
    """The parent's side of one pool worker."""

    def __init__(self, cpu: int | None) -> None:
        self._cpu = cpu
        self._process: subprocess.Popen[bytes] | None = None
        self._group = ""
        self._is_cancelled = False

    def run_job(self, function: JobFunction[Job, Result], job: Job, group: str) -> Result | WorkerFailure:
        if group != self._group:
            self.stop_process()
            self._group = group
        reason = ""
        for _ in range(_MAX_ATTEMPTS):
            if self._is_cancelled:
                break
            process = self._process = self._process or self._start_process()
            assert process.stdin and process.stdout
            try:
                pickle.dump((function, job), process.stdin)
                process.stdin.flush()
                result: Result | WorkerFailure | GraderError | OSError = pickle.load(process.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                result = WorkerFailure("")
            if isinstance(result, GraderError | OSError):
                raise result
            if not isinstance(result, WorkerFailure):
                return result
            self.stop_process()
            reason = result.reason or f"The test runner's process ended with {format_exit_code(process.returncode)}."
            logger.info("Pool worker %d failed: %s", process.pid, reason.strip())
        return WorkerFailure(reason)

    def cancel_jobs(self) -> None:
        """Interrupt the running job and refuse further ones. Another thread may call this during `run_job`."""
        self._is_cancelled = True
        self._close_input()

    def stop_process(self) -> None:
        if self._process:
            self._close_input()
            self._process.wait()
            self._process = None
            shutil.rmtree(self._temporary_directory, ignore_errors=True)  # a killed worker cannot remove it

    def _close_input(self) -> None:
        if (process := self._process) and process.stdin:
            with suppress(OSError):
                process.stdin.close()

    def _start_process(self) -> "subprocess.Popen[bytes]":
        self._temporary_directory = Path(tempfile.gettempdir(), f"mendlab-{os.urandom(8).hex()}")
        cpu = "" if self._cpu is None else str(self._cpu)
        arguments = [cpu, str(self._temporary_directory), str(logger.isEnabledFor(logging.DEBUG))]
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments, *filter(os.path.isabs, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | DETERMINISTIC_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches only the command, which then stops its workers
        )
        logger.debug("Started pool worker %d on CPU %s", process.pid, cpu or "any")
        return process
