"""Public checks of `capstone`. The hidden checks use other data."""

import numpy as np
import pytest
from capstone import cross_validate, disagreements, head_to_head, make_folds, rank, summarise
from classifiers import CLASSIFIERS, make_patients, measure_accuracy

STEADY = [0.9, 0.7, 0.8]
LUCKY = [0.6, 1.0, 0.5]
ACCURACIES = {"perceptron": [0.75, 0.8, 0.75, 0.6, 0.85], "logistic regression": [0.8, 0.9, 0.8, 0.8, 0.9]}


@pytest.mark.task("make_folds", points=2)
def test_make_folds():
    """Each of two folds gets two samples of each class."""
    y = [0, 1, 0, 1, 0, 1, 0, 1]
    assert sorted(zip(make_folds(y, 2), y, strict=True)) == sorted([(0, 0), (0, 1), (1, 0), (1, 1)] * 2)


@pytest.mark.task("make_folds", points=2)
def test_folds_of_uneven_classes():
    """The folds' sizes differ by at most one, and so do their counts of each class."""
    y = np.array([2, 0, 1, 0, 2, 1, 0, 2, 1, 5])
    folds = np.asarray(make_folds(y, 2))
    assert np.bincount(folds).tolist() == [5, 5]
    assert [sorted(np.bincount(folds[y == label], minlength=2)) for label in range(3)] == [[1, 2]] * 3


@pytest.mark.task("make_folds", points=2)
def test_folds_of_patients():
    """Each of five folds of the patients gets 14 healthy ones and 6 ill ones."""
    _, y = make_patients()
    assert np.bincount(2 * np.asarray(make_folds(y, 5)) + y).tolist() == [14, 6] * 5


@pytest.mark.task("cross_validate", points=3)
def test_cross_validate():
    """A classifier that answers with the sum of its training labels shows what it was given."""

    def add_up(X_train, y_train, X_test):
        return [sum(y_train)] * len(X_test)

    def overshoot(y_true, y_pred):
        return sum(y_pred) - sum(y_true)

    assert list(cross_validate(add_up, overshoot, [[0], [0], [0]], [1, 2, 4], [0, 1, 2])) == [6 - 1, 5 - 2, 3 - 4]


@pytest.mark.task("cross_validate", points=3)
def test_scores_in_fold_order():
    """The scores come in the order of the fold numbers, whatever the order of the rows."""
    scores = cross_validate(
        lambda X, y, X_test: np.ravel(X_test), lambda y, p: sum(p), [[5], [6], [7]], [0] * 3, [1, 0, 1]
    )
    assert list(scores) == [6, 12]


@pytest.mark.task("cross_validate", points=3)
def test_compare_classifiers():
    """The perceptron and logistic regression get the accuracies in the README."""
    X, y = make_patients()
    for name, classifier in CLASSIFIERS.items():
        scores = cross_validate(classifier, measure_accuracy, X, y, np.arange(100) % 5)
        assert list(scores) == pytest.approx(ACCURACIES[name])


@pytest.mark.task("summarise", points=1)
def test_summarise():
    """The steady classifier scores 0.8, give or take 0.058."""
    assert tuple(summarise(STEADY)) == pytest.approx((0.8, 0.0577), abs=1e-4)


@pytest.mark.task("summarise", points=1)
def test_summarise_classifiers():
    """The mean and the standard error of the perceptron's accuracies are those in the README."""
    assert tuple(summarise(np.array(ACCURACIES["perceptron"]))) == pytest.approx((0.75, 0.0418), abs=1e-4)


@pytest.mark.task("head_to_head", points=2)
def test_head_to_head():
    """The lucky classifier wins one fold and loses two."""
    assert tuple(head_to_head(LUCKY, STEADY)) == (1, 0, 2)


@pytest.mark.task("head_to_head", points=2)
def test_pairs_and_draws():
    """A fold is compared with the same fold, and rounding error wins nothing."""
    assert tuple(head_to_head([0.1 + 0.2, 0.1, 0.9], [0.3, 0.9, 0.1])) == (1, 1, 1)


@pytest.mark.task("head_to_head", points=2)
def test_classifiers_head_to_head():
    """Logistic regression meets the perceptron fold by fold, as in the README."""
    assert tuple(head_to_head(ACCURACIES["logistic regression"], ACCURACIES["perceptron"])) == (5, 0, 0)


@pytest.mark.task("head_to_head", points=2)
def test_narrow_win():
    """Only scores less than 10⁻⁹ apart are a draw."""
    assert tuple(head_to_head(np.array([0.9 + 3e-9, 0.9, 0.2]), np.array([0.9, 0.9 + 3e-9, 0.2 + 1e-10]))) == (1, 1, 1)


@pytest.mark.task("rank", points=1)
def test_rank():
    """The steady classifier comes first, unless the scores are errors."""
    assert list(rank({"lucky": LUCKY, "steady": STEADY}, True)) == ["steady", "lucky"]
    assert list(rank({"lucky": LUCKY, "steady": STEADY}, False)) == ["lucky", "steady"]


@pytest.mark.task("rank", points=1)
def test_rank_classifiers():
    """Under accuracy, logistic regression comes before the perceptron."""
    assert list(rank(ACCURACIES, True)) == ["logistic regression", "perceptron"]


@pytest.mark.task("rank", points=1)
def test_rank_of_equals():
    """Equal means keep the dictionary's order."""
    for higher_is_better in (True, False):
        assert list(rank({"b": [1, 3], "c": [2, 2], "a": [4, 0]}, higher_is_better)) == ["b", "c", "a"]


@pytest.mark.task("disagreements", points=1)
def test_disagreements():
    """Only the first classifier is right on two samples, and only the second on one."""
    assert tuple(disagreements([1, 1, 0, 0, 1], [1, 1, 0, 1, 0], [1, 0, 1, 0, 0])) == (2, 1)


@pytest.mark.task("disagreements", points=1)
def test_disagreements_of_three_classes():
    """Two different wrong answers count for neither classifier."""
    assert tuple(disagreements(np.array([2, 1, 0]), np.array([0, 2, 1]), np.array([1, 1, 1]))) == (0, 1)
