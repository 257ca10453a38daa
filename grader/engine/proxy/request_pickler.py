"""Pickles requests. An object that the worker cannot import stays in the runner and is exported by id."""

import importlib
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from grader.engine.proxy.proxies import is_proxy
from grader.engine.rpc.messages import FILE_MEMBERS, NAMED_TUPLE_MEMBERS, resolve_reference
from grader.engine.rpc.operators import OPERATORS

_ALWAYS_IMPORTABLE = (sys.stdlib_module_names - {"unittest"}) | {"numpy"}
_CONTAINER_BASES = (list, tuple, dict, set)
_VIEW_METHODS = {type(getattr({}, name)()): getattr(dict, name) for name in ("keys", "values", "items")}


class _ExportedObject(NamedTuple):
    value: Any
    operators: Collection[str]
    is_attribute_allowed: Callable[[str], bool] = lambda _: False
    is_copy_allowed: bool = False


class _Pickler(pickle.Pickler):
    def __init__(self, reducer_override: Callable[[Any], Any]) -> None:
        self.reducer_override = reducer_override  # type: ignore[method-assign]
        self._buffer = io.BytesIO()
        super().__init__(self._buffer, pickle.HIGHEST_PROTOCOL)

    def pickle_value(self, value: object) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        try:
            self.dump(value)
        finally:
            self.clear_memo()
        return self._buffer.getvalue()


class _SharingPickler(_Pickler):
    """Refers to shared objects by index. It is slower, since it inspects every element."""

    shared_indexes: Mapping[int, int]

    def persistent_id(self, value: object) -> int | None:
        return self.shared_indexes.get(id(value))


