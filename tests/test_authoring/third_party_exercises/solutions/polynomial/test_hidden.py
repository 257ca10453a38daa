import copy

import pytest
from polynomial import Polynomial

X = Polynomial(0, 1)


@pytest.fixture
def quadratic():
    return Polynomial(3, -2, 5)


class TestParts:
    def test_degree(self, quadratic):
        assert quadratic.degree == 2
        assert Polynomial(1, 0, 0).degree == 0

    def test_degree_is_read_only(self, quadratic):
        with pytest.raises(AttributeError):
            quadratic.degree = 4

    def test_constant_can_be_set(self, quadratic):
        quadratic.constant += 4
        assert list(quadratic) == [7, -2, 5]

    def test_indexing(self, quadratic):
        assert [quadratic[power] for power in range(5)] == [3, -2, 5, 0, 0]
        assert 5 in quadratic

    def test_monomial(self):
        cubed = Polynomial.monomial(3)
        assert isinstance(cubed, Polynomial)
        assert type(cubed) is Polynomial
        assert tuple(cubed) == (0, 0, 0, 1)
        assert Polynomial.symbol == cubed.symbol == "x"


@pytest.mark.parametrize("x, y", [(0, 3), (2, 19), (0.5, 3.25)])
def test_value(quadratic, x, y):
    assert quadratic(x) == pytest.approx(y)


def test_sum(quadratic):
    assert quadratic + X == Polynomial(3, -1, 5)
    assert sum([X, X, X], Polynomial()) == Polynomial(0, 3)
    with pytest.raises(TypeError):
        quadratic + "x"


def test_scaling(quadratic):
    assert 2 * quadratic == quadratic * 2 == Polynomial(6, -4, 10)


def test_negation(quadratic):
    assert list(-quadratic) == [-3, 2, -5]


def test_truth():
    assert X
    assert not Polynomial(0)


def test_order(quadratic):
    assert sorted([quadratic, Polynomial(9), X]) == [Polynomial(9), X, quadratic]
    assert quadratic >= X
    assert not Polynomial(1, 1) < X


def test_equality(quadratic):
    assert quadratic != X
    assert quadratic != 3
    assert len({X, Polynomial(0, 1, 0), quadratic}) == 2


def test_a_copy_is_independent(quadratic):
    other = copy.deepcopy(quadratic)
    other.constant = 0
    assert quadratic.constant == 3


def test_repr(quadratic):
    assert repr(quadratic) == str(quadratic) == f"{quadratic}" == "Polynomial(3, -2, 5)"
