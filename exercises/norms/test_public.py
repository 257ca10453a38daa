"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from norms import best_line, l1, l1_penalty, l1_penalty_gradient, l2, mae, rmse


@pytest.mark.task("l1", points=1)
def test_l1():
    """L1 of errors 3 and -4 is 7."""
    assert l1([3, 0], [0, 4]) == pytest.approx(7)


@pytest.mark.task("l1", points=1)
def test_l1_of_a_column():
    """Either argument may be a column."""
    assert l1(np.array([[1], [5], [2]]), np.array([2, 2, 0])) == pytest.approx(6)
    assert l1([2, 2, 0], [[1], [5], [2]]) == pytest.approx(6)


@pytest.mark.task("l2", points=1)
def test_l2():
    """L2 of errors 3 and -4 is 5."""
    assert l2([3, 0], [0, 4]) == pytest.approx(5)


@pytest.mark.task("l2", points=1)
def test_l2_of_a_column():
    """Either argument may be a column."""
    assert l2(np.array([[1], [5], [8]]), np.array([3, 2, 2])) == pytest.approx(7)
    assert l2([3, 2, 2], [[1], [5], [8]]) == pytest.approx(7)


@pytest.mark.task("mae", points=1)
def test_mae():
    """MAE of errors 3 and -4 is 3.5."""
    assert mae([3, 0], [0, 4]) == pytest.approx(3.5)


@pytest.mark.task("mae", points=1)
def test_mae_of_a_column():
    """Perfect predictions have no error when y is a column."""
    assert mae([[1], [5]], [1, 5]) == pytest.approx(0)


@pytest.mark.task("mae", points=1)
def test_mae_of_a_predicted_column():
    """The predictions may be a column too."""
    assert mae(np.array([2, 2, 0]), np.array([[1], [9], [1]])) == pytest.approx(3)


@pytest.mark.task("rmse", points=1)
def test_rmse():
    """RMSE of errors 1 and -7 is 5."""
    assert rmse([1, 0], [0, 7]) == pytest.approx(5)


@pytest.mark.task("rmse", points=1)
def test_rmse_of_a_column():
    """Either argument may be a column."""
    assert rmse(np.array([[1], [5], [7]]), np.array([2, 4, 2])) == pytest.approx(3)
    assert rmse([2, 4, 2], [[1], [5], [7]]) == pytest.approx(3)


@pytest.mark.task("l1_penalty", points=2)
def test_penalty():
    """The penalty of a model with two features."""
    assert l1_penalty([2, 3, -4], 0.5) == pytest.approx(3.5)


@pytest.mark.task("l1_penalty", points=2)
def test_penalty_of_a_row():
    """The weights may come as a single row."""
    assert l1_penalty([[0, 1, 2]], 1) == pytest.approx(3)


@pytest.mark.task("l1_penalty_gradient", points=2)
def test_penalty_gradient():
    """The gradient for a positive and a negative weight."""
    np.testing.assert_allclose(l1_penalty_gradient([2, 3, -4], 0.5), [0, 0.5, -0.5])


@pytest.mark.task("l1_penalty_gradient", points=2)
def test_penalty_gradient_of_a_row():
    """A row of weights gives a flat gradient, with 0 for a weight of 0, and is not changed."""
    weights = np.array([[-2.0, 0.0, 0.25]])
    np.testing.assert_allclose(l1_penalty_gradient(weights, 3), [0, 0, 3])
    assert weights.tolist() == [[-2, 0, 0.25]], "The argument was changed."


@pytest.mark.task("best_line", points=2)
def test_best_line():
    """The line through all the points wins."""

    def worst_error(y, predicted):
        return np.ptp([0, *np.subtract(y, predicted)])

    assert tuple(best_line([0, 1, 2], [1, 3, 5], [(1, 2), (2, 1), (0, 0)], worst_error)) == (2, 1)


@pytest.mark.task("best_line", points=2)
def test_best_line_ignores_outlier():
    """In the README's example, a sum of sizes ignores the outlier and a sum of squares does not."""
    x, y, lines = [0, 1, 2, 3, 4], [0, 1, 2, 3, 14], [(3, -2), (1, 0)]
    assert tuple(best_line(x, y, lines, lambda y, p: np.abs(np.subtract(y, p)).sum())) == (1, 0)
    assert tuple(best_line(x, y, lines, lambda y, p: np.square(np.subtract(y, p)).sum())) == (3, -2)


@pytest.mark.task("best_line", points=2)
def test_best_line_of_equals():
    """Of equally good lines the first wins."""
    assert tuple(best_line([1], [5], [(3, 2), (1, 4), (4, 1)], lambda y, p: abs(y[0] - p[0]))) == (3, 2)


@pytest.mark.task("best_line", points=2)
def test_best_line_argument_order():
    """The norm is called as `norm(y, predicted)`, and x may be fractional."""
    x, y = np.array([0.5]), np.array([1.0])
    assert tuple(best_line(x, y, [(0, 0.5), (2, 0)], lambda y, p: y[0] - p[0])) == (2, 0)
