"""The checks that decide the mark."""

import numpy as np
import pytest
from perceptron import count_mistakes, margin, predict, to_signs, train, train_epoch

from reference.classifiers import Perceptron


def epoch(*arguments):
    """The weights, bias and mistakes after an epoch, as one list."""
    weights, bias, mistakes = train_epoch(*arguments)
    return [*weights, bias, mistakes]


def scripted(mistakes, max_epochs):
    """Train with epochs that make these numbers of mistakes, and each move the model by a known amount."""
    waiting = iter(mistakes)
    weights, bias, history = train(lambda w, b: (np.add(w, [1, -2, 0.5]), b - 3, next(waiting)), 3, max_epochs)
    return list(weights), bias, list(history)


@pytest.mark.task("to_signs", points=1)
def test_signs():
    """Each class gets its own sign, and the labels are left unchanged."""
    y = np.array([0, 1, 1, 0, 1])
    assert list(to_signs(y)) == [-1, 1, 1, -1, 1]
    assert list(y) == [0, 1, 1, 0, 1]


@pytest.mark.task("to_signs", points=1)
def test_signs_of_one_class():
    """A label's sign does not depend on the other labels."""
    assert list(to_signs([0, 0])) == [-1, -1]
    assert list(to_signs([1])) == [1]


@pytest.mark.task("predict", points=2)
def test_predict_like_a_trained_model():
    """The predictions match those of a trained perceptron."""
    rng = np.random.default_rng(1)
    X = rng.normal(2, 1, (30, 3))
    model = Perceptron().fit(X[:8], X[:8, 0] > np.median(X[:8, 0]))
    assert list(predict(model.weights, model.bias, X)) == list(model.predict(X))


@pytest.mark.task("predict", points=2)
def test_bias_shifts_the_boundary():
    """The bias alone decides a row of zeros."""
    assert list(predict([3, 4], 2, [[0, 0], [-1, 0], [0, 0.25]])) == [1, 0, 1]


@pytest.mark.task("predict", points=2)
def test_predict_near_the_boundary():
    """A tiny positive score is class 1, and a score of exactly 0 is class 0."""
    assert list(predict([1, -1], 0, [[2.001, 2], [2, 2], [2, 2.001]])) == [1, 0, 0]


@pytest.mark.task("count_mistakes", points=1)
def test_mistakes_in_both_classes():
    """Mistakes are counted in both classes, however small."""
    assert count_mistakes([1, 1, -1, -1, -1], [0.25, -0.125, 6, 0.5, -0.75]) == 3


@pytest.mark.task("count_mistakes", points=1)
def test_mistakes_on_the_boundary():
    """A row on the boundary is a mistake in either class."""
    assert count_mistakes(np.array([1, -1, 1, 1]), np.zeros(4)) == 4


@pytest.mark.task("count_mistakes", points=1)
def test_no_mistakes():
    """Rows that are all on the right side make no mistakes."""
    assert count_mistakes([-1, 1], [-4, 9]) == 0


@pytest.mark.task("train_epoch", points=3)
def test_update_towards_a_positive():
    """A missed positive row pulls the weights and the bias up."""
    assert epoch([-1.0, 0.5], -0.5, [[3, 2]], [1], 0.25) == pytest.approx([-0.25, 1, -0.25, 1])


@pytest.mark.task("train_epoch", points=3)
def test_update_away_from_a_negative():
    """A missed negative row pushes whole-number weights by a fraction."""
    assert epoch([2, 1], 1, [[1, -2]], [-1], 0.25) == pytest.approx([1.75, 1.5, 0.75, 1])


@pytest.mark.task("train_epoch", points=3)
def test_leaves_zero():
    """Training gets going from a model of all zeros."""
    assert epoch([0.0], 0.0, [[3]], [-1], 2) == pytest.approx([-6, -2, 1])
    assert epoch([0.0], 0.0, [[3]], [1], 2) == pytest.approx([6, 2, 1])


@pytest.mark.task("train_epoch", points=3)
def test_right_rows_change_nothing():
    """Rows on the right side change nothing, however close they are."""
    assert epoch([1.0], -2.0, [[2.25], [1.5]], [1, -1], 1) == pytest.approx([1, -2, 0])


@pytest.mark.task("train_epoch", points=3)
def test_rows_in_turn():
    """Each row is judged by the model as the rows before left it."""
    X = [[1, 0], [0, 0], [2, 0], [0, 3]]
    assert epoch([-1.0, 1.0], -0.5, X, [1, 1, -1, -1], 1) == pytest.approx([-2, -2, -1.5, 3])


@pytest.mark.task("train_epoch", points=3)
def test_weights_are_kept():
    """The weights that are passed in are left unchanged."""
    weights = np.array([1.0, 1.0])
    train_epoch(weights, 0.0, np.array([[1.0, 2.0]]), np.array([-1]), 1)
    assert list(weights) == [1, 1]


@pytest.mark.task("train", points=2)
def test_stops_when_perfect():
    """Training stops after the first epoch with no mistakes."""
    assert scripted([5, 1, 2, 0, 7], 9) == ([4, -8, 2], -12, [5, 1, 2, 0])


@pytest.mark.task("train", points=2)
def test_perfect_at_once():
    """The first epoch starts from zeros, and may be the last."""
    assert scripted([0, 0], 9) == ([1, -2, 0.5], -3, [0])


@pytest.mark.task("train", points=2)
def test_epoch_limit():
    """Training stops at the limit when mistakes remain."""
    assert scripted([3, 3, 3, 3], 2) == ([2, -4, 1], -6, [3, 3])


@pytest.mark.task("margin", points=1)
def test_margin_is_a_distance():
    """The margin is the distance from the boundary to the nearest row."""
    assert margin([3, -4], 2, [[4, 1], [0, 2], [9, 0]], [1, -1, 1]) == pytest.approx(1.2)


@pytest.mark.task("margin", points=1)
def test_margin_with_mistakes():
    """The worst mistake makes the margin negative."""
    assert margin(
        np.array([0.0, 1.0]), -1, np.array([[5, 1.5], [2, 5], [0, 0]]), np.array([1, -1, 1])
    ) == pytest.approx(-4)


@pytest.mark.task("margin", points=1)
def test_margin_on_the_boundary():
    """A row on the boundary makes the margin 0."""
    assert margin([2], -6, [[3], [8]], [-1, 1]) == pytest.approx(0)
