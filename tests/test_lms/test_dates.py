from datetime import UTC, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import GraderError
from grader.lms.dates import parse_datetime

UNAMBIGUOUS_FORMATS = [
    "%Y-%m-%d %H:%M",
    "%Y/%m/%d %H:%M:00",
    "%d %B %Y, %H:%M",
    "%a, %b %d, %Y %I:%M %p",
    "%d-%b-%y %H:%M",
]


@given(st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)), st.sampled_from(UNAMBIGUOUS_FORMATS))
def test_parse_datetime_accepts_unambiguous_formats(timestamp, date_format):
    assert parse_datetime(timestamp.strftime(date_format)) == timestamp.replace(second=0, microsecond=0)


@given(st.dates(datetime(2020, 1, 1).date(), datetime(2040, 1, 1).date()), st.sampled_from(["%d.%m.%Y", "%m/%d/%Y"]))
def test_numeric_date_is_parsed_unless_day_and_month_are_ambiguous(date, date_format):
    if date.day <= 12 and date.day != date.month:
        with pytest.raises(GraderError, match="could be swapped"):
            parse_datetime(date.strftime(date_format))
    else:
        assert parse_datetime(date.strftime(date_format)).date() == date


def test_time_of_day_applies_only_when_text_has_no_time():
    assert parse_datetime("2026-03-02", time_of_day=time.max).time() == time.max
    assert parse_datetime("2026-03-02 00:00", time_of_day=time.max).time() == time.min


@pytest.mark.parametrize("text", ["2026-03-02T09:00Z", "2026-03-02 10:00+01:00", "2 March 2026 10:00 UTC+1"])
def test_parse_datetime_preserves_utc_offset(text):
    assert parse_datetime(text) == datetime(2026, 3, 2, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    ["", "soon", "2 March", "March 2026", "Monday", "17:00", "46083", "2026-02-30", "26-03-15", "2026-03-02 9:00 CST"],
)
def test_parse_datetime_rejects_invalid_or_ambiguous_text(text):
    with pytest.raises(GraderError, match="Write it like"):
        parse_datetime(text)
