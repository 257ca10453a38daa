"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from grid_search import grid_axis, grid_points, log_axis, random_points, search, zoom


@pytest.mark.task("grid_axis", points=1)
def test_axis():
    """An axis from 0 to 1 in halves."""
    assert list(grid_axis(0, 1, 0.5)) == pytest.approx([0, 0.5, 1])


@pytest.mark.task("grid_axis", points=1)
def test_axis_in_tenths():
    """An axis from 0 to 0.3 in tenths."""
    assert list(grid_axis(0, 0.3, 0.1)) == pytest.approx([0, 0.1, 0.2, 0.3])


@pytest.mark.task("grid_axis", points=1)
def test_axis_away_from_zero():
    """An axis starts at `low`, and has one value if that equals `high`."""
    assert list(grid_axis(-1, 5, 2)) == pytest.approx([-1, 1, 3, 5])
    assert list(grid_axis(4, 4, 1)) == pytest.approx([4])


@pytest.mark.task("log_axis", points=1)
def test_log_axis():
    """An axis from a hundredth to ten."""
    assert list(log_axis(-2, 1)) == pytest.approx([0.01, 0.1, 1, 10])


@pytest.mark.task("log_axis", points=1)
def test_log_axis_of_large_values():
    """An axis from ten to a thousand."""
    assert list(log_axis(1, 3)) == pytest.approx([10, 100, 1000])


@pytest.mark.task("grid_points", points=2)
def test_grid():
    """Two axes of two values give four points."""
    assert sorted(np.asarray(grid_points([[0, 1], [5, 6]])).tolist()) == [[0, 5], [0, 6], [1, 5], [1, 6]]


@pytest.mark.task("grid_points", points=2)
def test_grid_of_any_size():
    """There may be one axis or three, of different lengths."""
    assert sorted(np.asarray(grid_points([[4, 5]])).tolist()) == [[4], [5]]
    assert sorted(np.asarray(grid_points([[0.5], [1, 2], [3]])).tolist()) == [[0.5, 1, 3], [0.5, 2, 3]]


@pytest.mark.task("random_points", points=2)
def test_random_points_keep_to_the_bounds():
    """Twenty random points lie within the bounds."""
    points = np.asarray(random_points([(2, 3), (-9, -5)], 20, np.random.default_rng(1)))
    assert points.shape == (20, 2)
    assert np.all((points >= [2, -9]) & (points <= [3, -5]))


@pytest.mark.task("random_points", points=2)
def test_random_points_differ():
    """Five points in the unit square have ten different coordinates."""
    assert len(np.unique(random_points([(0, 1), (0, 1)], 5, np.random.default_rng(1)))) == 10


@pytest.mark.task("random_points", points=2)
def test_random_points_are_uniform():
    """Each coordinate is uniform between its bounds, and independent of the others."""
    points = np.asarray(random_points([(10, 14), (0, 1)], 600, np.random.default_rng(2)))
    assert list(np.quantile(points[:, 0], [0.02, 0.25, 0.75, 0.98])) == pytest.approx([10.1, 11, 13, 13.9], abs=0.35)
    assert np.corrcoef(points.T)[0, 1] == pytest.approx(0, abs=0.2)


@pytest.mark.task("random_points", points=2)
def test_random_points_use_rng():
    """All the randomness comes from `rng`."""
    first, repeated, other = (
        np.asarray(random_points([(0, 1)], 3, np.random.default_rng(seed))).tolist() for seed in (1, 1, 2)
    )
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("search", points=3)
def test_search():
    """The best of three points is the first."""
    point, loss, trials = search(sum, [[1], [3], [2]])
    assert (point, loss, trials) == ([1], 1, 3)


@pytest.mark.task("search", points=3)
def test_search_stops_early():
    """The search ends at the first point that is good enough."""
    point, loss, trials = search(sum, [[5], [-1], [-4]], good_enough=0)
    assert (point, loss, trials) == ([-1], -1, 2)


@pytest.mark.task("search", points=3)
def test_search_of_equals():
    """Of equally good points the first wins, and a loss may be any finite number."""
    for loss, points in ((-7, [[0, -2], [1, -7], [2, -7]]), (1e300, [[1, 1e300], [2, 1e300], [0, 2e300]])):
        best_point, best_loss, trials = search(lambda point: point[1], points)
        assert (best_point[0], best_loss, trials) == (1, loss, 3)


@pytest.mark.task("search", points=3)
def test_search_evaluates_once():
    """Each point is evaluated once, in order, until a loss is at most `good_enough`."""
    evaluated = []

    def loss(point):
        evaluated.append(point[0])
        return point[0]

    search(loss, [[6], [8], [2], [1]], good_enough=2)
    assert evaluated == [6, 8, 2]


@pytest.mark.task("zoom", points=1)
def test_zoom():
    """Zooming to a fifth of the width."""
    np.testing.assert_allclose(zoom([(0, 10)], [4], 0.2), [(3, 5)])


@pytest.mark.task("zoom", points=1)
def test_zoom_is_cut_off():
    """What sticks out of the old bounds is cut off, and the argument is not changed."""
    bounds = [(2, 6), (-10, 10)]
    np.testing.assert_allclose(zoom(bounds, [2.5, 9], 0.5), [(2, 3.5), (4, 10)])
    assert bounds == [(2, 6), (-10, 10)], "The argument was changed."


@pytest.mark.task("zoom", points=1)
def test_zoom_to_fractions():
    """The new bounds need not be whole numbers."""
    np.testing.assert_allclose(zoom([(1, 4)], [2], 0.1), [(1.85, 2.15)])
