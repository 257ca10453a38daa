"""Strategies for the values that have a codec, and a comparison that is stricter than `==`."""

import datetime as dt
import io
from collections import Counter, OrderedDict, defaultdict, deque
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies
from scipy import sparse

from grader.engine.rpc.messages import Response, encode_response, read_response
from grader.engine.rpc.serialization import Decoder, Encoder

OPAQUE_OBJECT = object()
timezones = st.sampled_from([None, dt.UTC, dt.timezone(dt.timedelta(hours=-3), "X"), ZoneInfo("Europe/Paris")])
hashable_values = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(-(2**200), 2**200),
    st.floats(allow_nan=False),
    st.text(st.characters()),
    st.binary(),
    st.fractions(),
    st.complex_numbers(allow_nan=False),
    st.decimals(allow_nan=False),
    st.dates(),
    st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1), timezones=timezones),
    st.times(timezones=timezones),
    st.timedeltas(),
    st.sampled_from([int, str, np.float32]),
)
dtypes = (
    numpy_strategies.scalar_dtypes() | numpy_strategies.unicode_string_dtypes() | numpy_strategies.byte_string_dtypes()
)
shapes = numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3)
masked_arrays = shapes.flatmap(
    lambda shape: st.builds(
        np.ma.array, numpy_strategies.arrays(float, shape), mask=numpy_strategies.arrays(bool, shape)
    )
)
numpy_values = (
    numpy_strategies.arrays(dtypes, shapes) | dtypes.flatmap(numpy_strategies.from_dtype) | dtypes | masked_arrays
)
plain_values = st.recursive(
    hashable_values
    | st.floats()
    | numpy_values
    | st.sets(st.integers())
    | st.frozensets(st.text())
    | st.text().map(Counter)
    | st.builds(range, st.integers(0, 9)),
    lambda children: (
        st.lists(children)
        | st.lists(children).map(tuple)
        | st.builds(deque, st.lists(children), st.none() | st.integers(0, 3))
        | st.dictionaries(hashable_values, children)
        | st.dictionaries(st.text(), children).map(OrderedDict)
        | st.builds(defaultdict, st.sampled_from([None, list, int]), st.dictionaries(st.text(), children))
    ),
    max_leaves=12,
)


def convert_to_dates(numbers, unit="s"):
    return pd.to_datetime([None if number == 0 else 10**7 * number for number in numbers], unit="s").as_unit(unit)


def blank_zeros(numbers, convert):
    return [convert(number) if number else None for number in numbers]


# Each takes a list of integers, in which 0 stands for a missing value.
COLUMN_FACTORIES = [
    lambda numbers: np.array(numbers, "int16"),
    lambda numbers: np.array(blank_zeros(numbers, float), float),
    lambda numbers: np.array(numbers, bool),
    lambda numbers: np.array(numbers, complex),
    lambda numbers: pd.Series(blank_zeros(numbers, str), dtype=object).to_numpy(),
    lambda numbers: np.fromiter(((number, "é") for number in numbers), object),
    lambda numbers: pd.array(blank_zeros(numbers, int), "Int64"),
    lambda numbers: pd.array(blank_zeros(numbers, float), "Float32"),
    lambda numbers: pd.array(blank_zeros(numbers, bool), "boolean"),
    lambda numbers: pd.array(blank_zeros(numbers, str), "string"),
    lambda numbers: pd.Series(blank_zeros(numbers, str), dtype="str").array,
    lambda numbers: pd.Categorical(blank_zeros(numbers, str), ordered=True),
    lambda numbers: pd.cut(np.array(numbers, float), [0, 3, 9]),
    lambda numbers: convert_to_dates(numbers, "ms").array,
    lambda numbers: convert_to_dates(numbers).tz_localize("UTC").tz_convert("America/New_York").array,
    lambda numbers: convert_to_dates(numbers).to_period("M").array,
    lambda numbers: pd.to_timedelta(blank_zeros(numbers, int), unit="h").array,
    lambda numbers: pd.arrays.IntervalArray.from_arrays(np.array(numbers, int), np.array(numbers, int) + 1, "left"),
    lambda numbers: pd.arrays.SparseArray(np.array(numbers, int), fill_value=0),
]
labels = st.none() | st.text(max_size=3) | st.integers(0, 5) | st.just(("a", 1))


