"""Tests of RPC serialization: round trips, size limits and malformed input."""

import random
import tracemalloc
from collections import namedtuple
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.engine.rpc.codecs.codec import SerializationError
from grader.engine.rpc.messages import create_frame
from grader.engine.rpc.serialization import MAX_DEPTH, MAX_ITEMS, Decoder, Encoder
from tests.test_engine.test_rpc.codec_samples import (
    OPAQUE_OBJECT,
    assert_strictly_equal,
    decode_frame,
    encode_frame,
    pandas_values,
    plain_values,
    round_trip,
    sparse_matrices,
)
from tests.test_engine.test_rpc.forged_frames import forge_frame


@given(plain_values)
def test_round_trip_preserves_types_shapes_and_values(value):
    assert_strictly_equal(round_trip(value), value)


@settings(max_examples=3 * settings.default.max_examples)
@given(pandas_values() | sparse_matrices)
def test_round_trip_preserves_library_values(value):
    assert_strictly_equal(round_trip(value), value)


@pytest.mark.parametrize(
    "value",
    [
        np.arange(12).reshape(3, 4).T[::2],
        np.array([(1, [2.5, 3])], dtype=[("n", "i4"), ("x", "f8", 2)]),
        np.ma.masked,
        "\ud800",
        Path("a/b"),
        PureWindowsPath("c:/a"),
        {"a": 1}.items(),
        pd.offsets.MonthEnd(2),
    ],
    ids=ascii,
)
def test_round_trip_preserves_uncommon_values(value):
    assert_strictly_equal(round_trip([value]), [value])


def test_subclass_of_plain_type_stays_in_worker():
    values = [type("Subclass", (base_type,), {})() for base_type in (float, int, str, list, dict, pd.DataFrame)]
    values += [namedtuple("Pair", "a b")(1, 2), np.zeros((1, 1)).view(np.recarray), object()]
    assert all(value is OPAQUE_OBJECT for value in round_trip(values))


@pytest.mark.parametrize(
    ("value", "is_exact"),
    [
        (pd.DataFrame({"a": ["x", None], "b": [1, 2]}), True),
        (pd.DataFrame({"a": [[1], [2]]}), False),
        (pd.bdate_range("2020-01-01", periods=2, freq="C", holidays=["2020-01-02"]), False),
        (np.broadcast_to(1.0, 3), False),
    ],
    ids=["plain frame", "mutable cells", "custom frequency", "read-only array"],
)
def test_encoder_reports_whether_copy_is_exact(value, is_exact):
    encoder = Encoder(lambda _: ("opaque",))
    encoder.encode_value(value)
    assert encoder.is_exact == is_exact


def test_round_trip_preserves_aliasing():
    grid = round_trip([[0] * 2] * 2)
    assert grid[0] is grid[1]


def test_round_trip_preserves_random_generator_state():
    rng = np.random.default_rng(5)
    assert round_trip(rng).random() == rng.random()


def test_values_exceeding_limits_are_rejected():
    deeply_nested, cyclic, exponential = [], [], [0]
    cyclic.append(cyclic)
    for _ in range(MAX_DEPTH + 1):
        deeply_nested = [deeply_nested]
    for _ in range(60):
        exponential = [exponential, exponential]
    for value in (deeply_nested, cyclic, exponential, [0] * (MAX_ITEMS + 1), np.broadcast_to(0.0, (10**9,))):
        with pytest.raises(SerializationError):
            round_trip(value)


@pytest.mark.parametrize("shape", [["text", 10**8], [["list", [0]], 10**8], [2**62] * 10**5, [0, 10**9]])
def test_decoder_rejects_forged_shape_without_large_allocation(shape):
    tracemalloc.start()
    with pytest.raises(SerializationError):
        Decoder(b"", lambda *_: OPAQUE_OBJECT).decode_value(["array", ["<f8", ["tuple", shape], ["bytes", 0]]])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5 * 10**6


@pytest.mark.parametrize(
    "tree",
    [
        ["fraction", ["1e999999999", None]],
        ["fraction", [["decimal", ["1e999999999"]], None]],
        ["fraction", [["int", 2**23], ["int", 2**23]]],
        ["decimal", [["int", 2**24]]],
    ],
)
def test_decoder_rejects_number_that_is_expensive_to_construct(tree):
    with pytest.raises(SerializationError):
        Decoder(np.random.default_rng(0).bytes(2**24), lambda *_: OPAQUE_OBJECT).decode_value(tree)


def test_decoder_rejects_sparse_array_whose_fill_value_is_not_scalar():
    encoder = Encoder(lambda _: ("opaque",))
    fields = [encoder.encode_value(array) for array in (np.zeros(3), np.fromiter([range(2**40)], object))]
    with pytest.raises(SerializationError, match="SerializationError"):
        Decoder(encoder.buffer, lambda *_: OPAQUE_OBJECT).decode_value(["pandas.sparse", fields])


@given(st.binary(), st.binary(max_size=32))
def test_arbitrary_bytes_are_rejected(payload, buffer):
    with pytest.raises(SerializationError):
        decode_frame(create_frame(payload, buffer))


@pytest.mark.filterwarnings("ignore")
@given(st.lists(plain_values | pandas_values() | sparse_matrices, min_size=2, max_size=2), st.integers())
def test_forged_frame_is_rejected_or_gives_value_that_can_be_encoded(values, seed):
    rng, frames = random.Random(seed), list(map(encode_frame, values))
    for _ in range(10):
        with suppress(SerializationError):
            assert encode_frame(decode_frame(forge_frame(rng, *frames)))
