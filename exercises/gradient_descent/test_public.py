"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from gradient_descent import batches, descend, noisy_step, numerical_gradient, sgd_epoch, squared_error_gradient


@pytest.mark.task("numerical_gradient", points=2)
def test_numerical_gradient():
    """The slopes of x² + y/2 at (3, 1)."""
    assert list(numerical_gradient(lambda p: p[0] ** 2 + p[1] / 2, [3, 1])) == pytest.approx([6, 0.5], abs=1e-4)


@pytest.mark.task("numerical_gradient", points=2)
def test_numerical_gradient_uses_h():
    """The loss is measured `h` to either side, and the point is not changed."""
    point = np.array([2.0])
    assert list(numerical_gradient(lambda p: p[0] ** 3, point, h=1)) == pytest.approx([13])
    assert point.tolist() == [2], "The argument was changed."


@pytest.mark.task("numerical_gradient", points=2)
def test_numerical_gradient_of_fractions():
    """At a point of fractions, the slopes of xy are y and x."""
    assert list(numerical_gradient(lambda p: p[0] * p[1], [0.3, -1.6])) == pytest.approx([-1.6, 0.3], abs=1e-4)


@pytest.mark.task("squared_error_gradient", points=2)
def test_squared_error_gradient():
    """Two rows whose predictions are both too high by 1."""
    assert list(squared_error_gradient([1, 1], [[1, 2], [1, 4]], [2, 4])) == pytest.approx([1, 3])


@pytest.mark.task("squared_error_gradient", points=2)
def test_gradient_of_three_rows():
    """Three rows and two columns, with errors of 1, 0 and -4."""
    X = np.array([[1, 3], [1, 0], [1, 6]])
    assert list(squared_error_gradient(np.array([2, 0]), X, np.array([1, 2, 6]))) == pytest.approx([-1, -7])


@pytest.mark.task("squared_error_gradient", points=2)
def test_gradient_of_one_row():
    """A single row gives its error times the row."""
    assert list(squared_error_gradient([0.5, 0], [[1, 3]], [0])) == pytest.approx([0.5, 1.5])


@pytest.mark.task("descend", points=2)
def test_one_step():
    """One step from 1, with gradient 2 and rate 0.1."""
    point, steps = descend(lambda p: [2 * p[0]], [1], 0.1, 1, 0)
    assert [*point, steps] == pytest.approx([0.8, 1])


@pytest.mark.task("descend", points=2)
def test_two_coordinates():
    """Two coordinates reach flat ground in one step."""
    point, steps = descend(lambda p: [p[0] + p[1] - 1] * 2, [0, 0], 0.5, 10, 1e-9)
    assert [*point, steps] == pytest.approx([0.5, 0.5, 1])


@pytest.mark.task("descend", points=2)
def test_descend_stops_at_tolerance():
    """The descent stops once the size of every slope is at most `tolerance`."""
    point, steps = descend(lambda p: [2 * p[0], 2 * p[1]], [4, 1], 0.25, 10, 1)
    assert [*point, steps] == pytest.approx([0.5, 0.125, 3])


@pytest.mark.task("descend", points=2)
def test_descend_keeps_argument():
    """A descent takes `max_steps` steps at most, and the start is not changed."""
    start = np.array([8.0])
    for max_steps, expected in ((0, 8), (2, 2)):
        point, steps = descend(lambda p: [p[0]], start, 0.5, max_steps, 0)
        assert [*point, steps] == pytest.approx([expected, max_steps])
        assert start.tolist() == [8], "The argument was changed."


@pytest.mark.task("batches", points=2)
def test_batch_sizes():
    """Five rows in batches of two."""
    assert [len(batch) for batch in batches(5, 2, np.random.default_rng(0))] == [2, 2, 1]


@pytest.mark.task("batches", points=2)
def test_batches_cover_the_rows():
    """An epoch uses each row once."""
    assert sorted(np.concatenate(batches(8, 4, np.random.default_rng(0))).tolist()) == [0, 1, 2, 3, 4, 5, 6, 7]


@pytest.mark.task("batches", points=2)
def test_no_empty_batch():
    """No batch is empty, and one batch may hold every row."""
    assert [len(batch) for batch in batches(6, 3, np.random.default_rng(0))] == [3, 3]
    assert [len(batch) for batch in batches(2, 5, np.random.default_rng(0))] == [2]


@pytest.mark.task("batches", points=2)
def test_batches_use_rng():
    """The rows are shuffled before they are cut into batches, and all the randomness comes from `rng`."""
    first, repeated, other = (
        sorted(sorted(batch) for batch in batches(16, 4, np.random.default_rng(seed))) for seed in (1, 1, 2)
    )
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("sgd_epoch", points=1)
def test_epoch():
    """Two batches each halve the weight."""
    assert list(sgd_epoch(lambda weights, batch: weights, [8], [[0], [1]], 0.5)) == pytest.approx([2])


@pytest.mark.task("sgd_epoch", points=1)
def test_epoch_keeps_argument():
    """The batches are taken in order, and the weights that are passed in are not changed."""
    weights = np.array([4.0])
    result = sgd_epoch(lambda w, batch: [w[0] - batch[0]], weights, [[2], [9]], 0.25)
    assert list(result) == pytest.approx([4.875])
    assert weights.tolist() == [4], "The argument was changed."


@pytest.mark.task("noisy_step", points=1)
def test_noisy_step():
    """A thousand coordinates land around 4, with a standard deviation of 2."""
    moved = noisy_step([5] * 1000, [10] * 1000, 0.1, 2, np.random.default_rng(0))
    assert (np.mean(moved), np.std(moved)) == pytest.approx((4, 2), abs=0.4)


@pytest.mark.task("noisy_step", points=1)
def test_step_without_noise():
    """With a noise of 0 it is an ordinary step, and the point is not changed."""
    point = np.array([1.0, 2.0])
    assert list(noisy_step(point, [4, -2], 0.5, 0, np.random.default_rng(0))) == pytest.approx([-1, 3])
    assert point.tolist() == [1, 2], "The argument was changed."


@pytest.mark.task("noisy_step", points=1)
def test_noise_uses_rng():
    """All the randomness comes from `rng`."""
    first, repeated, other = (list(noisy_step([0, 0], [0, 0], 1, 1, np.random.default_rng(seed))) for seed in (1, 1, 2))
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."
