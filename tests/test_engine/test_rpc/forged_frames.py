"""Corrupts valid frames, for the decoder's tests and for `benchmarks/fuzz_decoder.py`."""

import msgspec

from grader.engine.rpc.messages import FRAME_HEADER, create_frame

_LEAVES = [None, True, -1, 0, 1, 3, 2**31, 10**9, 2**62, -(2**62), 1e308, "", "|O", "<U1", "<i8", ">f8", "<M8[s]"]
_LEAVES += ["records", "999999999B", "dateutil//etc/passwd", "../../etc/passwd", "lil_array", "bsr_matrix", "pyarrow"]
_LEAVES += [["same", 0], ["reference", 0], ["tuple", [10**7, 10**7]], ["range", [0, 2**62, 1]], ["list", []]]


def iter_positions(tree):
    for index, child in enumerate(tree):
        yield tree, index
        if isinstance(child, list):
            yield from iter_positions(child)


def split_frame(frame):
    payload_end = FRAME_HEADER.size + FRAME_HEADER.unpack_from(frame)[0]
    return msgspec.msgpack.decode(frame[FRAME_HEADER.size : payload_end]), bytearray(frame[payload_end:])


def forge_frame(rng, frame, other_frame):
    """Return `frame` with a few nodes replaced, by odd values or by nodes of `other_frame`, or a few bytes changed."""
    (response, buffer), (other_response, other_buffer) = split_frame(frame), split_frame(other_frame)
    body = response[1:2]
    for _ in range(rng.randint(1, 3)):
        if buffer and rng.random() < 0.3:
            buffer[rng.randrange(len(buffer))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)])
            continue
        parent, index = rng.choice(list(iter_positions(body)))
        other_parent, other_index = rng.choice(list(iter_positions(other_response[1:2])))
        node = rng.choice(_LEAVES) if rng.random() < 0.6 else other_parent[other_index]
        parent[index] = msgspec.msgpack.decode(msgspec.msgpack.encode(node))  # a copy
    return create_frame(msgspec.msgpack.encode(["returned", *body]), buffer + other_buffer)
