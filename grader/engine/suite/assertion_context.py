"""What a test records that helps to explain its failure."""

from dataclasses import dataclass, field
from typing import Any

import pytest

VALUE_PLACEHOLDER = "\ufff9{}\ufffb"  # formatted with an index into `AssertionContext.values`

_APPROX_BASE_TYPE = type(pytest.approx(0)).__mro__[1]

Comparison = tuple[str, Any, Any]  # the operator, the left operand and the right operand


def is_approx(value: object) -> bool:
    """Return whether `value` is a result of `pytest.approx`, whose classes are private."""
    return issubclass(type(value), _APPROX_BASE_TYPE)


@dataclass(slots=True)
class AssertionContext:
    comparison: Comparison | None = None  # of the last `assert` that failed
    values: list[object] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)

    def record_comparison(self, operator: str, left: object, right: object) -> None:
        self.comparison = operator, left, right

    def create_placeholder(self, obj: object) -> str:
        """Replace `repr(obj)` in an assertion's message. Formatting is deferred, since it is slower than the test."""
        self.values.append(obj)
        return VALUE_PLACEHOLDER.format(len(self.values) - 1)
