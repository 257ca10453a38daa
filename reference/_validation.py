"""Input validation for the whole library. Each function raises ValueError with the argument's `name` and the remedy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Seed = int | np.random.Generator  # `np.random.default_rng` accepts either


def as_nonempty_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """Convert `values` to a nonempty array of any shape and dtype."""
    if isinstance(values, np.ma.MaskedArray) and np.any(values.mask):
        raise ValueError(f"{name} has masked values. Drop or fill them first.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths. Give every row the same number of values.") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty. Give at least one value.")
    return array


def as_flat_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """Convert `values` to a 1-D array. A single row or column is flattened, to prevent broadcasting to a square."""
    array = as_nonempty_array(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 2 and 1 in array.shape:
        return array.ravel()
    raise ValueError(f"{name} has shape {array.shape}. Give a flat sequence, with one value per sample.")


def as_finite_array(values: ArrayLike, name: str) -> FloatArray:
    """Convert `values` to a float array with no NaN or infinity. The result may alias `values`: do not modify it."""
    array = as_nonempty_array(values, name)
    if array.dtype == object:
        array = np.array(array.tolist())
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds values that are not real numbers. Convert or drop them first.")
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise ValueError(f"{name} holds NaN or infinity. Drop or fill those values first.")
    return array.astype(np.float64, copy=False)


def as_vector(values: ArrayLike, name: str) -> FloatArray:
    """Convert `values` to a 1-D array of finite floats."""
    return as_finite_array(as_flat_array(values, name), name)


def as_matrix(values: ArrayLike, name: str) -> FloatArray:
    """Convert `values` to a 2-D array of finite floats."""
    array = as_finite_array(values, name)
    if array.ndim != 2:
        raise ValueError(f"{name} has shape {array.shape}. Give a table, with one row per sample.")
    return array


def as_binary_mask(values: ArrayLike, name: str) -> BoolArray:
    """Convert 0/1 labels to a 1-D boolean mask of the positives."""
    array = as_flat_array(values, name)
    positives: BoolArray = array == 1
    if np.count_nonzero(positives) + np.count_nonzero(array == 0) != len(array):
        invalid_label = array[~positives & (array != 0)][:1].tolist()[0]
        raise ValueError(f"{name} holds {invalid_label!r}. Give labels that are 0 or 1.")
    return positives


def as_label_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """Convert class labels to a 1-D array of either strings or 64-bit integers."""
    array = as_flat_array(values, name)
    if array.dtype.kind in "biu":
        return array.astype(np.int64, copy=False)
    if array.dtype.kind in "OTU":
        # Inspect the original values: in a string array, NumPy would convert NaN to the label "nan".
        value_types = set(map(type, np.asarray(values, dtype=object).flat))
        text_flags = {issubclass(value_type, str) for value_type in value_types}
        if text_flags == {True}:
            return np.array(array.tolist())
        if True in text_flags:
            raise ValueError(f"{name} mixes text with numbers or missing values. Give labels of one kind.")
    numbers = as_finite_array(array, name)
    if (numbers != np.trunc(numbers)).any() or np.abs(numbers).max() > 2**53:
        raise ValueError(f"{name} holds numbers that are not class labels. Turn scores into labels with a threshold.")
    return numbers.astype(np.int64)


def require_same_length(**arrays: NDArray[Any]) -> None:
    """Raise ValueError unless all `arrays` have the same length."""
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"The lengths differ: {lengths}. Give one entry per sample in each.")


def as_dataset(X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, BoolArray]:
    """Return the feature matrix, with one row per sample, and the mask of the rows labeled 1."""
    features, positives = as_matrix(X, "X"), as_binary_mask(y, "y")
    require_same_length(X=features, y=positives)
    return features, positives


def require_positive(value: float, name: str) -> float:
    """Return `value`, which must be finite and greater than 0."""
    if not 0 < value < np.inf:
        raise ValueError(f"{name} is {value}. Give a finite number above 0.")
    return value


def require_positive_int(value: int, name: str) -> int:
    """Return `value`, which must be an integer of at least 1."""
    if not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} is {value!r}. Give a whole number of at least 1.")
    return int(value)
