"""Converts an object to plain data, by its built-in base class or by the protocol that it implements."""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from typing import Any

import numpy as np

from grader.engine.rpc.codecs.registry import find_codec
from grader.engine.rpc.serialization import Conversion

Converter = Callable[[Any], object]


def _convert_dict(mapping: Any) -> dict[Any, Any]:
    if hasattr(type(mapping), "__missing__"):  # most give the same default for every key
        return defaultdict(partial(mapping.__missing__, None), mapping.items())
    return dict(mapping.items())


_BUILTIN_CONVERTERS: dict[type, Converter] = {
    **{cls: cls for cls in (list, tuple, set, frozenset, bytes, bytearray)},
    dict: _convert_dict,
    int: int.__index__,
    float: float.__float__,
    str: str.__str__,
    np.ndarray: np.asarray,
}
_ABSTRACT_CONVERTERS: dict[type, Converter] = {Mapping: dict, Set: set, Sequence: list}
_METHOD_CONVERTERS: dict[str, Converter] = {"__array__": np.asarray, "__index__": operator.index, "__float__": float}


def find_data_base(cls: type) -> type | None:
    """Return the first class in the MRO of `cls` whose instances cross as values."""
    return next(
        (base for base in cls.__mro__ if base in _BUILTIN_CONVERTERS or (base is not type and find_codec(base))), None
    )


def find_converter(cls: type) -> Converter | None:
    if base := find_data_base(cls):
        codec = find_codec(base)
        return _BUILTIN_CONVERTERS.get(base) or (codec and partial(Conversion, codec=codec))
    converters = [converter for base, converter in _ABSTRACT_CONVERTERS.items() if issubclass(cls, base)]
    converters += [converter for name, converter in _METHOD_CONVERTERS.items() if hasattr(cls, name)]
    return converters[0] if converters else None
