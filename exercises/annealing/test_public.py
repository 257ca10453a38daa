"""A few checks to run as you work. The mark comes from others, on other inputs."""

import numpy as np
import pytest
from annealing import acceptance_probability, anneal, geometric_schedule, linear_schedule, propose, toss


def walk(start, candidates, temperature):
    """Anneal through given candidates, where a point is its own loss and a move may lose up to the temperature."""
    waiting, suggested_from = iter(candidates), []

    def suggest(point):
        suggested_from.append(point[0])
        return [next(waiting)]

    _, loss = anneal(sum, [start], [temperature] * len(candidates), suggest, lambda old, new, t: new <= old + t)
    return loss, suggested_from


@pytest.mark.task("geometric_schedule", points=1)
def test_geometric_schedule():
    """Halving from 8."""
    assert list(geometric_schedule(8, 0.5, 4)) == pytest.approx([8, 4, 2, 1])


@pytest.mark.task("geometric_schedule", points=1)
def test_geometric_schedule_of_one():
    """A geometric schedule may have one temperature, and `first` may be a fraction."""
    assert list(geometric_schedule(2.5, 0.5, 1)) == pytest.approx([2.5])


@pytest.mark.task("linear_schedule", points=1)
def test_linear_schedule():
    """From 6 to 0 in four temperatures."""
    assert list(linear_schedule(6, 0, 4)) == pytest.approx([6, 4, 2, 0])


@pytest.mark.task("linear_schedule", points=1)
def test_linear_schedule_of_two():
    """A linear schedule of two temperatures is `first` and `last`."""
    assert list(linear_schedule(5, 1.5, 2)) == pytest.approx([5, 1.5])


@pytest.mark.task("acceptance_probability", points=3)
def test_worse_move():
    """A move that is worse by 1, at temperature 1."""
    assert acceptance_probability(10, 11, 1) == pytest.approx(0.36788, abs=1e-5)


@pytest.mark.task("acceptance_probability", points=3)
def test_better_move():
    """A better move is certain, even when it is very cold."""
    assert acceptance_probability(11, 10, 0.001) == 1


@pytest.mark.task("acceptance_probability", points=3)
def test_temperature_divides():
    """A move that is worse by 3, at temperature 2."""
    assert acceptance_probability(-1, 2, 2) == pytest.approx(0.22313, abs=1e-5)


@pytest.mark.task("acceptance_probability", points=3)
def test_zero_temperature():
    """At temperature 0, a worse move has probability 0 and any other has probability 1."""
    assert [acceptance_probability(4, new_loss, 0) for new_loss in (5, 4, 3)] == [0, 1, 1]


@pytest.mark.task("toss", points=1)
def test_toss():
    """A probability of 0.1 comes up about 100 times in 1,000."""
    assert np.sum(toss([0.1] * 1000, np.random.default_rng(0))) == pytest.approx(100, abs=65)


@pytest.mark.task("toss", points=1)
def test_toss_each_probability():
    """Each result is True with its own probability."""
    assert list(toss(np.array([1, 0] * 10), np.random.default_rng(0))) == [True, False] * 10


@pytest.mark.task("toss", points=1)
def test_toss_uses_rng():
    """All the randomness comes from `rng`."""
    first, repeated, other = (list(toss([0.5] * 40, np.random.default_rng(seed))) for seed in (1, 1, 2))
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("propose", points=1)
def test_propose():
    """Two hundred coordinates at 50 spread out between 49 and 51."""
    candidate = propose([50] * 200, 1, [(0, 100)] * 200, np.random.default_rng(0))
    assert (min(candidate), max(candidate)) == pytest.approx((49, 51), abs=0.25)


@pytest.mark.task("propose", points=1)
def test_propose_stops_at_edge():
    """A coordinate that leaves its bounds is put on the nearer edge, and the point is not changed."""
    point = np.full(200, 3.0)
    candidate = propose(point, 4, [(2, 5)] * 200, np.random.default_rng(0))
    assert (min(candidate), max(candidate)) == (2, 5)
    assert np.isin(candidate, [2, 5]).mean() == pytest.approx(5 / 8, abs=0.15)
    assert set(point) == {3}, "The argument was changed."


@pytest.mark.task("propose", points=1)
def test_propose_uses_rng():
    """All the randomness comes from `rng`."""
    first, repeated, other = (
        list(propose([0, 0], 1, [(-5, 5)] * 2, np.random.default_rng(seed))) for seed in (1, 1, 2)
    )
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("anneal", points=3)
def test_cold_walk():
    """When it is cold, a move from 1 up to 3 is refused."""
    assert walk(5, [1, 3, 2], temperature=0) == (1, [5, 1, 1])


@pytest.mark.task("anneal", points=3)
def test_hot_walk():
    """When it is hot the walk goes uphill, and the answer is still its lowest loss."""
    assert walk(0, [2, 1], temperature=9) == (0, [0, 2])


@pytest.mark.task("anneal", points=3)
def test_anneal_of_equals():
    """Of equally good points the first wins, and the loss is evaluated once per point."""
    candidates, evaluated = iter([[2], [-2], [3]]), []

    def loss(point):
        evaluated.append(point[0])
        return abs(point[0])

    point, lowest = anneal(loss, [4], [1, 1, 1], lambda point: next(candidates), lambda old, new, t: True)
    assert (list(point), lowest) == ([2], 2)
    assert evaluated == [4, 2, -2, 3]


@pytest.mark.task("anneal", points=3)
def test_anneal_cools():
    """`accept` gets the current loss, the candidate's loss and each temperature in turn."""
    arguments = []

    def accept(old_loss, new_loss, temperature):
        arguments.append((old_loss, new_loss, temperature))
        return temperature > 4

    anneal(sum, [0], [9, 3, 1], lambda point: [point[0] + 2], accept)
    assert arguments == [(0, 2, 9), (2, 4, 3), (2, 4, 1)]
