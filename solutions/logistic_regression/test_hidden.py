"""The checks that decide the mark."""

import numpy as np
import pytest
from logistic_regression import balanced_weights, classify, cost_gradient, log_loss, sigmoid, weighted_cost

from reference import classifiers as ref

LOGITS = (-3.5, -0.25, 0.75, 1.5, 6.0)
LABELS = (0, 1, 0, 0, 1)


def row_losses(y, logits):
    return [ref.log_loss([label], [logit]) for label, logit in zip(y, logits, strict=True)]


@pytest.mark.task("sigmoid", points=2)
def test_sigmoid():
    """Logits of either sign become the right probabilities, and are left unchanged."""
    logits = np.array(LOGITS)
    assert list(sigmoid(logits)) == pytest.approx(list(ref.sigmoid(LOGITS)))
    assert tuple(logits) == LOGITS


@pytest.mark.task("sigmoid", points=2)
def test_sigmoid_of_whole_numbers():
    """A list of whole numbers works too."""
    assert list(sigmoid([0, 1, -4])) == pytest.approx(list(ref.sigmoid([0, 1, -4])))


@pytest.mark.task("sigmoid", points=2, hint="The exponential of a large number does not fit in a float.")
def test_sigmoid_of_extremes():
    """Extreme logits give probabilities of 0 and 1."""
    assert list(sigmoid([-2500.0, 900.0])) == pytest.approx([0, 1])


@pytest.mark.task("classify", points=1)
def test_default_threshold():
    """By default, the likelier class is chosen."""
    assert list(classify([-0.01, 0.01, 0.7, -5, 3])) == [0, 1, 1, 0, 1]


@pytest.mark.task("classify", points=1)
def test_other_thresholds():
    """The threshold is a probability."""
    logits = np.linspace(-3, 3, 31)
    for threshold in (0.15, 0.8):
        assert list(classify(logits, threshold)) == list(ref.sigmoid(logits) >= threshold)


@pytest.mark.task("classify", points=1)
def test_exactly_at_the_threshold():
    """A probability equal to the threshold is class 1."""
    assert list(classify([0.0], 0.5)) == [1]


@pytest.mark.task("log_loss", points=2)
def test_loss_of_positives():
    """A class 1 row costs more as its logit falls."""
    assert list(log_loss(np.ones(5, dtype=int), np.array(LOGITS))) == pytest.approx(row_losses([1] * 5, LOGITS))


@pytest.mark.task("log_loss", points=2)
def test_loss_of_both_classes():
    """Each row is charged by its own label."""
    assert list(log_loss(list(LABELS), list(LOGITS))) == pytest.approx(row_losses(LABELS, LOGITS))


@pytest.mark.task("log_loss", points=2, hint="A probability very near 1 is rounded to exactly 1.")
def test_loss_when_sure_and_right():
    """Sure and right answers cost nothing."""
    for label, logit in [(1, 800.0), (0, -800.0)]:
        assert list(log_loss(np.array([label]), np.array([logit]))) == pytest.approx([0], abs=1e-9)


@pytest.mark.task("log_loss", points=2, hint="Clipping the probability caps the loss. Work from the logit.")
def test_loss_when_sure_and_wrong():
    """Sure and wrong answers have a large but finite loss."""
    for label, logit in [(0, 900.0), (1, -750.0)]:
        assert list(log_loss(np.array([label]), np.array([logit]))) == pytest.approx([abs(logit)])


@pytest.mark.task("balanced_weights", points=1)
def test_rare_class_counts_more():
    """Whichever class is rarer gets the larger weight."""
    for y in ([0, 1, 0, 0, 0, 1, 0], [1, 0, 1, 1]):
        expected = ref.row_weights(y, "balanced")
        assert list(balanced_weights(y)) == pytest.approx([expected[y.index(0)], expected[y.index(1)]])


@pytest.mark.task("balanced_weights", points=1)
def test_already_balanced():
    """Balanced classes both get a weight of 1."""
    assert list(balanced_weights(np.array([1, 0, 0, 1, 1, 0]))) == pytest.approx([1, 1])


@pytest.mark.task("weighted_cost", points=2)
def test_cost_with_unit_weights():
    """With weights of 1, the cost is the mean loss."""
    assert weighted_cost([0, 1, 1], [1, 2, 7.5], (1, 1)) == pytest.approx(3.5)


@pytest.mark.task("weighted_cost", points=2)
def test_cost_with_class_weights():
    """Each row counts as much as its class."""
    cost = weighted_cost(np.array(LABELS), np.array(row_losses(LABELS, LOGITS)), (0.5, 4))
    assert cost == pytest.approx(ref.log_loss(LABELS, LOGITS, (0.5, 4)))


@pytest.mark.task("weighted_cost", points=2)
def test_only_the_ratio_matters():
    """Equal class weights give the mean loss, whatever their size."""
    assert weighted_cost([1, 0], [3, 4], (6, 6)) == pytest.approx(3.5)


@pytest.mark.task("cost_gradient", points=2)
def test_gradient_of_one_row():
    """A row that is right but unsure still has a gradient."""
    assert list(cost_gradient([[2, -4]], [1], [0.75], [1])) == pytest.approx([-0.5, 1])


@pytest.mark.task("cost_gradient", points=2)
def test_gradient_with_weights():
    """The gradient is the slope of the weighted cost."""
    rng = np.random.default_rng(1)
    X, weights = rng.normal(size=(5, 3)), rng.normal(size=3)
    row_weights = ref.row_weights(LABELS, (1, 3))
    found = cost_gradient(X, np.array(LABELS), ref.sigmoid(X @ weights), row_weights)
    assert list(found) == pytest.approx(list(ref.log_loss_gradient(weights, X, LABELS, (1, 3))))
    assert list(row_weights) == [1, 3, 1, 1, 3]


@pytest.mark.task("cost_gradient", points=2)
def test_gradient_of_a_square_table():
    """Rows and columns are not confused when there are as many of each."""
    assert list(cost_gradient([[1, 2], [3, 8]], [0, 1], [0.25, 0.25], [3, 1])) == pytest.approx([-0.375, -1.125])
