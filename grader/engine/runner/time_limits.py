"""The time limits of tests and of top-level statements. A limit that is not set grows with the solution's time."""

from dataclasses import dataclass

from grader.course.config import DEFAULT_LOAD_TIMEOUT_SECONDS, DEFAULT_TIMEOUT_SECONDS, ResourceLimits
from grader.engine.sandbox.worker_process import TimeLimit
from grader.engine.suite.test_spec import TestSpec

_SOLUTION_TIMEOUT_SECONDS = 120.0  # where no limit is set
_GROWTH_FACTOR = 10  # a submission may take this many times as long as the solution
# Messages cost the submission no time, so an infinite loop that calls back is stopped by their number.
_MESSAGES_PER_SECOND = 10_000
_MAX_MESSAGES = 1_000_000
# The CPU time of one message: at least, usually at most, and at most on a machine under heavy load.
_MIN_MESSAGE_SECONDS, _USUAL_MESSAGE_SECONDS, MAX_MESSAGE_SECONDS = 0.00002, 0.0003, 0.003


@dataclass(frozen=True)
class TimeLimits:
    """The limits of one program."""

    configured: ResourceLimits
    grown_load_seconds: float | None = None  # from the baseline
    override_seconds: float | None = None  # replaces the limit of every test
    is_solution: bool = False
    allows_many_messages: bool = False  # True once an in-process run has shown that the program finishes

    def get_test_limit(self, spec: TestSpec | None, solution_message_count: int = 0) -> TimeLimit:
        """Return the limit of one test, or of importing the suite if `spec` is None."""
        if spec is None:
            seconds = max(self.get_load_limit(0).cpu_seconds, self.configured.timeout_seconds)
        elif self.is_solution:
            seconds = self.configured.explicit_timeout_seconds or _SOLUTION_TIMEOUT_SECONDS
        else:
            seconds = self.override_seconds or spec.timeout_seconds or self.configured.timeout_seconds
        max_messages = max(int(_MESSAGES_PER_SECOND * seconds), _GROWTH_FACTOR * solution_message_count)
        message_seconds = MAX_MESSAGE_SECONDS if self.allows_many_messages else _USUAL_MESSAGE_SECONDS
        if self.is_solution:  # a limit that is set must hold under load, and one that grows must not stay too small
            message_seconds = MAX_MESSAGE_SECONDS if self.configured.explicit_timeout_seconds else _MIN_MESSAGE_SECONDS
        if self.is_solution or self.allows_many_messages:
            max_messages = _MAX_MESSAGES
        return TimeLimit(seconds, 2 * seconds + 1, min(max_messages, _MAX_MESSAGES), message_seconds)

    def get_load_limit(self, aborted_statement_count: int) -> TimeLimit:
        """Return the limit of one top-level statement. It shrinks, so that a file of infinite loops ends soon."""
        test_seconds = self.configured.timeout_seconds
        default_seconds = _SOLUTION_TIMEOUT_SECONDS if self.is_solution else DEFAULT_LOAD_TIMEOUT_SECONDS
        seconds = self.configured.load_timeout_seconds or max(self.grown_load_seconds or default_seconds, test_seconds)
        if self.override_seconds:
            seconds = max(self.override_seconds, (self.grown_load_seconds or 0) / 2)
        if aborted_statement_count >= 2:
            seconds = min(seconds, test_seconds if aborted_statement_count == 2 else test_seconds / 10)
        return TimeLimit(seconds, seconds + 1, _MAX_MESSAGES)

    def grow_test_limit(self, solution_seconds: float) -> float | None:
        """Return the limit of a test in which the solution used `solution_seconds`, unless it stays as configured."""
        if self.configured.explicit_timeout_seconds:
            return None
        return _grow_limit(solution_seconds, DEFAULT_TIMEOUT_SECONDS)

    def grow_load_limit(self, solution_seconds: float) -> float | None:
        return _grow_limit(solution_seconds, DEFAULT_LOAD_TIMEOUT_SECONDS)


def _grow_limit(solution_seconds: float, default_seconds: float) -> float | None:
    seconds = round(_GROWTH_FACTOR * solution_seconds, 1)
    return seconds if seconds > default_seconds else None
