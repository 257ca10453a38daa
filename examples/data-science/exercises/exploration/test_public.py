"""These checks show whether an answer is plausible. Grading compares it with the exact value."""

import exploration
import pytest


@pytest.mark.task("median_rentals")
def test_median_rentals():
    """The median is a few hundred rentals."""
    assert 200 < exploration.median_rentals < 400


@pytest.mark.task("rainy_share")
def test_rainy_share():
    """It rained on about a third of the days."""
    assert 0.2 < exploration.rainy_share < 0.5


@pytest.mark.task("weekday_means")
def test_weekday_means():
    """The weekend has the two highest means."""
    assert set(exploration.weekday_means.index[:2]) == {"Saturday", "Sunday"}
    assert 200 < exploration.weekday_means.max() < 400


@pytest.mark.task("quietest_date")
def test_quietest_date():
    """The quietest day is in March, and is not simply the first row."""
    assert "2025-03-01" < exploration.quietest_date < "2025-04-01"


@pytest.mark.task("standard_error")
def test_standard_error():
    """The standard error is a few rentals."""
    assert 5 < exploration.standard_error < 10


@pytest.mark.task("largest_rise")
def test_largest_rise():
    """The largest rise is between 150 and 300 rentals."""
    assert 150 < exploration.largest_rise < 300


@pytest.mark.task("plot")
def test_plot():
    """There is one set of points, the axes have labels, and the horizontal one spans temperatures."""
    assert len(exploration.axes.collections) == 1
    assert exploration.axes.get_xlabel()
    assert exploration.axes.get_ylabel()
    assert 20 < exploration.axes.get_xlim()[1] < 40
