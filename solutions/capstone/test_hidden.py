"""Hidden checks of `capstone`. The classifiers and metrics come from the library."""

import numpy as np
import pytest
from capstone import cross_validate, disagreements, head_to_head, make_folds, rank, summarise

from reference import metrics
from reference.classifiers import LogisticRegression, Perceptron
from reference.stopping import Stop


def logistic(X_train, y_train, X_test):
    return LogisticRegression().fit(X_train, y_train).predict(X_test)


def perceptron(X_train, y_train, X_test):
    order = np.argsort(np.asarray(X_train)[:, 0])  # a submission may give the training rows in any order
    model = Perceptron(stop=Stop(max_iterations=2))
    return model.fit(np.asarray(X_train)[order], np.asarray(y_train)[order]).predict(X_test)


@pytest.mark.task("make_folds", points=2)
def test_folds_are_even():
    """Every sample is in one of the k folds, and their sizes are as equal as can be."""
    folds = list(make_folds([0] * 4 + [1] * 4 + [2] * 3, 3))
    assert len(folds) == 11
    assert sorted(folds.count(fold) for fold in range(3)) == [3, 4, 4]


@pytest.mark.task("make_folds", points=2, hint="Count the samples of each class in each fold.")
def test_folds_share_a_pattern():
    """Labels that repeat in a pattern are shared out evenly."""
    y = [1, 0, 0] * 3
    assert sorted(fold for fold, label in zip(make_folds(y, 3), y, strict=True) if label) == [0, 1, 2]


@pytest.mark.task("make_folds", points=2)
def test_folds_share_each_class():
    """Each class is shared out evenly, in whatever order the samples come."""
    y = np.random.default_rng(1).permutation([0] * 31 + [1] * 12 + [2] * 7)
    folds = np.asarray(make_folds(y.copy(), 5))
    for label, size in enumerate([31, 12, 7]):
        assert {np.sum(folds[y == label] == fold) for fold in range(5)} == {size // 5, size // 5 + 1}


@pytest.mark.task("cross_validate", points=3, hint="Print which rows the classifier is given to learn from.")
def test_training_rows():
    """A classifier learns from all the other folds, and never from the one it is tested on."""
    calls = []

    def spy(X_train, y_train, X_test):
        learnt = sorted(zip(np.ravel(X_train).tolist(), np.asarray(y_train).tolist(), strict=True))
        calls.append((sorted(np.ravel(X_test).tolist()), learnt))
        return [0] * len(X_test)

    cross_validate(spy, metrics.accuracy, [[10], [11], [12], [13]], [0, 1, 1, 0], [2, 0, 1, 0])
    assert sorted(calls) == [
        ([10], [(11, 1), (12, 1), (13, 0)]),
        ([11, 13], [(10, 0), (12, 1)]),
        ([12], [(10, 0), (11, 1), (13, 0)]),
    ]


@pytest.mark.task("cross_validate", points=3)
def test_scores_in_fold_order():
    """There is one score for each fold, and the metric is given the truth first."""

    def always_one(X_train, y_train, X_test):
        return [1] * len(X_test)

    scores = cross_validate(always_one, metrics.precision, [[0]] * 6, [1, 0, 1, 1, 0, 0], [2, 2, 0, 0, 1, 1])
    assert list(scores) == pytest.approx([1, 0, 0.5])


@pytest.mark.task("cross_validate", points=3)
def test_real_classifier():
    """The perceptron and logistic regression get the right F1 on each fold."""
    y, folds = np.arange(60) % 2, np.arange(60) % 3
    X = np.random.default_rng(2).normal(size=(60, 2)) + y[:, None]
    for model in (perceptron, logistic):
        expected = [metrics.f1(y[folds == k], model(X[folds != k], y[folds != k], X[folds == k])) for k in range(3)]
        assert list(cross_validate(model, metrics.f1, X, y, folds)) == pytest.approx(expected)


@pytest.mark.task("summarise", points=1)
def test_summary_of_two():
    """The mean and the standard error of two scores are right."""
    assert tuple(summarise([0.5, 0.9])) == pytest.approx((0.7, 0.2))


@pytest.mark.task("summarise", points=1)
def test_summary_of_skewed_scores():
    """The mean and the standard error are right when one fold stands out."""
    assert tuple(summarise(np.array([1, 1, 1, 1, 6]))) == pytest.approx((2, 1))


@pytest.mark.task("summarise", points=1)
def test_summary_of_equal_scores():
    """Equal scores have no standard error."""
    assert tuple(summarise([0.75] * 3)) == pytest.approx((0.75, 0), abs=1e-7)


@pytest.mark.task("head_to_head", points=2)
def test_folds_are_paired():
    """Each fold is compared with the same fold of the other classifier."""
    assert tuple(head_to_head([0.9, 0.5, 0.7, 0.2, 0.4, 0.3], [0.1, 0.6, 0.7, 0.3, 0.4, 0.9])) == (1, 2, 3)


@pytest.mark.task("head_to_head", points=2, hint="Is 0.1 + 0.2 == 0.3 in Python?")
def test_rounding_is_a_draw():
    """Scores that differ only by rounding are a draw."""
    assert tuple(head_to_head([0.1 + 0.7, 0.8, 1.1 * 3], [0.8, 0.1 + 0.7, 3.3])) == (0, 3, 0)


@pytest.mark.task("head_to_head", points=2)
def test_narrow_margins():
    """A narrow win is still a win."""
    assert tuple(head_to_head(np.array([0.50000001, 0.6001, 0.7]), np.array([0.5, 0.6, 0.70000001]))) == (2, 0, 1)


@pytest.mark.task("rank", points=1)
def test_rank_by_mean():
    """One lucky fold does not make a winner."""
    scores = {"lucky": [1.0, 0.1, 0.4], "steady": [0.7, 0.7, 0.7], "uneven": [0.8, 0.75, 0.25], "poor": [0.3] * 3}
    assert list(rank(scores, True)) == ["steady", "uneven", "lucky", "poor"]


@pytest.mark.task("rank", points=1)
def test_rank_errors():
    """When the scores are errors, the smallest comes first."""
    assert list(rank({"a": [0.3, 0.3], "b": [0.1, 0.1], "c": [0.2, 0.2]}, False)) == ["b", "c", "a"]


@pytest.mark.task("rank", points=1, hint="The README says how equal classifiers are ordered.")
def test_rank_ties():
    """Equal classifiers keep their order."""
    for higher_is_better in (True, False):
        assert list(rank({"m": [0.5], "z": [0.5], "a": [0.5]}, higher_is_better)) == ["m", "z", "a"]


@pytest.mark.task("disagreements", points=1)
def test_disagreements_of_two_classes():
    """Samples that both get right, or both get wrong, are not counted."""
    assert tuple(disagreements([1, 0, 1, 0, 1, 0], [1, 0, 0, 1, 0, 1], [1, 1, 1, 0, 1, 1])) == (1, 3)


@pytest.mark.task("disagreements", points=1)
def test_disagreements_of_many_classes():
    """Two different wrong answers count for neither classifier."""
    assert tuple(disagreements(np.array([0, 1, 2, 2]), np.array([1, 1, 2, 0]), np.array([2, 0, 1, 1]))) == (2, 0)
