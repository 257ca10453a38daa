"""Polynomials in one variable."""

from functools import total_ordering
from itertools import zip_longest


@total_ordering
class Polynomial:
    symbol = "x"

    def __init__(self, *coefficients):
        terms = list(coefficients)
        while terms and terms[-1] == 0:
            terms.pop()
        self._terms = terms

    @classmethod
    def monomial(cls, degree):
        return cls(*[0] * degree, 1)

    @property
    def degree(self):
        return len(self._terms) - 1

    @property
    def constant(self):
        return self[0]

    @constant.setter
    def constant(self, value):
        self._terms[:1] = [value]

    def __getitem__(self, power):
        return self._terms[power] if power < len(self._terms) else 0

    def __iter__(self):
        return iter(self._terms)

    def __bool__(self):
        return bool(self._terms)

    def __call__(self, x):
        value = 0
        for term in reversed(self._terms):
            value = value * x + term
        return value

    def __add__(self, other):
        if not isinstance(other, Polynomial):
            return NotImplemented
        return Polynomial(*(a + b for a, b in zip_longest(self, other, fillvalue=0)))

    def __neg__(self):
        return Polynomial(*(-term for term in self))

    def __mul__(self, factor):
        return Polynomial(*(factor * term for term in self))

    __rmul__ = __mul__

    def __eq__(self, other):
        return isinstance(other, Polynomial) and self._terms == other._terms

    def __lt__(self, other):
        return self.degree < other.degree

    def __hash__(self):
        return hash(tuple(self._terms))

    def __repr__(self):
        return f"Polynomial({', '.join(map(str, self))})"
