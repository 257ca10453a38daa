"""Parses free-form dates and times, and rejects ambiguous ones."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from grader.core.errors import GraderError

_FORMAT_HINT = (
    "Write it like 2026-03-02 17:00 or 2 March 2026 5pm, followed by a time zone such as America/New_York or +01:00 "
    "if it needs one."
)
# These differ in year, month, day and hour, so parsing with both reveals which of those fields the text omits.
_PRIMARY_DEFAULT = datetime(2000, 1, 1, 0)
_ALTERNATE_DEFAULT = datetime(2004, 3, 2, 1)
_YEAR_FIRST_PATTERN = re.compile(r"(?<![\d:+-])\d{4}(?:[-/.]\d\d?[-/.]\d|\d{4})")
_TWO_DIGIT_YEAR_PATTERN = re.compile(r"(?<![\d-])\d\d-\d\d-\d\d(?!\d)")
_PREFIXED_OFFSET_PATTERN = re.compile(r"\(?\b(?:UTC|GMT) ?(?=[+-]\d)([+-][\d:]+)\)?", re.IGNORECASE)
_ZONE_NAME_PATTERN = re.compile(r"[(\[]?\b([A-Za-z]+(?:/[A-Za-z][\w+-]*(?: [A-Za-z]+)*)+)[)\]]?$")


def parse_datetime(text: str, *, time_of_day: time = time.min) -> datetime:
    """Parse `text` as a date with an optional time. The result is naive unless `text` specifies a time zone.

    `time_of_day` is used if `text` has no time, so pass `time.max` for a deadline. Raises GraderError if `text` is
    invalid or ambiguous; the message does not name a file.
    """
    zone_match = _ZONE_NAME_PATTERN.search(text.strip())
    if not zone_match:
        return _parse_without_zone_name(text, time_of_day)
    zone_name = _get_zone_names().get(zone_match[1].casefold().replace(" ", "_"))
    if not zone_name:
        raise GraderError(f"{zone_match[1]!r} is not the name of a time zone. {_FORMAT_HINT}")
    zone = ZoneInfo(zone_name)
    parsed = _parse_without_zone_name(text.strip()[: zone_match.start()].rstrip(" ,"), time_of_day)
    if parsed.tzinfo:
        return parsed.astimezone(zone)
    result = parsed.replace(tzinfo=zone)
    if result.utcoffset() != result.replace(fold=1).utcoffset():
        is_repeated = result.astimezone(UTC).astimezone(zone) == result
        raise GraderError(
            f"{text!r} {'occurs twice' if is_repeated else 'does not exist'}, because the clocks change at that time. "
            f"Give another time, or add its UTC offset, as in {format_stored_time(result)}."
        )
    return result


def format_stored_time(timestamp: datetime) -> str:
    """Return `timestamp` in ISO 8601 format, followed by the name of its time zone if it has one."""
    zone_suffix = f" {timestamp.tzinfo.key}" if isinstance(timestamp.tzinfo, ZoneInfo) else ""
    return timestamp.isoformat(" ", "seconds") + zone_suffix


def parse_stored_time(text: str) -> datetime:
    """Parse the output of `format_stored_time`."""
    iso_text, _, zone_name = text.rpartition(" ")
    if "/" in zone_name:
        return datetime.fromisoformat(iso_text).astimezone(ZoneInfo(zone_name))
    return datetime.fromisoformat(text)


@cache
def _get_zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


def _parse_without_zone_name(text: str, time_of_day: time) -> datetime:
    from dateutil import parser  # slow to import, and most runs parse no date

    # dateutil applies the POSIX sign convention to "UTC+1" and would parse it as one hour behind UTC.
    normalized_text = _PREFIXED_OFFSET_PATTERN.sub(r" \1", " ".join(text.split())).replace("\u2212", "-")
    may_be_day_first = not _YEAR_FIRST_PATTERN.search(normalized_text)

    def parse_with_default(default: datetime, *, day_first: bool) -> datetime:
        return parser.parse(normalized_text, default=default, dayfirst=day_first, tzinfos=_resolve_timezone)

    try:
        result = parse_with_default(_PRIMARY_DEFAULT, day_first=False)
        alternate_result = parse_with_default(_ALTERNATE_DEFAULT, day_first=False)
        day_first_result = parse_with_default(_PRIMARY_DEFAULT, day_first=may_be_day_first)
    except (ValueError, ArithmeticError):
        raise GraderError(f"{text!r} cannot be parsed as a date. {_FORMAT_HINT}") from None
    if result.date() != alternate_result.date():
        raise GraderError(f"{text!r} is missing the day, the month or the year. {_FORMAT_HINT}")
    if result != day_first_result:
        raise GraderError(f"{text!r} is ambiguous: the day and the month could be swapped. {_FORMAT_HINT}")
    if _TWO_DIGIT_YEAR_PATTERN.search(normalized_text):
        raise GraderError(f"{text!r} is ambiguous: the day and the year could be swapped. {_FORMAT_HINT}")
    has_time = result.hour == alternate_result.hour
    return result if has_time else datetime.combine(result, time_of_day, result.tzinfo)


def _resolve_timezone(abbreviation: str | None, offset_seconds: int | None) -> tzinfo | None:
    if offset_seconds is not None:
        return timezone(timedelta(seconds=offset_seconds))
    if abbreviation:
        raise GraderError(f"The time zone abbreviation {abbreviation} is ambiguous. {_FORMAT_HINT}")
    return None
