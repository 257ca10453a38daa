"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from hill_climbing import best_neighbour, climb, has_stalled, neighbours, random_better_neighbour, within_bounds


def square(point):
    return point[0] ** 2


@pytest.mark.task("neighbours", points=2)
def test_neighbours():
    """A point in the plane has four neighbours."""
    assert sorted(np.asarray(neighbours([1, 5], 0.5)).tolist()) == [[0.5, 5], [1, 4.5], [1, 5.5], [1.5, 5]]


@pytest.mark.task("neighbours", points=2)
def test_neighbours_keep_argument():
    """There are two neighbours per coordinate, and the point is not changed."""
    point = np.array([3.0])
    assert sorted(np.asarray(neighbours(point, 2)).tolist()) == [[1], [5]]
    assert point.tolist() == [3], "The argument was changed."


@pytest.mark.task("within_bounds", points=1)
def test_within_bounds():
    """Only the point inside the box is kept."""
    assert np.asarray(within_bounds([[1, 1], [1, 3], [-1, 3]], [(0, 2), (0, 2)])).tolist() == [[1, 1]]


@pytest.mark.task("within_bounds", points=1)
def test_within_bounds_includes_ends():
    """Both ends of the bounds are included, and the points keep their order."""
    points = [[2, 5], [-1, 6], [0, 7], [1, 4]]
    assert np.asarray(within_bounds(points, [(0, 2), (5, 7)])).tolist() == [[2, 5], [0, 7]]
    assert len(within_bounds([[9]], [(0, 2)])) == 0


@pytest.mark.task("within_bounds", points=1)
def test_within_bounds_of_one_point():
    """A single point inside the box is kept."""
    assert np.asarray(within_bounds(np.array([[0.5]]), [(0, 1)])).tolist() == [[0.5]]


@pytest.mark.task("best_neighbour", points=2)
def test_best_neighbour():
    """On x², the move from 1 is to 0."""
    assert best_neighbour(square, [1], [[2], [0]]) == [0]


@pytest.mark.task("best_neighbour", points=2)
def test_no_move_to_an_equal():
    """On x², there is no move from 1 to -1."""
    assert best_neighbour(square, [1], [[-1]]) is None


@pytest.mark.task("best_neighbour", points=2)
def test_best_of_equals():
    """The best candidate wins, and of equally good candidates the first."""
    assert list(best_neighbour(square, np.array([5]), np.array([[4], [2], [-2], [3]]))) == [2]


@pytest.mark.task("best_neighbour", points=2)
def test_best_of_few_candidates():
    """With no candidates the answer is `None`, and one candidate can be enough."""
    assert best_neighbour(square, [1], []) is None
    assert list(best_neighbour(square, [2], [[1]])) == [1]


@pytest.mark.task("random_better_neighbour", points=2)
def test_random_better_neighbour():
    """Over forty tries, both better candidates are chosen and the worse one is not."""
    rng = np.random.default_rng(0)
    assert {random_better_neighbour(square, [3], [[1], [4], [2]], rng)[0] for _ in range(40)} == {1, 2}


@pytest.mark.task("random_better_neighbour", points=2)
def test_no_random_move():
    """With no strictly better candidate, or no candidates, the answer is `None`."""
    rng = np.random.default_rng(0)
    assert random_better_neighbour(square, [2], [[-2], [3]], rng) is None
    assert random_better_neighbour(square, [2], [], rng) is None
    assert list(random_better_neighbour(square, [2], [[3], [1]], rng)) == [1]


@pytest.mark.task("random_better_neighbour", points=2)
def test_equal_chances():
    """Each better candidate has the same chance."""
    rng = np.random.default_rng(1)
    choices = [random_better_neighbour(square, [3], [[0], [2], [2.9]], rng)[0] for _ in range(150)]
    assert [choices.count(value) for value in (0, 2, 2.9)] == pytest.approx([50] * 3, abs=25)


@pytest.mark.task("random_better_neighbour", points=2)
def test_choice_uses_rng():
    """All the randomness comes from `rng`."""
    first, repeated, other = (
        random_better_neighbour(square, [500], [[value] for value in range(200)], np.random.default_rng(seed))[0]
        for seed in (1, 1, 2)
    )
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("climb", points=2)
def test_climb():
    """The path leads from the start to the point with no move."""

    def move(point):
        return point - 1 if point[0] > 0 else None

    assert np.asarray(climb(move, np.array([2, 7]), 5)).tolist() == [[2, 7], [1, 6], [0, 5]]


@pytest.mark.task("climb", points=2)
def test_climb_stops_at_limit():
    """A climb makes at most `max_moves` moves, and one that cannot move returns its start."""
    assert np.asarray(climb(lambda point: [point[0] + 1], [0], 2)).tolist() == [[0], [1], [2]]
    assert np.asarray(climb(lambda point: None, [4], 2)).tolist() == [[4]]


@pytest.mark.task("climb", points=2)
def test_climb_calls_move_once():
    """`move` is called once per point, until it gives `None`."""
    moves = iter([[1], None, [2], [3], [4]])
    assert np.asarray(climb(lambda point: next(moves), [0], 5)).tolist() == [[0], [1]]


@pytest.mark.task("has_stalled", points=1)
def test_still_improving():
    """A loss that is falling fast has not stalled."""
    assert not has_stalled([9, 5, 1], 2, 0.5)


@pytest.mark.task("has_stalled", points=1)
def test_stalled():
    """Two tiny gains in a row are a stall."""
    assert has_stalled([9, 5, 4.9, 4.8], 2, 0.5)


@pytest.mark.task("has_stalled", points=1)
def test_too_few_moves():
    """A climb has not stalled until it has made `patience` moves."""
    assert not has_stalled([3, 3], 2, 0.5)
    assert has_stalled([3, 3, 3], 2, 0.5)


@pytest.mark.task("has_stalled", points=1)
def test_gains_add_up():
    """The last `patience` moves together may lower the loss by at most `min_improvement`."""
    assert has_stalled([90, 42, 41, 40], 2, 2)
    assert not has_stalled([44, 43, 41, 40], 2, 2)


@pytest.mark.task("has_stalled", points=1)
def test_stall_of_long_climb():
    """Exactly the last `patience` moves count, however long the climb."""
    assert has_stalled([60, 50, 40, 30, 20, 18, 15], 1, 3)
    assert not has_stalled([9, 8, 7, 6.9, 6.8, 6.7], 4, 1)
