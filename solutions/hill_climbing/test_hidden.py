"""The checks that decide the mark."""

import numpy as np
import pytest
from hill_climbing import best_neighbour, climb, has_stalled, neighbours, random_better_neighbour, within_bounds

from reference import search as ref
from reference.stopping import Stop


def rows(points):
    return np.asarray(points).tolist()


def bowl(point):
    return (point[0] - 2) ** 2 + 3 * (point[1] + 1) ** 2


def height(point):
    return point[0]


def on_a_line(*heights):
    return [np.array([value, position]) for position, value in enumerate(heights)]


@pytest.mark.task("neighbours", points=2)
def test_neighbours_in_three_dimensions():
    """Each axis gives a neighbour on either side."""
    tried = []
    ref.hill_climb(lambda point: tried.append(point) or 0, [0.5, -2.0, 8.0], step=0.25)
    assert sorted(rows(neighbours(np.array([0.5, -2.0, 8.0]), 0.25))) == sorted(rows(tried[1:]))


@pytest.mark.task("neighbours", points=2)
def test_neighbours_of_whole_numbers():
    """A point of whole numbers can take a fractional step."""
    assert sorted(rows(neighbours([3], 0.75))) == [[2.25], [3.75]]


@pytest.mark.task("neighbours", points=2)
def test_neighbours_are_separate():
    """Each neighbour is a point of its own."""
    found = list(neighbours([0.5, 4.0], 2))
    assert len({id(neighbour) for neighbour in found}) == len(found)


@pytest.mark.task("neighbours", points=2)
def test_neighbours_leave_the_point():
    """The point itself is left unchanged."""
    point = np.array([1.0, 2.0])
    assert len(neighbours(point, 3)) == 4
    assert rows(point) == [1, 2]


@pytest.mark.task("within_bounds", points=1)
def test_every_coordinate_counts():
    """One coordinate out of range, on either side, rules a point out."""
    points = [np.array(point) for point in [(2, 15), (-2, 15), (4, 15), (2, 9), (2, 21), (0, 11)]]
    assert rows(within_bounds(points, [(-1, 3), (10, 20)])) == [[2, 15], [0, 11]]
    assert len(points) == 6


@pytest.mark.task("within_bounds", points=1)
def test_edges_are_inside():
    """A point on the edge of the box is kept."""
    points = [[0.5, 2, 9], [1.5, 4, 7]]
    assert rows(within_bounds(points, [(0.5, 1.5), (2, 4), (7, 9)])) == [[0.5, 2, 9], [1.5, 4, 7]]


@pytest.mark.task("within_bounds", points=1)
def test_nothing_inside():
    """The result is empty when no point is inside."""
    assert len(within_bounds([[5], [-5]], [(0, 1)])) == 0


@pytest.mark.task("best_neighbour", points=2)
def test_steepest_move():
    """The best candidate wins, not just any better one."""
    candidates = [np.array(point) for point in [(1, 0), (-1, 0), (0, -1), (0, 1)]]
    expected = ref.hill_climb(bowl, [0, 0], step=1, stop=Stop(max_iterations=1)).point
    assert rows(best_neighbour(bowl, np.array([0, 0]), candidates)) == rows(expected)


@pytest.mark.task("best_neighbour", points=2)
def test_first_of_equals():
    """Of equally good candidates, the first wins."""
    assert rows(best_neighbour(height, np.array([-1, 0]), on_a_line(-6, -2, -6))) == [-6, 0]


@pytest.mark.task("best_neighbour", points=2)
def test_local_minimum():
    """There is no move from a local minimum."""
    assert best_neighbour(height, np.array([2, 0]), on_a_line(3, 5)) is None


@pytest.mark.task("best_neighbour", points=2)
def test_plateau():
    """There is no move on flat ground."""
    assert best_neighbour(height, np.array([4, 9]), on_a_line(4, 4)) is None


@pytest.mark.task("best_neighbour", points=2)
def test_no_candidates():
    """No candidates means no move, but one can be enough."""
    assert best_neighbour(height, np.array([4, 9]), []) is None
    assert rows(best_neighbour(height, np.array([4, 9]), on_a_line(3))) == [3, 0]


