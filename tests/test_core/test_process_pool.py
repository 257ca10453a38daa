"""`ProcessPool` and the context that its workers pass to jobs."""

import itertools

import psutil
import pytest

from grader.core.errors import GraderError
from grader.core.pool_worker import WorkerFailure
from grader.core.process_pool import PENDING_JOBS_PER_PROCESS, ProcessPool
from tests.test_core.pool_jobs import create_temporary_directory, square_number, use_resource


def test_map_preserves_order_across_calls():
    with ProcessPool(2) as pool:
        assert pool.map(square_number, range(50)) == [number**2 for number in range(50)]
        assert pool.map(square_number, []) == []
        assert pool.map(square_number, [3]) == [9]


def test_imap_unordered_reports_failure_and_continues():
    with ProcessPool(2) as pool:
        results = dict(pool.imap_unordered(square_number, [2, "exit", None, 3]))
    assert "TypeError" in results.pop(None).reason
    assert results == {2: 4, 3: 9, "exit": WorkerFailure("The test runner's process ended with status 7.")}


def test_imap_unordered_consumes_jobs_lazily():
    numbers = itertools.count()
    with ProcessPool(1) as pool:
        next(pool.imap_unordered(square_number, numbers))
    assert next(numbers) == PENDING_JOBS_PER_PROCESS


@pytest.mark.parametrize(("job", "expected_message"), [("refuse", "^refused$"), ("exit", "ended with status 7")])
def test_map_raises_error_of_failed_job(job, expected_message):
    with ProcessPool(1) as pool, pytest.raises(GraderError, match=expected_message):
        pool.map(square_number, [1, job])


def test_context_reuses_resource_until_arguments_change(tmp_path):
    log_path = tmp_path / "log"
    with ProcessPool(1) as pool:
        pool.map(use_resource, [(log_path, name) for name in "aab"])
    assert log_path.read_text().splitlines() == ["open a", "close a", "open b", "close b"]


def test_jobs_of_different_groups_use_different_processes():
    with ProcessPool(1) as pool:
        first, second, third = (pool.run_job(create_temporary_directory, None, group=group) for group in "aab")
        assert first == second
        assert first[0] != third[0]
        assert not first[1].exists()


def test_temporary_directory_of_killed_worker_is_removed():
    with ProcessPool(1) as pool:
        pid, directory = pool.run_job(create_temporary_directory, None)
        psutil.Process(pid).kill()
    assert not directory.exists()
