import cleaning
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal


@pytest.fixture
def trips():
    """Return a small table, and check afterwards that the student's function did not change it."""
    table = pd.DataFrame(
        {
            "trip_id": [4, 2, 2, 1, 3, 3, 5],
            "revision": [1, 3, 1, 1, 1, 2, 1],
            "station": ["zoo", "park", "zoo", "zoo", "depot", "park", "zoo"],
            "minutes": [3.0, 20.0, None, 4.0, 28.0, 14.0, 23.0],
        },
        index=[16, 15, 14, 13, 12, 11, 10],
    )
    original = table.copy()
    yield table
    assert_frame_equal(table, original)


@pytest.mark.task("normalize_stations", points=1, hint="Spaces may be on both sides, and the input must not change.")
def test_normalize_stations(trips):
    """Only the spaces around a name are removed, in a copy of the table."""
    untidy = trips.head(3).assign(station=["  Old Town", "ZOO ", "park"])
    assert_frame_equal(cleaning.normalize_stations(untidy), untidy.assign(station=["old town", "zoo", "park"]))
    assert list(untidy["station"]) == ["  Old Town", "ZOO ", "park"]


@pytest.mark.task("keep_latest_revisions", points=2, hint="A correction may come before or after the first row.")
def test_keep_latest_revisions(trips):
    """Each trip keeps its highest revision, in order of trip_id."""
    assert_frame_equal(cleaning.keep_latest_revisions(trips), trips.loc[[13, 15, 11, 16, 10]].reset_index(drop=True))


@pytest.mark.task("fill_missing_minutes", points=2, hint="Use a station whose mean and median differ.")
def test_fill_missing_minutes(trips):
    """A gap gets its station's median, and other durations stay."""
    assert_frame_equal(cleaning.fill_missing_minutes(trips), trips.fillna({"minutes": 4.0}))


@pytest.mark.task("remove_outliers", points=2, hint="Try a duration that is exactly at the limit.")
@pytest.mark.parametrize(
    ("minutes", "limit", "expected_index"),
    [([10, 20, 30], 1, [0, 1, 2]), ([50, 1, 52, 51, 49], 1.5, [0, 2, 3, 4]), ([1, 2, 3, 30], 0.5, [1, 2])],
)
def test_remove_outliers(minutes, limit, expected_index):
    """Durations beyond the limit are removed on both sides of the mean."""
    table = pd.DataFrame({"minutes": minutes})
    assert_frame_equal(cleaning.remove_outliers(table, limit), table.loc[expected_index])


@pytest.mark.task("add_districts", points=2, hint="Count the rows before and after the join.")
def test_add_districts(trips):
    """Every trip is kept, and a station without trips adds no row."""
    districts = ["north", "north", "north", "north", "unknown", "north", "north"]
    expected = trips.assign(district=districts).reset_index(drop=True)
    assert_frame_equal(cleaning.add_districts(trips, pd.read_csv("stations.csv")), expected)


@pytest.mark.task("find_busiest_stations", points=1, hint="Many short trips can outweigh one long trip.")
def test_find_busiest_stations(trips):
    """Stations are ranked by their total minutes."""
    assert cleaning.find_busiest_stations(trips, 2) == ["park", "zoo"]
    assert cleaning.find_busiest_stations(trips, 1) == ["park"]