@pytest.mark.task("random_better_neighbour", points=2)
def test_only_better_candidate():
    """The only better candidate is always chosen."""
    rng = np.random.default_rng(1)
    for _ in range(4):
        assert rows(random_better_neighbour(height, np.array([5, 0]), on_a_line(7, 5, 4, 6), rng)) == [4, 2]


@pytest.mark.task("random_better_neighbour", points=2)
def test_nothing_better():
    """There is no move when no candidate is strictly better."""
    rng = np.random.default_rng(2)
    assert random_better_neighbour(height, np.array([5, 0]), on_a_line(5, 8), rng) is None
    assert random_better_neighbour(height, np.array([5, 0]), [], rng) is None


@pytest.mark.task("random_better_neighbour", points=2)
def test_equal_chances():
    """Each better candidate has its chance, however small its gain."""
    rng = np.random.default_rng(3)
    chosen = [random_better_neighbour(height, [5], [[-90], [4]], rng)[0] for _ in range(50)]
    assert [chosen.count(-90) >= 4, chosen.count(4) >= 4] == [True, True]


@pytest.mark.task("random_better_neighbour", points=2)
def test_choice_among_many():
    """The choice is not confined to the best and the worst of the better candidates."""
    rng = np.random.default_rng(5)
    candidates = [[value] for value in range(20)]
    assert any(0 < random_better_neighbour(height, [20], candidates, rng)[0] < 19 for _ in range(7))


@pytest.mark.task("random_better_neighbour", points=2)
def test_choice_comes_from_the_generator():
    """The generator that is passed in decides the choices."""

    def choices(rng):
        return [random_better_neighbour(height, [9], [[1], [2], [3], [4]], rng)[0] for _ in range(10)]

    first, again, other = (choices(np.random.default_rng(seed)) for seed in (4, 4, 5))
    assert (first == again, first == other) == (True, False)


@pytest.mark.task("climb", points=2)
def test_climb_to_the_end():
    """The path holds every point up to the one with no move."""
    asked = []

    def move(point):
        asked.append(rows(point))
        return np.multiply(point, 2) if point[0] < 4 else None

    assert rows(climb(move, np.array([1, -3]), 9)) == [[1, -3], [2, -6], [4, -12]]
    assert asked == [[1, -3], [2, -6], [4, -12]]


@pytest.mark.task("climb", points=2)
def test_climb_from_the_best_point():
    """A climb that cannot move returns its start."""
    assert rows(climb(lambda point: None, np.array([6, 1]), 4)) == [[6, 1]]


@pytest.mark.task("climb", points=2)
def test_climb_budget():
    """A climb makes no more moves than it is allowed."""
    assert rows(climb(lambda point: [point[0] - 1], [1], 3)) == [[1], [0], [-1], [-2]]
    assert rows(climb(lambda point: [point[0] - 1], [1], 0)) == [[1]]


@pytest.mark.task("has_stalled", points=1)
def test_too_early_to_tell():
    """A climb cannot stall before it has made enough moves."""
    assert not has_stalled([3, 3, 3], 3, 1)
    assert not has_stalled([3], 2, 1)
    assert has_stalled([3, 3, 3, 3], 3, 1)


@pytest.mark.task("has_stalled", points=1)
def test_only_recent_moves_count():
    """Exactly the last `patience` moves count."""
    losses = [50, 20, 10, 9.75, 9.5]
    assert has_stalled(losses, 2, 1)
    assert not has_stalled(losses, 3, 1)
    assert not has_stalled([8, 8, 8, 2], 2, 1)


@pytest.mark.task("has_stalled", points=1)
def test_any_limit():
    """The gain is compared with the limit, whatever their sizes."""
    stalled = [bool(has_stalled([40, 14, 6, 2, 0], 3, limit)) for limit in range(-33, 34, 4)]
    assert stalled == [limit >= 14 for limit in range(-33, 34, 4)]


@pytest.mark.task("has_stalled", points=1)
def test_gains_add_up():
    """The gains are added up, and a total equal to the limit is too little."""
    assert has_stalled([-1, -1.5, -2], 2, 1)
    assert not has_stalled([-1, -1.5, -2], 2, 0.75)
