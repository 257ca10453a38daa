"""Learn by guessing. The README states the conventions."""

import numpy as np


def baseline_accuracy(prior):
    """The accuracy that needs no learning, given the share of the labels that are 1."""
    always_one = prior
    always_zero = 1 - prior
    return max(always_one, always_zero)


def draw_weights(count, rng):
    """One guess: `count` random weights from the generator `rng`."""
    drawn = rng.uniform(0, 1, size=count)
    return np.round(drawn, 2)


def predict(weights, inputs):
    """A 0 or a 1 for each sample. `inputs` has one row per feature."""
    sums = np.asarray(weights) @ np.asarray(inputs)
    fires = sums > 0.5
    return fires.astype(int)


def accuracy(predictions, labels):
    """How well the predictions fit the labels, from 0.0 to 1.0."""
    guessed = np.ravel(predictions)
    actual = np.ravel(labels)
    return np.mean(guessed == actual)


class RandomLearner:
    """Call `process_data` with a table, then `train`."""

    def process_data(self, table):
        """Set `inputs`, `labels`, `prior` and `baseline`."""
        data = np.asarray(table, dtype=float)
        features = data[:, :-1]
        self.inputs = features.T
        self.labels = data[:, -1]
        self.prior = np.mean(self.labels)
        self.baseline = baseline_accuracy(self.prior)

    def train(self, max_trials=500_000, seed=0):
        """Guess weights. Return the best, their accuracy and the number of guesses made."""
        rng = np.random.default_rng(seed)
        best_weights, best_score = None, -1
        trials = 0
        while trials < max_trials and best_score < 1:
            trials += 1
            guess = draw_weights(len(self.inputs), rng)
            score = accuracy(predict(guess, self.inputs), self.labels)
            if score > best_score:
                best_weights, best_score = guess, score
        return best_weights, best_score, trials
