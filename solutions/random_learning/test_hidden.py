"""Hidden checks of `random_learning`. Many weights fit, so they are judged by what they do."""

import numpy as np
import pytest
from random_learning import RandomLearner, accuracy, baseline_accuracy, draw_weights, predict

from reference import random_learning as ref
from reference import wrangling


def learner_of(table):
    learner = RandomLearner()
    learner.process_data(table)
    return learner


def check_reported(weights, reported, table):
    """Rounding may put a sum of exactly 0.5 on either side, so both are allowed."""
    X, y = wrangling.split_labels(table)
    sums = X @ np.asarray(weights)
    right, doubtful = (sums > 0.5) == y, np.isclose(sums, 0.5)
    assert np.mean(right & ~doubtful) - 1e-9 <= reported <= np.mean(right | doubtful) + 1e-9


@pytest.mark.task("baseline_accuracy", points=1)
def test_baseline_of_common_ones():
    """The baseline is right when most labels are 1."""
    assert [baseline_accuracy(prior) for prior in (0.5, 0.64, 1.0)] == pytest.approx([0.5, 0.64, 1.0])


@pytest.mark.task("baseline_accuracy", points=1)
def test_baseline_of_rare_ones():
    """The baseline is right when most labels are 0."""
    assert [baseline_accuracy(prior) for prior in (0.0, 0.13, 0.45)] == pytest.approx([1.0, 0.87, 0.55])


@pytest.mark.task("draw_weights", points=1)
def test_number_of_weights():
    """There are as many weights as were asked for."""
    for count in (1, 7):
        assert np.shape(draw_weights(count, np.random.default_rng(1))) == (count,)


@pytest.mark.task("draw_weights", points=1)
def test_weights_are_uniform():
    """Weights are spread evenly from 0 to 1."""
    weights = draw_weights(2000, np.random.default_rng(2))
    assert 0 <= min(weights) <= 0.01
    assert 0.99 <= max(weights) <= 1
    assert np.quantile(weights, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.06)


@pytest.mark.task("draw_weights", points=1)
def test_weights_have_two_decimals():
    """Weights have two decimals."""
    hundredths = 100 * np.asarray(draw_weights(500, np.random.default_rng(3)))
    assert hundredths == pytest.approx(hundredths.round())
    assert len(set(hundredths.round())) > 80


@pytest.mark.task("draw_weights", points=1, hint="All the randomness must come from the generator that is passed in.")
def test_weights_follow_the_generator():
    """A generator gives new weights each time, and an equal generator repeats them."""
    rng = np.random.default_rng(4)
    first = list(draw_weights(8, rng))
    assert list(draw_weights(8, rng)) != first
    assert list(draw_weights(8, np.random.default_rng(4))) == first


@pytest.mark.task("predict", points=2)
def test_predict_sample_data():
    """Weights that fit the generated data predict all of its labels."""
    X, y = wrangling.split_labels(wrangling.sample_data(60, seed=5))
    assert list(predict(np.array([0.3, 0.17, 0.02, 0.46, 0.14]), X.T)) == list(y)


@pytest.mark.task("predict", points=2, hint="The README says on which side a sum of exactly 0.5 falls.")
def test_predict_at_the_threshold():
    """Sums just below, at and just above the threshold are told apart."""
    assert list(predict([0.25, 0.5, 0.49, 0.51], np.eye(4).tolist())) == [0, 0, 0, 1]


@pytest.mark.task("predict", points=2)
def test_predict_any_features():
    """Features need not be 0 or 1, and a square table is read the right way round."""
    rng = np.random.default_rng(6)
    weights, X = rng.random(12), rng.normal(size=(12, 12))
    expected = ref.predict(weights, X)
    assert list(predict(weights, X.T)) == list(expected)


