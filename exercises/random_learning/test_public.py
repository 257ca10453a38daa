"""Public checks of `random_learning`. The hidden checks use other tables."""

import numpy as np
import pytest
from random_learning import RandomLearner, accuracy, baseline_accuracy, draw_weights, predict

TABLE = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]


def learner_of(table):
    learner = RandomLearner()
    learner.process_data(table)
    return learner


@pytest.mark.task("baseline_accuracy", points=1)
def test_baseline():
    """A prior of 0.25 and a prior of 0.75 both give a baseline of 0.75."""
    assert baseline_accuracy(0.25) == pytest.approx(0.75)
    assert baseline_accuracy(0.75) == pytest.approx(0.75)


@pytest.mark.task("baseline_accuracy", points=1)
def test_baseline_near_one_half():
    """Priors of 0.45 and 0.55 both give a baseline of 0.55."""
    assert [baseline_accuracy(0.45), baseline_accuracy(0.55)] == pytest.approx([0.55, 0.55])


@pytest.mark.task("draw_weights", points=1)
def test_draw_weights():
    """Weights lie from 0 to 1 and have two decimals."""
    weights = draw_weights(50, np.random.default_rng(0))
    assert len(weights) == 50
    assert 0 <= min(weights) < max(weights) <= 1
    assert list(weights) == pytest.approx([float(f"{weight:.2f}") for weight in weights])
    assert len(set(weights)) > 20


@pytest.mark.task("draw_weights", points=1)
def test_draw_weights_uniformly():
    """Weights are uniform from 0 to 1."""
    weights = draw_weights(2000, np.random.default_rng(1))
    assert list(np.quantile(weights, [0.02, 0.25, 0.75, 0.98])) == pytest.approx([0.02, 0.25, 0.75, 0.98], abs=0.05)


@pytest.mark.task("draw_weights", points=1)
def test_draw_weights_uses_rng():
    """All the randomness of a guess comes from `rng`."""
    first, repeated, other = (list(draw_weights(6, np.random.default_rng(seed))) for seed in (1, 1, 2))
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("predict", points=2)
def test_predict():
    """The weights [0.5, 0.25] fit the README's table."""
    assert list(predict([0.5, 0.25], [[0, 0, 1, 1], [0, 1, 0, 1]])) == [0, 0, 0, 1]


@pytest.mark.task("predict", points=2)
def test_predict_near_threshold():
    """Only a sum above 0.5 gives 1, and features need not be 0 or 1."""
    assert list(predict(np.array([0.25]), np.array([[1.98, 2, 2.02]]))) == [0, 0, 1]
    assert list(predict([1, 0], [[0, 1], [0, 0]])) == [0, 1]


@pytest.mark.task("predict", points=2)
def test_predict_small_sums():
    """A sum that is positive but small gives 0."""
    assert list(predict([0.5], [[-1, 0.002, 0.06, 0.4, 0.8, 1.8, 3]])) == [0, 0, 0, 0, 0, 1, 1]


@pytest.mark.task("accuracy", points=1)
def test_accuracy():
    """Three of four is 0.75, whether the labels are flat or a column."""
    assert accuracy([0, 0, 1, 1], [0, 0, 0, 1]) == pytest.approx(0.75)
    assert accuracy([0, 0, 1, 1], [[0], [0], [0], [1]]) == pytest.approx(0.75)


@pytest.mark.task("accuracy", points=1)
def test_accuracy_of_a_predicted_column():
    """The predictions may be a column too."""
    assert accuracy(np.array([[1], [0], [1], [1], [0]]), np.array([1, 1, 0, 0, 0])) == pytest.approx(0.4)


@pytest.mark.task("process_data", points=2)
def test_inputs_and_labels():
    """The README's table gives two rows of inputs and four labels."""
    learner = learner_of(TABLE)
    assert np.asarray(learner.inputs).tolist() == [[0, 0, 1, 1], [0, 1, 0, 1]]
    assert np.asarray(learner.labels).tolist() == [0, 0, 0, 1]


@pytest.mark.task("process_data", points=2)
def test_prior():
    """The README's table has a prior of 0.25."""
    assert learner_of(TABLE).prior == pytest.approx(0.25)


@pytest.mark.task("process_data", points=2)
def test_baseline_attribute():
    """Features may be fractions, and `baseline` is set from the prior."""
    learner = learner_of(np.array([[0.5, 1], [1.5, 1], [2.5, 0], [0, 1], [1, 1]]))
    assert np.asarray(learner.inputs).tolist() == [[0.5, 1.5, 2.5, 0, 1]]
    assert [learner.prior, learner.baseline] == pytest.approx([0.8, baseline_accuracy(0.8)])


@pytest.mark.task("train", points=3)
def test_train_fits():
    """Training fits the README's table, and then stops."""
    _, score, trials = learner_of(TABLE).train(max_trials=500, seed=0)
    assert score == 1
    assert trials < 500


@pytest.mark.task("train", points=3)
def test_train_keeps_the_best():
    """With a row added that nothing can fit, the best accuracy is 0.8."""
    for seed in range(3):
        _, score, trials = learner_of([*TABLE, [0, 0, 1]]).train(max_trials=200, seed=seed)
        assert (score, trials) == pytest.approx((0.8, 200))


@pytest.mark.task("train", points=3)
def test_train_always_returns_weights():
    """Training returns weights even if no guess gets anything right."""
    weights, _, _ = learner_of([[0, 0, 1]]).train(max_trials=3, seed=0)
    assert np.shape(weights) == (2,)


@pytest.mark.task("train", points=3)
def test_train_counts_trials():
    """Training stops at the first perfect guess, or after `max_trials` guesses."""
    assert tuple(learner_of([[0, 0]]).train(max_trials=9, seed=0))[1:] == (1, 1)
    assert tuple(learner_of([[0, 1]]).train(max_trials=9, seed=0))[1:] == (0, 9)


@pytest.mark.task("train", points=3)
def test_train_returns_best_weights():
    """The weights that are returned are those of the best guess."""
    for seed in range(4):
        (first, second), _, _ = learner_of([*TABLE, [0, 0, 1]]).train(max_trials=150, seed=seed)
        assert max(first, second) <= 0.5 <= first + second


@pytest.mark.task("train", points=3)
def test_train_uses_seed():
    """The same seed gives the same result, and another seed gives another."""
    first, repeated, other = (list(learner_of([[0] * 6]).train(max_trials=1, seed=seed)[0]) for seed in (1, 1, 2))
    assert first == repeated
    assert first != other
