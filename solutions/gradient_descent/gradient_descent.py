"""Follow the slope of the loss downhill: exactly, by mini-batch, or with added noise."""

import math

import numpy as np


def numerical_gradient(loss, point, h=1e-5):
    """An estimate of the gradient of `loss` at `point`, by central differences."""
    slopes = np.zeros(len(point))
    for axis, direction in enumerate(np.eye(len(point))):
        ahead = loss(point + h * direction)
        behind = loss(point - h * direction)
        slopes[axis] = (ahead - behind) / (2 * h)
    return slopes


def squared_error_gradient(weights, X, y):
    """The gradient of a linear model's loss on these rows."""
    features = np.asarray(X)
    predicted = features @ weights
    errors = predicted - y
    return errors @ features / len(errors)


def descend(gradient, start, rate, max_steps, tolerance):
    """Run gradient descent. Return the final point and the number of steps taken."""
    point = np.zeros(len(start)) + start
    for steps in range(max_steps):
        slope = np.asarray(gradient(point))
        steepest = np.max(np.abs(slope))
        if steepest <= tolerance:
            return point, steps
        point -= rate * slope
    return point, max_steps


def batches(rows, size, rng):
    """The mini-batches of one epoch over `rows` rows, each an array of row numbers."""
    order = rng.permutation(rows)
    count = math.ceil(rows / size)
    return [order[number * size : (number + 1) * size] for number in range(count)]


def sgd_epoch(batch_gradient, weights, epoch, rate):
    """The weights after the batches in `epoch`."""
    current = np.asarray(weights)
    for batch in epoch:
        slope = np.asarray(batch_gradient(current, batch))
        current = current - rate * slope
    return current


def noisy_step(point, slope, rate, noise, rng):
    """One step of gradient descent with added noise, where `slope` is the gradient at `point`."""
    downhill = point - rate * np.asarray(slope)
    jitter = noise * rng.standard_normal(len(point))
    return downhill + jitter
