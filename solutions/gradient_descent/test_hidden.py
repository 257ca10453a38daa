"""The checks that decide the mark."""

import numpy as np
import pytest
from gradient_descent import batches, descend, noisy_step, numerical_gradient, sgd_epoch, squared_error_gradient

from reference import descent as ref
from reference.norms import rmse
from reference.stopping import Stop


def valley(point):
    return point[0] ** 2 + point[0] * point[1] + 2 * point[1] ** 2


def valley_gradient(point):
    return np.array([2 * point[0] + point[1], point[0] + 4 * point[1]])


def listed(epoch):
    return [list(batch) for batch in epoch]


@pytest.mark.task("numerical_gradient", points=2)
def test_slopes():
    """The estimate matches the true gradient, and the point is left unchanged."""
    point = np.array([0.3, -1.7])
    assert list(numerical_gradient(valley, point)) == pytest.approx([-1.1, -6.5], rel=1e-4)
    assert list(point) == [0.3, -1.7]


@pytest.mark.task("numerical_gradient", points=2)
def test_slopes_at_whole_numbers():
    """A point of whole numbers can have fractional slopes."""
    assert list(numerical_gradient(lambda p: p[0] * p[1] / 8 - p[2] / 4, [3, 5, 1])) == pytest.approx(
        [0.625, 0.375, -0.25], rel=1e-4
    )


@pytest.mark.task("numerical_gradient", points=2)
def test_differences_are_central():
    """The loss is measured a distance h to either side."""
    assert list(numerical_gradient(lambda p: p[0] ** 3, [2.0], 0.5)) == pytest.approx([12.25])


@pytest.mark.task("squared_error_gradient", points=2)
def test_gradient_equals_finite_differences():
    """The gradient is the slope of half the mean squared error."""
    rng = np.random.default_rng(1)
    weights, X, y = rng.normal(size=3), rng.normal(size=(7, 3)), rng.normal(size=7)
    expected = ref.numerical_gradient(lambda w: rmse(y, X @ w) ** 2 / 2, weights)
    assert list(squared_error_gradient(weights, X, y)) == pytest.approx(list(expected))


@pytest.mark.task("squared_error_gradient", points=2)
def test_gradient_of_one_row():
    """A single row gives its own gradient."""
    assert list(squared_error_gradient([2, -1], [[3, 4]], [7])) == pytest.approx([-15, -20])


@pytest.mark.task("squared_error_gradient", points=2)
def test_gradient_of_a_square_table():
    """Rows and columns are not confused when there are as many of each."""
    assert list(squared_error_gradient([1, 0], [[1, 2], [3, 5]], [0, 1])) == pytest.approx([3.5, 6])


@pytest.mark.task("descend", points=2)
def test_several_steps():
    """All the coordinates step together, against the gradient."""
    expected = ref.gradient_descent(valley, [3, 2], gradient=valley_gradient, stop=Stop(max_iterations=4)).point
    point, steps = descend(valley_gradient, [3, 2], 0.1, 4, 1e-9)
    assert [*point, steps] == pytest.approx([*expected, 4])


@pytest.mark.task("descend", points=2)
def test_stops_on_flat_ground():
    """The descent stops once every slope is within the tolerance."""
    point, steps = descend(lambda p: [p[0], p[1]], [1.0, 8.0], 0.5, 20, 1)
    assert [*point, steps] == pytest.approx([0.125, 1, 3])


@pytest.mark.task("descend", points=2)
def test_negative_slopes():
    """A steep negative slope is not flat."""
    point, steps = descend(lambda p: [p[0] - 4], [0], 0.25, 2, 0.01)
    assert [*point, steps] == pytest.approx([1.75, 2])


@pytest.mark.task("descend", points=2)
def test_no_steps():
    """No step is taken at a minimum, or without a budget."""
    for gradient, budget in [(lambda p: [0.0], 5), (lambda p: [3.0], 0)]:
        point, steps = descend(gradient, [2.5], 0.1, budget, 0)
        assert [*point, steps] == pytest.approx([2.5, 0])


