"""Codecs of pandas' frames, series, indexes, extension arrays, dtypes and scalars."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from grader.engine.rpc.codecs.codec import (
    Approximation,
    Codec,
    Mutability,
    SerializationError,
    UnsupportedValueError,
    require_type,
)
from grader.engine.rpc.codecs.standard_library import TIMEZONE_TYPES, encode_timezone

_FREQUENCY = re.compile(r"-?\d{0,9}[A-Za-z]{1,4}(-[A-Z0-9]{1,6}){0,3}")
_MAX_RANGE_LENGTH = 10**8
_FRAME_OVERHEAD_COST = 5000
_HAS_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3  # without it, two frames can share their values
_IMMUTABLE_CELL_TYPES = frozenset({str, int, float, bool, type(None), type(pd.NA), type(pd.NaT), pd.Timestamp})

_MASKED_ARRAY_TYPES = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
_MASKED_ARRAY_TYPES |= dict.fromkeys("iu", pd.arrays.IntegerArray)
_STRING_ARRAY_TYPES = (pd.arrays.StringArray, pd.arrays.ArrowStringArray)
_EXTENSION_ARRAY_TYPES = (
    *_MASKED_ARRAY_TYPES.values(),
    *_STRING_ARRAY_TYPES,
    pd.Categorical,
    pd.arrays.DatetimeArray,
    pd.arrays.TimedeltaArray,
    pd.arrays.PeriodArray,
    pd.arrays.IntervalArray,
    pd.arrays.SparseArray,
)
_FLAT_INDEX_TYPES = (
    pd.Index,
    pd.CategoricalIndex,
    pd.DatetimeIndex,
    pd.TimedeltaIndex,
    pd.PeriodIndex,
    pd.IntervalIndex,
)
_INDEX_TYPES = (*_FLAT_INDEX_TYPES, pd.RangeIndex, pd.MultiIndex)
_DTYPE_TYPES = tuple(cls for name, cls in vars(pd).items() if name.endswith("Dtype") and name != "ArrowDtype")
_OFFSET_TYPES = tuple(cls for cls in vars(pd.offsets).values() if isinstance(cls, type))


def _get_values(column: Any) -> object:
    """Return the array of a series or an index, in a form that has a codec."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    return column.array if type(column.array) in _EXTENSION_ARRAY_TYPES else Approximation(column.to_numpy(object))


def _require_vector(values: Any, kinds: str) -> np.ndarray:
    """Return `values` if it is a one-dimensional array whose `dtype.kind` is in `kinds`."""
    if require_type(values, np.ndarray).ndim != 1 or values.dtype.kind not in kinds or not values.dtype.isnative:
        raise SerializationError
    return values  # type: ignore[no-any-return]


def _require_values(values: Any) -> Any:
    if type(values) is np.ndarray:
        return _require_vector(values, "biufcMmOS")
    return require_type(values, *_EXTENSION_ARRAY_TYPES)


def _require_index(index: Any) -> Any:
    return require_type(index, *_INDEX_TYPES)


def _encode_offset(offset: Any) -> tuple[str]:
    if not _FREQUENCY.fullmatch(offset.freqstr) or to_offset(offset.freqstr) != offset:
        raise UnsupportedValueError
    return (offset.freqstr,)


def _decode_offset(text: str) -> Any:
    if not _FREQUENCY.fullmatch(text):
        raise SerializationError
    return to_offset(text)


def _encode_frequency(index: Any) -> object:
    if type(index) not in (pd.DatetimeIndex, pd.TimedeltaIndex) or index.freq is None:
        return None
    try:
        return _encode_offset(index.freq)[0]
    except UnsupportedValueError:  # such as business days with a list of holidays
        return Approximation(None)


def _decode_index(values: Any, name: Any, frequency: str | None) -> Any:
    index = pd.Index(_require_values(values), dtype=values.dtype, name=name, tupleize_cols=False)
    if frequency is not None:
        require_type(index, pd.DatetimeIndex, pd.TimedeltaIndex).freq = _decode_offset(frequency)
    return index


def _decode_range_index(bounds: range, name: Any) -> Any:
    if len(require_type(bounds, range)) > _MAX_RANGE_LENGTH:
        raise SerializationError
    return pd.RangeIndex(bounds, name=name)


