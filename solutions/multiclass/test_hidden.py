"""Hidden checks of `multiclass`."""

import numpy as np
import pytest
from multiclass import as_shares, confusion_matrix, macro_f1, micro_average, one_vs_rest, weighted_average

from reference import metrics as ref


def labels(seed):
    """Four classes of unequal sizes, predicted rightly about half of the time."""
    rng = np.random.default_rng(seed)
    y_true = rng.choice(4, 90, p=[0.5, 0.25, 0.15, 0.1])
    return y_true, np.where(rng.random(90) < 0.4, y_true, rng.integers(0, 4, 90))


def same(result, expected):
    assert np.shape(result) == np.shape(expected)
    np.testing.assert_allclose(result, expected)


@pytest.mark.task("confusion_matrix", points=2)
def test_matrix_orientation():
    """The truth is in the rows and the predictions are in the columns."""
    same(confusion_matrix([0, 1, 2], [1, 2, 2], [0, 1, 2]), [[0, 1, 0], [0, 0, 1], [0, 0, 1]])


@pytest.mark.task("confusion_matrix", points=2)
def test_matrix_counts_repeats():
    """Every sample is counted, also when many fall in one cell."""
    same(confusion_matrix(*labels(1), [0, 1, 2, 3]), ref.confusion_matrix(*labels(1)))


@pytest.mark.task("confusion_matrix", points=2)
def test_matrix_order():
    """Text labels are placed in the order of `classes`."""
    matrix = confusion_matrix(["red", "red", "blue"], ["red", "amber", "red"], ["red", "amber", "blue"])
    same(matrix, [[1, 1, 0], [0, 0, 0], [1, 0, 0]])


@pytest.mark.task("confusion_matrix", points=2)
def test_matrix_of_absent_class():
    """A class that never occurs keeps its row and column."""
    same(confusion_matrix([30], [30], [10, 30]), [[0, 0], [0, 1]])


@pytest.mark.task("one_vs_rest", points=2)
def test_counts_of_two_classes():
    """With two classes the counts are the four cells."""
    assert tuple(one_vs_rest([[7, 3], [2, 5]], 1)) == (5, 3, 2, 7)


@pytest.mark.task("one_vs_rest", points=2, hint="Every sample is in exactly one of the four counts.")
def test_counts_when_others_are_confused():
    """The counts are right when the other classes are confused with each other."""
    assert tuple(one_vs_rest([[1, 0, 0], [0, 0, 1], [0, 1, 0]], 0)) == (1, 0, 0, 2)


@pytest.mark.task("one_vs_rest", points=2)
def test_counts_of_each_class():
    """The counts are right for each of four classes."""
    y_true, y_pred = labels(2)
    for k in range(4):
        expected = ref.confusion_counts(y_true == k, y_pred == k)
        assert tuple(one_vs_rest(ref.confusion_matrix(y_true, y_pred), k)) == expected


@pytest.mark.task("as_shares", points=1)
def test_shares_of_each_class():
    """Each true class is shared out on its own."""
    same(as_shares([[1, 3], [6, 2]]), [[0.25, 0.75], [0.75, 0.25]])
    same(as_shares([[0, 1], [3, 7]]), [[0, 1], [0.3, 0.7]])


@pytest.mark.task("as_shares", points=1)
def test_shares_of_three_classes():
    """The shares are right for three classes of different sizes."""
    same(as_shares([[1, 1, 2], [3, 5, 0], [1, 0, 4]]), [[0.25, 0.25, 0.5], [0.375, 0.625, 0], [0.2, 0, 0.8]])


@pytest.mark.task("as_shares", points=1)
def test_shares_hold_the_recalls():
    """The diagonal of the shares holds each class's recall."""
    same(np.diagonal(as_shares(ref.confusion_matrix(*labels(3)))), ref.recall(*labels(3), average="per-class"))


@pytest.mark.task("as_shares", points=1, hint="The README says what becomes of a class with no samples.")
def test_shares_of_absent_class():
    """A class with no samples has shares of zero."""
    same(as_shares([[0, 0], [1, 4]]), [[0, 0], [0.2, 0.8]])


@pytest.mark.task("macro_f1", points=2)
def test_macro_of_opposite_classes():
    """Macro F1 is right when one class is strong where the other is weak."""
    assert macro_f1([1.0, 0.25], [0.25, 1.0]) == pytest.approx(0.4)


@pytest.mark.task("macro_f1", points=2)
def test_macro_of_four_classes():
    """Macro F1 is right for four classes of different sizes."""
    precisions, recalls = (metric(*labels(4), average="per-class") for metric in (ref.precision, ref.recall))
    assert macro_f1(precisions, recalls) == pytest.approx(ref.f1(*labels(4), average="macro"))


@pytest.mark.task("macro_f1", points=2)
def test_macro_of_a_lost_class():
    """A class that is never predicted rightly still counts."""
    assert macro_f1([0.0, 0.6, 0.9], [0.0, 0.6, 0.9]) == pytest.approx(0.5)


@pytest.mark.task("weighted_average", points=2)
def test_weighted_by_true_size():
    """Classes are weighted by their true sizes."""
    assert weighted_average([0.2, 0.7], [[1, 8], [0, 1]]) == pytest.approx(0.25)


@pytest.mark.task("weighted_average", points=2)
def test_weighted_f1():
    """Weighted F1 is right for four classes."""
    values, matrix = ref.f1(*labels(5), average="per-class"), ref.confusion_matrix(*labels(5))
    assert weighted_average(values, matrix) == pytest.approx(ref.f1(*labels(5), average="weighted"))


@pytest.mark.task("weighted_average", points=2)
def test_weighted_absent_class():
    """A class with no samples has no weight."""
    assert weighted_average([0.9, 0.3], [[0, 0], [2, 3]]) == pytest.approx(0.3)


@pytest.mark.task("micro_average", points=1)
def test_micro_recall():
    """Micro recall equals accuracy."""
    y_true, y_pred = labels(6)
    counts = [tuple(ref.confusion_counts(y_true == k, y_pred == k)) for k in range(4)]
    assert micro_average(lambda tp, fp, fn, tn: tp / (tp + fn), counts) == pytest.approx(ref.accuracy(y_true, y_pred))


@pytest.mark.task("micro_average", points=1)
def test_micro_of_any_metric():
    """The metric receives the totals, in the order tp, fp, fn, tn."""
    counts = np.array([[1, 0, 2, 3], [0, 2, 1, 1]])
    assert micro_average(lambda tp, fp, fn, tn: 1000 * tp + 100 * fp + 10 * fn + tn, counts) == 1234
