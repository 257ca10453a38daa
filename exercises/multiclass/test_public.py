"""Public checks of `multiclass`, on the README's example. The hidden checks use other labels."""

from contextlib import suppress

import numpy as np
import pytest
from multiclass import as_shares, confusion_matrix, macro_f1, micro_average, one_vs_rest, weighted_average

CLASSES = ["dog", "cat", "fox"]
Y_TRUE = ["dog"] * 5 + ["cat"] * 4 + ["fox"]
Y_PRED = ["dog", "dog", "dog", "cat", "fox", "cat", "cat", "fox", "fox", "fox"]
MATRIX = [[3, 1, 1], [0, 2, 2], [0, 0, 1]]


def panel(left, caption, matrix):
    parts = [f'<text x="66" y="-42" font-weight="bold">{caption}</text><text x="66" y="-24">predicted</text>']
    for index, name in enumerate(CLASSES):
        parts.append(f'<text x="{22 + 44 * index}" y="-7">{name}</text>')
        parts.append(f'<text x="-18" y="{27 + 44 * index}">{name}</text>')
    for (row, column), value in np.ndenumerate(np.asarray(matrix, dtype=float)):
        x, y = 44 * column, 44 * row
        fill, mark = ("#e6eefa", "") if value == MATRIX[row][column] else ("#fbd9cc", " ✗")
        parts.append(f'<rect x="{x}" y="{y}" width="43" height="43" fill="{fill}"/>')
        parts.append(f'<text x="{x + 22}" y="{y + 27}">{value:.3g}{mark}</text>')
    parts.append('<text transform="translate(-42 66) rotate(-90)">true</text>')
    return f'<g transform="translate({left} 62)">{"".join(parts)}</g>'


def picture(matrix):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="420" height="206" viewBox="0 0 420 206" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">'
        '<title>Your confusion matrix beside the right one</title><rect width="420" height="206" fill="white"/>'
        f"{panel(62, 'Your matrix', matrix)}{panel(272, 'The right matrix', MATRIX)}</svg>"
    )


@pytest.mark.task("confusion_matrix", points=2)
def test_confusion_matrix(record_property):
    """The ten animals give the matrix in the README."""
    matrix = confusion_matrix(Y_TRUE, Y_PRED, CLASSES)
    with suppress(TypeError, ValueError, IndexError):  # an answer that cannot be drawn is still judged below
        if not np.array_equal(matrix, MATRIX):
            record_property("picture", picture(matrix))
    np.testing.assert_array_equal(matrix, MATRIX)


@pytest.mark.task("confusion_matrix", points=2)
def test_matrix_with_absent_class():
    """Labels may be whole numbers, and `classes` may name a class that never occurs."""
    matrix = confusion_matrix(np.array([7, 2, 2]), np.array([2, 2, 2]), [7, 5, 2])
    np.testing.assert_array_equal(matrix, [[0, 0, 1], [0, 0, 0], [0, 0, 2]])


@pytest.mark.task("one_vs_rest", points=2)
def test_one_vs_rest():
    """Cats against the rest give the counts 2, 1, 2 and 5."""
    assert tuple(one_vs_rest(MATRIX, 1)) == (2, 1, 2, 5)


@pytest.mark.task("one_vs_rest", points=2)
def test_first_and_last_class():
    """The class may be in the first row or the last, and the matrix may be an array."""
    assert tuple(one_vs_rest(np.array(MATRIX), 0)) == (3, 0, 2, 5)
    assert tuple(one_vs_rest(np.array(MATRIX), 2)) == (1, 3, 0, 6)


@pytest.mark.task("as_shares", points=1)
def test_as_shares():
    """Of the dogs, 60% were called dogs, 20% cats and 20% foxes."""
    np.testing.assert_allclose(as_shares(MATRIX), [[0.6, 0.2, 0.2], [0, 0.5, 0.5], [0, 0, 1]])


@pytest.mark.task("as_shares", points=1)
def test_shares_of_empty_class():
    """A class with no samples gets zeros."""
    np.testing.assert_allclose(as_shares(np.array([[0, 0], [1, 4]])), [[0, 0], [0.2, 0.8]])


@pytest.mark.task("macro_f1", points=2)
def test_macro_f1():
    """The example's macro F1 is about 0.574."""
    assert macro_f1([1, 2 / 3, 0.25], [0.6, 0.5, 1]) == pytest.approx(0.5738, abs=1e-4)


@pytest.mark.task("macro_f1", points=2)
def test_macro_f1_with_zero():
    """A class whose precision or recall is 0 has an F1 of 0, and still counts."""
    assert macro_f1([0, 0, 0.6], [0, 0.5, 0.6]) == pytest.approx(0.2)


@pytest.mark.task("weighted_average", points=2)
def test_weighted_average():
    """The example's weighted precision is about 0.792."""
    assert weighted_average([1, 2 / 3, 0.25], MATRIX) == pytest.approx(0.7917, abs=1e-4)


@pytest.mark.task("weighted_average", points=2)
def test_weight_of_empty_class():
    """A class with no samples has no weight."""
    assert weighted_average(np.array([0.9, 0.3]), np.array([[0, 0], [2, 1]])) == pytest.approx(0.3)


@pytest.mark.task("micro_average", points=1)
def test_micro_average():
    """Over all the classes there are 1.5 true positives for each false one."""
    counts = [(3, 0, 2, 5), (2, 1, 2, 5), (1, 3, 0, 6)]
    assert micro_average(lambda tp, fp, fn, tn: tp / max(fp, 1), counts) == pytest.approx(1.5)


@pytest.mark.task("micro_average", points=1)
def test_micro_average_totals():
    """The metric gets the totals of the counts, in the order tp, fp, fn, tn."""
    counts = [(1, 0, 2, 3), (0, 2, 1, 1)]
    assert micro_average(lambda tp, fp, fn, tn: 1000 * tp + 100 * fp + 10 * fn + tn, counts) == 1234
