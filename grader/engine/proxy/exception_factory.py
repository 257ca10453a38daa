"""Rebuilds in the runner an exception that the submission raised."""

from collections.abc import Collection
from typing import Any

from grader.engine.proxy.class_factory import EXCEPTION_MESSAGE_ATTRIBUTE
from grader.engine.proxy.library_classes import find_library_classes, is_safe_exception_class
from grader.engine.proxy.proxies import is_proxy
from grader.engine.rpc.codecs.codec import require_type
from grader.engine.rpc.messages import ALLOWED_EXCEPTIONS, ExceptionInfo, create_exception


def rebuild_exception(
    info: ExceptionInfo,
    allowed_packages: Collection[str],
    args: tuple[Any, ...],
    attributes: dict[str, Any],
    reference: object,
) -> BaseException:
    """Return the test's own exception, a proxy, or an instance of the nearest library class. All input is untrusted."""
    builtin_class, args = ALLOWED_EXCEPTIONS[info.base_name], require_type(args, tuple)
    if issubclass(type(reference), BaseException):
        error: Any = reference
        if not is_proxy(error):
            return error  # type: ignore[no-any-return]
        setattr(error, EXCEPTION_MESSAGE_ATTRIBUTE, info.message)
        object.__setattr__(error, "args", args)
    else:
        library_classes = find_library_classes(info.library_classes, allowed_packages)
        cls = next(filter(is_safe_exception_class, library_classes), builtin_class)
        error = _create_library_exception(cls, args, attributes)
        if not _has_message(error, info.message):
            # Its own class formats the message, which `pytest.raises(match=...)` must still find.
            subclass = type(cls.__name__, (cls,), {"__str__": lambda _: info.message})
            error = _create_library_exception(subclass, args, attributes)
    if info.cause_name:
        error.__cause__ = create_exception(ALLOWED_EXCEPTIONS[info.cause_name], ())
    return error  # type: ignore[no-any-return]


def _create_library_exception(cls: Any, args: tuple[Any, ...], attributes: dict[str, Any]) -> BaseException:
    """Only a built-in constructor runs."""
    if cls.__module__ == "builtins":
        error = create_exception(cls, args)
    else:
        error = next(base for base in cls.__mro__ if base.__module__ == "builtins").__new__(cls)
        error.args = args
    for name, value in require_type(attributes, dict).items():
        if name == "filename" and isinstance(error, OSError):
            error.filename = value
        elif not name.startswith("__"):
            vars(error)[name] = value
    return error


def _has_message(error: BaseException, message: str) -> bool:
    try:
        return str(error) == message
    except Exception:
        return False