@pytest.mark.task("descend", points=2)
def test_start_is_kept():
    """The starting point is left unchanged."""
    start = np.array([1.0, 2.0])
    descend(valley_gradient, start, 0.1, 2, 0)
    assert list(start) == [1, 2]


@pytest.mark.task("batches", points=2)
def test_batch_sizes():
    """Every batch is full, except perhaps the last."""
    rng = np.random.default_rng(2)
    assert [len(batch) for batch in batches(13, 4, rng)] == [4, 4, 4, 1]
    assert [len(batch) for batch in batches(3, 10, rng)] == [3]


@pytest.mark.task("batches", points=2)
def test_no_empty_batch():
    """No batch is empty when the size divides the rows."""
    epoch = batches(9, 3, np.random.default_rng(3))
    assert len(epoch) == 3
    assert [len(batch) for batch in epoch] == [3, 3, 3]


@pytest.mark.task("batches", points=2)
def test_each_row_once():
    """An epoch uses each row exactly once."""
    assert sorted(np.concatenate(listed(batches(30, 5, np.random.default_rng(4))))) == list(range(30))


@pytest.mark.task("batches", points=2)
def test_one_batch_of_everything():
    """A batch as large as the data holds every row."""
    drawn = [row for batch in batches(25, 25, np.random.default_rng(6)) for row in batch]
    all_real, all_different = set(drawn) <= set(range(25)), len(set(drawn)) == len(drawn)
    assert (len(drawn), all_real, all_different) == (25, True, True)


@pytest.mark.task("batches", points=2)
def test_shuffled_by_the_generator():
    """The generator that is passed in decides which rows share a batch."""
    first, again, other = (
        [sorted(batch) for batch in batches(40, 10, np.random.default_rng(seed))] for seed in (5, 5, 6)
    )
    assert first == again != other


@pytest.mark.task("sgd_epoch", points=1)
def test_one_batch():
    """One batch makes one step, even from whole-number weights."""
    assert list(sgd_epoch(lambda w, batch: [len(batch), -1], [1, 2], [[0, 1, 2]], 0.25)) == pytest.approx([0.25, 2.25])


@pytest.mark.task("sgd_epoch", points=1)
def test_batches_in_turn():
    """Each batch starts from the weights that the one before left."""
    targets = np.array([4.0, -8.0, 2.0, 6.0])
    moved = sgd_epoch(lambda w, batch: [w[0] - targets[batch].mean()], [10.0], [[2, 3], [0], [1]], 0.25)
    assert list(moved) == pytest.approx([3.53125])


@pytest.mark.task("sgd_epoch", points=1)
def test_weights_are_kept():
    """The weights that are passed in are left unchanged."""
    weights = np.array([1.0, 2.0])
    sgd_epoch(lambda w, batch: valley_gradient(w), weights, [[0], [1]], 0.1)
    assert list(weights) == [1, 2]


@pytest.mark.task("noisy_step", points=1)
def test_without_noise():
    """With no noise, it is a plain step of gradient descent."""
    assert list(noisy_step([1, -2], [3, -5], 0.25, 0, np.random.default_rng(7))) == pytest.approx([0.25, -0.75])


@pytest.mark.task("noisy_step", points=1)
def test_noise_is_centred():
    """The noise favours no direction, and the point is left unchanged."""
    point = np.full(1000, 3.0)
    moved = np.asarray(noisy_step(point, np.full(1000, 4.0), 0.5, 0.3, np.random.default_rng(8)))
    assert 395 < np.sum(moved > 1) < 605
    assert np.all(point == 3)


@pytest.mark.task("noisy_step", points=1)
def test_noise_has_the_right_size():
    """Each coordinate gets its own noise, with the given standard deviation."""
    moved = noisy_step(np.zeros(1000), np.zeros(1000), 0.1, 3, np.random.default_rng(9))
    assert np.std(moved) == pytest.approx(3, rel=0.15)


@pytest.mark.task("noisy_step", points=1)
def test_noise_comes_from_the_generator():
    """The generator that is passed in decides the noise."""
    first, again, other = (list(noisy_step([0, 0], [1, 1], 0.1, 1, np.random.default_rng(seed))) for seed in (1, 1, 2))
    assert first == again != other
