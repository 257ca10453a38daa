"""Proxies of the submission's functions, classes and objects.

A proxy forwards unknown attribute names to the worker, so its own attributes have the prefix `_proxy_`.
"""

from inspect import Parameter, Signature
from itertools import islice
from types import FunctionType
from typing import Any, ClassVar, NoReturn, Protocol

from grader.core.names import parse_names
from grader.engine.rpc.class_description import ClassDescription
from grader.engine.rpc.messages import Operation
from grader.engine.rpc.operators import OPERATORS
from grader.engine.rpc.serialization import ValuePath
from grader.engine.sandbox.worker_process import AbortTest

# Other special names are never forwarded. NumPy, for example, would read a memory address from `__array_interface__`.
_FORWARDED_SPECIAL_NAMES = parse_names("""
    __dict__ __doc__ __name__ __qualname__ __annotations__ __wrapped__ __code__ __defaults__ __kwdefaults__ __self__
    __func__ __slots__ __init__ __members__ __dataclass_params__ __abstractmethods__ __isabstractmethod__ __version__
    __author__ __notes__
""")
_LOCAL_CLASS_NAMES = frozenset({"__name__", "__qualname__", "__instancecheck__", "__subclasscheck__", "mro"})
_LOCAL_PREFIXES = ("_proxy_", "_pytest", "_mock", "_abc_", "_fixture", "pytestmark")


