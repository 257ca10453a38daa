"""Measure a classifier that answers 0 or 1. The README states the conventions."""

import numpy as np


def confusion_counts(y_true, y_pred):
    """Count the four outcomes, and return them in the order tp, fp, fn, tn."""
    actual = np.asarray(y_true) == 1
    predicted = np.asarray(y_pred) == 1
    tp = int(np.sum(actual & predicted))
    fp = int(np.sum(~actual & predicted))
    fn = int(np.sum(actual & ~predicted))
    tn = int(np.sum(~actual & ~predicted))
    return tp, fp, fn, tn


def accuracy(y_true, y_pred):
    """The accuracy of the predictions, from 0.0 to 1.0."""
    tp, fp, fn, tn = confusion_counts(y_true, y_pred)
    correct = tp + tn
    total = tp + fp + fn + tn
    return correct / total


def precision(y_true, y_pred):
    """The precision of the predictions, or 0.0 where it is undefined."""
    tp, fp, fn, tn = confusion_counts(y_true, y_pred)
    hits = tp
    considered = tp + fp
    if considered == 0:
        return 0.0
    return hits / considered


def recall(y_true, y_pred):
    """The recall of the predictions, or 0.0 where it is undefined."""
    tp, fp, fn, tn = confusion_counts(y_true, y_pred)
    found = tp
    relevant = tp + fn
    if relevant == 0:
        return 0.0
    return found / relevant


def f1(y_true, y_pred):
    """The F1 score of the predictions, or 0.0 where it is undefined."""
    tp, fp, fn, tn = confusion_counts(y_true, y_pred)
    if tp == 0:
        return 0.0
    purity = tp / (tp + fp)
    coverage = tp / (tp + fn)
    return 2 * purity * coverage / (purity + coverage)


def specificity(y_true, y_pred):
    """The specificity of the predictions, or 0.0 where it is undefined."""
    tp, fp, fn, tn = confusion_counts(y_true, y_pred)
    cleared = tn
    candidates = tn + fp
    if candidates == 0:
        return 0.0
    return cleared / candidates
