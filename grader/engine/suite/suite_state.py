"""Takes snapshots of a suite's own data, to detect state that one submission could leave for the next."""

import inspect
import io
import pickle
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numpy as np
import pytest

from grader.engine.rpc.random_state import GENERATOR_TYPES

_DATA_TYPES = (list, dict, set, bytearray, np.ndarray, tuple, int, float, str, type(None), *GENERATOR_TYPES)


def take_state_snapshot(namespaces: Sequence[Any], items: Sequence[pytest.Function]) -> bytes | None:
    """Pickle the data in `namespaces` (modules and classes), default arguments and test parameters.

    Return None if some of it cannot be pickled.
    """
    members = [
        value
        for namespace in namespaces
        for name, value in vars(namespace).items()
        if not name.startswith(("__", "pytestmark"))
    ]
    data_modules = {"collections", *(namespace.__name__ for namespace in namespaces)}
    values = [value for value in members if isinstance(value, _DATA_TYPES) or type(value).__module__ in data_modules]
    values += [value.__defaults__ for value in members if type(value) is FunctionType and value.__defaults__]
    values += [item.callspec.params for item in items if hasattr(item, "callspec")]
    buffer = io.BytesIO()
    try:
        _SnapshotPickler(buffer, pickle.HIGHEST_PROTOCOL).dump(values)
    except Exception:
        return None
    return buffer.getvalue()


class _SnapshotPickler(pickle.Pickler):
    """Its output is only compared, so functions, classes and the runner's own objects are reduced to their ids."""

    def reducer_override(self, value: Any) -> Any:
        if value is str or value is tuple:
            return NotImplemented
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return tuple, ((value.shape, value.tobytes()),)
        is_stateless_callable = (
            callable(value)
            and not isinstance(value, list | dict)
            and (isinstance(value, type) or not hasattr(value, "__dict__") or inspect.isroutine(value))
        )
        if is_stateless_callable or type(value).__module__.startswith(("grader.", "_pytest.")):
            return str, (id(value),)
        return NotImplemented
