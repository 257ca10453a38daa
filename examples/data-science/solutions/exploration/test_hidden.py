import statistics
from itertools import pairwise

import exploration
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def days():
    """Read the data here, because the student's own `days` may have been changed."""
    return pd.read_csv("days.csv")


@pytest.mark.task("median_rentals", hint="Half of the days have fewer rentals than the median.")
def test_median_rentals(days):
    """The median is exact."""
    assert exploration.median_rentals == pytest.approx(statistics.median(days["rentals"]))


@pytest.mark.task("rainy_share", hint="A day with exactly 1 mm counts.")
def test_rainy_share(days):
    """The share counts the days with 1 mm or more."""
    assert exploration.rainy_share == pytest.approx(statistics.mean(rain >= 1 for rain in days["rain_mm"]))


@pytest.mark.task("weekday_means", points=2, hint="Check the statistic and the order.")
def test_weekday_means(days):
    """Each weekday has its mean, the highest first."""
    expected = {weekday: statistics.mean(group["rentals"]) for weekday, group in days.groupby("weekday")}
    assert exploration.weekday_means.to_dict() == pytest.approx(expected)
    assert exploration.weekday_means.is_monotonic_decreasing


@pytest.mark.task("quietest_date", hint="A sorted table keeps its old row labels.")
def test_quietest_date(days):
    """The date is that of the fewest rentals."""
    assert exploration.quietest_date == min(zip(days["rentals"], days["date"], strict=True))[1]


@pytest.mark.task("standard_error", points=2, hint="The sample variance divides by n − 1.")
def test_standard_error(days):
    """The standard error uses the sample standard deviation."""
    assert exploration.standard_error == pytest.approx(statistics.stdev(days["rentals"]) / np.sqrt(90))


@pytest.mark.task("largest_rise", hint="Subtract the earlier day from the later one.")
def test_largest_rise(days):
    """The rise is between consecutive days."""
    assert exploration.largest_rise == max(later - earlier for earlier, later in pairwise(days["rentals"]))


@pytest.mark.task("plot", points=2, hint="Temperature is horizontal, and both axes need a label.")
def test_plot(days):
    """The plot has one point for each day, and labelled axes."""
    points = exploration.axes.collections[0].get_offsets()
    np.testing.assert_allclose(points, days[["temperature", "rentals"]])
    assert exploration.axes.get_xlabel()
    assert exploration.axes.get_ylabel()
