"""Deadlines in named time zones. In New York the clocks changed on 8 March and 1 November 2026."""

import pytest

from grader.core.errors import GraderError
from grader.core.models import SubmissionMetadata
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.late_penalty import compute_late_penalty
from grader.gradebook.value_parsers import parse_deadline, parse_extension

SPRING = "2026-03-07 17:00 America/New_York"
AUTUMN = "31 October 2026 5pm (america/new york)"


@pytest.mark.parametrize(
    ("due", "extension", "rate", "submitted", "expected_percent"),
    [
        (SPRING, "", "10%/day", "2026-03-07T22:00:00+00:00", 0),
        (SPRING, "", "10%/day", "2026-03-08T17:00:00", 10),
        (SPRING, "", "10%/day", "2026-03-08T17:01:00", 20),
        (SPRING, "", "1%/hour", "2026-03-08T17:00:00", 23),
        (SPRING, "1 day", "10%/day", "2026-03-08T21:00:00+00:00", 0),
        (SPRING, "1 day", "10%/day", "2026-03-08T21:01:00+00:00", 10),
        (SPRING, "24h", "10%/day", "2026-03-08T18:00:00", 0),
        (SPRING, "2026-03-09 17:00", "10%/day", "2026-03-09T21:01:00+00:00", 10),
        (AUTUMN, "", "10%/day", "2026-11-01T17:00:00", 10),
        (AUTUMN, "", "1%/hour", "2026-11-01T17:00:00", 25),
        (AUTUMN, "1 day", "10%/day", "2026-11-01T17:00:00", 0),
        (AUTUMN, "24h", "10%/day", "2026-11-01T17:00:00", 10),
        ("2026-11-01 01:30 -05:00 America/New_York", "", "1%/minute", "2026-11-01T06:35:00+00:00", 5),
    ],
)
def test_days_follow_the_calendar_and_hours_are_elapsed(due, extension, rate, submitted, expected_percent):
    values = {"due": parse_deadline(due), "penalty": rate, "extension": extension and parse_extension(extension)}
    adjustments = [Adjustment(kind, "", "", value) for kind, value in values.items() if value]
    penalty = compute_late_penalty(SubmissionMetadata(submitted=submitted), adjustments)
    assert (penalty.percent, penalty.review_message) == (expected_percent, "")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("2026-03-08 02:30 America/New_York", "does not exist"),
        ("2026-11-01 01:30 America/New_York", "occurs twice"),
        ("2026-03-02 17:00 America/New_Yrok", "not the name of a time zone"),
    ],
)
def test_invalid_local_time_is_rejected(text, expected_message):
    with pytest.raises(GraderError, match=expected_message):
        parse_deadline(text)
