import cleaning
import pandas as pd
import pytest


@pytest.mark.task("normalize_stations")
def test_normalize_stations():
    """Names lose their capitals and their surrounding spaces."""
    trips = pd.DataFrame({"station": [" Zoo ", "PARK"]})
    assert list(cleaning.normalize_stations(trips)["station"]) == ["zoo", "park"]
    assert list(trips["station"]) == [" Zoo ", "PARK"], "the given table was changed"


@pytest.mark.task("keep_latest_revisions")
def test_keep_latest_revisions():
    """A corrected trip keeps its correction."""
    trips = pd.DataFrame({"trip_id": [2, 1, 1], "revision": [1, 2, 1], "minutes": [5, 7, 70]})
    expected = pd.DataFrame({"trip_id": [1, 2], "revision": [2, 1], "minutes": [7, 5]})
    pd.testing.assert_frame_equal(cleaning.keep_latest_revisions(trips), expected)


@pytest.mark.task("fill_missing_minutes")
def test_fill_missing_minutes():
    """A gap gets the median of its own station."""
    trips = pd.DataFrame({"station": ["zoo"] * 4 + ["park"], "minutes": [1, 2, 9, None, 50]})
    assert list(cleaning.fill_missing_minutes(trips)["minutes"]) == [1, 2, 9, 2, 50]


@pytest.mark.task("remove_outliers")
@pytest.mark.parametrize(
    ("minutes", "limit", "expected"),
    [([10, 12, 600, 11, 9], 1.5, [10, 12, 11, 9]), ([5, 7, 9], 1, [5, 7, 9]), ([4, 11, 12, 13], 0.3, [11])],
)
def test_remove_outliers(minutes, limit, expected):
    """Trips beyond the limit are removed, and a trip at the limit stays."""
    assert list(cleaning.remove_outliers(pd.DataFrame({"minutes": minutes}), limit)["minutes"]) == expected


@pytest.mark.task("add_districts")
def test_add_districts():
    """A trip from an unlisted station is kept."""
    result = cleaning.add_districts(pd.DataFrame({"station": ["zoo", "depot"]}), pd.read_csv("stations.csv"))
    assert list(result["district"]) == ["north", "unknown"]


@pytest.mark.task("find_busiest_stations")
def test_find_busiest_stations():
    """The station with the most minutes comes first."""
    trips = pd.DataFrame({"station": ["park", "zoo", "park", "market"], "minutes": [4, 6, 5, 1]})
    assert cleaning.find_busiest_stations(trips, 2) == ["park", "zoo"]
