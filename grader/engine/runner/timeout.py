"""The timeout of the test runner's own code."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grader.engine.proxy.client import RpcClient
from grader.engine.runner.time_limits import MAX_MESSAGE_SECONDS
from grader.engine.sandbox.worker_process import AbortTest


class RunnerTimeout:
    """Limits the CPU time of a test itself, which a submission's result can send into an infinite loop.

    It has no effect outside the main thread, or on a system without `setitimer`.
    """

    def __init__(self, client: RpcClient) -> None:
        self._client, self._timeout_seconds, self._credited_message_count = client, 0.0, 0
        self._is_supported = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        if self._is_supported:
            signal.signal(signal.SIGVTALRM, self._handle_alarm)

    @contextmanager
    def limit_time(self, worker_timeout_seconds: float, solution_seconds: float = 0.0) -> Iterator[None]:
        """`solution_seconds` is what the test itself took in the solution's run."""
        self._timeout_seconds, self._credited_message_count = 5 + 3 * worker_timeout_seconds + 10 * solution_seconds, 0
        self._set_timers(self._timeout_seconds)
        try:
            yield
        finally:
            self._set_timers(0)

    def _handle_alarm(self, *_: object) -> None:
        message_count = self._client.process.message_count if self._client.process else 0
        credit_seconds = MAX_MESSAGE_SECONDS * (message_count - self._credited_message_count)
        if credit_seconds < 1:
            self._client.abort_test(AbortTest("timeout", "Checking the result took too long."))
        self._credited_message_count = message_count
        self._set_timers(credit_seconds)

    def _set_timers(self, timeout_seconds: float) -> None:
        if self._is_supported:
            signal.setitimer(signal.ITIMER_VIRTUAL, timeout_seconds, 1)
            # A loop in C never runs the handler. SIGPROF then terminates the process, and the pool replaces it.
            signal.setitimer(signal.ITIMER_PROF, timeout_seconds and 3 * max(timeout_seconds, self._timeout_seconds))
