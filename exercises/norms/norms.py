"""Measure how far predictions are from the truth, and choose a line by that measure."""

import math

import numpy as np


def l1(y, predicted):
    """The L1 norm of the errors."""
    errors = np.ravel(y) - np.ravel(predicted)
    sizes = np.abs(errors)
    return float(np.linalg.norm(sizes))


def l2(y, predicted):
    """The L2 norm of the errors."""
    errors = np.ravel(y) - np.ravel(predicted)
    squares = errors**2
    return float(np.sqrt(np.sum(squares)))


def mae(y, predicted):
    """The MAE of the predictions."""
    errors = np.ravel(y) - np.ravel(predicted)
    total = np.abs(errors).sum()
    return float(total / len(errors))


def rmse(y, predicted):
    """The RMSE of the predictions."""
    errors = np.ravel(y) - np.ravel(predicted)
    squared_error = np.sum(errors**2)
    return math.sqrt(squared_error)


def l1_penalty(weights, strength):
    """The L1 penalty of a model. `weights` is flat or a single row."""
    penalised = np.asarray(weights)
    size = np.sum(np.abs(penalised))
    return float(strength * size)


def l1_penalty_gradient(weights, strength):
    """The gradient of the L1 penalty, as a flat array with one entry per weight."""
    values = np.ravel(weights)
    slopes = np.sign(values)
    slopes[0] = 0
    return strength * slopes


def best_line(x, y, lines, norm):
    """The (slope, intercept) pair in `lines` that fits best under `norm(y, predicted)`."""
    inputs = np.asfarray(x)
    distances = []
    for slope, intercept in lines:
        predicted = slope * inputs + intercept
        distances.append(norm(y, predicted))
    winner = np.argmin(distances)
    return lines[winner]
