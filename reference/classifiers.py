"""Two linear classifiers: the perceptron and logistic regression. Rows are samples, and labels are 0 or 1.

>>> LogisticRegression().fit([[1], [2], [3], [4]], [0, 0, 1, 1]).predict([[0], [5]])
array([0, 1])
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from reference import _validation
from reference._validation import BoolArray, FloatArray, IntArray, Seed
from reference.stopping import Result, Stop, Visit, follow

ClassWeights = tuple[float, float] | Literal["balanced"]  # the weights of class 0 and class 1


def sigmoid(z: ArrayLike) -> FloatArray:
    """Return σ(z) = 1 / (1 + e⁻ᶻ), computed as exp(−log(e⁰ + e⁻ᶻ)), which cannot overflow."""
    probabilities: FloatArray = np.exp(-np.logaddexp(0, -_validation.as_finite_array(z, "z")))
    return probabilities


def row_weights(y: ArrayLike, class_weights: ClassWeights) -> FloatArray:
    """Return the class weight cᵢ of each row. "balanced" gives class k the weight n / 2nₖ."""
    positives = _validation.as_binary_mask(y, "y")
    if isinstance(class_weights, str) and class_weights == "balanced":
        weight_by_class = len(positives) / (2 * np.bincount(positives, minlength=2).clip(min=1))
    elif (
        np.shape(class_weights) != (2,)
        or (weight_by_class := _validation.as_vector(class_weights, "class_weights")).min() <= 0
    ):
        raise ValueError(f"class_weights is {class_weights!r}. Give 'balanced', or two numbers above 0 as in (1, 5).")
    weights: FloatArray = weight_by_class[positives.astype(int)]
    return weights


def log_loss(y: ArrayLike, logits: ArrayLike, class_weights: ClassWeights = (1, 1)) -> float:
    """Return −Σ cᵢ (yᵢ log pᵢ + (1 − yᵢ) log(1 − pᵢ)) / Σ cᵢ with p = σ(z), computed from z to stay finite."""
    positives, z = _validation.as_binary_mask(y, "y"), _validation.as_vector(logits, "logits")
    _validation.require_same_length(y=positives, logits=z)
    return float(np.average(np.logaddexp(0, np.where(positives, -z, z)), weights=row_weights(y, class_weights)))


def log_loss_gradient(
    weights: ArrayLike, X: ArrayLike, y: ArrayLike, class_weights: ClassWeights = (1, 1)
) -> FloatArray:
    """Return the gradient of `log_loss` at z = Xw with respect to w: Σ cᵢ (pᵢ − yᵢ) xᵢ / Σ cᵢ."""
    features, positives = _validation.as_dataset(X, y)
    sample_weights = row_weights(y, class_weights)
    errors = sigmoid(_apply_weights(features, _validation.as_vector(weights, "weights"))) - positives
    gradient: FloatArray = sample_weights * errors @ features / sample_weights.sum()
    return gradient


class LinearClassifier(ABC):
    """Predicts class 1 where w·x + b > 0.

    Training uses standardized features. `weights` and `bias` are converted back to the original units.
    """

    def __init__(self, class_weights: ClassWeights = (1, 1), *, stop: Stop | None = None) -> None:
        self.class_weights = class_weights
        self.stop = stop
        self._result: Result | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on `X` and `y`, discarding any previous fit."""
        features, positives = _validation.as_dataset(X, y)
        if positives.all() or not positives.any():
            raise ValueError("y holds only one class. Give rows of both classes to learn from.")
        mean = features.mean(axis=0)
        # An infinite scale zeroes a constant column, whose standard deviation is only rounding error.
        scale = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
        result = self._train(np.column_stack([np.ones(len(features)), (features - mean) / scale]), positives)
        weights = result.point[1:] / scale
        self._result = replace(result, point=np.append(result.point[0] - weights @ mean, weights))
        return self

    @property
    def result(self) -> Result:
        """The result of training. Its `point` is the bias followed by the weights."""
        if self._result is None:
            raise ValueError(f"This {type(self).__name__} is not trained. Call fit(X, y) first.")
        return self._result

    @property
    def weights(self) -> FloatArray:
        return self.result.point[1:]

    @property
    def bias(self) -> float:
        return float(self.result.point[0])

    def scores(self, X: ArrayLike) -> FloatArray:
        """Return w·x + b for each row. Higher scores indicate class 1."""
        return _apply_weights(_validation.as_matrix(X, "X"), self.weights) + self.bias

    def predict(self, X: ArrayLike) -> IntArray:
        """Return 1 where the score is above 0, otherwise 0."""
        return (self.scores(X) > 0).astype(np.int64)

    @abstractmethod
    def _train(self, design_matrix: FloatArray, positives: BoolArray) -> Result:
        """Fit the weights for `design_matrix`, whose first column is all ones."""


