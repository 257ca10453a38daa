"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from perceptron import count_mistakes, margin, predict, to_signs, train, train_epoch


@pytest.mark.task("to_signs", points=1)
def test_signs():
    """Labels become signs."""
    assert list(to_signs([1, 0, 0])) == [1, -1, -1]


@pytest.mark.task("to_signs", points=1)
def test_signs_keep_argument():
    """One class may occur alone, and the labels are not changed."""
    labels = np.array([0, 0])
    assert list(to_signs(labels)) == [-1, -1]
    assert labels.tolist() == [0, 0], "The argument was changed."
    assert list(to_signs([1])) == [1]


@pytest.mark.task("predict", points=2)
def test_predict():
    """A boundary at x = 2 splits three rows."""
    assert list(predict([1], -2, [[1], [2.25], [5]])) == [0, 1, 1]


@pytest.mark.task("predict", points=2)
def test_predict_on_boundary():
    """A score of exactly 0 gives class 0, and any score above it gives class 1."""
    assert list(predict(np.array([1, -2]), 1, np.array([[1, 1], [1.001, 1], [0, 3]]))) == [0, 1, 0]


@pytest.mark.task("predict", points=2)
def test_predict_along_a_line():
    """With a weight of 2 and a bias of -1, the class changes at x = 0.5."""
    X = [[-1], [-0.25], [0.25], [0.7], [0.8], [1.1], [2]]
    assert list(predict([2], -1, X)) == [0, 0, 0, 1, 1, 1, 1]


@pytest.mark.task("count_mistakes", points=1)
def test_count_mistakes():
    """One row is right, one is wrong and one is on the boundary."""
    assert count_mistakes([1, -1, 1], [2, 3, 0]) == 2


@pytest.mark.task("count_mistakes", points=1)
def test_count_boundary_rows():
    """A score of exactly 0 is a mistake whatever the class, and a tiny score is not 0."""
    assert count_mistakes(np.array([-1, 1, -1, 1, 1]), np.array([0, 0, -0.001, 0.001, -0.001])) == 3


@pytest.mark.task("train_epoch", points=3)
def test_first_update():
    """The first row moves a model of all zeros."""
    weights, bias, mistakes = train_epoch([0, 0], 0, [[2, 1]], [1], 0.5)
    assert [*weights, bias, mistakes] == pytest.approx([1, 0.5, 0.5, 1])


@pytest.mark.task("train_epoch", points=3)
def test_no_update():
    """A row that is already right changes nothing."""
    weights, bias, mistakes = train_epoch([1.0], 0.0, [[1]], [1], 1)
    assert [*weights, bias, mistakes] == pytest.approx([1, 0, 0])


@pytest.mark.task("train_epoch", points=3)
def test_epoch_of_example():
    """The model is updated at once after each mistake, as in the README's example."""
    weights, bias, mistakes = train_epoch([0, 0], 0, [[1, 2], [2, 0], [0, 1]], [1, -1, 1], 1)
    assert [*weights, bias, mistakes] == pytest.approx([-1, 2, 0, 2])


@pytest.mark.task("train_epoch", points=3)
def test_epoch_keeps_argument():
    """The bias counts in the score, and the weights that are passed in are not changed."""
    old_weights = np.array([1.0])
    weights, bias, mistakes = train_epoch(old_weights, 3, np.array([[-2], [-2.4]]), np.array([-1, 1]), 0.125)
    assert [*weights, bias, mistakes] == pytest.approx([0.95, 3, 2])
    assert old_weights.tolist() == [1], "The argument was changed."


@pytest.mark.task("train", points=2)
def test_train():
    """Three epochs, each of which adds 2 to the weight and 1 to the bias."""
    mistakes = iter([4, 1, 0])
    weights, bias, history = train(lambda w, b: ([w[0] + 2], b + 1, next(mistakes)), 1, 10)
    assert (list(weights), bias, list(history)) == ([6], 3, [4, 1, 0])


@pytest.mark.task("train", points=2)
def test_train_stops_at_limit():
    """Training ends after `max_epochs` epochs, even if mistakes remain."""
    mistakes = iter([3, 2, 2, 1, 0])
    weights, bias, history = train(lambda w, b: ([w[0] + 1, w[1] - 1], b + 2, next(mistakes)), 2, 3)
    assert (list(weights), bias, list(history)) == ([3, -3], 6, [3, 2, 2])


@pytest.mark.task("margin", points=1)
def test_margin():
    """The nearer of two correct rows is 1 from the boundary."""
    assert margin([2], 0, [[1], [-3]], [1, -1]) == pytest.approx(1)


@pytest.mark.task("margin", points=1)
def test_margin_of_a_mistake():
    """A row is 3 from the boundary, on the wrong side."""
    assert margin([1], 0, [[1], [3]], [1, -1]) == pytest.approx(-3)


@pytest.mark.task("margin", points=1)
def test_margin_with_bias():
    """The margin divides by the straight-line length of the weights, without the bias."""
    assert margin(np.array([3, -4]), 2, np.array([[1, 0], [0, 1]]), np.array([1, -1])) == pytest.approx(0.4)
