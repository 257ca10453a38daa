"""The proxies of one worker's objects and classes."""

from collections.abc import Collection, MutableMapping
from typing import Any, Protocol
from weakref import WeakValueDictionary

import msgspec

from grader.engine.proxy.class_factory import ProxyClasses, create_proxy_classes
from grader.engine.proxy.library_classes import find_library_classes
from grader.engine.proxy.proxies import BaseProxy, ClassProxy, Connection, ObjectProxy
from grader.engine.rpc.class_description import ClassDescription
from grader.engine.rpc.codecs.codec import require_type
from grader.engine.rpc.messages import Operation
from grader.engine.rpc.serialization import ValuePath

_MAX_CLASSES = 5000


class InternalConnection(Connection, Protocol):
    def send_internal_request(
        self, operation: Operation, target: object, name: str, path: ValuePath, /, *args: Any
    ) -> Any: ...


class _ClassReference(BaseProxy):
    """Refers to a class that has no proxy yet."""

    def __init__(self, class_id: int) -> None:
        self._class_id = class_id

    def _proxy_get_reference(self) -> tuple[Any, ...]:
        return "class", self._class_id


class RemoteObjects:
    def __init__(
        self, connection: InternalConnection, allowed_packages: Collection[str], solution_class_names: Collection[str]
    ) -> None:
        self._connection, self._allowed_packages = connection, allowed_packages
        self._solution_class_names = {name.rpartition(".")[2] for name in solution_class_names}
        self._objects: MutableMapping[int, Any] = WeakValueDictionary()
        self._classes: dict[int, ProxyClasses] = {}

    def list_live_ids(self) -> list[int]:
        return list(self._objects) if self._classes else []

    def is_current(self, proxy: ObjectProxy | ClassProxy) -> bool:
        if isinstance(proxy, ClassProxy):
            return any(proxy is cls for cls in self._classes.get(proxy._proxy_class_id, ()))
        return self._objects.get(proxy._proxy_object_id) is proxy

    def get_proxy(self, reference_type: str, class_id: int, object_id: int | None = None) -> Any:
        """Return the proxy for a reference from the worker."""
        classes = self._get_classes(class_id)
        if reference_type == "class":
            return classes.value
        if (proxy := self._objects.get(require_type(object_id, int))) is None:
            cls: Any = classes.instance_type
            self._objects[object_id] = proxy = cls.__new__(cls)  # type: ignore[index]
            proxy._proxy_object_id, proxy._proxy_path = object_id, ("",)
        return proxy

    def restrict_proxy(self, proxy: Any, path: ValuePath) -> Any:
        """Return the object as plain data if it can be converted, and otherwise as a `RestrictedProxy`."""
        if not isinstance(proxy, ClassProxy) and proxy._proxy_description.is_convertible:
            try:
                return self._connection.send_internal_request("convert", proxy, "", path)
            except Exception:  # raised by the submission's `__iter__`, `__array__` or the like
                pass
        restricted = self._classes[proxy._proxy_class_id].restricted_type()
        restricted._proxy_object, restricted._proxy_path = proxy, path
        return restricted

    def _get_classes(self, class_id: int) -> ProxyClasses:
        if require_type(class_id, int) not in self._classes:
            if len(self._classes) > _MAX_CLASSES:
                raise ValueError("too many classes")
            encoded = self._connection.send_internal_request("describe_class", _ClassReference(class_id), "", ("",))
            description = msgspec.json.decode(require_type(encoded, bytes), type=ClassDescription)
            bases = [self._get_classes(base_id) for base_id in description.base_ids]
            labels = (description.name, *(base.value._proxy_label for base in bases))  # type: ignore[attr-defined]
            label = next((name for name in labels if name in self._solution_class_names), "")
            library_classes = find_library_classes(description.library_bases, self._allowed_packages)
            self._classes[class_id] = create_proxy_classes(
                self._connection, class_id, label, description, bases, library_classes
            )
        return self._classes[class_id]
