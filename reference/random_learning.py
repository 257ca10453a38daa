"""Random learning: sample weight vectors at random and keep the most accurate."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference._validation import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_dataset,
    as_matrix,
    as_vector,
    require_positive_int,
)

MAX_TRIALS = 500_000  # the sample data needs about 30,000 on average
_THRESHOLD = 0.5 + 1e-12  # 0.1 + 0.2 + 0.2 is not above 0.5, in whichever order it is rounded
_MAX_BATCH_ELEMENTS = 2**15  # trials × rows per batch: small enough to fit in the CPU cache


class Learned(NamedTuple):
    """The baseline accuracy, the best weights, their accuracy, and the number of trials."""

    baseline: float
    weights: FloatArray
    accuracy: float
    trials: int


def predict(weights: ArrayLike, X: ArrayLike) -> IntArray:
    """Return 1 for each row x with w · x > 0.5, otherwise 0."""
    w, rows = as_vector(weights, "weights"), as_matrix(X, "X")
    if len(w) != rows.shape[1]:
        raise ValueError(f"There are {len(w)} weights and X has {rows.shape[1]} columns. Give one weight per column.")
    return (rows @ w > _THRESHOLD).astype(np.int64)


def train(X: ArrayLike, y: ArrayLike, *, seed: Seed = 0, max_trials: int = MAX_TRIALS) -> Learned:
    """Try weights uniform on [0, 1], rounded to two decimals. Keep the first of the best, and stop at accuracy 1.

    The result equals that of a sequential loop, but trials are evaluated in batches and identical rows only once:
    correct = negatives + Σ over the distinct rows predicted 1 of (their positives − their negatives).
    """
    features, positives = as_dataset(X, y)
    require_positive_int(max_trials, "max_trials")
    rng = np.random.default_rng(seed)
    rows, net_positives = _group_identical_rows(features, positives)
    n = len(positives)
    negative_count = int(np.count_nonzero(~positives))
    batch_size = max(1, _MAX_BATCH_ELEMENTS // max(rows.shape))
    best_weights, best_correct_count = np.zeros(0), -1
    trial_count = max_trials
    for batch_start in range(0, max_trials, batch_size):
        candidates = rng.random((min(batch_size, max_trials - batch_start), rows.shape[1])).round(2)
        correct_counts = negative_count + net_positives @ (rows @ candidates.T > _THRESHOLD)
        best_index = int(correct_counts.argmax())
        if correct_counts[best_index] > best_correct_count:
            best_weights, best_correct_count = candidates[best_index].copy(), int(correct_counts[best_index])
        if best_correct_count == n:
            trial_count = batch_start + best_index + 1
            break
    baseline = max(negative_count, n - negative_count) / n
    return Learned(baseline, best_weights, best_correct_count / n, trial_count)


def _group_identical_rows(features: FloatArray, positives: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Return the distinct rows, and for each the number of positive samples minus the number of negative ones."""
    order = np.lexsort(features.T)  # several times faster than np.unique along an axis
    sorted_rows = features.take(order, axis=0)
    group_starts = np.append(True, (sorted_rows[1:] != sorted_rows[:-1]).any(axis=1)).nonzero()[0]
    return sorted_rows[group_starts], np.add.reduceat(2.0 * positives[order] - 1, group_starts)
