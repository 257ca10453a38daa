import numpy as np
import pytest
from inventory import Item, add_stock, find_low, get_first, read_counts, sum_counts

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><circle r="4"/></svg>'


@pytest.mark.task("value", hint="Multiply `count` by `price`.")
def test_value():
    """The value is the count times the price."""
    assert Item("bolt", 3).get_value(5) == 3 * 5


@pytest.mark.task("read")
def test_read():
    """The file has one count on each line."""
    assert read_counts("counts.txt") == [4, 9, 2]


@pytest.mark.task("low", hint="Try a count that equals the limit.")
def test_low(record_property):
    """Only counts below `limit` are low."""
    record_property("picture", PICTURE)
    assert find_low([1, 3, 20, 2], 3) == [1, 2]


@pytest.mark.task("low")
@pytest.mark.parametrize("limit", [0, 1])
def test_none_low(limit):
    """The result can be empty."""
    assert find_low([3], limit) == []


@pytest.mark.task("add")
def test_add():
    """The counts change in place."""
    counts = np.array([1, 3])
    add_stock(counts, 2)
    np.testing.assert_array_equal(counts, [3, 3 + 2])


@pytest.mark.task("first")
def test_first():
    """An empty list raises StopIteration."""
    assert get_first([3, 1]) == 3
    with pytest.raises(StopIteration):
        get_first([])


@pytest.mark.task("sum")
def test_sum():
    """The counts are added."""
    assert sum_counts([3, 2]) == 3 + 2


def test_zero_price():
    """A free item has no value."""
    assert Item("nut", 3).get_value(0) == 0
