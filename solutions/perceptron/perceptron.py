"""A linear classifier that learns from its mistakes, one row at a time."""

import math

import numpy as np


def to_signs(y):
    """The 0/1 labels in the form that the update rule needs."""
    labels = np.asarray(y, dtype=int)
    return np.where(labels == 1, 1, -1)


def predict(weights, bias, X):
    """The class, 0 or 1, of each row."""
    scores = np.dot(X, weights) + bias
    return np.where(scores > 0, 1, 0)


def count_mistakes(signs, scores):
    """How many of the rows with these signs and scores are mistakes."""
    agreement = np.multiply(signs, scores)
    wrong = agreement <= 0
    return int(np.sum(wrong))


def train_epoch(weights, bias, X, signs, rate):
    """One pass over the rows. Return the new weights, the new bias and the number of mistakes."""
    new_weights = np.array(weights, dtype=float)
    new_bias = bias
    mistakes = 0
    for row, sign in zip(np.asarray(X), signs, strict=True):
        score = row @ new_weights + new_bias
        if sign * score <= 0:
            new_weights += rate * sign * row
            new_bias += rate * sign
            mistakes += 1
    return new_weights, new_bias, mistakes


def train(run_epoch, n_features, max_epochs):
    """Train from scratch. Return the weights, the bias and the number of mistakes in each epoch."""
    weights = np.zeros(n_features)
    bias = 0.0
    history = []
    for _ in range(max_epochs):
        weights, bias, mistakes = run_epoch(weights, bias)
        history.append(mistakes)
        if mistakes == 0:
            break
    return weights, bias, history


def margin(weights, bias, X, signs):
    """The margin of the boundary on these rows."""
    scores = np.dot(X, weights) + bias
    length = math.hypot(*weights)
    closest = np.min(signs * scores)
    return float(closest / length)