class RequestPickler:
    """Pickles the requests to one worker, and keeps the objects that were exported to it."""

    def __init__(self, allowed_packages: Collection[str]) -> None:
        self._allowed_packages = allowed_packages
        self._importable_definitions: dict[int, object] = {
            id(value): value for value in (np.ndarray, resolve_reference)
        }
        self._exported_objects: list[_ExportedObject] = []
        self._export_ids: dict[int, int] = {}  # by `id(object)`
        self._pickler, self._sharing_pickler = _Pickler(self._reduce_value), _SharingPickler(self._reduce_value)

    def pickle_value(self, value: object, shared_indexes: Mapping[int, int]) -> bytes:
        self._sharing_pickler.shared_indexes = shared_indexes
        return (self._sharing_pickler if shared_indexes else self._pickler).pickle_value(value)

    def get_exported_object(self, export_id: int) -> Any:
        return self._exported_objects[export_id].value

    def is_callback_allowed(self, export_id: int, operation: str, name: str) -> bool:
        """Return whether the member `name` was exported. The worker cannot reach any other name."""
        exported = self._exported_objects[export_id]
        if operation == "operator":
            return name in exported.operators
        if operation == "copy":
            return exported.is_copy_allowed and name in ("copy", "deepcopy")
        is_public = not name.startswith("_") or name in NAMED_TUPLE_MEMBERS
        return operation in ("get", "set", "call") and is_public and exported.is_attribute_allowed(name)

    def _reduce_value(self, value: Any) -> Any:
        if id(value) in self._importable_definitions:
            return NotImplemented
        if type(value) is np.ndarray and value.dtype.kind in "biuf" and value.size and value.flags.c_contiguous:
            content = bytearray(value.tobytes()) if value.flags.writeable else value.tobytes()
            return np.ndarray, (value.shape, value.dtype.str, content)
        if is_proxy(value):
            return resolve_reference, type(value)._proxy_get_reference(value)
        if isinstance(value, BaseException):
            args = () if isinstance(value, AssertionError) else value.args  # its message contains the expected value
            return self._export_object("exported_exception", _ExportedObject(value, ()), type(value), args)
        if type(value) is ModuleType and value.__name__.partition(".")[0] in (
            *_ALWAYS_IMPORTABLE,
            *self._allowed_packages,
        ):
            return importlib.import_module, (value.__name__,)
        if type(value) in _VIEW_METHODS:
            return _VIEW_METHODS[type(value)], (dict(value.mapping),)
        if isinstance(value, io.IOBase) and not _is_mock(type(value)):
            exported = _ExportedObject(value, (), FILE_MEMBERS.__contains__)
            return self._export_object("exported_file", exported, isinstance(value, io.TextIOBase))
        if self._is_picklable(value):
            if callable(value) and hasattr(value, "__qualname__"):
                self._importable_definitions[id(value)] = value
            return NotImplemented
        if issubclass(type(value), type) and issubclass(value, BaseException):
            exported = _ExportedObject(value, ())
            base = next(base for base in value.__bases__ if issubclass(base, BaseException))
            return self._export_object("exported_exception_class", exported, value.__name__, base)
        if isinstance(value, type):
            exported = _ExportedObject(value, ["__call__"], lambda name: name != "mro")
            return self._export_object("exported_object", exported, value.__name__, exported.operators, None)
        if inspect.isroutine(value):
            name, docstring = getattr(value, "__name__", "function"), value.__doc__
            exported = _ExportedObject(value, ["__call__"])
            return self._export_object("exported_function", exported, str(name), docstring and str(docstring))
        exported = self._describe_exported_object(value)
        builtin_base = next((base for base in _CONTAINER_BASES if issubclass(type(value), base)), None)
        return self._export_object("exported_object", exported, type(value).__name__, exported.operators, builtin_base)

    def _export_object(self, reference_type: str, exported: _ExportedObject, *fields: object) -> Any:
        if id(exported.value) not in self._export_ids:
            self._export_ids[id(exported.value)] = len(self._exported_objects)
            self._exported_objects.append(exported)
        return resolve_reference, (reference_type, self._export_ids[id(exported.value)], *fields)

    def _is_importable(self, definition: object) -> bool:
        package = str(getattr(definition, "__module__", None) or "builtins").partition(".")[0]
        return package in _ALWAYS_IMPORTABLE or package in self._allowed_packages

    def _is_picklable(self, value: Any) -> bool:
        """Return whether the worker can rebuild `value` from a pickle."""
        if issubclass(type(value), type) or inspect.isroutine(value) or hasattr(type(value), "cache_info"):
            owner = getattr(value, "__self__", None)
            is_unbound = owner is None or isinstance(owner, ModuleType | type)
            return is_unbound and self._is_importable(value) and _is_found_by_name(value, owner)
        if type(value) is object:  # only its identity matters
            return False
        return self._is_importable(type(value)) and not isinstance(value, Iterator | ModuleType)

    def _describe_exported_object(self, value: Any) -> _ExportedObject:
        cls = type(value)
        if issubclass(cls, ModuleType) or self._is_importable(cls):
            # No attributes: a generator's would expose the test's frame, and a module's would expose everything.
            return _ExportedObject(value, ["__iter__", "__next__"] if isinstance(value, Iterator) else ["__call__"])
        members = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
        operators = sorted(name for name in OPERATORS.keys() - {"__dir__"} if members.get(name) is not None)
        if _is_mock(cls):  # its own methods could configure anything that it refers to
            return _ExportedObject(
                value, operators, lambda name: name not in members and name != "method_calls", is_copy_allowed=True
            )
        return _ExportedObject(value, operators, lambda _: True, is_copy_allowed=True)


def _is_mock(cls: type) -> bool:
    return any(base.__module__ == "unittest.mock" for base in cls.__mro__) and hasattr(cls, "mock_add_spec")


def _is_found_by_name(definition: Any, owner: object) -> bool:
    """Return False for a local function, and for one that only copied its name with `functools.wraps`."""
    if isinstance(owner, type) or (not inspect.isfunction(definition) and not isinstance(definition, type)):
        return "<" not in getattr(definition, "__qualname__", "<")
    value: Any = sys.modules.get(definition.__module__)
    for name in definition.__qualname__.split("."):
        value = getattr(value, name, None)
    return value is definition or definition in (type(None), type(...), type(NotImplemented))
