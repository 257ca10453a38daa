"""Parsers that convert the values of adjustments from user input to the canonical strings that are stored."""

import re
import unicodedata
from datetime import time

from grader.core.errors import GraderError
from grader.gradebook.late_penalty import MINUTES_PER_UNIT, WAIVED, format_duration
from grader.lms.dates import format_stored_time, parse_datetime

# A decimal comma takes at most two digits, because "1,234" is ambiguous.
_NUMBER_PATTERN = r"((?:\d{1,9}(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]\d\d)?)"
_UNIT_PATTERN = r"(w(?:ee)?k?s?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?)"
_DURATION_TERM = re.compile(rf"{_NUMBER_PATTERN} ?{_UNIT_PATTERN}(?![a-z])")
_UNITS_BY_INITIAL = {unit[0]: unit for unit in MINUTES_PER_UNIT}
_MAX_DURATION_MINUTES = 10 * 365 * MINUTES_PER_UNIT["day"]


def parse_deadline(text: str) -> str:
    """Parse a date and an optional time of day, which defaults to 23:59."""
    return format_stored_time(parse_datetime(text, time_of_day=time(23, 59)))


def parse_timestamp(text: str) -> str:
    """Parse a date and a mandatory time of day."""
    timestamp = parse_datetime(text)
    if timestamp != parse_datetime(text, time_of_day=time.max):
        raise GraderError(f"{text!r} has no time of day, which lateness depends on. Write it like 2026-03-02 17:00.")
    return timestamp.isoformat(" ", "seconds")


def parse_duration(text: str) -> str:
    normalized_text = _normalize_input(text)
    if not _is_duration(normalized_text):
        raise GraderError(f"{text!r} is not a duration. Give its unit, as in 2 days, 36h or 15 min.")
    minutes_by_unit = dict.fromkeys(MINUTES_PER_UNIT, 0.0)
    for count, unit_text in _DURATION_TERM.findall(normalized_text):
        unit = _UNITS_BY_INITIAL[unit_text[0]]
        minutes_by_unit[unit] += _parse_number(count) * MINUTES_PER_UNIT[unit]
    minutes = round(sum(minutes_by_unit.values()))
    if minutes > _MAX_DURATION_MINUTES:
        raise GraderError(f"{text!r} is more than ten years. To remove a deadline, give the extension {WAIVED!r}.")
    # Hours are not converted to days, because a day has 23 or 25 hours when the clocks change.
    day_count = round(minutes_by_unit["week"] + minutes_by_unit["day"]) // MINUTES_PER_UNIT["day"]
    return format_duration(day_count, minutes - day_count * MINUTES_PER_UNIT["day"])


def parse_extension(text: str) -> str:
    """Parse a duration to add to the due date (returned with a leading "+"), a new deadline, or "waived"."""
    normalized_text = _normalize_input(text)
    if normalized_text in (WAIVED, "waive"):
        return WAIVED
    # A bare number goes to parse_duration, whose error asks for the unit.
    if _is_duration(normalized_text) or re.fullmatch(rf"[+-]?{_NUMBER_PATTERN}", normalized_text):
        return f"+{parse_duration(text)}"
    return parse_deadline(text)


def parse_penalty(text: str) -> str:
    """Parse a rate such as "10%/day", or a flat penalty such as "20%"."""
    match = re.fullmatch(rf"{_NUMBER_PATTERN} ?%(?: ?(?:/|per|an?|each) ?{_UNIT_PATTERN})?", _normalize_input(text))
    if not match or _parse_number(match[1]) > 100:
        raise GraderError(f"{text!r} is not a late penalty. Write 10%/day, 2%/hour, or 20% to deduct once.")
    percent, unit = match.groups()
    unit_suffix = f"/{_UNITS_BY_INITIAL[unit[0]]}" if unit else ""
    return f"{_format_number(_parse_number(percent))}%{unit_suffix}"


def parse_percentage(text: str) -> str:
    match = re.fullmatch(rf"{_NUMBER_PATTERN} ?%", _normalize_input(text))
    if not match or _parse_number(match[1]) > 100:
        raise GraderError(f"{text!r} is not a share of the maximum score. Give a percentage up to 100%, such as 50%.")
    return f"{_format_number(_parse_number(match[1]))}%"


def parse_score(text: str, max_score: float) -> str:
    """Parse points ("7.5"), a percentage of `max_score` ("75%"), or a fraction over `max_score` ("7.5/10")."""
    match = re.fullmatch(
        rf"{_NUMBER_PATTERN} ?(?P<suffix>%|/ ?(?P<denominator>{_NUMBER_PATTERN}))?", _normalize_input(text)
    )
    if not match or (match["denominator"] and _parse_number(match["denominator"]) != max_score):
        raise GraderError(f"{text!r} is not a score out of {_format_number(max_score)}. Write it like 7.5 or 75%.")
    score = _parse_number(match[1])
    if match["suffix"] == "%":
        score = score * max_score / 100
    if round(score, 6) > round(max_score, 6):
        raise GraderError(f"{text!r} is above the maximum, {_format_number(max_score)}. Give a score up to that.")
    return _format_number(score)


def _is_duration(normalized_text: str) -> bool:
    remainder, term_count = _DURATION_TERM.subn("", normalized_text)
    return term_count > 0 and not remainder.replace("and", "").strip(" +,")


def _normalize_input(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _parse_number(text: str) -> float:
    return float(text.replace(",", "."))


def _format_number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")
