"""The definition of a codec."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


class SerializationError(Exception):
    """A value exceeds a limit, or encoded data is malformed."""


class UnsupportedValueError(Exception):
    """A codec cannot encode this value, which therefore stays in the worker."""


class Approximation(NamedTuple):
    """A field that a codec encodes in another form than it has. The test is then confirmed in-process."""

    value: Any


class Mutability(NamedTuple):
    """How to detect and to repeat an in-place change of an object."""

    copy_contents: Callable[[Any], Any]
    has_changed: Callable[[Any, Any], bool]  # takes the object and an earlier result of `copy_contents`
    restore_contents: Callable[[Any, Any], None]
    measure_cost: Callable[[Any], int]  # of `has_changed`, in comparisons of list elements
    get_elements: Callable[[Any], Iterable[Any]] | None = None  # None unless it is a container of other objects
    is_tracked_exactly: Callable[[Any], bool] = lambda _: True  # False if `has_changed` can miss a change


class Codec(NamedTuple):
    """Encodes instances of exactly `value_types` as a sequence of simpler values. `decode` receives untrusted input."""

    tag: str
    value_types: tuple[type, ...]
    encode: Callable[[Any], Sequence[Any]]
    decode: Callable[..., object]
    mutability: Mutability | None = None


def require_type(value: Any, *value_types: type) -> Any:
    """Return `value` if its type is one of `value_types`. A proxy could deceive `isinstance` and `==`."""
    for value_type in value_types:
        if type(value) is value_type:
            return value
    raise SerializationError(f"a field of type {type(value).__name__}")
