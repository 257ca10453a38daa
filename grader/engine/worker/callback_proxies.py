"""Proxies of the functions and objects that a test exports. Each operation on one runs in the runner."""

import io
from collections.abc import Callable, Collection
from typing import Any

from grader.engine.rpc.messages import FILE_MEMBERS, FILE_METHODS, NAMED_TUPLE_MEMBERS, Operation

# Asks the runner to operate on one exported object. Takes the operation, a name, args and kwargs.
SendCallback = Callable[[Operation, str, tuple[Any, ...], dict[str, Any]], Any]


def create_function_proxy(send_callback: SendCallback, name: str, docstring: str | None) -> Callable[..., Any]:
    """Return a real function, so that it binds as a method and `functools.wraps` can copy from it."""

    def call_runner(*args: Any, **kwargs: Any) -> Any:
        return send_callback("operator", "__call__", args, kwargs)

    call_runner.__name__ = call_runner.__qualname__ = name
    call_runner.__doc__ = docstring
    return call_runner


def create_object_proxy(
    send_callback: SendCallback, class_name: str, operators: Collection[str], builtin_base: type | None
) -> object:
    def create_method(operation: Operation, name: str) -> Callable[..., Any]:
        return lambda _, /, *args, **kwargs: send_callback(operation, name, args, kwargs)

    def get_attribute(_: object, name: str) -> Any:
        if name.startswith("_") and name not in NAMED_TUPLE_MEMBERS:
            raise AttributeError(f"{class_name!r} object has no attribute {name!r}")
        return send_callback("get", name, (), {})

    def set_attribute(proxy: object, name: str, value: object) -> None:
        if name.startswith("_"):
            object.__setattr__(proxy, name, value)
        else:
            send_callback("set", name, (value,), {})

    members: dict[str, Any] = {name: create_method("operator", name) for name in operators}
    members |= {
        "__name__": class_name,
        "__getattr__": get_attribute,
        "__setattr__": set_attribute,
        "__copy__": create_method("copy", "copy"),
        "__deepcopy__": lambda *_: send_callback("copy", "deepcopy", (), {}),
    }
    if builtin_base:
        members["__class__"] = builtin_base  # for `isinstance`
    return type(class_name, (), members)()


def create_file_proxy(send_callback: SendCallback, is_text: bool) -> io.IOBase:
    """Return a subclass of the `io` base class by which libraries recognize a text file or a binary one."""

    def create_property(name: str) -> property:
        return property(lambda _: send_callback("get", name, (), {}))

    def create_method(name: str) -> Callable[..., Any]:
        return lambda _, /, *args, **kwargs: send_callback("call", name, args, kwargs)

    members: dict[str, Any] = {name: create_property(name) for name in FILE_MEMBERS - FILE_METHODS}
    members |= {name: create_method(name) for name in FILE_METHODS}
    members["__del__"] = lambda _: None  # the test's file stays open
    file: io.IOBase = type("file", (io.TextIOBase if is_text else io.BufferedIOBase,), members)()
    return file
