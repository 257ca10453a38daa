"""A right answer without numpy, in which everything is read off the curve."""

from itertools import pairwise
from math import inf


def rates_at(y_true, scores, threshold):
    flagged, total = [0, 0], [0, 0]
    for label, score in zip(y_true, scores, strict=True):
        total[label] += 1
        if not score < threshold:
            flagged[label] += 1
    return [flagged[0] / total[0], flagged[1] / total[1]]


def roc_curve(y_true, scores):
    thresholds = sorted({inf, *scores}, reverse=True)
    fpr, tpr = zip(*(rates_at(y_true, scores, threshold) for threshold in thresholds), strict=True)
    return fpr, tpr, thresholds


def auc(fpr, tpr):
    return sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in pairwise(zip(fpr, tpr, strict=True)))


def roc_auc(y_true, scores):
    return auc(*roc_curve(y_true, scores)[:2])


def best_threshold(y_true, scores, fp_cost, fn_cost):
    def bill(threshold):
        pairs = zip(y_true, scores, strict=True)
        return sum(fn_cost if label else fp_cost for label, score in pairs if (score >= threshold) != label)

    return min(roc_curve(y_true, scores)[2], key=bill)