class Perceptron(LinearClassifier):
    """With labels s = ±1, each row with s · (w·x + b) ≤ 0 causes w ← w + c·s·x and b ← b + c·s.

    c is the weight of the row's class. An iteration is one epoch over the shuffled rows, and the loss is the weighted
    error rate. The best weights of any epoch are kept, because they never converge on data that is not linearly
    separable. By default, training stops at zero errors or after 200,000 / n epochs, clamped to between 10 and 1,000.
    """

    def __init__(self, class_weights: ClassWeights = (1, 1), *, stop: Stop | None = None, seed: Seed = 0) -> None:
        super().__init__(class_weights, stop=stop)
        self.seed = seed

    def _train(self, design_matrix: FloatArray, positives: BoolArray) -> Result:
        signed_rows = np.where(positives[:, None], design_matrix, -design_matrix)
        sample_weights = row_weights(positives, self.class_weights)
        rng = np.random.default_rng(self.seed)

        def iter_visits(weights: FloatArray) -> Iterator[Visit]:
            while True:
                yield weights, float(np.average(signed_rows @ weights <= 0, weights=sample_weights))
                order = rng.permutation(len(signed_rows))
                for row, sample_weight in zip(signed_rows[order], sample_weights[order], strict=True):
                    if row.dot(weights) <= 0:
                        weights = weights + sample_weight * row

        epoch_count = min(max(200_000 // len(design_matrix), 10), 1_000)
        stop = self.stop or Stop(max_iterations=epoch_count, threshold=0)
        return follow(iter_visits(np.zeros(design_matrix.shape[1])), stop)


class LogisticRegression(LinearClassifier):
    """Minimizes `log_loss` by Newton's method, w ← w − H⁻¹∇, with H = Σ cᵢ pᵢ (1 − pᵢ) xᵢ xᵢᵀ / Σ cᵢ.

    It needs no learning rate: a step that does not lower the loss is halved. There is no penalty on the weights.
    By default, training stops when a step lowers the loss by at most 10⁻¹², or after 100 steps.
    """

    def probabilities(self, X: ArrayLike) -> FloatArray:
        """Return the probability of class 1 for each row: σ(w·x + b)."""
        return sigmoid(self.scores(X))

    def _train(self, design_matrix: FloatArray, positives: BoolArray) -> Result:
        sample_weights = row_weights(positives, self.class_weights)

        def evaluate_weights(weights: FloatArray) -> Visit:
            return weights, log_loss(positives, design_matrix @ weights, self.class_weights)

        def iter_visits() -> Iterator[Visit]:
            current: Visit | None = evaluate_weights(np.zeros(design_matrix.shape[1]))
            while current:
                yield current
                weights, loss = current
                p = sigmoid(design_matrix @ weights)
                hessian = (design_matrix.T * (sample_weights * p * (1 - p))) @ design_matrix / sample_weights.sum()
                gradient = log_loss_gradient(weights, design_matrix, positives, self.class_weights)
                # Use least squares, because duplicate or constant features make H singular.
                step = np.linalg.lstsq(hessian, gradient)[0]
                candidates = (evaluate_weights(weights - step / 2**halving_count) for halving_count in range(30))
                current = next((candidate for candidate in candidates if candidate[1] < loss), None)

        return follow(iter_visits(), self.stop or Stop(max_iterations=100, min_improvement=1e-12, patience=1))


def _apply_weights(features: FloatArray, weights: FloatArray) -> FloatArray:
    if features.shape[1] != len(weights):
        raise ValueError(
            f"X has shape {features.shape}, but the weights have length {len(weights)}. "
            "Give one row per sample and one column per weight."
        )
    return features @ weights
