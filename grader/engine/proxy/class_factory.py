"""Creates the proxy of one of the worker's classes, with the special methods that it has there."""

import abc
import dataclasses
import types
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from grader.core.names import parse_names
from grader.engine.proxy.library_classes import is_safe_exception_class
from grader.engine.proxy.proxies import (
    ClassProxy,
    Connection,
    IterableClassProxy,
    ObjectProxy,
    RestrictedProxy,
    request_signature,
)
from grader.engine.rpc.class_description import ClassDescription
from grader.engine.rpc.operators import OPERATORS

EXCEPTION_MESSAGE_ATTRIBUTE = "_proxy_message"
_MAX_CLASS_NAME_CHARACTERS = 60
_UNIVERSAL_OPERATORS = ("__repr__", "__str__", "__format__", "__dir__")
# Through these, an object supplies a value that the submission could as well have returned directly.
_SUPPLYING_OPERATORS = parse_names("""
    __iter__ __next__ __reversed__ __len__ __getitem__ __call__ __enter__ __exit__ __bool__ __int__ __complex__
    __repr__ __str__ __format__
""")
_METACLASS_OPERATORS = frozenset({"__instancecheck__", "__subclasscheck__"})
_EMPTY_BASES = frozenset({abc.ABC, typing.Generic})
# These cannot be subclassed, and plain data cannot construct them.
_FINAL_TYPES = {cls.__name__: cls for cls in (types.GeneratorType, types.FunctionType, types.CodeType)}


class ProxyClasses(NamedTuple):
    value: type  # what the test gets for the class itself
    instance_type: type
    restricted_type: type


class _InertBase:
    """Precedes library classes in an MRO, so that none of their code runs when the class is created."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        pass


def create_proxy_classes(
    connection: Connection,
    class_id: int,
    label: str,
    description: ClassDescription,
    bases: Sequence[ProxyClasses],
    library_classes: Sequence[type],
) -> ProxyClasses:
    """`bases` represent the base classes that the submission defines. `library_classes` is the rest of the MRO."""
    name = description.name[:_MAX_CLASS_NAME_CHARACTERS] if description.name.isidentifier() else "object"
    operators = [
        operator for operator in description.operators if operator in OPERATORS and operator not in _METACLASS_OPERATORS
    ]
    methods = {operator: _create_forwarding_method(operator) for operator in (*operators, *_UNIVERSAL_OPERATORS)}
    identity = {"_proxy_connection": connection, "_proxy_label": label or name, "__module__": description.module}
    restricted_methods = {operator: methods[operator] for operator in methods.keys() & _SUPPLYING_OPERATORS}
    restricted_type = type(name, (RestrictedProxy,), identity | restricted_methods)

    members: dict[str, Any] = identity | methods | {"_proxy_class_id": class_id, "_proxy_description": description}
    members["__hash__"] = methods.get("__hash__", object.__hash__) if description.is_hashable else None
    if "__eq__" in methods:
        members["__ne__"] = _create_forwarding_method("__ne__")
    if description.dataclass_fields is not None:  # for `dataclasses.asdict`, `fields` and `astuple`
        members["__dataclass_fields__"] = _create_dataclass_fields(description.dataclass_fields)
    metaclass = IterableClassProxy if description.is_iterable_class else ClassProxy
    base_types = [base.instance_type for base in bases] or [ObjectProxy]
    instance_members = {name: property(_create_getter(name)) for name in ("__dict__", "__doc__", "__annotations__")}
    if exception_class := next(filter(is_safe_exception_class, library_classes), None):
        if not any(issubclass(base, exception_class) for base in base_types):
            base_types.append(exception_class)
        instance_type = metaclass(name, tuple(base_types), members | instance_members | {"__str__": _format_exception})
        return ProxyClasses(instance_type, instance_type, restricted_type)

    value = None
    if not _EMPTY_BASES.issuperset(library_classes):  # an instance must not inherit their code
        value = _create_uninstantiable_class(metaclass, name, members, library_classes)
    elif library_classes:
        members["_proxy_library_classes"] = (_InertBase, *library_classes)
    final_type = _FINAL_TYPES.get(name) if description.module == "builtins" else None
    instance_members["__class__"] = property(lambda proxy: final_type or value or type(proxy))  # for `isinstance`
    if final_type is types.FunctionType:
        instance_members["__signature__"] = property(lambda proxy: request_signature(proxy, name))
    instance_type = metaclass(name, tuple(base_types), members | instance_members)
    return ProxyClasses(value or instance_type, instance_type, restricted_type)


def _create_uninstantiable_class(
    metaclass: type[type], name: str, members: dict[str, Any], library_classes: Sequence[type]
) -> type | None:
    """Return a class that has no instances, and that `issubclass` accepts as a subclass of `library_classes`."""
    # The base must have the memory layout of all the others. `IntEnum` has its own, and cannot be a base.
    compatible_classes = [cls for cls in library_classes if type(cls) is type or not cls.__itemsize__]
    for classes, base in product((library_classes, compatible_classes), (object, *reversed(library_classes))):
        if type(base) is type:
            with suppress(TypeError):
                return metaclass(name, (base,), members | {"_proxy_library_classes": (_InertBase, *classes)})
    return None


def _create_forwarding_method(name: str) -> Callable[..., Any]:
    def forward_operator(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._proxy_connection.apply_operator(self, name, *args, **kwargs)

    return forward_operator


def _create_getter(name: str) -> Callable[[Any], Any]:
    return lambda proxy: ObjectProxy.__getattr__(proxy, name)


def _format_exception(proxy: Any) -> Any:
    """Return the message that arrived with the exception, which is still known after its worker has exited."""
    message = getattr(proxy, EXCEPTION_MESSAGE_ATTRIBUTE, None)
    return proxy._proxy_connection.apply_operator(proxy, "__str__") if message is None else message


def _create_dataclass_fields(field_names: Sequence[str]) -> dict[str, Any]:
    template = type("Template", (), {"__annotations__": dict.fromkeys(field_names, object), "__doc__": "A template."})
    dataclasses.dataclass(template, init=False, repr=False, eq=False, match_args=False)  # so it generates no code
    return dict(vars(template)["__dataclass_fields__"])
