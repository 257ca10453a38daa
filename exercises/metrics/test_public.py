"""Public checks of `metrics`, on the README's example. The hidden checks use other labels."""

import numpy as np
import pytest
from metrics import accuracy, confusion_counts, f1, precision, recall, specificity

Y_TRUE = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
Y_PRED = [1, 1, 0, 0, 0, 1, 0, 0, 0, 0]


def make_arrays(tp, fp, fn, tn):
    """Return y_true and y_pred with these counts."""
    return np.repeat([1, 0, 1, 0], [tp, fp, fn, tn]), np.repeat([1, 1, 0, 0], [tp, fp, fn, tn])


@pytest.mark.task("confusion_counts", points=2)
def test_confusion_counts():
    """The example has 2 true positives, 1 false positive, 3 false negatives and 4 true negatives."""
    assert tuple(confusion_counts(Y_TRUE, Y_PRED)) == (2, 1, 3, 4)


@pytest.mark.task("confusion_counts", points=2)
def test_counts_of_arrays():
    """Labels may be arrays, and one class may occur alone."""
    assert tuple(confusion_counts(np.array([0, 0]), np.array([0, 0]))) == (0, 0, 0, 2)
    assert tuple(confusion_counts(np.array([1, 1]), np.array([1, 1]))) == (2, 0, 0, 0)


@pytest.mark.task("accuracy", points=1)
def test_accuracy():
    """The example's accuracy is 0.6."""
    assert accuracy(Y_TRUE, Y_PRED) == pytest.approx(0.6)


@pytest.mark.task("accuracy", points=1)
def test_accuracy_of_arrays():
    """Labels may be arrays, and the result is not rounded."""
    assert accuracy(*make_arrays(1, 2, 4, 10)) == pytest.approx(11 / 17)
    assert accuracy(*make_arrays(0, 1, 0, 0)) == 0


@pytest.mark.task("precision", points=2)
def test_precision():
    """The example's precision is 2/3."""
    assert precision(Y_TRUE, Y_PRED) == pytest.approx(2 / 3)


@pytest.mark.task("precision", points=2)
def test_precision_undefined():
    """Precision is 0.0 when nothing is predicted positive."""
    assert precision([1, 0], [0, 0]) == 0.0


@pytest.mark.task("precision", points=2)
def test_precision_of_arrays():
    """Labels may be arrays, with several predicted positives or only one."""
    assert precision(*make_arrays(2, 5, 11, 1)) == pytest.approx(2 / 7)
    assert precision(*make_arrays(1, 0, 1, 0)) == 1


@pytest.mark.task("recall", points=2)
def test_recall():
    """The example's recall is 0.4."""
    assert recall(Y_TRUE, Y_PRED) == pytest.approx(0.4)


@pytest.mark.task("recall", points=2)
def test_recall_undefined():
    """Recall is 0.0 when no sample is positive."""
    assert recall([0, 0], [1, 0]) == 0.0


@pytest.mark.task("recall", points=2)
def test_recall_of_arrays():
    """Labels may be arrays, with several actual positives or only one."""
    assert recall(*make_arrays(2, 5, 11, 1)) == pytest.approx(2 / 13)
    assert recall(*make_arrays(1, 1, 0, 0)) == 1


@pytest.mark.task("f1", points=2)
def test_f1():
    """The example's F1 is 0.5."""
    assert f1(Y_TRUE, Y_PRED) == pytest.approx(0.5)


@pytest.mark.task("f1", points=2)
def test_f1_all_wrong():
    """F1 is 0.0 when every prediction is wrong."""
    assert f1([1, 0], [0, 1]) == 0.0


@pytest.mark.task("f1", points=2)
def test_f1_of_arrays():
    """Labels may be arrays, with several true positives or only one."""
    assert f1(*make_arrays(3, 4, 9, 1)) == pytest.approx(6 / 19)
    assert f1(*make_arrays(1, 0, 0, 1)) == 1


@pytest.mark.task("f1", points=2)
def test_f1_undefined():
    """F1 is 0.0 when there are no positives, actual or predicted."""
    assert f1([0, 0], [0, 0]) == 0.0


@pytest.mark.task("specificity", points=1)
def test_specificity():
    """The example's specificity is 0.8."""
    assert specificity(Y_TRUE, Y_PRED) == pytest.approx(0.8)


@pytest.mark.task("specificity", points=1)
def test_specificity_undefined():
    """Specificity is 0.0 when no sample is negative."""
    assert specificity([1, 1], [1, 0]) == 0.0


@pytest.mark.task("specificity", points=1)
def test_specificity_of_arrays():
    """Labels may be arrays, with several actual negatives or only one."""
    assert specificity(*make_arrays(1, 5, 11, 2)) == pytest.approx(2 / 7)
    assert specificity(*make_arrays(0, 0, 1, 1)) == 1
