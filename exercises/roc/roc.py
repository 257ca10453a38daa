"""Judge a classifier that gives scores. The README states the conventions."""

import numpy as np


def rates_at(y_true, scores, threshold):
    """The false positive rate and the true positive rate at one threshold."""
    positive = np.asarray(y_true) == 1
    flagged = np.asarray(scores) >= threshold
    false_rate = np.mean(flagged[~positive])
    true_rate = np.mean(flagged[positive])
    return false_rate, true_rate


def roc_curve(y_true, scores):
    """The ROC curve, as three sequences of one length: fpr, tpr, thresholds."""
    labels = np.asarray(y_true)
    values = np.asarray(scores)
    order = np.argsort(-values, kind="stable")
    labels, levels = labels[order], values[order]
    alarms = np.tri(len(levels), dtype=bool)
    fpr = alarms[:, labels == 0].mean(axis=1)
    tpr = alarms[:, labels == 1].mean(axis=1)
    return np.append(0.0, fpr), np.append(0.0, tpr), np.append(np.inf, levels)


def auc(fpr, tpr):
    """The area under the straight lines that join the points of a curve."""
    x = np.asfarray(fpr)
    y = np.asarray(tpr, dtype=float)
    widths = x[1:] - x[:-1]
    heights = (y[1:] + y[:-1]) / 2
    return np.sum(widths * heights)


def roc_auc(y_true, scores):
    """The area under the ROC curve, worked out from pairs of samples."""
    is_positive = np.asarray(y_true) == 1
    ratings = np.asarray(scores) >= 0.5
    positives = ratings[is_positive][:, np.newaxis]
    negatives = ratings[~is_positive]
    wins = np.mean(positives > negatives)
    ties = np.mean(positives == negatives)
    return wins + ties / 2


def best_threshold(y_true, scores, fp_cost, fn_cost):
    """The threshold at which the mistakes cost least."""
    truth = np.asarray(y_true) == 1
    candidates = [np.inf, *sorted(set(scores), reverse=True)]
    costs = []
    for candidate in candidates:
        predicted = np.asarray(scores) >= candidate
        false_alarms = np.sum(predicted & ~truth)
        misses = np.sum(~predicted & truth)
        costs.append(fp_cost * misses + fn_cost * false_alarms)
    return candidates[np.argmin(costs)]
