import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from reference import roc

score_values = st.sampled_from([-0.0, 0.0, 0.5, 1.0, np.nextafter(1, 2)]) | st.floats(-1e300, 1e300)


@st.composite
def generate_labels_and_scores(draw):
    y_true = draw(st.permutations([0, 1, *draw(st.lists(st.integers(0, 1), max_size=25))]))
    return np.array(y_true), np.array([draw(score_values) for _ in y_true])


@given(generate_labels_and_scores())
def test_roc_curve_and_auc_match_scikit_learn(data):
    curve = roc.roc_curve(*data)
    np.testing.assert_array_equal(curve, sklearn_metrics.roc_curve(*data, drop_intermediate=False))
    expected = pytest.approx(sklearn_metrics.roc_auc_score(*data))
    assert roc.roc_auc(*data) == expected
    assert roc.auc(curve.fpr, curve.tpr) == expected
    assert roc.auc(curve.fpr[::-1], curve.tpr[::-1]) == expected


@pytest.mark.parametrize("decimals", [1, 12])
def test_roc_auc_matches_scikit_learn_on_large_input_without_mutating_it(decimals):
    rng = np.random.default_rng(0)
    y_true, scores = rng.random(50_000) < 0.1, rng.normal(size=50_000).round(decimals)
    original_scores = scores.copy()
    assert roc.roc_auc(y_true, scores) == pytest.approx(
        sklearn_metrics.roc_auc_score(y_true, original_scores), abs=1e-12
    )
    np.testing.assert_array_equal(scores, original_scores)


@given(generate_labels_and_scores(), st.integers(0, 5), st.integers(0, 5))
def test_best_threshold_is_highest_with_minimum_cost(data, fp_cost, fn_cost):
    y_true, scores = data

    def compute_cost(threshold):
        return fp_cost * np.sum(scores[y_true == 0] >= threshold) + fn_cost * np.sum(scores[y_true == 1] < threshold)

    expected = min(sorted({np.inf, *scores}, reverse=True), key=compute_cost)
    assert roc.best_threshold(*data, fp_cost / 10, fn_cost / 10) == expected


def test_roc_auc_accepts_column_vector():
    assert roc.roc_auc([0, 1, 1], [[0.5], [0.5], [0.9]]) == 0.75


@pytest.mark.parametrize(
    ("function", "arguments", "expected_message"),
    [
        (roc.roc_auc, ([1, 1], [0.1, 0.2]), "one class"),
        (roc.roc_curve, ([0, 0], [0.1, 0.2]), "one class"),
        (roc.roc_curve, ([0, 1], [0.1, np.nan]), "NaN"),
        (roc.roc_curve, ([0, 1], [0.1, np.inf]), "infinity"),
        (roc.roc_curve, ([0, np.nan], [0.1, 0.2]), "nan"),
        (roc.roc_curve, ([0, 1, 2], [1, 2, 3]), "holds 2"),
        (roc.roc_curve, (["a", "b"], [1, 2]), "holds 'a'"),
        (roc.roc_curve, ([0, 1], [0.1]), "lengths differ"),
        (roc.roc_curve, ([0, 1], [[0.1, 0.9], [0.8, 0.2]]), "shape"),
        (roc.roc_curve, ([], []), "empty"),
        (roc.auc, ([0, 1, 0.5], [0, 1, 1]), "rises and falls"),
        (roc.auc, ([0], [0]), "at least two"),
        (roc.best_threshold, ([0, 1], [0, 1], -1, 1), "0 or more"),
        (roc.best_threshold, ([0, 1], [0, 1], np.nan, 1), "NaN"),
    ],
)
def test_roc_functions_reject_invalid_input(function, arguments, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        function(*arguments)
