"""A right answer without numpy."""

from collections import Counter


def confusion_counts(y_true, y_pred):
    seen = Counter((int(truth), int(guess)) for truth, guess in zip(y_true, y_pred, strict=True))
    return [seen[1, 1], seen[0, 1], seen[1, 0], seen[0, 0]]


def share(flags):
    return sum(flags) / len(flags) if flags else 0


def accuracy(y_true, y_pred):
    return share([truth == guess for truth, guess in zip(y_true, y_pred, strict=True)])


def precision(y_true, y_pred):
    return share([truth == 1 for truth, guess in zip(y_true, y_pred, strict=True) if guess == 1])


def recall(y_true, y_pred):
    return precision(y_pred, y_true)


def f1(y_true, y_pred):
    try:
        return 2 / (1 / float(precision(y_true, y_pred)) + 1 / float(recall(y_true, y_pred)))
    except ZeroDivisionError:
        return 0.0


def specificity(y_true, y_pred):
    return recall([1 - truth for truth in y_true], [1 - guess for guess in y_pred])
