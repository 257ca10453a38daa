"""The checks that decide the mark."""

import numpy as np
import pytest
from norms import best_line, l1, l1_penalty, l1_penalty_gradient, l2, mae, rmse

from reference import norms as ref
from reference.descent import numerical_gradient

Y = (2.5, -1.0, 7.0, 0.25, 4.0)
PREDICTED = (1.0, 3.5, 7.0, -2.0, 4.5)
WEIGHTS = (1.5, -2.0, 0.25, 6.0)


def column(values):
    return np.array(values)[:, None]


@pytest.mark.task("l1", points=1)
def test_l1_of_mixed_errors():
    """L1 is right for errors in both directions."""
    assert l1(list(Y), list(PREDICTED)) == pytest.approx(ref.l1(Y, PREDICTED))


@pytest.mark.task("l1", points=1)
def test_l1_of_one_row():
    """L1 of a single prediction is the size of its error."""
    assert l1([2], [11]) == pytest.approx(9)
    assert l1([6], [6]) == pytest.approx(0)


@pytest.mark.task("l1", points=1, hint="Either argument may be a column. What shape do the errors have then?")
def test_l1_of_a_column():
    """L1 pairs a column with a flat array, row by row."""
    y, predicted = column(Y), np.array(PREDICTED)
    assert l1(y, predicted) == pytest.approx(ref.l1(Y, PREDICTED))
    assert l1(predicted, y) == pytest.approx(ref.l1(Y, PREDICTED))
    assert (tuple(y.flat), tuple(predicted)) == (Y, PREDICTED)


@pytest.mark.task("l2", points=1)
def test_l2_of_mixed_errors():
    """L2 is right for errors in both directions."""
    assert l2(list(Y), list(PREDICTED)) == pytest.approx(ref.l2(Y, PREDICTED))


@pytest.mark.task("l2", points=1)
def test_l2_of_one_row():
    """L2 of a single prediction is the size of its error."""
    assert l2([2], [11]) == pytest.approx(9)
    assert l2([6], [6]) == pytest.approx(0)


@pytest.mark.task("l2", points=1, hint="Either argument may be a column. What shape do the errors have then?")
def test_l2_of_a_column():
    """L2 pairs a column with a flat array, row by row."""
    y, predicted = column(Y), np.array(PREDICTED)
    assert l2(y, predicted) == pytest.approx(ref.l2(Y, PREDICTED))
    assert l2(predicted, y) == pytest.approx(ref.l2(Y, PREDICTED))
    assert (tuple(y.flat), tuple(predicted)) == (Y, PREDICTED)


@pytest.mark.task("mae", points=1)
def test_mae_of_mixed_errors():
    """MAE is right for errors in both directions."""
    assert mae(list(Y), list(PREDICTED)) == pytest.approx(ref.mae(Y, PREDICTED))


@pytest.mark.task("mae", points=1)
def test_mae_of_one_row():
    """MAE of a single prediction is the size of its error."""
    assert mae([2], [11]) == pytest.approx(9)
    assert mae([6], [6]) == pytest.approx(0)


@pytest.mark.task("mae", points=1, hint="Either argument may be a column. What shape do the errors have then?")
def test_mae_of_a_column():
    """MAE pairs a column with a flat array, row by row."""
    y, predicted = column(Y), np.array(PREDICTED)
    assert mae(y, predicted) == pytest.approx(ref.mae(Y, PREDICTED))
    assert mae(predicted, y) == pytest.approx(ref.mae(Y, PREDICTED))
    assert (tuple(y.flat), tuple(predicted)) == (Y, PREDICTED)


@pytest.mark.task("rmse", points=1)
def test_rmse_of_mixed_errors():
    """RMSE is right for errors in both directions."""
    assert rmse(list(Y), list(PREDICTED)) == pytest.approx(ref.rmse(Y, PREDICTED))


@pytest.mark.task("rmse", points=1)
def test_rmse_of_one_row():
    """RMSE of a single prediction is the size of its error."""
    assert rmse([2], [11]) == pytest.approx(9)
    assert rmse([6], [6]) == pytest.approx(0)


