"""Compare classifiers fairly. The README states the conventions."""

import numpy as np


def make_folds(y, k):
    """For each sample, the number of the fold in which it is tested."""
    by_class = np.argsort(y, kind="stable")
    folds = np.zeros(len(y), dtype=int)
    folds[by_class] = np.arange(len(y)) % k
    return folds


def cross_validate(classifier, metric, X, y, folds):
    """The classifier's score on each fold."""
    features, labels = np.asarray(X), np.asarray(y)
    scores = []
    for fold in range(max(folds) + 1):
        testing = np.asarray(folds) == fold
        training = ~testing
        predictions = classifier(features[training], labels[training], features[testing])
        scores.append(metric(labels[testing], predictions))
    return scores


def summarise(scores):
    """The mean of the scores and its standard error."""
    results = np.asarray(scores, dtype=float)
    spread = results.std(ddof=1)
    return results.mean(), spread / np.sqrt(len(results))


def head_to_head(first, second):
    """The first classifier's wins, draws and losses against the second."""
    margins = np.asarray(first) - np.asarray(second)
    drawn = np.abs(margins) < 1e-9
    wins = np.sum(~drawn & (margins > 0))
    losses = np.sum(~drawn & (margins < 0))
    return wins, np.sum(drawn), losses


def rank(scores_by_name, higher_is_better):
    """The classifiers' names, from the best to the worst."""
    merit = {name: np.mean(scores) for name, scores in scores_by_name.items()}
    return sorted(merit, key=merit.get, reverse=higher_is_better)


def disagreements(y_true, first, second):
    """How many samples only the first classifier got right, and how many only the second."""
    first_right = np.asarray(first) == np.asarray(y_true)
    second_right = np.asarray(second) == np.asarray(y_true)
    only_first = np.sum(first_right & ~second_right)
    only_second = np.sum(second_right & ~first_right)
    return only_first, only_second
