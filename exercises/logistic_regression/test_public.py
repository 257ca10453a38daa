"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from logistic_regression import balanced_weights, classify, cost_gradient, log_loss, sigmoid, weighted_cost


@pytest.mark.task("sigmoid", points=2)
def test_sigmoid():
    """Logits of -2, 0 and 2 as probabilities."""
    assert list(sigmoid([-2, 0, 2])) == pytest.approx([0.1192, 0.5, 0.8808], abs=1e-4)


@pytest.mark.task("sigmoid", points=2)
def test_sigmoid_of_a_huge_logit():
    """A huge logit is a probability of 1."""
    assert list(sigmoid([1000])) == pytest.approx([1])


@pytest.mark.task("sigmoid", points=2)
def test_sigmoid_keeps_argument():
    """A hugely negative logit is a probability of 0, and the logits are not changed."""
    logits = np.array([-1000.0, 0.5])
    assert list(sigmoid(logits)) == pytest.approx([0, 0.6225], abs=1e-4)
    assert logits.tolist() == [-1000, 0.5], "The argument was changed."


@pytest.mark.task("classify", points=1)
def test_classify():
    """Probabilities of 0.43, 0.57 and 0.88 as classes."""
    assert list(classify([-0.3, 0.3, 2])) == [0, 1, 1]


@pytest.mark.task("classify", points=1)
def test_classify_at_threshold():
    """`threshold` is a probability, and one that is at least that gives class 1."""
    assert list(classify(np.array([0.9, 1.3, 1.5]), 0.8)) == [0, 0, 1]
    assert list(classify([0, -0.01])) == [1, 0]


@pytest.mark.task("classify", points=1)
def test_classify_at_low_threshold():
    """A threshold of 0.3 lies between the logits -0.9 and -0.8."""
    assert list(classify([-2, -0.9, -0.8, 0.35, 0.5], 0.3)) == [0, 0, 1, 1, 1]


@pytest.mark.task("log_loss", points=2)
def test_log_loss():
    """The same logit is cheap for a class 1 row and dear for a class 0 row."""
    assert list(log_loss([1, 0], [2, 2])) == pytest.approx([0.1269, 2.1269], abs=1e-4)


@pytest.mark.task("log_loss", points=2)
def test_log_loss_when_sure():
    """A sure and right answer costs nothing."""
    assert list(log_loss([1], [40])) == pytest.approx([0], abs=1e-9)


@pytest.mark.task("log_loss", points=2)
def test_log_loss_when_sure_and_wrong():
    """A sure and wrong answer has a large loss, with no infinity or clipping."""
    assert list(log_loss(np.array([0, 1]), np.array([900, -750]))) == pytest.approx([900, 750])


@pytest.mark.task("balanced_weights", points=1)
def test_balanced_weights():
    """One positive among five rows."""
    assert list(balanced_weights([0, 0, 0, 0, 1])) == pytest.approx([0.625, 2.5])


@pytest.mark.task("balanced_weights", points=1)
def test_balanced_weights_of_rare_zero():
    """Class 0 may be the rare one."""
    assert list(balanced_weights(np.array([1, 0, 1]))) == pytest.approx([1.5, 0.75])


@pytest.mark.task("weighted_cost", points=2)
def test_weighted_cost():
    """A class 1 row counts three times as much."""
    assert weighted_cost([0, 1], [2, 6], (1, 3)) == pytest.approx(5)


@pytest.mark.task("weighted_cost", points=2)
def test_cost_of_unbalanced_rows():
    """The cost divides by the total weight of the rows."""
    assert weighted_cost(np.array([0, 0, 1]), np.array([1, 3, 9]), (2, 1)) == pytest.approx(3.4)


@pytest.mark.task("cost_gradient", points=2)
def test_cost_gradient():
    """The gradient for two rows of equal weight."""
    assert list(cost_gradient([[1, 2], [1, 4]], [0, 1], [0.2, 0.6], [1, 1])) == pytest.approx([-0.1, -0.6])


@pytest.mark.task("cost_gradient", points=2)
def test_weighted_cost_gradient():
    """The gradient is a weighted mean over the rows."""
    X, y = np.array([[1, 0], [1, 2], [1, 5]]), np.array([1, 0, 1])
    assert list(cost_gradient(X, y, np.array([0.5, 0.25, 0.9]), np.array([1, 2, 2]))) == pytest.approx([-0.04, 0])