def _decode_multi_index(levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    for level in require_type(levels, list):
        require_type(level, *_FLAT_INDEX_TYPES, pd.RangeIndex)
    codes = [_require_vector(level_codes, "i") for level_codes in require_type(codes, list)]
    return pd.MultiIndex(levels, codes, names=require_type(names, list), verify_integrity=True)


def _decode_series(values: Any, index: Any, name: Any, attributes: dict[Any, Any]) -> Any:
    series = pd.Series(_require_values(values), _require_index(index), values.dtype, name, copy=False)
    series.attrs = require_type(attributes, dict)
    return series


def _encode_frame(frame: Any) -> tuple[Any, ...]:
    dtypes = set(frame.dtypes)
    is_matrix = len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "biuf"
    values = frame.to_numpy() if is_matrix else [_get_values(column) for _, column in frame.items()]
    return values, frame.index, frame.columns, frame.attrs


def _decode_frame(values: Any, index: Any, columns: Any, attributes: dict[Any, Any]) -> Any:
    shape = len(_require_index(index)), len(_require_index(columns))
    if type(values) is np.ndarray:
        if values.shape != shape or values.dtype.kind not in "biuf" or not values.dtype.isnative:
            raise SerializationError
        frame = pd.DataFrame(values, index, columns, copy=False)
    else:
        if len(require_type(values, list)) != shape[1] or any(len(_require_values(x)) != shape[0] for x in values):
            raise SerializationError
        # pandas would infer another dtype for a bare array of objects.
        arrays = (pd.Series(array, dtype=object, copy=False) if array.dtype == object else array for array in values)
        frame = pd.DataFrame(dict(enumerate(arrays)), pd.RangeIndex(shape[0]))
        frame.index, frame.columns = index, columns
    frame.attrs = require_type(attributes, dict)
    return frame


def _encode_masked_array(array: Any) -> tuple[np.ndarray, np.ndarray]:
    return array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna()


def _decode_masked_array(values: np.ndarray, mask: np.ndarray) -> Any:
    return _MASKED_ARRAY_TYPES[_require_vector(values, "biuf").dtype.kind](values, _require_vector(mask, "b"))


def _encode_string_array(array: Any) -> tuple[Any, ...]:
    return array.to_numpy(object, na_value=None), array.dtype.storage, array.dtype.na_value is pd.NA


def _decode_string_array(values: np.ndarray, storage: str, uses_na: bool) -> Any:
    if not {str, type(None)}.issuperset(map(type, _require_vector(values, "O"))):
        raise SerializationError
    options = {} if uses_na else {"na_value": np.nan}
    return pd.array(values, pd.StringDtype(require_type(storage, str), **options))


def _encode_datetime_array(array: Any) -> tuple[np.ndarray, object]:
    return (array if array.tz is None else array.tz_convert(None)).to_numpy(), encode_timezone(array.tz)


def _apply_timezone(utc_value: Any, timezone: Any) -> Any:
    # pandas would open a file that a string such as "dateutil/PATH" names.
    if require_type(timezone, *TIMEZONE_TYPES) is None:
        return utc_value
    return utc_value.tz_localize("UTC").tz_convert(timezone)


def _decode_period_dtype(frequency: str) -> Any:
    if not _FREQUENCY.fullmatch(frequency):
        raise SerializationError
    return pd.PeriodDtype(frequency)


def _decode_sparse_array(values: np.ndarray, fill_value: np.ndarray) -> Any:
    (scalar,) = _require_vector(fill_value, "O")
    if not (type(scalar) in _IMMUTABLE_CELL_TYPES or issubclass(type(scalar), np.number | np.bool_)):
        raise SerializationError  # pandas would expand a range to compare it
    return pd.arrays.SparseArray(_require_vector(values, "biufO"), fill_value=scalar)


def _decode_interval_array(left: Any, right: Any, closed: str) -> Any:
    for bounds in (left, right):
        require_type(bounds, pd.Index, pd.DatetimeIndex, pd.TimedeltaIndex)
    return pd.arrays.IntervalArray.from_arrays(left, right, require_type(closed, str))


def _has_table_changed(table: Any, original: Any) -> bool:
    def describe_labels(value: Any) -> list[Any]:
        return [[(axis.dtype, list(axis.names)) for axis in value.axes], value.name if value.ndim == 1 else None]

    return not table.equals(original) or describe_labels(table) != describe_labels(original)


def _restore_table(table: Any, contents: Any) -> None:
    table.__init__(require_type(contents, type(table)).copy())


def _is_table_tracked_exactly(table: Any) -> bool:
    if not _HAS_COPY_ON_WRITE:
        return False
    if table.ndim == 1:
        return table.dtype != object or _IMMUTABLE_CELL_TYPES.issuperset(map(type, table.to_numpy()))
    object_indexes = np.flatnonzero(table.dtypes.to_numpy() == np.dtype(object))
    return all(_is_table_tracked_exactly(table.iloc[:, column_index]) for column_index in object_indexes)


def _restore_extension_array(array: Any, contents: Any) -> None:
    array[:] = require_type(contents, type(array))


def _create_array_codec(
    tag: str, value_types: tuple[type, ...], encode: Callable[[Any], Any], decode: Callable[..., object]
) -> Codec:
    mutability = Mutability(
        lambda array: array.copy(),
        lambda array, original: not array.equals(original),
        _restore_extension_array,
        len,
        is_tracked_exactly=lambda _: False,  # it may share its data with a series
    )
    return Codec(f"pandas.{tag}", value_types, encode, decode, mutability)


_TABLE = Mutability(
    lambda table: table.copy(),
    _has_table_changed,
    _restore_table,
    lambda table: _FRAME_OVERHEAD_COST + int(table.size) // 4,
    None,
    _is_table_tracked_exactly,
)

CODECS = (
    Codec("pandas.frame", (pd.DataFrame,), _encode_frame, _decode_frame, _TABLE),
    Codec(
        "pandas.series",
        (pd.Series,),
        lambda series: (_get_values(series), series.index, series.name, series.attrs),
        _decode_series,
        _TABLE,
    ),
    Codec(
        "pandas.index",
        _FLAT_INDEX_TYPES,
        lambda index: (_get_values(index), index.name, _encode_frequency(index)),
        _decode_index,
    ),
    Codec(
        "pandas.range-index",
        (pd.RangeIndex,),
        lambda index: (range(index.start, index.stop, index.step), index.name),
        _decode_range_index,
    ),
    Codec(
        "pandas.multi-index",
        (pd.MultiIndex,),
        lambda index: (list(index.levels), [np.asarray(codes) for codes in index.codes], list(index.names)),
        _decode_multi_index,
    ),
    _create_array_codec(
        "categorical",
        (pd.Categorical,),
        lambda array: (array.codes, array.categories, bool(array.ordered)),
        lambda codes, categories, is_ordered: pd.Categorical.from_codes(
            _require_vector(codes, "i"), _require_index(categories), require_type(is_ordered, bool)
        ),
    ),
    _create_array_codec("masked", tuple(_MASKED_ARRAY_TYPES.values()), _encode_masked_array, _decode_masked_array),
    _create_array_codec("strings", _STRING_ARRAY_TYPES, _encode_string_array, _decode_string_array),
    _create_array_codec(
        "datetimes",
        (pd.arrays.DatetimeArray,),
        _encode_datetime_array,
        lambda values, timezone: _apply_timezone(pd.array(_require_vector(values, "M")), timezone),
    ),
    _create_array_codec(
        "timedeltas",
        (pd.arrays.TimedeltaArray,),
        lambda array: (array.to_numpy(),),
        lambda values: pd.array(_require_vector(values, "m")),
    ),
    _create_array_codec(
        "periods",
        (pd.arrays.PeriodArray,),
        lambda array: (array.asi8, array.freqstr),
        lambda ordinals, frequency: pd.arrays.PeriodArray(
            _require_vector(ordinals, "i"), dtype=_decode_period_dtype(frequency)
        ),
    ),
    _create_array_codec(
        "intervals",
        (pd.arrays.IntervalArray,),
        lambda array: (array.left, array.right, array.closed),
        _decode_interval_array,
    ),
    _create_array_codec(
        "sparse",
        (pd.arrays.SparseArray,),
        lambda array: (array.to_dense(), np.array([array.fill_value], object)),
        _decode_sparse_array,
    ),
    _create_array_codec(
        "numpy",
        (pd.arrays.NumpyExtensionArray,),
        lambda array: (array.to_numpy(),),
        lambda values: pd.arrays.NumpyExtensionArray(_require_vector(values, "biufcO")),
    ),
    Codec(
        "pandas.dtype",
        _DTYPE_TYPES,
        lambda dtype: (pd.array([], dtype),),
        lambda array: require_type(array, *_EXTENSION_ARRAY_TYPES).dtype,
    ),
    Codec(
        "pandas.timestamp",
        (pd.Timestamp,),
        lambda value: (value.to_datetime64(), encode_timezone(value.tz, value.utcoffset())),
        lambda value, timezone: _apply_timezone(pd.Timestamp(require_type(value, np.datetime64)), timezone),
    ),
    Codec(
        "pandas.timedelta",
        (pd.Timedelta,),
        lambda value: (value.to_timedelta64(),),
        lambda value: pd.Timedelta(require_type(value, np.timedelta64)),
    ),
    Codec(
        "pandas.period",
        (pd.Period,),
        lambda value: (value.ordinal, value.freqstr),
        lambda ordinal, frequency: pd.Period(
            ordinal=require_type(ordinal, int), freq=_decode_period_dtype(frequency).freq
        ),
    ),
    Codec("pandas.interval", (pd.Interval,), lambda value: (value.left, value.right, value.closed), pd.Interval),
    Codec("pandas.offset", _OFFSET_TYPES, _encode_offset, _decode_offset),
    Codec("pandas.na", (type(pd.NA),), lambda _: (), lambda: pd.NA),
    Codec("pandas.nat", (type(pd.NaT),), lambda _: (), lambda: pd.NaT),
)
