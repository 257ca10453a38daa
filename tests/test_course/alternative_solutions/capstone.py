"""A right answer with lists and the standard library."""

from itertools import cycle
from statistics import fmean, variance


def make_folds(y, k):
    fold_cycle, folds = cycle(reversed(range(k))), [None] * len(y)
    for label in sorted(set(y), reverse=True):
        for i in range(len(y)):
            if y[i] == label:
                folds[i] = next(fold_cycle)
    return folds


def cross_validate(classifier, metric, X, y, folds):
    def score(fold):
        test = [i for i in range(len(y)) if folds[i] == fold]
        train = [i for i in reversed(range(len(y))) if i not in test]
        guesses = classifier([X[i] for i in train], [y[i] for i in train], [X[i] for i in test])
        return metric([y[i] for i in test], guesses)

    return tuple(map(score, sorted(set(folds))))


def summarise(scores):
    return fmean(scores), (variance(map(float, scores)) / len(scores)) ** 0.5


def head_to_head(first, second):
    wins = sum(a - b >= 1e-9 for a, b in zip(first, second, strict=True))
    losses = sum(b - a >= 1e-9 for a, b in zip(first, second, strict=True))
    return [wins, len(first) - wins - losses, losses]


def rank(scores_by_name, higher_is_better):
    return sorted(scores_by_name, key=lambda name: fmean(scores_by_name[name]) * (-1 if higher_is_better else 1))


def disagreements(y_true, first, second):
    rows = list(zip(y_true, first, second, strict=True))
    return sum(a == truth != b for truth, a, b in rows), sum(b == truth != a for truth, a, b in rows)
