"""The special methods that a proxy can forward, and the function that applies each one."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

_BINARY_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_OTHER_OPERATORS = "eq ne lt le gt ge neg pos abs invert index contains"
_BUILTIN_FUNCTIONS: tuple[Any, ...] = (len, iter, next, reversed, hash, repr, format, round, divmod, dir)
_BUILTIN_TYPES = (bool, str, int, float, complex)


def _apply_reflected(function: Callable[[Any, Any], Any], right: Any, left: Any) -> Any:
    return function(left, right)


def _call_method(name: str, target: Any, *args: Any, **kwargs: Any) -> Any:
    return getattr(target, name)(*args, **kwargs)


def _build_operator_table() -> dict[str, Callable[..., Any]]:
    table: dict[str, Callable[..., Any]] = {"__call__": operator.call}
    for name in _BINARY_OPERATORS.split():
        function = table[f"__{name}__"] = getattr(operator, f"__{name}__")
        table[f"__i{name}__"] = getattr(operator, f"__i{name}__")
        table[f"__r{name}__"] = partial(_apply_reflected, function)
    for name in (*_OTHER_OPERATORS.split(), "getitem", "setitem", "delitem"):
        table[f"__{name}__"] = getattr(operator, f"__{name}__")
    for function in (*_BUILTIN_FUNCTIONS, *_BUILTIN_TYPES):
        table[f"__{function.__name__}__"] = function
    for name in ("enter", "exit", "floor", "ceil", "trunc"):
        table[f"__{name}__"] = partial(_call_method, f"__{name}__")
    table["__array__"] = lambda target: np.asarray(target)
    table["__instancecheck__"] = partial(_apply_reflected, isinstance)
    table["__subclasscheck__"] = partial(_apply_reflected, issubclass)
    return table


# Python's own fallbacks apply, so a submission may get `in` from `__iter__`, or `>` from `__lt__`.
OPERATORS = _build_operator_table()
