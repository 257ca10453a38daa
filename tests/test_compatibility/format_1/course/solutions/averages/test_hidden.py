import pytest
from averages import center_values, compute_mean, compute_range, count_values, get_last

VALUES = [14, 19, 12, 13]


@pytest.mark.task("mean")
def test_mean():
    assert compute_mean(VALUES) == 14.5


@pytest.mark.task("range")
def test_range():
    assert compute_range(VALUES) == 7


@pytest.mark.task("center")
def test_center():
    assert center_values(VALUES) == [-0.5, 4.5, -2.5, -1.5]


@pytest.mark.task("last")
def test_last():
    assert get_last(VALUES) == VALUES[1]


@pytest.mark.task("count")
def test_count():
    assert count_values(VALUES) == 4
