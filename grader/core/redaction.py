"""Limits what the results of hidden tests reveal."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from grader.core.models import TestResult


def redact_repeated_errors(hidden_tests: Iterable[TestResult]) -> Iterator[TestResult]:
    """Keep only the first exception type and location of each task.

    The submission chooses both, so each one that is shown could encode a few bits of a hidden input.
    """
    reported_tasks = set()
    for test in hidden_tests:
        if not (test.error or test.place):
            yield test
        elif test.task in reported_tasks:
            yield replace(test, error="", place=None)
        else:
            reported_tasks.add(test.task)
            yield test
