"""The checks that decide the mark."""

import numpy as np
import pytest
from grid_search import grid_axis, grid_points, log_axis, random_points, search, zoom

from reference import search as ref

BOUNDS = ((-3, 5), (10.0, 10.5), (-8, -6))


def rows(points):
    return sorted(np.asarray(points).tolist())


def search_losses(losses, *good_enough):
    """Search points whose losses are given. Return the answer, and the positions of the points tried."""
    tried = []

    def loss(point):
        tried.append(int(point[0]))
        return losses[int(point[0])]

    point, value, trials = search(loss, np.arange(len(losses))[:, None], *good_enough)
    return (np.ravel(point).tolist(), value, trials), tried


@pytest.mark.task("grid_axis", points=1)
def test_axis_spans_the_range():
    """The axis runs from one end of the range to the other."""
    assert list(grid_axis(-1, 2, 0.75)) == pytest.approx([-1, -0.25, 0.5, 1.25, 2])


@pytest.mark.task(
    "grid_axis",
    points=1,
    hint="Most decimal steps are not exact in binary, so a quotient can fall on either side of a whole number.",
)
def test_axis_with_inexact_steps():
    """Decimal steps neither lose nor gain a value."""
    assert len(grid_axis(0, 0.7, 0.1)) == 8
    assert list(grid_axis(0, 0.7, 0.1)) == pytest.approx([tenths / 10 for tenths in range(8)])
    assert list(grid_axis(1, 1.3, 0.1)) == pytest.approx([1, 1.1, 1.2, 1.3])


@pytest.mark.task("grid_axis", points=1)
def test_axis_of_one_value():
    """A range of no width has one value."""
    assert list(grid_axis(4, 4, 2)) == pytest.approx([4])


@pytest.mark.task("log_axis", points=1)
def test_log_axis_below_one():
    """The axis reaches values below 1."""
    assert list(log_axis(-5, -3)) == pytest.approx([1e-5, 1e-4, 1e-3])


@pytest.mark.task("log_axis", points=1)
def test_log_axis_above_one():
    """The axis holds both its first and its last power."""
    assert list(log_axis(0, 3)) == pytest.approx([1, 10, 100, 1000])
    assert list(log_axis(2, 2)) == pytest.approx([100])


@pytest.mark.task("grid_points", points=2)
def test_grid_in_three_dimensions():
    """Every combination of three axes appears once."""
    expected = []
    ref.grid_search(lambda point: expected.append(point) or 0, BOUNDS, points=3)
    assert rows(grid_points([np.linspace(low, high, 3) for low, high in BOUNDS])) == rows(expected)


@pytest.mark.task("grid_points", points=2)
def test_grid_of_unequal_axes():
    """Axes may have different lengths."""
    assert rows(grid_points([[7], [0.5, 2, 3]])) == [[7, 0.5], [7, 2], [7, 3]]


@pytest.mark.task("grid_points", points=2)
def test_grid_of_one_axis():
    """One axis still gives one point per row."""
    assert rows(grid_points([[4, 9]])) == [[4], [9]]


@pytest.mark.task("random_points", points=2)
def test_random_points_shape():
    """There is one row per point and one column per coordinate."""
    assert np.shape(random_points(list(BOUNDS), 7, np.random.default_rng(2))) == (7, 3)
    assert np.asarray(random_points([(4, 4)], 1, np.random.default_rng(2))).tolist() == [[4]]


@pytest.mark.task("random_points", points=2)
def test_random_points_are_uniform():
    """The points keep to the bounds and spread evenly over them."""
    points = np.asarray(random_points(list(BOUNDS), 1000, np.random.default_rng(3)))
    for values, (low, high) in zip(points.T, BOUNDS, strict=True):
        quarters, _ = np.histogram(values, bins=4, range=(low, high))
        assert quarters.sum() == 1000
        assert quarters.min() > 160


@pytest.mark.task("random_points", points=2)
def test_random_points_leave_the_edges():
    """The points lie inside the box, not on its edges."""
    points = np.asarray(random_points([(2, 3), (2, 3)], 5, np.random.default_rng(7)))
    assert np.all((points > 2) & (points < 3))


@pytest.mark.task("random_points", points=2)
def test_random_coordinates_are_independent():
    """One coordinate says nothing about another."""
    points = np.asarray(random_points([(0, 1), (0, 1)], 400, np.random.default_rng(4)))
    assert 130 < np.sum((points[:, 0] < 0.5) == (points[:, 1] < 0.5)) < 270


@pytest.mark.task("random_points", points=2)
def test_random_points_come_from_the_generator():
    """The generator that is passed in decides the points."""
    first, again, other = (rows(random_points(list(BOUNDS), 3, np.random.default_rng(seed))) for seed in (5, 5, 6))
    assert first == again != other


@pytest.mark.task("search", points=3)
def test_search_keeps_the_best():
    """The best point survives worse ones that follow it."""
    assert search_losses([6, 2, 9, 4])[0] == ([1], 2, 4)


@pytest.mark.task("search", points=3)
def test_search_with_negative_losses():
    """Negative losses are searched to the end."""
    assert search_losses([0, -1, -7, -3, -8])[0] == ([4], -8, 5)


@pytest.mark.task("search", points=3)
def test_search_with_huge_losses():
    """A point is returned however large the losses are."""
    assert search_losses([1e200, 1e201])[0] == ([0], 1e200, 2)


@pytest.mark.task("search", points=3)
def test_search_prefers_the_first():
    """Of equally good points, the first wins."""
    assert search_losses([-1, -2, -2])[0] == ([1], -2, 3)


@pytest.mark.task("search", points=3)
def test_search_budget():
    """Each point costs one evaluation of the loss."""
    assert search_losses([3, 2, 5, 1])[1] == [0, 1, 2, 3]


@pytest.mark.task("search", points=3)
def test_search_stops_when_good_enough():
    """Nothing is tried after a loss reaches the threshold."""
    assert search_losses([8, 3, 1], 3) == (([1], 3, 2), [0, 1])
    assert search_losses([8, -2, -5], 0) == (([1], -2, 2), [0, 1])


@pytest.mark.task("zoom", points=1)
def test_zoom_in_the_middle():
    """Each coordinate shrinks around its own centre."""
    assert np.asarray(zoom([(-4, 8), (10, 11)], [1, 10.5], 0.25)) == pytest.approx(
        np.array([(-0.5, 2.5), (10.375, 10.625)])
    )


@pytest.mark.task("zoom", points=1)
def test_zoom_at_the_edges():
    """The new bounds are cut off at the old ones, which stay as they were."""
    bounds = [[2, 10], [2, 10]]
    assert np.asarray(zoom(bounds, [3, 10], 0.5)) == pytest.approx(np.array([(2, 5), (8, 10)]))
    assert bounds == [[2, 10], [2, 10]]