class Connection(Protocol):
    """What a proxy needs from the client."""

    is_collecting: bool  # True while pytest imports the suite

    def send_request(
        self, operation: Operation, target: object, name: str, label: str, /, *args: Any, **kwargs: Any
    ) -> Any: ...
    def apply_operator(self, target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any: ...
    def is_current(self, proxy: "ObjectProxy | ClassProxy") -> bool: ...
    def abort_test(self, abort: AbortTest) -> NoReturn: ...


class SubclassingError(Exception):
    """A suite subclassed a class of the submission, which is in another process."""


def is_forwarded_name(name: str) -> bool:
    """Return False for a name that belongs to the proxy, Python, pytest or mock."""
    if name.startswith("__") and name.endswith("__"):
        return name in _FORWARDED_SPECIAL_NAMES or name.startswith("__sklearn_")
    return not name.startswith(_LOCAL_PREFIXES)


def is_proxy(value: object) -> bool:
    """Unlike `isinstance`, this does not consult `__class__`."""
    return issubclass(type(value), BaseProxy)


class BaseProxy:
    """Represents an object in the worker."""

    _proxy_connection: Connection

    def _proxy_get_reference(self) -> tuple[Any, ...]:
        """Return the arguments with which `ObjectTable.resolve_reference` finds the object."""
        raise NotImplementedError


class FunctionProxy(BaseProxy):
    """Represents a function of the submission, or a method of `target`, by name. It is valid for any worker."""

    _proxy_target: object
    _proxy_name: str
    _proxy_label: str

    def __init__(self, connection: Connection, target: object, name: str, label: str) -> None:
        short_name = name.rpartition(".")[2]
        attributes = {"_proxy_connection": connection, "_proxy_target": target, "_proxy_name": name}
        attributes |= {"_proxy_label": label, "__name__": short_name, "__qualname__": label}
        for attribute_name, value in attributes.items():
            object.__setattr__(self, attribute_name, value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        send_request = self._proxy_connection.send_request
        return send_request("call", self._proxy_target, self._proxy_name, self._proxy_label, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if not is_forwarded_name(name) or (name == "__wrapped__" and self._proxy_connection.is_collecting):
            raise AttributeError(name)
        return self._proxy_connection.send_request("get", self, name, f"{self._proxy_label}.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        self._proxy_connection.send_request("set", self, name, f"{self._proxy_label}.{name}", value)

    def __repr__(self) -> str:
        return self._proxy_label

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def _proxy_get_reference(self) -> tuple[Any, ...]:
        if self._proxy_target is None:
            return "global", self._proxy_name
        return "method", self._proxy_target, self._proxy_name

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `inspect`. During collection, pytest would inspect and unwrap every function that a suite imports."""
        return FunctionProxy if self._proxy_connection.is_collecting or self._proxy_target is not None else FunctionType

    @property
    def __signature__(self) -> Signature:
        return request_signature(self, self._proxy_label)

    __annotations__ = property(lambda self: self.__getattr__("__annotations__"))

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        return self.__getattr__("__doc__")


class ObjectProxy(BaseProxy):
    """Represents a result that is not plain data, and so stays in the worker."""

    _proxy_description: ClassVar[ClassDescription]
    _proxy_label: ClassVar[str]  # the name of its class, or of the nearest base class that the solution defines
    _proxy_object_id: int
    _proxy_path: ValuePath  # where it last appeared in a result

    def _proxy_get_reference(self) -> tuple[Any, ...]:
        _require_current(self, f"This `{type(self).__name__}` object")
        return "object", self._proxy_object_id

    def __getattr__(self, name: str) -> Any:
        if not is_forwarded_name(name):
            raise AttributeError(name)
        return self._proxy_connection.send_request("get", self, name, f"{self._proxy_label}.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        if is_forwarded_name(name):
            self._proxy_connection.send_request("set", self, name, f"{self._proxy_label}.{name}", value)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        self._proxy_connection.send_request("delete", self, name, f"{self._proxy_label}.{name}")

    def __copy__(self) -> Any:
        return self._proxy_connection.send_request("copy", self, "copy", "copy")

    def __deepcopy__(self, memo: object) -> Any:
        return self._proxy_connection.send_request("copy", self, "deepcopy", "deepcopy")

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError(f"cannot pickle a `{type(self).__name__}` object, which is in another process")


class RestrictedProxy(BaseProxy):
    """Represents an object where the solution returned plain data. It supplies values, and decides no comparison."""

    _proxy_label: ClassVar[str]
    _proxy_object: Any
    _proxy_path: ValuePath

    def __eq__(self, other: Any) -> Any:
        """Compare its elements with those of a container, as an honest `__eq__` of an iterable might."""
        is_iterable = hasattr(type(self), "__iter__") or hasattr(type(self), "__getitem__")
        if not is_iterable or hasattr(type(self), "__next__") or type(other) not in (list, tuple, set, frozenset, dict):
            return NotImplemented
        iterable: Any = self
        elements = list(islice(iterable, len(other) + 1))
        return ({key: iterable[key] for key in elements} if type(other) is dict else type(other)(elements)) == other

    __hash__ = object.__hash__

    def _proxy_get_reference(self) -> tuple[Any, ...]:
        return type(self._proxy_object)._proxy_get_reference(self._proxy_object)  # type: ignore[no-any-return]


class ClassProxy(type, BaseProxy):
    """The metaclass of the classes that represent the worker's."""

    _proxy_class_id: int
    _proxy_label: str
    _proxy_path: ValuePath = ("",)
    _proxy_library_classes: tuple[type, ...]  # they join the MRO without being base classes

    def mro(cls) -> list[type]:
        library_classes = _get_own_attribute(cls, "_proxy_library_classes") or ()
        own_classes = (base for base in super().mro()[:-1] if id(base) not in map(id, library_classes))
        return [*own_classes, *library_classes, object]

    def _proxy_get_reference(cls) -> tuple[Any, ...]:
        if _get_own_attribute(cls, "_proxy_class_id") is None:
            raise SubclassingError(
                f"`{cls.__name__}` is a subclass of the student's class, which is in another process"
            )
        _require_current(cls, f"The class `{cls.__name__}`")
        return "class", cls._proxy_class_id

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return cls._proxy_connection.send_request("operator", cls, "__call__", cls._proxy_label, *args, **kwargs)

    def __getattribute__(cls, name: str) -> Any:
        is_forwarded = name not in _LOCAL_CLASS_NAMES and (is_forwarded_name(name) or name in OPERATORS)
        if not is_forwarded or _get_own_attribute(cls, "_proxy_class_id") is None:
            return super().__getattribute__(name)
        return cls._proxy_connection.send_request("get", cls, name, f"{cls._proxy_label}.{name}")

    def __setattr__(cls, name: str, value: object) -> None:
        cls._proxy_connection.send_request("set", cls, name, f"{cls._proxy_label}.{name}", value)

    def __delattr__(cls, name: str) -> None:
        cls._proxy_connection.send_request("delete", cls, name, f"{cls._proxy_label}.{name}")

    def __dir__(cls) -> Any:
        return cls._proxy_connection.apply_operator(cls, "__dir__")

    def __instancecheck__(cls, instance: object) -> bool:
        return is_proxy(instance) and bool(cls._proxy_connection.apply_operator(cls, "__instancecheck__", instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return is_proxy(subclass) and bool(cls._proxy_connection.apply_operator(cls, "__subclasscheck__", subclass))

    def __eq__(cls, other: object) -> bool:
        if isinstance(other, ClassProxy):
            class_id = _get_own_attribute(cls, "_proxy_class_id")
            return cls is other or (class_id is not None and class_id == _get_own_attribute(other, "_proxy_class_id"))
        return issubclass(type(other), type) and _get_class_name(cls) == _get_class_name(other)

    def __ne__(cls, other: object) -> bool:
        return not cls == other

    def __hash__(cls) -> int:
        return hash(cls.__name__)

    @property
    def __signature__(cls) -> Signature:
        return request_signature(cls, cls._proxy_label)


class IterableClassProxy(ClassProxy):
    """The metaclass that represents an enum."""

    def __iter__(cls) -> Any:
        return cls._proxy_connection.apply_operator(cls, "__iter__")

    def __len__(cls) -> Any:
        return cls._proxy_connection.apply_operator(cls, "__len__")

    def __getitem__(cls, name: object) -> Any:
        return cls._proxy_connection.apply_operator(cls, "__getitem__", name)

    def __contains__(cls, member: object) -> Any:
        return cls._proxy_connection.apply_operator(cls, "__contains__", member)

    def __bool__(cls) -> bool:
        return True


def request_signature(proxy: BaseProxy, label: str) -> Signature:
    parameters, options = proxy._proxy_connection.send_request("signature", proxy, "", f"{label}'s signature")
    return Signature([Parameter(name, kind, **fields) for name, kind, fields in parameters], **options)


def _get_own_attribute(cls: type, name: str) -> Any:
    """Return an attribute that `cls` does not inherit, or None."""
    return vars(type)["__dict__"].__get__(cls).get(name)


def _get_class_name(cls: Any) -> tuple[str, str]:
    return cls.__module__, cls.__name__


def _require_current(proxy: ObjectProxy | ClassProxy, subject: str) -> None:
    if not proxy._proxy_connection.is_current(proxy):
        reason = f"{subject} was lost when its worker process exited in an earlier test."
        proxy._proxy_connection.abort_test(AbortTest("crashed", reason))
