"""Runs grading jobs on a Dask cluster. Its workers share no disk with the client, so each exercise is sent to them."""

import importlib.util
import logging
import pickle
import queue
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from grader.core.errors import GraderError
from grader.core.file_io import compute_digest, write_file_tree
from grader.core.models import SubmissionResult
from grader.core.pool_context import PoolContext
from grader.core.pool_worker import WorkerFailure
from grader.core.process_pool import PENDING_JOBS_PER_PROCESS, ProcessPool
from grader.course.exercise import Course
from grader.grading.cache_key import compute_package_digest
from grader.grading.submission_grader import GradingJob, grade_submission

logger = logging.getLogger(__name__)

_CONNECT_TIMEOUT_SECONDS = 5
_NO_WORKER_TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 5
_POOL_ATTRIBUTE = "mendlab_process_pool"  # of a Dask worker


@dataclass(frozen=True)
class _CourseArchive:
    package_digest: str  # of the client's Mendlab
    content_digest: str
    files: dict[str, bytes] = field(compare=False)


def run_on_cluster(
    jobs: Iterable[GradingJob], scheduler_address: str
) -> Iterator[tuple[GradingJob, SubmissionResult | WorkerFailure]]:
    """Yield each job with its result, in order of completion. Dask reassigns the jobs of a worker that dies."""
    if not importlib.util.find_spec("distributed"):
        raise GraderError('--scheduler needs Dask. Install Mendlab with its extra: pip install ".[cluster]".')
    distributed: Any = importlib.import_module("distributed")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its tracebacks would hide the messages below
    try:
        distributed.comm.get_address_host_port(scheduler_address)  # a client with a malformed address hangs on close
        client = distributed.Client(scheduler_address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GraderError(
            f"No Dask scheduler answers at {scheduler_address} ({error}). Set --scheduler to the address that "
            "`dask scheduler` printed, such as tcp://HOST:8786."
        ) from None
    with client:
        try:
            yield from _submit_jobs(iter(jobs), client, distributed.KilledWorker)
        except GraderError:
            raise
        except Exception as error:
            raise GraderError(
                f"The cluster at {scheduler_address} failed: {error!r}. Check that it is running and that its workers "
                "have this version of Mendlab, then run the command again. The results so far are saved."
            ) from None
        finally:
            if client.status == "running":
                with suppress(Exception):  # the pool of an unreachable worker cleans up when that worker exits
                    client.run(_stop_idle_processes, on_error="ignore")


def _submit_jobs(
    jobs: Iterator[GradingJob], client: Any, killed_worker_error: type[Exception]
) -> Iterator[tuple[GradingJob, SubmissionResult | WorkerFailure]]:
    archive_futures: dict[str, object] = {}  # by exercise
    pending_jobs: dict[object, GradingJob] = {}  # by future
    finished_futures = queue.SimpleQueue[Any]()
    while True:
        client.wait_for_workers(1, timeout=_NO_WORKER_TIMEOUT_SECONDS)
        max_pending_count = PENDING_JOBS_PER_PROCESS * max(1, sum(client.nthreads().values()))
        for job in islice(jobs, max(0, max_pending_count - len(pending_jobs))):
            if job.exercise not in archive_futures:
                # Dask recomputes a task if the worker that holds it dies, but cannot recover scattered data.
                archive = _pickle_archive(Course(job.course_directory), job.exercise)
                archive_futures[job.exercise] = client.submit(pickle.loads, archive, pure=False)
            # Pickled, so that Dask does not search it for keys. A Windows path could not be unpickled on Linux.
            pickled_fields = pickle.dumps(vars(job) | {"course_directory": None})
            future = client.submit(_run_on_dask_worker, pickled_fields, archive_futures[job.exercise], pure=False)
            pending_jobs[future] = job
            future.add_done_callback(finished_futures.put)
        if not pending_jobs:
            return
        with suppress(queue.Empty):
            futures = [finished_futures.get(timeout=_POLL_INTERVAL_SECONDS)]
            futures += (finished_futures.get() for _ in range(finished_futures.qsize()))
            for future in futures:
                try:
                    result = future.result()
                except killed_worker_error as error:
                    result = WorkerFailure(str(error))
                job = pending_jobs.pop(future)
                logger.info("%s, %s: received from the cluster", job.student, job.exercise)
                yield job, result


def _pickle_archive(course: Course, exercise_name: str) -> bytes:
    paths = course.list_grading_files(exercise_name)
    files = {path.relative_to(course.directory).as_posix(): path.read_bytes() for path in paths}
    return pickle.dumps(_CourseArchive(compute_package_digest(), compute_digest(pickle.dumps(files)), files))


def _run_on_dask_worker(pickled_fields: bytes, archive: _CourseArchive) -> SubmissionResult | WorkerFailure:
    if archive.package_digest != compute_package_digest():
        raise GraderError(
            "A Dask worker has a different version of Mendlab than this command, and could give different scores. "
            "Install the same version everywhere, and restart the workers."
        )
    pool = _get_process_pool(importlib.import_module("distributed").get_worker())
    # A process never grades two archives, because it would keep the first course's modules imported.
    return pool.run_job(_grade_from_archive, (pickled_fields, archive), group=archive.content_digest)


def _get_process_pool(dask_worker: Any) -> ProcessPool:
    new_pool = ProcessPool(dask_worker.state.nthreads, pin_to_cpus=False)  # starts no process until it is used
    pool: ProcessPool = vars(dask_worker).setdefault(_POOL_ATTRIBUTE, new_pool)  # atomic between the worker's threads
    return pool


def _stop_idle_processes(dask_worker: Any) -> None:
    _get_process_pool(dask_worker).stop_idle_workers()


def _grade_from_archive(context: PoolContext, payload: tuple[bytes, _CourseArchive]) -> SubmissionResult:
    """Run in a pool worker, which removes the extracted course on exit even if the Dask worker was killed."""
    pickled_fields, archive = payload
    course_directory = context.get_resource(_extract_archive, archive, context.temporary_directory)
    return grade_submission(
        context, GradingJob(**pickle.loads(pickled_fields) | {"course_directory": course_directory})
    )


def _extract_archive(archive: _CourseArchive, directory: Path) -> Path:
    write_file_tree(directory, archive.files)
    return directory
