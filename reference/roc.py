"""ROC curves and AUC. A sample is predicted positive when its score ≥ the threshold."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference._validation import BoolArray, FloatArray, IntArray, as_binary_mask, as_vector, require_same_length


class Curve(NamedTuple):
    """The false and true positive rates at each threshold, from the highest threshold down."""

    fpr: FloatArray
    tpr: FloatArray
    thresholds: FloatArray


def roc_curve(y_true: ArrayLike, scores: ArrayLike) -> Curve:
    """Return fpr = fp / negatives and tpr = tp / positives: (0, 0) at infinity, then one point per distinct score."""
    fp, tp, sorted_scores = _count_at_thresholds(y_true, scores)
    return Curve(fp / fp[-1], tp / tp[-1], sorted_scores[fp + tp])


def auc(fpr: ArrayLike, tpr: ArrayLike) -> float:
    """Return the area Σ (xᵢ₊₁ − xᵢ)·(yᵢ + yᵢ₊₁) / 2 under a curve whose points are in ascending or descending order."""
    x, y = as_vector(fpr, "fpr"), as_vector(tpr, "tpr")
    require_same_length(fpr=x, tpr=y)
    if len(x) < 2:
        raise ValueError("One point has no area under it. Give at least two.")
    if x[0] > x[-1]:
        x, y = x[::-1], y[::-1]
    if (x[1:] < x[:-1]).any():
        raise ValueError("fpr both rises and falls. Give the points in their order along the curve.")
    return _integrate_trapezoids(x, y)


def roc_auc(y_true: ArrayLike, scores: ArrayLike) -> float:
    """Return the area under the ROC curve: P(a positive scores above a negative) + P(they tie) / 2."""
    fp, tp = _count_at_thresholds(y_true, scores)[:2]
    return _integrate_trapezoids(fp, tp) / (int(fp[-1]) * int(tp[-1]))


def best_threshold(y_true: ArrayLike, scores: ArrayLike, fp_cost: float = 1.0, fn_cost: float = 1.0) -> float:
    """Return the curve's threshold that minimizes fp_cost·fp + fn_cost·fn, or the highest of those that tie."""
    if as_vector([fp_cost, fn_cost], "A cost").min() < 0:
        raise ValueError(f"The costs are {fp_cost} and {fn_cost}. Give costs of 0 or more.")
    fp, tp, sorted_scores = _count_at_thresholds(y_true, scores)
    costs = float(fp_cost) * fp + float(fn_cost) * (tp[-1] - tp)
    is_minimal = costs <= costs.min() * (1 + 1e-12)  # 3 × 0.1 ties with 0.3, despite rounding
    return float(sorted_scores[(fp + tp)[is_minimal.argmax()]])


def _integrate_trapezoids(x: FloatArray | IntArray, y: FloatArray | IntArray) -> float:
    widths = x[1:] - x[:-1]
    return float(widths @ y[1:] + widths @ y[:-1]) / 2


def _count_at_thresholds(y_true: ArrayLike, scores: ArrayLike) -> tuple[IntArray, IntArray, FloatArray]:
    """Return fp and tp at each threshold, and the sorted scores, in which that threshold has index fp + tp.

    Only this function handles ties. It works in place, because allocation costs more than the arithmetic.
    """
    sorted_scores, is_positive = _sort_by_score(y_true, scores)
    is_last_of_tie = np.empty_like(is_positive)
    np.not_equal(sorted_scores[1:], sorted_scores[:-1], out=is_last_of_tie[:-1])
    is_last_of_tie[-1] = True
    tp = is_positive.astype(np.int64)
    tp = np.add.accumulate(tp, out=tp)[is_last_of_tie]
    fp = is_last_of_tie.nonzero()[0]
    fp -= tp
    return fp, tp, sorted_scores


def _sort_by_score(y_true: ArrayLike, scores: ArrayLike) -> tuple[FloatArray, BoolArray]:
    """Return infinity followed by the scores in descending order, and a mask of those that belong to positives."""
    positives, values = as_binary_mask(y_true, "y_true"), as_vector(scores, "scores")
    require_same_length(y_true=positives, scores=values)
    positive_count = np.count_nonzero(positives)
    if positive_count in (0, len(values)):
        raise ValueError("y_true holds only one class, so there is no ROC curve. Give both positives and negatives.")
    # Sorting values is several times faster than argsort. So each class is sorted separately, and the stable
    # argsort only has to merge two runs.
    runs = np.empty(len(values) + 1)
    runs[-1] = np.inf
    for run, class_mask in (runs[:positive_count], positives), (runs[positive_count:-1], ~positives):
        values.take(class_mask.nonzero()[0], out=run, mode="clip").sort()  # any other mode writes through a copy
    order = runs.argsort(kind="stable")
    return runs.take(order)[::-1], (order < positive_count)[::-1]
