"""Data preparation: sample data, label extraction, train/test splits and feature scaling. Rows are samples."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference._validation import (
    FloatArray,
    Seed,
    as_binary_mask,
    as_flat_array,
    as_label_array,
    as_matrix,
    require_positive_int,
    require_same_length,
)

SAMPLE_WEIGHTS = (0.17, 0.22, 0.0, 0.36, 0.27)


class Split(NamedTuple):
    """Training samples and held-out test samples."""

    X_train: FloatArray
    X_test: FloatArray
    y_train: NDArray[Any]
    y_test: NDArray[Any]


class Scaler(NamedTuple):
    """x ↦ (x − offset) / scale in each column. Create it from the training rows and call it on any rows."""

    offset: FloatArray
    scale: FloatArray

    def __call__(self, X: ArrayLike) -> FloatArray:
        rows = as_matrix(X, "X")
        if rows.shape[1] != len(self.scale):
            raise ValueError(f"X has {rows.shape[1]} columns. Give the {len(self.scale)} that the scaler was made for.")
        return (rows - self.offset) / self.scale


def sample_data(rows: int = 10_000, seed: Seed = 0) -> FloatArray:
    """Return a table of five random 0/1 features followed by the label SAMPLE_WEIGHTS · x > 0.5.

    Each row is paired with its complement, which has the other label, so the prior is exactly 0.5 if `rows` is even.
    """
    rng = np.random.default_rng(seed)
    half_rows = rng.integers(0, 2, ((require_positive_int(rows, "rows") + 1) // 2, len(SAMPLE_WEIGHTS)))
    X = rng.permutation(np.vstack([half_rows, 1 - half_rows]))[:rows]
    return np.column_stack([X, X @ SAMPLE_WEIGHTS > 0.5]).astype(np.float64)


def split_labels(table: ArrayLike, column: int = -1) -> tuple[FloatArray, FloatArray]:
    """Return copies of the features X, which are all columns but `column`, and of the labels y."""
    values = as_matrix(table, "table")
    column_count = values.shape[1]
    if column_count < 2:
        raise ValueError("table has one column. Give at least one feature beside the label.")
    if not -column_count <= column < column_count:
        raise ValueError(f"table has no column {column}. Give one from 0 to {column_count - 1}.")
    return np.delete(values, column, axis=1), values[:, column].copy()


def transpose(table: ArrayLike) -> FloatArray:
    """Return a copy T with T[j, i] = table[i, j]: one row per feature."""
    return as_matrix(table, "table").T.copy()


def prior(y: ArrayLike) -> float:
    """Return P(y = 1): the fraction of the 0/1 labels that are 1."""
    return float(as_binary_mask(y, "y").mean())


def baseline_accuracy(y: ArrayLike) -> float:
    """Return the accuracy of always predicting the most frequent label: max(prior, 1 − prior) for two classes."""
    labels = as_label_array(y, "y")
    return int(np.unique_counts(labels).counts.max()) / len(labels)


def train_test_split(
    X: ArrayLike, y: ArrayLike, test_share: float = 0.25, *, seed: Seed = 0, stratify: bool = True
) -> Split:
    """Shuffle and hold out round(test_share · n) samples. With `stratify`, each class contributes its share ± 1."""
    features, targets = as_matrix(X, "X"), as_flat_array(y, "y")
    require_same_length(X=features, y=targets)
    n = len(targets)
    if not (0 < test_share < 1 and 0 < (test_count := round(test_share * n)) < n):
        raise ValueError(
            f"test_share is {test_share}, which leaves the training or test set empty for {n} rows. "
            "Change it, or give more rows."
        )
    order = np.random.default_rng(seed).permutation(n)
    # Test rows are taken at evenly spaced positions. If those are sorted by class, each class contributes its share.
    positions = as_label_array(y, "y")[order].argsort(kind="stable") if stratify else np.arange(n)
    is_test = np.zeros(n, dtype=bool)
    is_test[positions[(2 * np.arange(test_count) + 1) * n // (2 * test_count)]] = True
    train_indices, test_indices = order[~is_test], order[is_test]
    return Split(features[train_indices], features[test_indices], targets[train_indices], targets[test_indices])


def standard_scaler(X_train: ArrayLike) -> Scaler:
    """Return the scaler (x − mean) / standard deviation, fitted to `X_train`. A constant column is only shifted."""
    rows = as_matrix(X_train, "X_train")
    # Rounding can give a constant column a tiny standard deviation, so it is detected by its range.
    return Scaler(rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0))


def min_max_scaler(X_train: ArrayLike) -> Scaler:
    """Return the scaler (x − min) / (max − min), fitted to `X_train`. A constant column is only shifted."""
    rows = as_matrix(X_train, "X_train")
    ranges = np.ptp(rows, axis=0)
    return Scaler(rows.min(axis=0), np.where(ranges > 0, ranges, 1.0))
