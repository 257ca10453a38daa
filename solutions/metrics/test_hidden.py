"""Hidden checks of `metrics`. Each ratio meets lists, arrays and the cases where a count is zero."""

import numpy as np
import pytest
from metrics import accuracy, confusion_counts, f1, precision, recall, specificity

from reference import metrics as ref


def labels(tp, fp, fn, tn):
    """y_true and y_pred as lists, shuffled, with these counts."""
    pairs = [(1, 1)] * tp + [(0, 1)] * fp + [(1, 0)] * fn + [(0, 0)] * tn
    return np.random.default_rng(len(pairs)).permutation(pairs).T.tolist()


def arrays(tp, fp, fn, tn):
    return [np.array(column) for column in labels(tp, fp, fn, tn)]


def agree(function, oracle, *cases):
    for y_true, y_pred in cases:
        expected = oracle(y_true, y_pred)
        assert function(y_true, y_pred) == pytest.approx(expected)


@pytest.mark.task("confusion_counts", points=2)
def test_counts_of_lists():
    """The four counts of two lists come in the order tp, fp, fn, tn."""
    assert tuple(confusion_counts(*labels(5, 3, 2, 7))) == (5, 3, 2, 7)


@pytest.mark.task("confusion_counts", points=2)
def test_counts_of_arrays():
    """The four counts are right for long arrays."""
    assert tuple(confusion_counts(*arrays(41, 17, 29, 263))) == (41, 17, 29, 263)


@pytest.mark.task("confusion_counts", points=2, hint="An outcome that never happens still has a count.")
def test_counts_of_one_class():
    """The counts are right when only one class occurs."""
    assert tuple(confusion_counts(*labels(0, 0, 0, 3))) == (0, 0, 0, 3)
    assert tuple(confusion_counts(*arrays(1, 0, 0, 0))) == (1, 0, 0, 0)


@pytest.mark.task("accuracy", points=1)
def test_accuracy_of_lists():
    """Accuracy is right for lists with all four outcomes."""
    agree(accuracy, ref.accuracy, labels(5, 3, 2, 7))


@pytest.mark.task("accuracy", points=1)
def test_accuracy_of_arrays():
    """Accuracy is right for arrays in which positives are rare."""
    agree(accuracy, ref.accuracy, arrays(3, 8, 6, 94))


@pytest.mark.task("accuracy", points=1)
def test_accuracy_at_the_ends():
    """Accuracy reaches both ends of its range."""
    agree(accuracy, ref.accuracy, labels(0, 0, 0, 1), arrays(0, 2, 3, 0))


@pytest.mark.task("precision", points=2)
def test_precision_of_lists():
    """Precision is right for lists with all four outcomes."""
    agree(precision, ref.precision, labels(5, 3, 2, 7))


@pytest.mark.task("precision", points=2)
def test_precision_of_arrays():
    """Precision is right for arrays, from many predicted positives down to one."""
    agree(precision, ref.precision, arrays(4, 19, 7, 71), arrays(1, 0, 5, 2))


@pytest.mark.task("precision", points=2)
def test_precision_without_actual_positives():
    """Precision is right when no sample is positive."""
    agree(precision, ref.precision, labels(0, 4, 0, 3))


@pytest.mark.task("precision", points=2, hint="The README says what an undefined ratio is worth.")
def test_precision_undefined():
    """Precision is right when nothing is predicted positive."""
    agree(precision, ref.precision, labels(0, 0, 2, 3))


@pytest.mark.task("recall", points=2)
def test_recall_of_lists():
    """Recall is right for lists with all four outcomes."""
    agree(recall, ref.recall, labels(5, 3, 2, 7))


@pytest.mark.task("recall", points=2)
def test_recall_of_arrays():
    """Recall is right for arrays, from many actual positives down to one."""
    agree(recall, ref.recall, arrays(6, 4, 23, 58), arrays(1, 5, 0, 2))


@pytest.mark.task("recall", points=2)
def test_recall_without_predicted_positives():
    """Recall is right when nothing is predicted positive."""
    agree(recall, ref.recall, labels(0, 0, 4, 3))


@pytest.mark.task("recall", points=2, hint="The README says what an undefined ratio is worth.")
def test_recall_undefined():
    """Recall is right when no sample is positive."""
    agree(recall, ref.recall, labels(0, 2, 0, 3))


@pytest.mark.task("f1", points=2)
def test_f1_of_lists():
    """F1 is right for lists with all four outcomes."""
    agree(f1, ref.f1, labels(5, 3, 2, 7))


@pytest.mark.task("f1", points=2)
def test_f1_of_arrays():
    """F1 is right when precision and recall are far apart."""
    agree(f1, ref.f1, arrays(9, 2, 37, 14), arrays(1, 12, 0, 0), arrays(2, 0, 9, 1))


@pytest.mark.task("f1", points=2)
def test_f1_all_wrong():
    """F1 is right when every prediction is wrong."""
    agree(f1, ref.f1, labels(0, 3, 2, 0))


@pytest.mark.task("f1", points=2, hint="The README says what an undefined ratio is worth.")
def test_f1_undefined():
    """F1 is right when there are no positives, actual or predicted."""
    agree(f1, ref.f1, arrays(0, 0, 0, 4))


@pytest.mark.task("specificity", points=1)
def test_specificity_of_lists():
    """Specificity is right for lists with all four outcomes."""
    agree(specificity, ref.specificity, labels(5, 3, 2, 7))


@pytest.mark.task("specificity", points=1)
def test_specificity_of_arrays():
    """Specificity is right for arrays in which negatives are rare."""
    agree(specificity, ref.specificity, arrays(62, 9, 13, 4))


@pytest.mark.task("specificity", points=1)
def test_specificity_at_the_ends():
    """Specificity reaches both ends of its range."""
    agree(specificity, ref.specificity, labels(0, 0, 0, 1), arrays(2, 3, 0, 0))


@pytest.mark.task("specificity", points=1, hint="The README says what an undefined ratio is worth.")
def test_specificity_undefined():
    """Specificity is right when no sample is negative."""
    agree(specificity, ref.specificity, labels(3, 0, 2, 0))