def make_arrays(length):
    numbers = st.lists(st.integers(0, 9), min_size=length, max_size=length)
    return st.builds(lambda factory, values: factory(values), st.sampled_from(COLUMN_FACTORIES), numbers)


def make_indexes(length):
    keys = st.lists(st.sampled_from(["a", "b", None]), min_size=length, max_size=length)
    return st.one_of(
        st.builds(
            lambda start, name: pd.RangeIndex(start, start + 2 * length, 2, name=name), st.integers(0, 3), labels
        ),
        st.builds(
            lambda array, name: pd.Index(array, dtype=array.dtype, name=name, tupleize_cols=False),
            make_arrays(length),
            labels,
        ),
        st.builds(
            lambda frequency, timezone: pd.date_range("2020-03-27", periods=length, freq=frequency, tz=timezone),
            st.sampled_from(["D", "2h", "MS", "W-FRI", "B", "QE"]),
            timezones,
        ),
        st.builds(lambda *levels: pd.MultiIndex.from_arrays(levels, names=["x", None]), keys, keys),
    )


@st.composite
def pandas_values(draw):
    length = draw(st.integers(0, 3))
    index, arrays = draw(make_indexes(length)), draw(st.lists(make_arrays(length), min_size=1, max_size=3))
    series = pd.Series(arrays[0], index, arrays[0].dtype, draw(labels))
    frame = pd.concat([pd.Series(array, dtype=array.dtype) for array in arrays], axis=1)
    frame.index, frame.columns = index, draw(make_indexes(len(arrays)))
    return draw(st.sampled_from([frame, frame.iloc[:, :0], series, index, series.array, series.dtype, *series]))


sparse_matrices = st.builds(
    lambda format_name, kind, array: getattr(sparse, f"{format_name}_{kind}")(array),
    st.sampled_from(["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]),
    st.sampled_from(["matrix", "array"]),
    numpy_strategies.arrays(
        st.sampled_from([int, float, bool]),
        numpy_strategies.array_shapes(min_dims=2, max_dims=2),
        elements=st.booleans(),
    ),
)


def encode_frame(value):
    encoder = Encoder(lambda _: ("opaque",))
    return encode_response(Response("returned", encoder.encode_value(value)), encoder.buffer)


def decode_frame(frame):
    response, buffer = read_response(io.BytesIO(frame).read)
    return Decoder(buffer, lambda *_: OPAQUE_OBJECT).decode_value(response.body)


def round_trip(value):
    return decode_frame(encode_frame(value))


def assert_strictly_equal(first, second):
    assert type(first) is type(second)
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True, check_index_type=True, check_column_type=True)
    elif isinstance(first, pd.Series):
        pd.testing.assert_series_equal(first, second, check_exact=True, check_index_type=True)
    elif isinstance(first, pd.Index):
        pd.testing.assert_index_equal(first, second, exact=True)
        assert getattr(first, "freq", None) == getattr(second, "freq", None)
    elif isinstance(first, pd.api.extensions.ExtensionArray):
        pd.testing.assert_extension_array_equal(first, second, check_exact=True)
    elif sparse.issparse(first):
        assert first.nnz == second.nnz
        assert_strictly_equal(first.toarray(), second.toarray())
    elif isinstance(first, np.ma.MaskedArray):
        assert_strictly_equal([first.data, first.mask], [second.data, second.mask])
    elif isinstance(first, np.ndarray):
        assert (first.dtype, first.shape, first.tobytes()) == (second.dtype, second.shape, second.tobytes())
    elif isinstance(first, dict):
        assert getattr(first, "default_factory", None) is getattr(second, "default_factory", None)
        assert_strictly_equal(list(first.items()), list(second.items()))
    elif isinstance(first, list | tuple | deque):
        assert getattr(first, "maxlen", None) == getattr(second, "maxlen", None)
        for pair in zip(first, second, strict=True):
            assert_strictly_equal(*pair)
    else:
        assert first == second if isinstance(first, set | frozenset) else repr(first) == repr(second)
