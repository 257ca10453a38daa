"""Measure a classifier that chooses among several classes. The README states the conventions."""

from statistics import harmonic_mean

import numpy as np


def confusion_matrix(y_true, y_pred, classes):
    """The confusion matrix, with its rows and columns in the order of `classes`."""
    position = {label: index for index, label in enumerate(classes)}
    rows = [position[label] for label in y_true]
    columns = [position[label] for label in y_pred]
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (rows, columns), 1)
    return counts


def one_vs_rest(matrix, k):
    """tp, fp, fn, tn, with the class at position k as the positive one."""
    cells = np.asarray(matrix)
    hits = cells[k, k]
    false_alarms = cells[:, k].sum() - hits
    misses = cells[k, :].sum() - hits
    rejections = cells.sum() - hits - false_alarms - misses
    return hits, false_alarms, misses, rejections


def as_shares(matrix):
    """For each true class, how its samples were shared out among the predictions."""
    table = np.asarray(matrix, dtype=float)
    totals = table.sum(axis=1, keepdims=True)
    return table / np.maximum(totals, 1)


def macro_f1(precisions, recalls):
    """Macro F1, from the precision and the recall of each class."""
    scores = [harmonic_mean(pair) for pair in zip(precisions, recalls, strict=True)]
    return np.mean(scores)


def weighted_average(values, matrix):
    """The weighted average of one value per class."""
    support = np.sum(matrix, axis=1)
    return np.dot(values, support) / np.sum(support)


def micro_average(metric, class_counts):
    """The micro average of `metric(tp, fp, fn, tn)`, from the four counts of each class."""
    pooled = np.sum(class_counts, axis=0)
    return metric(*pooled)
