"""Distances between predictions ŷ and targets y.

Lecture notes often call L2 "RMSE". They differ by a factor of √n, so they prefer the same model but are not the same
number. L1 and MAE differ likewise, by n.

>>> l1([3, 0], [0, 4]), l2([3, 0], [0, 4])
(7.0, 5.0)
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from reference import _validation
from reference._validation import FloatArray


def l1(y: ArrayLike, predicted: ArrayLike) -> float:
    """Return L1 = Σ|y − ŷ|."""
    return float(np.abs(_compute_residuals(y, predicted)).sum())


def l2(y: ArrayLike, predicted: ArrayLike) -> float:
    """Return L2 = √Σ(y − ŷ)²."""
    residuals = _compute_residuals(y, predicted)
    scale = float(np.abs(residuals).max()) or 1.0  # divided out, so that the squares neither overflow nor underflow
    return scale * math.sqrt(np.square(residuals / scale).sum())


def mae(y: ArrayLike, predicted: ArrayLike) -> float:
    """Return the mean absolute error: MAE = L1 / n."""
    return l1(y, predicted) / np.size(y)


def rmse(y: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root mean squared error: RMSE = L2 / √n."""
    return l2(y, predicted) / math.sqrt(np.size(y))


def _compute_residuals(y: ArrayLike, predicted: ArrayLike) -> FloatArray:
    targets, predictions = _validation.as_vector(y, "y"), _validation.as_vector(predicted, "predicted")
    _validation.require_same_length(y=targets, predicted=predictions)
    return targets - predictions
