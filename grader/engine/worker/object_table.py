"""Objects that are passed by reference: the worker's own, by id, and proxies of those that the test exports."""

import pickle
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, BinaryIO

from grader.engine.rpc import messages
from grader.engine.rpc.messages import create_exception
from grader.engine.rpc.mutable_objects import SharedObjects
from grader.engine.worker.callback_proxies import create_file_proxy, create_function_proxy, create_object_proxy


class ObjectTable:
    def __init__(self, send_callback: Callable[..., Any]) -> None:
        """`send_callback` takes an export id, followed by the arguments of a `SendCallback`."""
        self.module = ModuleType("")  # the submission
        self.shared_objects = SharedObjects()
        self._send_callback = send_callback
        self._objects: dict[int, object] = {}
        self._object_ids: dict[int, int] = {}  # by `id(object)`
        self._last_object_id = 0
        self._class_ids: dict[int, int] = {}  # by `id(class)`
        self._classes: list[type] = []
        self._exported_objects: dict[int, object] = {}
        self._export_ids: dict[int, int] = {}  # by `id(object)`
        self._unpatched_globals: dict[str, object] = {}

    def retain_objects(self, object_ids: Collection[int]) -> None:
        """Release all other objects, so that they do not count against a later test's memory limit."""
        self._objects = {object_id: self._objects[object_id] for object_id in object_ids if object_id in self._objects}
        self._object_ids = {id(value): object_id for object_id, value in self._objects.items()}

    def locate_global(self, name: str) -> tuple[object, str]:
        """Return the module of a global variable and its name there. In a package, `name` may be `SUBMODULE.NAME`."""
        submodule_name, _, member_name = name.rpartition(".")
        if not submodule_name:
            return self.module, name
        return sys.modules.get(f"{self.module.__name__}.{submodule_name}"), member_name

    def get_global(self, name: str) -> Any:
        """Return what `from MODULE import name` would have bound before any test replaced it."""
        return self._unpatched_globals[name] if name in self._unpatched_globals else getattr(*self.locate_global(name))

    def preserve_global(self, name: str) -> None:
        with suppress(AttributeError):
            self._unpatched_globals[name] = self.get_global(name)

    def find_export_id(self, value: object) -> int | None:
        return self._export_ids.get(id(value))

    def register_class(self, cls: type) -> int:
        if id(cls) not in self._class_ids:
            self._class_ids[id(cls)] = len(self._classes)
            self._classes.append(cls)
        return self._class_ids[id(cls)]

    def create_reference(self, value: Any) -> tuple[Any, ...]:
        """Describe an object that stays in the worker. See `Encoder`."""
        if id(value) in self._export_ids:
            return "exported", self._export_ids[id(value)]
        if issubclass(type(value), type):
            return "class", self.register_class(value)
        if id(value) not in self._object_ids:
            self._last_object_id += 1
            self._object_ids[id(value)] = self._last_object_id
            self._objects[self._last_object_id] = value
        reference = "object", self.register_class(type(value)), self._object_ids[id(value)]
        is_global_function = type(value) is FunctionType and vars(self.module).get(value.__name__) is value
        return (
            (*reference, value.__name__)
            if is_global_function and value.__name__ not in self._unpatched_globals
            else reference
        )

    def resolve_reference(self, reference_type: str, *fields: Any) -> object:
        """Return the object that a request refers to."""
        match reference_type:
            case "object":
                return self._objects[fields[0]]
            case "class":
                return self._classes[fields[0]]
            case "global":
                return self.get_global(fields[0])
            case "method":
                return getattr(*fields)
        export_id = fields[0]
        if export_id not in self._exported_objects:
            self._exported_objects[export_id] = value = self._create_exported_object(reference_type, *fields)
            self._export_ids[id(value)] = export_id
        return self._exported_objects[export_id]

    def unpickle_value(self, stream: BinaryIO) -> Any:
        """Unpickle a value from the runner, resolving its references in this table."""
        unpickler = _RequestUnpickler(stream)
        unpickler.object_table = self
        return unpickler.load()

    def _create_exported_object(self, reference_type: str, export_id: int, *fields: Any) -> object:
        send_callback = partial(self._send_callback, export_id)
        match reference_type:
            case "exported_function":
                return create_function_proxy(send_callback, *fields)
            case "exported_object":
                return create_object_proxy(send_callback, *fields)
            case "exported_file":
                return create_file_proxy(send_callback, *fields)
            case "exported_exception":
                return create_exception(*fields)
            case "exported_exception_class":
                return type(fields[0], (fields[1],), {})
        raise ValueError(f"unknown reference type {reference_type!r}")


class _RequestUnpickler(pickle.Unpickler):
    object_table: ObjectTable

    def find_class(self, module_name: str, name: str) -> Any:
        value = super().find_class(module_name, name)
        return self.object_table.resolve_reference if value is messages.resolve_reference else value

    def persistent_load(self, shared_index: int) -> object:
        return self.object_table.shared_objects.objects[shared_index]
