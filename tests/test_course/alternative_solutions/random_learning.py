"""A right answer with lists and other random calls."""

import numpy as np


def baseline_accuracy(prior):
    return 0.5 + abs(prior - 0.5)


def draw_weights(count, rng):
    return [int(rng.integers(101)) / 100 for _ in range(count)]


def predict(weights, inputs):
    return [sum(w * x for w, x in zip(weights, sample, strict=True)) > 0.5 for sample in zip(*inputs, strict=True)]


def accuracy(predictions, labels):
    pairs = zip(np.array(predictions).flat, np.array(labels).flat, strict=True)
    return 1 - sum(guess != label for guess, label in pairs) / len(labels)


class RandomLearner:
    def process_data(self, table):
        *self.inputs, self.labels = map(list, zip(*table, strict=True))
        self.prior = self.labels.count(1) / len(self.labels)
        self.baseline = baseline_accuracy(self.prior)

    def train(self, max_trials=500_000, seed=0):
        rng = np.random.Generator(np.random.MT19937(seed))
        tried = []
        for _ in range(max_trials):
            weights = draw_weights(len(self.inputs), rng)
            tried.append((accuracy(predict(weights, self.inputs), self.labels), weights))
            if tried[-1][0] == 1:
                break
        score, weights = max(tried)
        return weights, score, len(tried)
