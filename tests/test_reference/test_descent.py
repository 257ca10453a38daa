import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.descent import gradient_descent, minibatch_descent, noisy_descent, numerical_gradient
from reference.stopping import Stop, geometric


def squared_norm(point):
    return point @ point


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=4))
def test_numerical_gradient_matches_derivative(point):
    actual = numerical_gradient(lambda x: np.sum(x**3 + np.sin(x)), point)
    assert actual == pytest.approx(3 * np.square(point) + np.cos(point), abs=1e-6)


def test_numerical_gradient_is_accurate_far_from_zero():
    assert numerical_gradient(squared_norm, [1e12]) == pytest.approx([2e12])


@pytest.mark.parametrize("gradient", [None, lambda point: 2 * point, lambda point: 2 * point[:, None]])
def test_gradient_descent_steps_against_gradient(gradient):
    result = gradient_descent(squared_norm, [1, -2], gradient=gradient, stop=Stop(max_iterations=1))
    assert result.point == pytest.approx([0.8, -1.6])


def test_gradient_descent_stops_at_zero_gradient():
    assert gradient_descent(squared_norm, [0]).reason == "exhausted"


def test_noisy_descent_escapes_local_maximum():
    def double_well_loss(point):
        return (point[0] ** 2 - 1) ** 2

    assert gradient_descent(double_well_loss, [0]).loss == 1
    assert noisy_descent(double_well_loss, [0], stop=Stop(threshold=1e-9)).reason == "threshold"


@given(st.integers(1, 30), st.integers(1, 40))
def test_minibatch_epoch_uses_each_row_once(row_count, batch_size):
    batches = []

    def record_batch(point, batch):
        batches.append(batch)
        return point

    minibatch_descent(
        squared_norm, [1], gradient=record_batch, rows=row_count, batch_size=batch_size, stop=Stop(max_iterations=1)
    )
    assert sorted(np.concatenate(batches)) == list(range(row_count))
    assert [len(batch) for batch in batches] == [
        min(batch_size, row_count - offset) for offset in range(0, row_count, batch_size)
    ]


def test_minibatch_descent_converges_to_mean():
    values = np.random.default_rng(0).normal(5, 1, 100)
    result = minibatch_descent(
        lambda point: squared_norm(values - point),
        [0],
        gradient=lambda point, batch: point - values[batch].mean(),
        rows=100,
        rate=geometric(0.5, 0.95),
    )
    assert result.point == pytest.approx([values.mean()], abs=0.01)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"rate": 1.5}, "diverged at rate 1.5"),
        ({"rate": -1}, "rate is -1"),
        ({"gradient": lambda point: 1.0}, "gradient has length 1 and the point 2"),
        ({"gradient": lambda point: point * np.nan}, "gradient holds NaN"),
    ],
)
def test_gradient_descent_rejects_invalid_input(options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        gradient_descent(squared_norm, [1, 2], **options)
