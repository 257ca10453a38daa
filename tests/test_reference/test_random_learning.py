import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from reference import random_learning, wrangling


def train_sequentially(X, y, seed, max_trials):
    """Return the best weights, their accuracy and the trial count. Integer hundredths avoid rounding error."""
    rng, trial_results = np.random.default_rng(seed), []
    while len(trial_results) < max_trials and not (trial_results and trial_results[-1][1] == 1):
        weights = rng.random(X.shape[1]).round(2)
        trial_results.append((weights.tolist(), np.mean((X @ (100 * weights).round() > 50) == y)))
    return *max(trial_results, key=lambda trial: trial[1]), len(trial_results)


def test_train_fits_sample_data_with_default_seed():
    X, y = wrangling.split_labels(wrangling.sample_data())
    assert len(y) == 10_000
    assert (random_learning.predict([0.3, 0.17, 0.02, 0.46, 0.14], X) == y).all()
    learned = random_learning.train(X, y)
    assert (learned.baseline, learned.accuracy) == (0.5, 1)
    assert ((X @ learned.weights > 0.5) == y).all()


@given(arrays(int, (8, 4), elements=st.integers(0, 1), fill=st.nothing()), st.integers(0, 99), st.integers(1, 60))
def test_train_matches_sequential_implementation(table, seed, max_trials):
    X, y = wrangling.split_labels(table)
    baseline, weights, accuracy, trials = random_learning.train(X, y, seed=seed, max_trials=max_trials)
    assert (weights.tolist(), accuracy, trials) == train_sequentially(X, y, seed, max_trials)
    assert baseline == wrangling.baseline_accuracy(y)


@pytest.mark.parametrize("max_trials", [2_500, 15_000])
def test_batching_does_not_change_result(max_trials):
    X, y = wrangling.split_labels(wrangling.sample_data(400))
    _, weights, accuracy, trials = random_learning.train(X, y, max_trials=max_trials)
    assert (weights.tolist(), accuracy, trials) == train_sequentially(X, y, 0, max_trials)


def test_predict_returns_zero_for_sum_equal_to_threshold():
    assert random_learning.predict([0.17, 0.28, 0.05], [[1, 1, 1], [1, 1, 1.01]]).tolist() == [0, 1]


def test_train_and_predict_reject_invalid_input():
    with pytest.raises(ValueError, match="max_trials"):
        random_learning.train([[1]], [1], max_trials=0)
    with pytest.raises(ValueError, match="lengths differ"):
        random_learning.train([[1, 0, 1]], [1, 0, 1])
    with pytest.raises(ValueError, match="one weight per column"):
        random_learning.predict([1], [[1, 0]])
