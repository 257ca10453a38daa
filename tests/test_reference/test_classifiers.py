import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from reference.classifiers import LogisticRegression, Perceptron, log_loss, log_loss_gradient, sigmoid
from reference.descent import numerical_gradient
from reference.stopping import Stop

parametrize_classifiers = pytest.mark.parametrize("classifier_class", [Perceptron, LogisticRegression])


def make_dataset(seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 3))
    return X, (X @ [2, -1, 0.5] + rng.normal(0, noise, 200) > 1).astype(int)


@given(st.integers(0, 1000), st.sampled_from([(1, 1), (0.5, 7), "balanced"]))
def test_log_loss_gradient_matches_finite_differences(seed, class_weights):
    X, y = make_dataset(seed)
    weights = np.random.default_rng(seed).normal(0, 3, 3)
    expected = numerical_gradient(lambda w: log_loss(y, X @ w, class_weights), weights)
    assert log_loss_gradient(weights, X, y, class_weights) == pytest.approx(expected, abs=1e-7)


def test_sigmoid_and_log_loss_are_finite_for_saturated_logits():
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        assert sigmoid([-1000, 0, 1000]).tolist() == [0, 0.5, 1]
        assert log_loss([1, 0], [1000, 1000]) == 500


@pytest.mark.parametrize(
    ("class_weights", "sklearn_class_weight"), [((1, 1), None), ((1, 5), {0: 1, 1: 5}), ("balanced", "balanced")]
)
def test_logistic_regression_matches_scikit_learn(class_weights, sklearn_class_weight):
    X, y = make_dataset()
    expected = (
        linear_model.LogisticRegression(C=1e12, tol=1e-10, class_weight=sklearn_class_weight).fit(X, y).predict_proba(X)
    )
    assert LogisticRegression(class_weights).fit(X, y).probabilities(X) == pytest.approx(expected[:, 1], abs=1e-5)


@parametrize_classifiers
def test_fit_separates_separable_data_at_any_scale(classifier_class):
    X, y = make_dataset(noise=0)
    X_ill_conditioned = np.column_stack([X * [1e6, 1e-6, 1] + [0, 0, 1e6], X[:, 0], np.full(200, 0.1)])
    model = classifier_class().fit(X_ill_conditioned, y[:, None])
    np.testing.assert_array_equal(model.predict(X_ill_conditioned), y)
    assert model.weights[-1] == 0


@parametrize_classifiers
def test_higher_class_weight_increases_predictions_of_class(classifier_class):
    X, y = make_dataset(noise=2)
    models = [classifier_class(weights, stop=Stop(max_iterations=50)) for weights in [(9, 1), (1, 1), (1, 9)]]
    low_count, medium_count, high_count = (model.fit(X, y).predict(X).sum() for model in models)
    assert low_count < medium_count < high_count


def test_perceptron_keeps_weights_of_best_epoch():
    X, y = make_dataset()
    model = Perceptron(stop=Stop(max_iterations=30)).fit(X, y)
    assert np.mean(model.predict(X) != y) == pytest.approx(model.result.history.min())


@parametrize_classifiers
@pytest.mark.parametrize(
    ("operation", "expected_message"),
    [
        (lambda cls: cls().predict([[1]]), "not trained"),
        (lambda cls: cls().fit([[1], [2]], [1, 1]), "only one class"),
        (lambda cls: cls().fit([[1], [2]], [-1, 1]), "0 or 1"),
        (lambda cls: cls().fit([[1, 2]], [0, 1]), "lengths differ"),
        (lambda cls: cls().fit([[1], [np.nan]], [0, 1]), "NaN"),
        (lambda cls: cls().fit([[1], [2]], [0, 1]).scores([[1, 2]]), "one column per weight"),
        (lambda cls: cls((0, 1)).fit([[1], [2]], [0, 1]), "two numbers above 0"),
        (lambda cls: cls({0: 1, 1: 2}).fit([[1], [2]], [0, 1]), "two numbers above 0"),
    ],
)
def test_classifier_rejects_invalid_input(classifier_class, operation, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        operation(classifier_class)
