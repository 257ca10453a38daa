"""Turn a linear score into a probability, and measure the cost of being wrong."""

import math

import numpy as np


def sigmoid(logits):
    """The probability of class 1 for each logit."""
    z = np.asarray(logits, dtype=float)
    power = np.exp(-np.abs(z))
    numerator = np.where(z >= 0, 1, power)
    return numerator / (1 + power)


def classify(logits, threshold=0.5):
    """The class, 0 or 1, for each logit."""
    cutoff = math.log(threshold / (1 - threshold))
    positive = np.asarray(logits) >= cutoff
    return positive.astype(int)


def log_loss(y, logits):
    """The log loss of each row."""
    labels = np.asarray(y)
    z = np.asarray(logits)
    if_positive = np.logaddexp(0, -z)
    if_negative = np.logaddexp(0, z)
    return labels * if_positive + (1 - labels) * if_negative


def balanced_weights(y):
    """The pair of class weights that balances these labels."""
    total = len(y)
    positives = np.count_nonzero(y)
    negatives = total - positives
    return total / (2 * negatives), total / (2 * positives)


def weighted_cost(y, losses, class_weights):
    """The cost of a model whose rows have these labels and losses."""
    negative_weight, positive_weight = class_weights
    row_weights = np.where(y, positive_weight, negative_weight)
    weighted_total = np.sum(row_weights * losses)
    return float(weighted_total / np.sum(row_weights))


def cost_gradient(X, y, probabilities, row_weights):
    """The gradient of the cost, with one entry per column of X."""
    shares = row_weights / np.sum(row_weights)
    residuals = np.subtract(probabilities, y)
    return np.dot(shares * residuals, X)
