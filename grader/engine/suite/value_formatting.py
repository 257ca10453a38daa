"""Formats the values and the exception of a failed test."""

import re
import reprlib
from typing import Any

import numpy as np
import pytest

from grader.engine.suite.assertion_context import VALUE_PLACEHOLDER, is_approx

MAX_VALUE_CHARACTERS = 400


class _ValueRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = self.maxdeque = 12
        self.maxstring = self.maxother = 200
        self.maxlevel = 3

    def repr1(self, x: Any, level: int) -> str:
        if hasattr(type(x), "_proxy_connection"):  # its class has a name that the submission chose
            return repr(x)[: self.maxother].partition(" at 0x")[0]
        if type(x) is float:
            return repr(float(f"{x:.8g}"))
        return super().repr1(x, level)

    def repr_ndarray(self, array: np.ndarray, level: int) -> str:
        head = slice(self.maxlist + 1)
        excerpt = array[(head,) * array.ndim + (...,)] if array.ndim < 4 else array.ravel()[head]
        shape = f", shape={array.shape}" if array.ndim > 1 or array.size > self.maxlist or not array.size else ""
        return f"array({self.repr1(excerpt.tolist(), level)}{shape})"

    def repr_DataFrame(self, frame: Any, level: int) -> str:
        columns = {label: column.head(self.maxlist + 1).tolist() for label, column in frame.iloc[:, :13].items()}
        return f"DataFrame({self.repr1(columns, level)}{self._format_index(frame, level)}, shape={frame.shape})"

    def repr_Series(self, series: Any, level: int) -> str:
        return f"Series({self.repr1(series.head(self.maxlist + 1).tolist(), level)}{self._format_index(series, level)})"

    def _format_index(self, table: Any, level: int) -> str:
        labels = table.index[: self.maxlist + 1].tolist()
        return "" if labels == list(range(len(labels))) else f", index={self.repr1(labels, level)}"

    def repr_function(self, function: Any, level: int) -> str:
        return str(function.__name__)

    def repr_Generator(self, generator: object, level: int) -> str:
        return "rng"

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, np.generic):
            has_builtin_equivalent = value.dtype.kind in "biufSU" and value.itemsize != 16
            return self.repr1(value.item(), level) if has_builtin_equivalent else str(value)
        if is_approx(value):
            return self.repr1(value.expected, level)
        return super().repr_instance(value, level).partition(" at 0x")[0]


_VALUE_REPR = _ValueRepr()


def format_value(value: object) -> str:
    try:
        text = _VALUE_REPR.repr(value)
    except KeyboardInterrupt:
        raise
    except BaseException:  # the `__repr__` of a proxy runs the submission's code
        text = f"<{type(value).__name__}>"
    return truncate_text(text, MAX_VALUE_CHARACTERS)


def truncate_text(text: str, max_characters: int) -> str:
    text = text if len(text) <= max_characters else f"{text[:max_characters]}…"
    return text.encode(errors="backslashreplace").decode()


def format_error(error: BaseException | None, placeholder_values: list[object], *, shows_operands: bool) -> str:
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if isinstance(error, AssertionError):
        custom_message = text.partition("\nassert ")[0] if "\nassert " in text else ""
        text = custom_message or ("" if shows_operands else text.split("\n")[0])
        for index, value in enumerate(placeholder_values):
            if (placeholder := VALUE_PLACEHOLDER.format(index)) in text:
                text = text.replace(placeholder, format_value(value))
        return text
    if match := re.match(r"DID NOT RAISE (?:<class ')?([\w.]+)", text):
        return f"It should have raised {match[1]}."
    if isinstance(error, pytest.FixtureLookupError):
        return f"The fixture `{error.argname}` is not defined."
    if isinstance(error, Exception):
        return f"The check could not use the result ({type(error).__name__}: {text})."
    return text
