"""The logistic regression exercise, answered with loops and the math module."""

import math


def sigmoid(logits):
    return [(1 + math.tanh(z / 2)) / 2 for z in logits]


def classify(logits, threshold=0.5):
    return [1 if p >= threshold else 0 for p in sigmoid(logits)]


def log_loss(y, logits):
    return [max(z, 0) - z * label + math.log1p(math.exp(-abs(z))) for label, z in zip(y, logits, strict=True)]


def balanced_weights(y):
    return [len(y) / 2 / list(y).count(label) for label in (0, 1)]


def weighted_cost(y, losses, class_weights):
    weights = [class_weights[label] for label in y]
    return sum(weight * loss for weight, loss in zip(weights, losses, strict=True)) / sum(weights)


def cost_gradient(X, y, probabilities, row_weights):
    pulls = [c * (p - label) / sum(row_weights) for c, p, label in zip(row_weights, probabilities, y, strict=True)]
    return [sum(pull * x for pull, x in zip(pulls, column, strict=True)) for column in zip(*X, strict=True)]
