import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import descent, search
from reference.stopping import Stop, geometric

BOUNDS = [(-2, 2), (-2, 2)]
BOUNDED_METHODS = [
    partial(search.random_search, bounds=BOUNDS),
    partial(search.grid_search, bounds=BOUNDS, points=41),
    partial(search.hill_climb, start=[-2, 2], bounds=BOUNDS),
    partial(search.stochastic_hill_climb, start=[-2, 2], bounds=BOUNDS),
    partial(search.anneal, start=[-2, 2], bounds=BOUNDS),
]
ALL_METHODS = [
    *BOUNDED_METHODS,
    partial(descent.gradient_descent, start=[-2, 2]),
    partial(descent.noisy_descent, start=[-2, 2]),
]


def quadratic_loss(point):
    return (point[0] - 1) ** 2 + (point[1] + 0.5) ** 2


@pytest.mark.parametrize("method", ALL_METHODS)
def test_method_stops_at_threshold_with_best_point(method):
    result = method(quadratic_loss, stop=Stop(threshold=0.02))
    assert result.reason == "threshold"
    assert result.loss == quadratic_loss(result.point) == result.history[-1] <= 0.02 < result.history[:-1].min()


@pytest.mark.parametrize("method", ALL_METHODS)
def test_method_respects_max_iterations_and_is_deterministic(method):
    first, second = (method(quadratic_loss, stop=Stop(max_iterations=7)) for _ in range(2))
    assert (first.reason, first.iterations) == ("iteration limit", 7)
    assert len(first.history) == 7 + ("start" in method.keywords)
    np.testing.assert_array_equal(first.history, second.history)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_method_stops_below_min_improvement(method):
    result = method(quadratic_loss, stop=Stop(min_improvement=100, patience=3))
    assert (result.reason, len(result.history)) == ("little improvement", 4)


@pytest.mark.parametrize("method", BOUNDED_METHODS)
def test_method_evaluates_only_points_within_bounds(method):
    evaluated_points = []
    method(lambda point: evaluated_points.append(point) or point.sum(), stop=Stop(max_iterations=200))
    assert np.abs(evaluated_points).max() <= 2


@pytest.mark.parametrize("method", ALL_METHODS)
def test_loss_that_mutates_its_argument_does_not_affect_result(method):
    def mutating_loss(point):
        value = quadratic_loss(point)
        point[:] = 0
        return value

    stop = Stop(max_iterations=20)
    np.testing.assert_array_equal(method(mutating_loss, stop=stop).point, method(quadratic_loss, stop=stop).point)


def test_grid_search_covers_entire_grid_by_default():
    result = search.grid_search(lambda point: -point.sum(), [(0, 1), (0, 3)], points=101)
    assert (result.reason, result.iterations, result.point.tolist()) == ("exhausted", 101**2, [1, 3])


def test_hill_climb_stops_on_plateau_and_refines_by_halving():
    assert search.hill_climb(lambda point: 1, [4]).iterations == 0
    assert search.hill_climb(quadratic_loss, [0, 0], step=1).point.tolist() == [1, 0]
    assert search.hill_climb(quadratic_loss, [0, 0], step=1, halvings=1).point.tolist() == [1, -0.5]


def test_anneal_escapes_local_minimum_that_traps_hill_climb():
    def double_well_loss(point):
        return (point[0] ** 2 - 1) ** 2 + 0.3 * point[0]

    stop = Stop(max_iterations=3000)
    hill_climb_result = search.stochastic_hill_climb(double_well_loss, [1], step=0.2, stop=stop)
    anneal_result = search.anneal(double_well_loss, [1], step=0.2, stop=stop)
    assert anneal_result.point[0] < 0 < hill_climb_result.point[0]
    assert np.diff(hill_climb_result.history).max() <= 0 < np.diff(anneal_result.history).max()
    assert anneal_result.loss == anneal_result.history.min() < anneal_result.history[-1]


@given(st.floats(-1e9, 1e9), st.floats(-1e9, 1e9), st.floats(0, 1e9))
def test_acceptance_probability_is_in_unit_interval_and_one_for_improvements(old_loss, new_loss, temperature):
    probability = search.acceptance_probability(old_loss, new_loss, temperature)
    assert probability == 1 if new_loss <= old_loss else 0 <= probability <= 1


def test_acceptance_probability_follows_metropolis_rule():
    assert search.acceptance_probability(10, 11, 2) == pytest.approx(math.exp(-0.5))


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda: search.random_search(quadratic_loss, (0, 1)), "one .low, high. pair"),
        (lambda: search.random_search(quadratic_loss, [(1, 0)]), "low end is above"),
        (lambda: search.random_search(lambda point: math.nan, BOUNDS), "not NaN"),
        (lambda: search.random_search(lambda point: point, BOUNDS), "one number"),
        (lambda: search.random_search(lambda point: None, BOUNDS), "one number"),
        (lambda: search.grid_search(lambda point: math.inf, BOUNDS), "infinite at every point"),
        (lambda: search.grid_search(quadratic_loss, BOUNDS * 10), "over the limit"),
        (lambda: search.grid_search(quadratic_loss, BOUNDS, points=1), "at least 2"),
        (lambda: search.hill_climb(quadratic_loss, [3, 0], bounds=BOUNDS), "outside the bounds"),
        (lambda: search.hill_climb(quadratic_loss, [0], bounds=BOUNDS), "one pair per coordinate"),
        (lambda: search.hill_climb(quadratic_loss, []), "start is empty"),
        (lambda: search.hill_climb(quadratic_loss, [0, 0], halvings=-1), "halvings is -1"),
        (lambda: search.anneal(quadratic_loss, [0, 0], step=0), "step is 0"),
        (
            lambda: search.anneal(quadratic_loss, [0, 0], temperature=lambda t: 2 - t),
            "temperature is -1 at iteration 3",
        ),
        (lambda: search.acceptance_probability(0, math.nan, 1), "not NaN"),
        (lambda: geometric(1, 2), "factor is 2"),
        (lambda: Stop(max_iterations=0), "max_iterations is 0"),
        (lambda: Stop(threshold=math.nan), "threshold is NaN"),
        (lambda: Stop(min_improvement=-1), "min_improvement is -1"),
    ],
)
def test_search_rejects_invalid_input(call, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        call()
