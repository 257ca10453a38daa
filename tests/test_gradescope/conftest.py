"""A small course with private markers, a data file, an extra allowed import and a package that only its suite uses."""

import pytest

from grader.core.file_io import write_file_tree

SOLUTION_SOURCE = '''"""Sums."""
from pathlib import Path

import sortedcontainers


def total(values):
    result = sum(values)  # SECRET-SOLUTION
    return result


def largest(values):
    return max(values)


def count(values):
    return len(values)


def stored():
    return sum(map(int, Path("tables/numbers.txt").read_text().split()))


def probe():
    return []
'''
HANDOUT_SOURCE = (
    SOLUTION_SOURCE.replace("sum(values)  # SECRET-SOLUTION", "0").replace("max(", "min(").replace("sum(map", "max(map")
)
PUBLIC_SUITE = '''
import sums

def test_probe():
    """The probe finds nothing."""
    assert sums.probe() == []
'''
HIDDEN_SUITE = '''
from pathlib import Path

import pytest
import sums
import toolz
from reference import metrics

@pytest.mark.task("total", points=3, hint="SECRET-HINT")
def test_total():
    """Adds up."""
    assert sums.total([424242, 1]) == 424243 * metrics.accuracy([1], [1])

def test_largest():
    assert sums.largest([1, 2]) == toolz.last([1, 2])

def test_count():
    assert sums.count([1, 2]) == 2

def test_stored():
    assert sums.stored() == sum(map(int, Path("tables/numbers.txt").read_text().split()))
'''


@pytest.fixture(scope="session")
def course_directory(tmp_path_factory):
    root_directory = tmp_path_factory.mktemp("course")
    files = {
        "solutions/sums/sums.py": SOLUTION_SOURCE,
        "solutions/sums/test_hidden.py": HIDDEN_SUITE,
        "solutions/sums/exercise.toml": 'max_score = 10\nimports = ["sortedcontainers"]\n',
        "exercises/sums/sums.py": HANDOUT_SOURCE,
        "exercises/sums/test_public.py": PUBLIC_SUITE,
        "exercises/sums/tables/numbers.txt": "1 2 3",
    }
    write_file_tree(root_directory, files)
    return root_directory
