from itertools import combinations
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.lines import Method, fit_line
from reference.norms import l1, l2, mae, rmse
from reference.stopping import Stop

X = np.linspace(1990, 2020, 41)
Y = 300 * X + np.random.default_rng(0).normal(0, 500, 41) + 20_000 * (X > 2018)


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6)), min_size=1))
def test_norms_match_definitions_for_column_and_row_vectors(pairs):
    y, predicted = np.transpose(pairs)
    errors = y - predicted
    expected = [np.abs(errors).sum(), np.linalg.norm(errors), np.abs(errors).mean(), np.mean(errors**2) ** 0.5]
    assert [norm(y[:, None], predicted) for norm in (l1, l2, mae, rmse)] == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_l2_does_not_overflow_or_underflow(scale):
    assert l2([3 * scale, 4 * scale], [0, 0]) / scale == pytest.approx(5)


@pytest.mark.parametrize("norm", [l1, l2, mae, rmse])
@pytest.mark.parametrize(("y", "expected_message"), [([1], "lengths differ"), ([], "empty"), ([1, np.nan], "NaN")])
def test_norms_reject_invalid_input(norm, y, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        norm(y, [1, 2])


@pytest.mark.parametrize("method", get_args(Method))
@pytest.mark.parametrize("norm", [l1, l2])
def test_fit_line_converges_for_each_method_and_norm(method, norm):
    # The best line under L1 passes through two of the points.
    subsets = map(list, combinations(range(len(X)), 2)) if norm is l1 else [slice(None)]
    optimal_loss = min(norm(Y, np.polyval(np.polyfit(X[rows], Y[rows], 1), X)) for rows in subsets)
    result = fit_line(X, Y, norm=norm.__name__, method=method)
    assert result.loss == pytest.approx(norm(Y, np.polyval(result.point, X)))
    is_coarse = method in ("random_search", "grid_search", "hill_climb")
    assert result.loss == pytest.approx(optimal_loss, rel=0.1 if is_coarse else 1e-3)


def test_fit_line_threshold_uses_data_units():
    result = fit_line(X, Y, stop=Stop(threshold=31_000))
    assert result.history[-2] > 31_000 >= result.loss


def test_fit_line_fits_horizontal_line_exactly():
    assert fit_line([1, 2, 3], [7, 7, 7]).point.tolist() == [0, 7]


@pytest.mark.parametrize(
    ("x", "options", "expected_message"),
    [([1, 1], {}, "one distinct value"), ([1, 2], {"norm": "l3"}, "'l1' or 'l2'"), ([1, 2], {"method": "?"}, "one of")],
)
def test_fit_line_rejects_invalid_input(x, options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        fit_line(x, [1, 2], **options)
