"""Classification metrics. Every ratio is computed from the confusion matrix, and an undefined ratio is 0.0.

Labels are integers or strings. `average` chooses what a ratio describes:

    "binary"     the class `positive` against the one other class
    "per-class"  each class against the rest, in the order of `classes`
    "macro"      the unweighted mean of the per-class values
    "weighted"   their mean, weighted by each class's true samples
    "micro"      the ratio of the counts summed over the classes
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference._validation import FloatArray, IntArray, as_label_array, require_same_length

Average = Literal["binary", "per-class", "macro", "weighted", "micro"]
Label = int | str
MAX_CLASSES = 5_000  # the matrix grows with the square of this
_MAX_DIRECT_INDEX_RANGE = 256  # integer labels within this range index the matrix directly, without sorting


class Counts(NamedTuple):
    """True and false positives, false and true negatives."""

    tp: int
    fp: int
    fn: int
    tn: int


def classes(y_true: ArrayLike, y_pred: ArrayLike) -> list[Label]:
    """Return the sorted labels that occur in either argument: the order of the matrix's rows and columns."""
    return _compute_confusion_matrix(y_true, y_pred)[0]


def confusion_matrix(y_true: ArrayLike, y_pred: ArrayLike) -> IntArray:
    """Return M, where M[i, j] is the number of samples of class i that were predicted as class j."""
    return _compute_confusion_matrix(y_true, y_pred)[1]


def confusion_counts(y_true: ArrayLike, y_pred: ArrayLike, *, positive: Label = 1) -> Counts:
    """Return tp, fp, fn and tn for a binary problem."""
    labels, matrix = _compute_confusion_matrix(y_true, y_pred)
    if len({*labels, positive}) > 2 or isinstance(positive, str) != isinstance(labels[0], str):
        raise ValueError(
            f"Expected the label {positive!r} and at most one other, but found {labels[:10]}. "
            'Name the positive class with `positive`, or give a ratio an `average` such as "macro".'
        )
    counts = {
        (actual == positive, predicted == positive): count
        for actual, row in zip(labels, matrix.tolist(), strict=True)
        for predicted, count in zip(labels, row, strict=True)
    }
    return Counts(*(counts.get(key, 0) for key in [(True, True), (False, True), (True, False), (False, False)]))


def accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return correct / n, which for two classes is (tp + tn) / n."""
    actual, predicted = _validate_labels(y_true, y_pred)
    return int(np.count_nonzero(actual == predicted)) / len(actual)


def error_rate(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return 1 − accuracy."""
    return 1 - accuracy(y_true, y_pred)


def precision(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: Average = "binary", positive: Label = 1
) -> float | FloatArray:
    """Return tp / (tp + fp): the fraction of predicted positives that are correct."""
    return _compute_ratio(lambda tp, fp, fn, tn: (tp, tp + fp), y_true, y_pred, average, positive)


def recall(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: Average = "binary", positive: Label = 1
) -> float | FloatArray:
    """Return tp / (tp + fn): the fraction of actual positives that are predicted positive. Also called sensitivity."""
    return _compute_ratio(lambda tp, fp, fn, tn: (tp, tp + fn), y_true, y_pred, average, positive)


sensitivity = recall


def specificity(
    y_true: ArrayLike, y_pred: ArrayLike, *, average: Average = "binary", positive: Label = 1
) -> float | FloatArray:
    """Return tn / (tn + fp): the fraction of actual negatives that are predicted negative."""
    return _compute_ratio(lambda tp, fp, fn, tn: (tn, tn + fp), y_true, y_pred, average, positive)


def f1(y_true: ArrayLike, y_pred: ArrayLike, *, average: Average = "binary", positive: Label = 1) -> float | FloatArray:
    """Return 2·tp / (2·tp + fp + fn): the harmonic mean of precision and recall."""
    return _compute_ratio(lambda tp, fp, fn, tn: (2 * tp, 2 * tp + fp + fn), y_true, y_pred, average, positive)


def _compute_ratio(
    formula: Callable[..., tuple[Any, Any]], y_true: ArrayLike, y_pred: ArrayLike, average: Average, positive: Label
) -> float | FloatArray:
    """Evaluate `formula`, which maps (tp, fp, fn, tn) to (numerator, denominator), and apply `average`."""
    if average == "binary":
        return float(_divide_or_zero(*formula(*confusion_counts(y_true, y_pred, positive=positive))))
    if average not in get_args(Average):
        raise ValueError(f"average is {average!r}. Give one of {', '.join(get_args(Average))}.")
    matrix = confusion_matrix(y_true, y_pred)
    actual_totals, predicted_totals = matrix.sum(axis=1), matrix.sum(axis=0)
    tp = matrix.diagonal()
    fp = predicted_totals - tp
    fn = actual_totals - tp
    tn = actual_totals.sum() - actual_totals - predicted_totals + tp
    numerator, denominator = formula(tp, fp, fn, tn)
    if average == "micro":
        return float(_divide_or_zero(numerator.sum(), denominator.sum()))
    class_ratios = _divide_or_zero(numerator, denominator)
    if average == "per-class":
        return class_ratios
    return float(np.average(class_ratios, weights=actual_totals if average == "weighted" else None))


def _divide_or_zero(numerator: IntArray, denominator: IntArray) -> FloatArray:
    """Divide, with 0 / 0 = 0.0. The denominator includes the numerator, so no other division by 0 occurs."""
    ratio: FloatArray = numerator / (denominator + (denominator == 0))
    return ratio


def _validate_labels(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    actual, predicted = as_label_array(y_true, "y_true"), as_label_array(y_pred, "y_pred")
    require_same_length(y_true=actual, y_pred=predicted)
    if actual.dtype.kind != predicted.dtype.kind:
        raise ValueError("One of y_true and y_pred holds text and the other numbers. Give both the same kind of label.")
    return actual, predicted


def _compute_confusion_matrix(y_true: ArrayLike, y_pred: ArrayLike) -> tuple[list[Label], IntArray]:
    """Return the classes and their confusion matrix, counting all (actual, predicted) pairs in one pass."""
    labels, cell_indices = _compute_cell_indices(*_validate_labels(y_true, y_pred))
    size = len(labels)
    matrix = np.bincount(cell_indices, minlength=size * size).reshape(size, size)
    present_indices = np.flatnonzero((matrix + matrix.T).any(axis=0))
    return labels[present_indices].tolist(), matrix.take(present_indices, axis=0).take(present_indices, axis=1)


def _compute_cell_indices(actual: NDArray[Any], predicted: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    """Return a sorted superset of the labels, and each sample's index in their flattened confusion matrix."""
    if actual.dtype.kind == "i":
        low, high = int(min(actual.min(), predicted.min())), int(max(actual.max(), predicted.max()))
        if (size := high - low + 1) <= _MAX_DIRECT_INDEX_RANGE:
            return low + np.arange(size), (actual - low) * size + predicted - low
    labels = np.union1d(actual, predicted)
    if len(labels) > MAX_CLASSES:
        raise ValueError(f"There are {len(labels):,} classes and the limit is {MAX_CLASSES:,}. Give class labels.")
    return labels, labels.searchsorted(actual) * len(labels) + labels.searchsorted(predicted)