@pytest.mark.task("accuracy", points=1)
def test_accuracy_of_flat_labels():
    """Accuracy is right for flat lists and arrays."""
    assert accuracy([1, 0, 0, 1, 0, 0, 1], [1, 0, 1, 1, 0, 0, 0]) == pytest.approx(5 / 7)
    assert accuracy(np.array([1, 0]), np.array([0.0, 1.0])) == 0


@pytest.mark.task("accuracy", points=1, hint="What shape do you get by comparing a column with a flat array?")
def test_accuracy_of_a_column():
    """Accuracy is right when either argument is a column."""
    assert accuracy(np.array([0, 1, 1, 0, 1]), np.array([[0], [1], [1], [0], [0]])) == pytest.approx(0.8)
    assert accuracy(np.array([[0], [1], [1]]), np.array([0, 1, 1])) == pytest.approx(1.0)


@pytest.mark.task("process_data", points=2)
def test_inputs():
    """`inputs` has one row per feature and one column per sample."""
    learner = learner_of([[1, 2.5, 3, 0], [4, 5, 6, 1]])
    assert np.asarray(learner.inputs).tolist() == [[1, 4], [2.5, 5], [3, 6]]


@pytest.mark.task("process_data", points=2)
def test_labels():
    """`labels` is the last column, flat."""
    table = wrangling.sample_data(30, seed=7)
    expected = table[:, -1].tolist()
    assert np.asarray(learner_of(table).labels).tolist() == expected


@pytest.mark.task("process_data", points=2)
def test_prior_and_baseline():
    """`prior` and `baseline` describe the labels."""
    learner = learner_of([[0, 1], [0, 1], [1, 0], [0, 1], [1, 1]])
    assert (learner.prior, learner.baseline) == pytest.approx((0.8, 0.8))


@pytest.mark.task("process_data", points=2)
def test_prior_of_rare_ones():
    """`prior` is about the label 1 even when that is the rarer one."""
    learner = learner_of([[1, 0], [1, 0], [0, 1], [1, 0], [1, 0]])
    assert (learner.prior, learner.baseline) == pytest.approx((0.2, baseline_accuracy(0.2)))


@pytest.mark.task("train", points=3)
def test_train_stops_at_once():
    """Training stops at the first guess that fits perfectly."""
    _, score, trials = learner_of([[0, 0], [0, 0]]).train(max_trials=9, seed=1)
    assert (score, trials) == (1, 1)


@pytest.mark.task("train", points=3)
def test_train_without_hope():
    """When every guess scores 0, training uses all its trials and still returns weights."""
    weights, score, trials = learner_of([[0, 1], [0, 1]]).train(max_trials=9, seed=1)
    assert (np.shape(weights), score, trials) == ((1,), 0, 9)


@pytest.mark.task("train", points=3)
def test_train_fits():
    """Training finds weights that fit a small table perfectly."""
    table = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [1, 1, 0, 1]]
    for seed in range(3):
        weights, score, trials = learner_of(table).train(max_trials=1000, seed=seed)
        assert score == 1
        assert trials < 1000
        check_reported(weights, score, table)


@pytest.mark.task("train", points=3)
def test_train_keeps_the_best():
    """When no guess is perfect, the best one is returned with its own accuracy."""
    table = [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]]
    for seed in range(4):
        weights, score, trials = learner_of(table).train(max_trials=130, seed=seed)
        assert (score, trials) == (0.75, 130)
        check_reported(weights, score, table)


@pytest.mark.task("train", points=3)
def test_train_on_sample_data():
    """A short run on the generated data beats the baseline by far."""
    table = wrangling.sample_data(64, seed=8)
    weights, score, _ = learner_of(table).train(max_trials=300, seed=8)
    assert score > 0.7
    check_reported(weights, score, table)


@pytest.mark.task("train", points=3)
def test_train_follows_the_seed():
    """The same seed gives the same weights, and another seed gives others."""
    table = [[0] * 6 + [1]]
    first, again, other = (list(learner_of(table).train(max_trials=2, seed=seed)[0]) for seed in (5, 5, 6))
    assert first == again != other
