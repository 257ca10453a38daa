"""Codecs of NumPy's arrays, scalars and dtypes, and of random generators."""

import re
from math import prod
from typing import Any

import numpy as np

from grader.engine.rpc import random_state
from grader.engine.rpc.codecs.codec import (
    Approximation,
    Codec,
    Mutability,
    SerializationError,
    UnsupportedValueError,
    require_type,
)

MAX_ARRAY_BYTES = 128 * 2**20
_MAX_DIMENSIONS = 64  # NumPy's own limit
_SIMPLE_DTYPE = re.compile(r"[<>|][biufcSUMm][1-9]\d{0,7}(\[\d{0,4}[A-Za-z]{1,2}\])?")
_MAX_CODE_POINT = 0x10FFFF
_GENERATOR_COST = 2000


def _decode_dtype(description: str) -> np.dtype[Any]:
    if not (_SIMPLE_DTYPE.fullmatch(description) or description == "|O"):
        raise SerializationError
    return np.dtype(description)


def _encode_dtype(dtype: np.dtype[Any]) -> tuple[str]:
    if not (_SIMPLE_DTYPE.fullmatch(dtype.str) or dtype.str == "|O"):
        raise UnsupportedValueError
    return (dtype.str,)


def _encode_array(array: np.ndarray) -> tuple[Any, ...]:
    dtype = array.dtype
    if array.nbytes > MAX_ARRAY_BYTES:
        raise SerializationError(f"it is larger than {MAX_ARRAY_BYTES >> 20} MB")
    if dtype.names:
        return "records", array.shape, {name: array[name] for name in dtype.names}
    if dtype.hasobject:  # as is NumPy's StringDType
        elements = array.ravel().tolist()
        return "|O", array.shape, elements if dtype.kind == "O" else Approximation(elements)
    if dtype.kind == "V":
        raise UnsupportedValueError
    return dtype.str, array.shape, array.tobytes()


def _decode_array(description: str, shape: tuple[int, ...], content: Any) -> np.ndarray:
    if len(require_type(shape, tuple)) > _MAX_DIMENSIONS:
        raise SerializationError
    # An array with no elements may still have huge dimensions.
    if not 0 < prod(require_type(length, int) or 1 for length in shape) <= MAX_ARRAY_BYTES:
        raise SerializationError
    if description == "|O":
        return np.fromiter(require_type(content, list), object).reshape(shape)
    if description == "records":
        columns = [require_type(column, np.ndarray) for column in require_type(content, dict).values()]
        if sum(column.nbytes for column in columns) > MAX_ARRAY_BYTES or any(
            column.shape[: len(shape)] != shape for column in columns
        ):
            raise SerializationError
        fields = [(name, column.dtype, column.shape[len(shape) :]) for name, column in content.items()]
        records = np.empty(shape, fields)
        for name, column in content.items():
            records[name] = column
        return records
    array = np.frombuffer(require_type(content, bytes), _decode_dtype(description))
    if array.dtype.kind == "U" and array.view(f"{description[0]}u4").max(initial=0) > _MAX_CODE_POINT:
        raise SerializationError
    return array.reshape(shape).copy()


def _decode_scalar(description: str, content: bytes) -> object:
    return _decode_array(description, (), content)[()]


def _has_array_changed(array: np.ndarray, original: np.ndarray) -> bool:
    return array.shape != original.shape or array.tobytes() != original.tobytes()


def _restore_array(array: np.ndarray, contents: np.ndarray) -> None:
    if array.shape != require_type(contents, np.ndarray).shape:
        if array.size != contents.size:
            raise ValueError(f"cannot resize an array from {array.size} to {contents.size} elements")
        array.resize(contents.shape)
    if array.flags.writeable:  # a read-only view changes through its base
        array[...] = contents


def _decode_masked_array(data: np.ndarray, mask: Any, fill_value: Any) -> np.ndarray:
    if require_type(mask, np.ndarray, np.bool_).shape not in ((), require_type(data, np.ndarray).shape):
        raise SerializationError
    return np.ma.MaskedArray(data, mask, fill_value=require_type(fill_value, np.ndarray).reshape(()))


def _has_masked_array_changed(array: Any, original: Any) -> bool:
    masks = np.ma.getmaskarray(array), np.ma.getmaskarray(original)
    return _has_array_changed(array.data, original.data) or _has_array_changed(*masks)


def _restore_masked_array(array: Any, contents: Any) -> None:
    _restore_array(array.data, require_type(contents, np.ma.MaskedArray).data)
    array.mask = contents.mask


def _has_generator_changed(generator: object, original_state: tuple[Any, ...]) -> bool:
    return bool(_freeze_state(random_state.get_state(generator)[1]) != _freeze_state(original_state[1]))


def _freeze_state(state: Any) -> Any:
    if type(state) is dict:
        return [_freeze_state(value) for value in state.values()]
    return state.tobytes() if type(state) is np.ndarray else state


def _measure_array_cost(array: np.ndarray) -> int:
    return 20 + array.nbytes // 64


def _is_array_tracked_exactly(array: np.ndarray) -> bool:
    """Return False if `array` can hold mutable objects, or is read-only, which its copy is not."""
    return array.flags.writeable and not array.dtype.hasobject


_TEXT_TYPES: dict[bool, type] = {True: np.str_, False: np.bytes_}
_NUMBER_TYPES = tuple(set(np.sctypeDict.values()) - {np.str_, np.bytes_, np.void, np.object_})
_DTYPE_TYPES = tuple(cls for cls in vars(np.dtypes).values() if isinstance(cls, type) and issubclass(cls, np.dtype))

CODECS = (
    Codec(
        "array",
        (np.ndarray,),
        _encode_array,
        _decode_array,
        Mutability(np.copy, _has_array_changed, _restore_array, _measure_array_cost, None, _is_array_tracked_exactly),
    ),
    Codec("scalar", _NUMBER_TYPES, lambda value: (value.dtype.str, value.tobytes()), _decode_scalar),
    Codec(
        "text",
        tuple(_TEXT_TYPES.values()),
        lambda value: (value.item(),),
        lambda text: _TEXT_TYPES[type(text) is str](require_type(text, str, bytes)),
    ),
    Codec(
        "record",
        (np.void,),
        lambda value: _encode_array(np.asarray(value)),
        lambda description, _, content: _decode_array(description, (), content)[()],
    ),
    Codec("dtype", _DTYPE_TYPES, _encode_dtype, _decode_dtype),
    Codec(
        "masked-array",
        (np.ma.MaskedArray,),
        lambda value: (np.asarray(value.data), value.mask, np.asarray(value.fill_value)),
        _decode_masked_array,
        Mutability(
            np.ma.copy,
            _has_masked_array_changed,
            _restore_masked_array,
            _measure_array_cost,
            is_tracked_exactly=lambda _: False,  # it may share its data with another array
        ),
    ),
    Codec("masked", (type(np.ma.masked),), lambda _: (), lambda: np.ma.masked),
    Codec(
        "random",
        random_state.GENERATOR_TYPES,
        random_state.get_state,
        random_state.create_generator,
        Mutability(
            random_state.get_state,
            _has_generator_changed,
            lambda generator, state: random_state.set_state(generator, *require_type(state, tuple)),
            lambda _: _GENERATOR_COST,
        ),
    ),
)
