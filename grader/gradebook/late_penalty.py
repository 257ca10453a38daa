"""Lateness and its penalty. Neither is stored, so moving a deadline removes both."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import ceil
from typing import NamedTuple

from grader.core.models import SubmissionMetadata
from grader.gradebook.adjustments import Adjustment
from grader.lms.dates import parse_stored_time

MINUTES_PER_UNIT = {"week": 10080, "day": 1440, "hour": 60, "minute": 1}
WAIVED = "waived"  # the value of an extension that removes the deadline

_LatePolicy = dict[str, str]  # the latest value of each adjustment kind


class LatePenalty(NamedTuple):
    description: str = ""  # such as "2 days 3 hours late"
    percent: float = 0  # of the exercise's maximum score
    review_message: str = ""  # what staff must supply before the penalty can be computed


def compute_late_penalty(metadata: SubmissionMetadata, adjustments: Sequence[Adjustment]) -> LatePenalty:
    """Compute the penalty from the submission time and the deadline, or from the LMS's late flag without them."""
    policy: _LatePolicy = {adjustment.kind: adjustment.value for adjustment in adjustments}
    submitted_at = policy.get("submitted", metadata.submitted)
    deadline = _compute_deadline(policy, metadata.extension)
    if submitted_at and deadline:
        return _compute_timed_penalty(datetime.fromisoformat(submitted_at), deadline, policy)
    if not metadata.late or "extension" in policy:
        return LatePenalty()
    rate_percent, rate_unit = _get_penalty_rate(policy)
    # The flag refers to the LMS's own deadline and carries no duration, so it cannot decide a per-unit rate, a grace
    # period or a deadline that has since moved.
    due_dates = {adjustment.value for adjustment in adjustments if adjustment.kind == "due"}
    needs_duration = rate_unit or "grace" in policy or len(due_dates) > 1
    if rate_percent and needs_duration:
        missing_options = " and ".join(
            option for option, value in (("`--due`", deadline), ("`--submitted`", submitted_at)) if not value
        )
        message = (
            f"The LMS says late, but not how late, so nothing was deducted. Give {missing_options}, or `--extension`."
        )
        return LatePenalty("late", review_message=message)
    return LatePenalty("late", _apply_cap(rate_percent, policy))


def _compute_deadline(policy: _LatePolicy, lms_extension: str) -> datetime | None:
    """Return the student's deadline, or None if it is waived or unset. An extension in `policy` replaces the LMS's."""
    extension = policy.get("extension", lms_extension)
    due = parse_stored_time(policy["due"]) if "due" in policy else None
    if not extension:
        return due
    if extension == WAIVED:
        return None
    if extension.startswith("+"):
        return _add_duration(due, extension) if due else None
    deadline = parse_stored_time(extension)
    if due and not deadline.tzinfo:
        deadline = deadline.replace(tzinfo=due.tzinfo)
    return max(deadline, due) if due and "extension" not in policy else deadline


def _compute_timed_penalty(submitted_at: datetime, deadline: datetime, policy: _LatePolicy) -> LatePenalty:
    if submitted_at.tzinfo and not deadline.tzinfo:
        return LatePenalty(
            review_message="The submission time has a zone and `--due` has none. Give the deadline its zone."
        )
    deadline = deadline.replace(tzinfo=deadline.tzinfo or UTC)
    submitted_at = submitted_at.replace(tzinfo=submitted_at.tzinfo or deadline.tzinfo).astimezone(UTC)

    def count_minutes_after(start: datetime) -> int:
        return (submitted_at - start.astimezone(UTC)) // timedelta(minutes=1)  # 23:59:40 meets a deadline of 23:59

    if count_minutes_after(_add_duration(deadline, policy.get("grace", "0 minutes"))) <= 0:
        return LatePenalty()
    minutes_late = count_minutes_after(deadline)
    # A day ends at the deadline's time of day, also when the clocks change.
    day_count = minutes_late // MINUTES_PER_UNIT["day"] + 1
    while (remaining_minutes := count_minutes_after(_add_duration(deadline, f"{day_count} days"))) < 0:
        day_count -= 1
    started_days = day_count + (remaining_minutes > 0)
    rate_percent, rate_unit = _get_penalty_rate(policy)
    charged_minutes = started_days * MINUTES_PER_UNIT["day"] if rate_unit in ("day", "week") else minutes_late
    period_count = ceil(charged_minutes / MINUTES_PER_UNIT[rate_unit]) if rate_unit else 1
    description = f"{format_duration(day_count, remaining_minutes)} late"
    return LatePenalty(description, _apply_cap(rate_percent * period_count, policy))


def _get_penalty_rate(policy: _LatePolicy) -> tuple[float, str]:
    """Return (10.0, "day") for the penalty "10%/day". The unit of a flat penalty is empty."""
    percent, _, unit = policy.get("penalty", "0%").partition("%")
    return float(percent), unit.removeprefix("/")


def _apply_cap(percent: float, policy: _LatePolicy) -> float:
    return min(percent, float(policy.get("cap", "100%").removesuffix("%")))


def format_duration(day_count: int, minutes: int) -> str:
    """Format a number of calendar days and of elapsed minutes as text such as "2 days 3 hours"."""
    counts = {"day": day_count, "hour": minutes // 60, "minute": minutes % 60}
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count) or "0 minutes"


def _add_duration(start: datetime, duration: str) -> datetime:
    """Add the output of `format_duration`, with an optional leading "+": days by the calendar, the rest as elapsed."""
    words = duration.split()
    counts = {unit.rstrip("s"): int(count) for count, unit in zip(words[::2], words[1::2], strict=True)}
    elapsed = timedelta(hours=counts.get("hour", 0), minutes=counts.get("minute", 0))
    if day_count := counts.get("day"):
        start += timedelta(days=day_count)
    return (start.astimezone(UTC) + elapsed).astimezone(start.tzinfo) if start.tzinfo else start + elapsed
