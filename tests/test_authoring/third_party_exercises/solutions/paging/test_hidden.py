import inspect
import itertools
import types
from collections.abc import Iterator

import paging
import pytest


def test_pages():
    assert list(paging.pages("abcde", 2)) == [["a", "b"], ["c", "d"], ["e"]]
    assert list(paging.pages(range(4), 2)) == [[0, 1], [2, 3]]


def test_pages_reads_no_more_than_it_needs():
    source = itertools.count()
    assert next(paging.pages(source, 3)) == [0, 1, 2]
    assert next(source) == 3


def test_windows():
    found = paging.windows((n * n for n in range(4)), 3)
    assert isinstance(found, Iterator)
    assert list(found) == [(0, 1, 4), (1, 4, 9)]
    assert list(found) == []


def test_powers_never_end():
    assert list(itertools.islice(paging.powers(3), 5)) == [1, 3, 9, 27, 81]


def test_they_are_generators():
    assert isinstance(paging.powers(2), types.GeneratorType)
    assert inspect.isgenerator(paging.pages([], 1))


def test_running_mean():
    mean = paging.running_mean()
    next(mean)
    assert [mean.send(n) for n in (4, 1, 7)] == [4, 2.5, 4]
    mean.close()


def test_countdown():
    countdown = paging.Countdown(3)
    assert iter(countdown) is countdown
    assert list(countdown) == [3, 2, 1]
    with pytest.raises(StopIteration):
        next(countdown)
