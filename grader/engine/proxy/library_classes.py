"""The classes of the standard library and of allowed packages that a worker may name.

A worker can select only a class that the runner has already imported. Unless it is an exception, it is never called.
"""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from grader.engine.rpc.class_description import ClassName

# An instance of these classes could skip a test or stop the run.
_EXCLUDED_PACKAGES = frozenset({"unittest", "pytest", "_pytest", "doctest", "bdb", "grader"})


def find_library_classes(class_names: Iterable[ClassName], allowed_packages: Collection[str]) -> list[type]:
    classes = []
    for module_name, name in class_names:
        package = module_name.partition(".")[0]
        if (package in sys.stdlib_module_names or package in allowed_packages) and package not in _EXCLUDED_PACKAGES:
            cls: Any = getattr(sys.modules.get(module_name), "__dict__", {}).get(name)
            if issubclass(type(cls), type) and cls.__module__ == module_name and cls not in classes:
                classes.append(cls)
    return classes


def is_safe_exception_class(cls: type) -> bool:
    """Return whether `cls` is an exception that mixes in no other behavior, and that pytest treats as a failure."""
    return (
        all(issubclass(base, BaseException) for base in cls.__mro__[:-1])
        and issubclass(cls, BaseException)
        and not issubclass(cls, KeyboardInterrupt | BaseExceptionGroup)
    )