@pytest.mark.task("rmse", points=1, hint="Either argument may be a column. What shape do the errors have then?")
def test_rmse_of_a_column():
    """RMSE pairs a column with a flat array, row by row."""
    y, predicted = column(Y), np.array(PREDICTED)
    assert rmse(y, predicted) == pytest.approx(ref.rmse(Y, PREDICTED))
    assert rmse(predicted, y) == pytest.approx(ref.rmse(Y, PREDICTED))
    assert (tuple(y.flat), tuple(predicted)) == (Y, PREDICTED)


@pytest.mark.task("l1_penalty", points=2)
def test_penalty_scales_with_strength():
    """The penalty counts every feature weight, at the given strength."""
    assert l1_penalty([0, *Y], 0.3) == pytest.approx(0.3 * ref.l1(Y, np.zeros(5)))


@pytest.mark.task("l1_penalty", points=2)
def test_penalty_spares_the_bias():
    """The bias costs nothing."""
    assert l1_penalty(np.array(WEIGHTS), 2) == pytest.approx(16.5)
    assert l1_penalty([9], 2) == pytest.approx(0)


@pytest.mark.task("l1_penalty", points=2)
def test_penalty_of_a_row():
    """A single row of weights costs the same as flat weights."""
    assert l1_penalty(np.array([WEIGHTS]), 2) == pytest.approx(16.5)


@pytest.mark.task("l1_penalty_gradient", points=2)
def test_gradient_is_the_slope():
    """The gradient agrees with the slope of the penalty."""
    expected = numerical_gradient(lambda weights: 0.7 * ref.l1(weights[1:], np.zeros(3)), WEIGHTS)
    assert list(l1_penalty_gradient(list(WEIGHTS), 0.7)) == pytest.approx(list(expected))


@pytest.mark.task("l1_penalty_gradient", points=2)
def test_gradient_at_zero():
    """A weight of zero has slope zero, among whole-number weights."""
    assert list(l1_penalty_gradient([-5, 0, 8, -1], 0.25)) == pytest.approx([0, 0, 0.25, -0.25])


@pytest.mark.task("l1_penalty_gradient", points=2)
def test_gradient_of_a_row():
    """A row of weights gives a flat gradient, and is left unchanged."""
    weights = np.array([WEIGHTS])
    assert list(l1_penalty_gradient(weights, 3)) == pytest.approx([0, -3, 3, 3])
    assert tuple(weights.flat) == WEIGHTS


@pytest.mark.task("best_line", points=2)
def test_the_norm_decides():
    """With an outlier, L1 and L2 choose different lines."""
    x, y = [0, 1, 2, 3, 4], [-1, 2, 5, 8, 41]
    lines = [(-3, -1), (3, 1), (3, -1), (-1, 3), (9, -7), (9, 7)]
    assert tuple(best_line(x, y, lines, ref.l1)) == (3, -1)
    assert tuple(best_line(x, y, lines, ref.l2)) == (9, -7)


@pytest.mark.task("best_line", points=2)
def test_fractional_inputs():
    """The best line is found when it comes last and x is fractional."""
    lines = [(4.0, 2.0), (2.0, 2.5), (4.0, 0.5)]
    assert tuple(best_line(np.array([0.5, 1.5, 2.75]), np.array([2.5, 6.5, 11.5]), lines, ref.l2)) == (4.0, 0.5)


@pytest.mark.task("best_line", points=2)
def test_first_of_equals():
    """Of two equally good lines, the first wins."""
    assert tuple(best_line([1, 2], [0, 0], [(0, 1), (0, -1), (0, 5)], ref.l1)) == (0, 1)


@pytest.mark.task("best_line", points=2)
def test_order_of_arguments():
    """The norm is given the truth first and the predictions second."""

    def overshoot(y, predicted):
        return np.subtract(predicted, y).clip(0).sum()

    assert tuple(best_line([1, 2], [0, 0], [(0, 1), (0, -3)], overshoot)) == (0, -3)
