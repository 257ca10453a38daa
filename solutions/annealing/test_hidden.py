"""The checks that decide the mark."""

import numpy as np
import pytest
from annealing import acceptance_probability, anneal, geometric_schedule, linear_schedule, propose, toss

from reference import search as ref
from reference.stopping import geometric


def walk(losses, temperatures):
    """Anneal through the points [0], [1], ..., which have these losses. A move may lose up to the temperature.

    Return the answer, the points that moves were suggested from, and the points whose loss was asked for.
    """
    origins, evaluated = [], []

    def loss(point):
        evaluated.append(int(point[0]))
        return losses[int(point[0])]

    def suggest(point):
        origins.append(int(point[0]))
        return np.array([len(origins)])

    point, value = anneal(loss, np.array([0]), temperatures, suggest, lambda old, new, t: new - old <= t)
    return (list(point), value), origins, evaluated


@pytest.mark.task("geometric_schedule", points=1)
def test_geometric_schedule():
    """Each temperature is a fixed share of the one before."""
    assert list(geometric_schedule(2.5, 0.9, 6)) == pytest.approx(list(map(geometric(2.5, 0.9), range(6))))


@pytest.mark.task("geometric_schedule", points=1)
def test_geometric_schedule_without_cooling():
    """A factor of 1, or a single step, keeps the first temperature."""
    assert list(geometric_schedule(0.5, 1, 3)) == pytest.approx([0.5, 0.5, 0.5])
    assert list(geometric_schedule(7, 0.1, 1)) == pytest.approx([7])


@pytest.mark.task("linear_schedule", points=1)
def test_linear_schedule():
    """The temperature falls evenly from the first to the last."""
    assert list(linear_schedule(10, 1, 5)) == pytest.approx([10, 7.75, 5.5, 3.25, 1])


@pytest.mark.task("linear_schedule", points=1)
def test_shortest_linear_schedule():
    """Two steps are just the first and the last temperature."""
    assert list(linear_schedule(0.75, 0.25, 2)) == pytest.approx([0.75, 0.25])


@pytest.mark.task("acceptance_probability", points=3)
def test_worse_moves():
    """A worse move is accepted with the Metropolis probability."""
    assert acceptance_probability(3, 4.5, 2) == pytest.approx(ref.acceptance_probability(3, 4.5, 2))
    assert acceptance_probability(-2, -1.75, 0.1) == pytest.approx(ref.acceptance_probability(-2, -1.75, 0.1))


@pytest.mark.task("acceptance_probability", points=3)
def test_no_worse_moves():
    """A move that is no worse is certain."""
    assert acceptance_probability(4, 3, 2) == 1
    assert acceptance_probability(4, 4, 2) == 1


@pytest.mark.task(
    "acceptance_probability", points=3, hint="How large can the exponent get when the temperature is tiny?"
)
def test_very_cold():
    """Near temperature 0, good moves are certain and bad ones all but impossible."""
    assert acceptance_probability(9, 2, 1e-6) == 1
    assert acceptance_probability(2, 9, 1e-6) == pytest.approx(0)


@pytest.mark.task("acceptance_probability", points=3)
def test_frozen():
    """At temperature 0, only moves that are no worse are accepted."""
    assert [acceptance_probability(5, new_loss, 0) for new_loss in (4, 5, 6)] == [1, 1, 0]


@pytest.mark.task("toss", points=1)
def test_certain_tosses():
    """A probability of 1 always comes up, and one of 0 never does."""
    assert list(toss([1, 0, 0] * 20, np.random.default_rng(1))) == [True, False, False] * 20


@pytest.mark.task("toss", points=1)
def test_acceptance_rates():
    """Each toss comes up about as often as its own probability says."""
    heads = np.reshape(toss(np.tile([0.2, 0.7], 2000), np.random.default_rng(2)), (2000, 2))
    assert list(heads.mean(axis=0)) == pytest.approx([0.2, 0.7], abs=0.07)


@pytest.mark.task("toss", points=1)
def test_tosses_come_from_the_generator():
    """The generator that is passed in decides the tosses."""
    first, again, other = (list(toss([0.5] * 64, np.random.default_rng(seed))) for seed in (3, 3, 4))
    assert first == again != other


@pytest.mark.task("propose", points=1)
def test_no_step():
    """With a step of 0, the candidate is the point."""
    candidate = propose([3, -4.5, 15], 0, [(0, 9), (-6, -1), (10, 20)], np.random.default_rng(5))
    assert list(candidate) == pytest.approx([3, -4.5, 15])


@pytest.mark.task("propose", points=1)
def test_jumps_are_uniform():
    """Coordinates move independently and evenly, up to one step either way."""
    point = np.full(600, 20.0)
    candidate = propose(point, 3, np.tile([-50, 50], (600, 1)), np.random.default_rng(6))
    thirds, _ = np.histogram(candidate, bins=3, range=(17, 23))
    assert thirds.sum() == 600
    assert thirds.min() > 125
    assert np.all(point == 20)


@pytest.mark.task("propose", points=1)
def test_jumps_keep_to_the_bounds():
    """A coordinate that jumps out of its bounds stops at the edge."""
    candidate = propose([2, 7] * 60, 100, [(1, 3), (6, 9)] * 60, np.random.default_rng(7))
    pairs = np.reshape(candidate, (60, 2))
    assert (list(pairs.min(axis=0)), list(pairs.max(axis=0))) == ([1, 6], [3, 9])


@pytest.mark.task("propose", points=1)
def test_jumps_come_from_the_generator():
    """The generator that is passed in decides the jump."""
    first, again, other = (list(propose([0, 0], 1, [(-5, 5)] * 2, np.random.default_rng(seed))) for seed in (8, 8, 9))
    assert first == again != other


@pytest.mark.task("anneal", points=3)
def test_best_not_last():
    """The answer is the best point visited."""
    assert walk([4, -2, 3, 1], [9, 9, 9])[0] == ([1], -2)
    assert walk([4, 6, 3], [9, 9])[0] == ([2], 3)


@pytest.mark.task("anneal", points=3)
def test_start_can_be_best():
    """The start is the answer when nothing beats it."""
    assert walk([1, 5, 1], [9, 9])[0] == ([0], 1)
    assert walk([7], [])[0] == ([0], 7)


@pytest.mark.task("anneal", points=3)
def test_first_of_equals():
    """Of equally good points, the first wins."""
    assert walk([5, 2, 2], [9, 9])[0] == ([1], 2)


@pytest.mark.task("anneal", points=3)
def test_compared_with_the_current_point():
    """A candidate is judged against the point where the walk now stands."""
    assert walk([8, 2, 6, 4, 1], [0, 0, 0, 0])[1] == [0, 1, 1, 1]


@pytest.mark.task("anneal", points=3)
def test_temperatures_in_order():
    """Uphill moves are taken while it is hot, and refused once it is cold."""
    assert walk([0, 3, 6, 9, 12], [5, 4, 2, 1])[1] == [0, 1, 2, 2]


@pytest.mark.task("anneal", points=3)
def test_budget():
    """The loss is evaluated once for the start and once per temperature."""
    assert walk([5, 4, 9, 3], [1, 1, 1])[2] == [0, 1, 2, 3]
