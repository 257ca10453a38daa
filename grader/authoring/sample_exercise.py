"""The exercise that `grader new` creates. NAME is a placeholder for its name."""

_SOLUTION = '''\
"""Summaries of a list of numbers. The README states the conventions."""


def mean(values):
    """The mean of the values, or 0.0 if there are none."""
    if not values:
        return 0.0
    total = sum(values)
    return total / len(values)


def median(values):
    """The median of at least one value."""
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def count_above(values, limit):
    """How many of the values exceed the limit."""
    count = 0
    for value in values:
        if value > limit:
            count += 1
    return count
'''

_HIDDEN_SUITE = '''\
import pytest

from NAME import count_above, mean, median


@pytest.mark.task("mean", points=2)
@pytest.mark.parametrize(("values", "expected"), [([3, 4, 10], 17 / 3), ([-2], -2), ([], 0)])
def test_mean(values, expected):
    """The mean is right for lists of any length."""
    assert mean(values) == pytest.approx(expected)


@pytest.mark.task("median", points=2, hint="Try a list of even length that is not in order.")
@pytest.mark.parametrize(
    ("values", "expected"), [([9, 1, 4, 20, 2], 4), ([8, 1, 2, 5], 3.5), ([7], 7), ([6, 1, 30, 2, 9, 4], 5)]
)
def test_median(values, expected):
    """The median is right for lists of odd and even length."""
    assert median(values) == expected


@pytest.mark.task("count_above", points=2)
def test_count_above():
    """Only values that exceed the limit are counted."""
    assert count_above([8, 5, 1, 6, 7], 5) == 3
    assert count_above([], 0) == 0
'''

_PUBLIC_SUITE = '''\
import pytest

from NAME import count_above, mean, median


@pytest.mark.task("mean")
def test_mean():
    """The mean of 1, 2 and 4."""
    assert mean([1, 2, 4]) == pytest.approx(7 / 3)


@pytest.mark.task("median")
def test_median():
    """The median of 4, 1, 10 and 3."""
    assert median([4, 1, 10, 3]) == 3.5


@pytest.mark.task("count_above")
def test_count_above():
    """Two of 4, 1, 2 and 3 exceed 2."""
    assert count_above([4, 1, 2, 3], 2) == 2
'''

_CONFIG = """\
title = "NAME"
max_score = 10
# The bugs that `grader build` puts in: any declared below, and any that an operator finds.
handout = ["floor-division.mean.1", "median-of-unsorted", "boundary.count_above.1"]

[[bugs]]
label = "median-of-unsorted"
function = "median"
old = "sorted(values)"
new = "list(values)"
kind = "concept"
difficulty = 2
hints = [
    "Look at `median`.",
    "Should the median depend on the order in which the values are given?",
    "This takes the middle of the list as it came, not the middle by size.",
]
explanation = "The values are never sorted."
"""

BASE_README = """\
# NAME

`NAME.py` has bugs. Find them and repair them, and keep the names and arguments of its functions as they are.
"""

_README = f"""{BASE_README}
- The mean of no values is 0.0.
- The median of an even number of values lies halfway between the middle two.
- A value that equals the limit does not exceed it.

Run `grader check` to see how you are doing, and `grader hint` if you are stuck.
"""

SAMPLE_FILES = {
    "solutions/NAME/NAME.py": _SOLUTION,
    "solutions/NAME/test_hidden.py": _HIDDEN_SUITE,
    "solutions/NAME/exercise.toml": _CONFIG,
    "exercises/NAME/test_public.py": _PUBLIC_SUITE,
    "exercises/NAME/README.md": _README,
}
