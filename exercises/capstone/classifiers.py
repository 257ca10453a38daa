"""The two classifiers that the capstone compares, with two metrics and a data set. There is nothing to repair here."""

import numpy as np


def perceptron(X_train, y_train, X_test):
    """Ten epochs of the perceptron rule. It moves only after a wrong answer."""
    rows = _add_ones(X_train)
    model = np.zeros(rows.shape[1])
    # Sorted and then shuffled, so that the result does not depend on the order in which the rows were given.
    order = np.random.RandomState(0).permutation(np.lexsort(rows.T))
    for _ in range(10):
        for index in order:
            model += (y_train[index] - int(rows[index] @ model > 0)) * rows[index]
    return (_add_ones(X_test) @ model > 0).astype(int)


def logistic_regression(X_train, y_train, X_test):
    """200 steps of gradient descent on the log loss. Every row pulls a little at every step."""
    rows = _add_ones(X_train)
    model = np.zeros(rows.shape[1])
    for _ in range(200):
        chances = (1 + np.tanh(rows @ model / 2)) / 2  # equal to the sigmoid
        model += np.mean((y_train - chances)[:, None] * rows, axis=0)
    return (_add_ones(X_test) @ model > 0).astype(int)


CLASSIFIERS = {"perceptron": perceptron, "logistic regression": logistic_regression}


def measure_accuracy(y_true, y_pred):
    return float(np.equal(y_true, y_pred).mean())


def measure_recall(y_true, y_pred):
    return float(np.compress(y_true, y_pred).mean())


def make_patients(seed=1):
    """Generate two measurements of 100 patients, 30 of them ill. The classes overlap, so no line separates them."""
    rng = np.random.RandomState(seed)  # unlike `default_rng`, it gives the same numbers in every NumPy
    y = rng.permutation([0] * 70 + [1] * 30)
    return rng.normal(size=(100, 2)) + 1.2 * y[:, None], y


def _add_ones(X):
    return np.column_stack([X, np.ones(len(X))])
