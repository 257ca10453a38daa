"""Request and response types, and their framing.

A frame is a header and two byte strings. A request holds a pickled call and a pickled `RequestContext`. A response
holds a `Response` as msgpack and the raw buffer of its arrays. The runner never unpickles what a worker sends.
"""

import builtins
import dataclasses
import json
import struct
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, NoReturn, TypedDict

import msgspec
import numpy as np

from grader.core.names import parse_names
from grader.engine.rpc.class_description import ClassName
from grader.engine.rpc.codecs.codec import SerializationError
from grader.engine.rpc.random_state import GeneratorState
from grader.engine.rpc.serialization import MAX_RAW_BYTES, MAX_TREE_BYTES

FRAME_HEADER = struct.Struct("<QQ")  # the sizes of the two parts

Operation = Literal[
    "load",
    "describe",
    "describe_class",
    "call",
    "get",
    "set",
    "delete",
    "operator",
    "convert",
    "copy",
    "signature",
    "synchronize",  # only applies the request's context
    "evaluate",
    "run_program",
    "run_tests",
    "list_tests",
]
MessageType = Literal[
    "ready",
    # The worker sends these while it handles a request.
    "starting",
    "skipped",
    "finished",
    "importing",
    "callback",
    # These end a request. "method" answers a "get" of a bound method, which the runner then calls by name.
    "returned",
    "raised",
    "missing",
    "method",
    "unserializable",
]

NAMED_TUPLE_MEMBERS = ("_asdict", "_fields", "_replace")  # the only private names that a worker may read from the test

# What a worker may use of a file that the test has opened.
FILE_METHODS = parse_names("""
    read read1 readline readlines write writelines seek tell truncate flush close isatty readable writable seekable
""")
FILE_MEMBERS = FILE_METHODS | {"closed", "encoding", "errors", "getvalue", "mode", "name"}

# The exception types that feedback may name. KeyboardInterrupt is excluded because it would stop the run.
ALLOWED_EXCEPTIONS: dict[str, type[BaseException]] = {
    cls.__name__: cls
    for cls in (*vars(builtins).values(), np.linalg.LinAlgError, dataclasses.FrozenInstanceError, json.JSONDecodeError)
    if isinstance(cls, type)
    and issubclass(cls, BaseException)
    and not issubclass(cls, KeyboardInterrupt | BaseExceptionGroup)
    and not cls.__name__.startswith("_")
}


class Patch(NamedTuple):
    """An attribute of a library's module or class that the test has replaced."""

    module_name: str
    class_name: str  # empty for an attribute of the module
    attribute_name: str
    value: object


class Environment(NamedTuple):
    """What a test has changed around the submission."""

    patches: list[Patch]  # all that are active
    variables: dict[str, str | None]  # the changes since the last request; None removes a variable
    working_directory: str


class RequestContext(TypedDict, total=False):
    """State that the worker applies before it handles a request."""

    seed: int  # sent with the first request of a test, as is `live_object_ids`
    live_object_ids: list[int]
    random_state: tuple[GeneratorState, ...]
    errstate: Any  # the result of `numpy.geterr`
    discard_argument_mutations: bool
    clear_shared_objects: bool
    is_internal: bool  # the request may arrive before the runner has applied the last response, so it shares nothing
    shared_changes: dict[int, Any]  # the new contents of shared objects, by index
    environment: Environment  # sent when it changes
    is_callback_result: bool  # the frame holds the result of a callback, not a request


class ExceptionInfo(msgspec.Struct, array_like=True):
    base_name: str  # the nearest base class in ALLOWED_EXCEPTIONS
    class_name: str
    message: str
    cell_index: int  # of the innermost frame in the submission, or -1
    line: int
    cause_name: str = ""  # `base_name` of its `__cause__`
    library_classes: list[ClassName] = []  # its class and base classes, except those of the submission


class Response(msgspec.Struct, array_like=True, omit_defaults=True):
    """`body`, `mutations` and `random_state` are trees from one `Encoder`, to be decoded in that order."""

    message_type: MessageType
    body: Any = None
    mutations: Any = None  # the new contents of each changed argument or shared object, by memo index
    mutated_arguments: bool = False
    is_exact: bool = True  # False if the test may see something else than it would in the worker
    retained_indexes: list[int] = []  # the memo indexes of the objects that are shared from now on
    stops_sharing: bool = False  # both sides drop their shared objects, and share none until the next test
    stdout: str = ""
    stderr: str = ""
    warnings: list[tuple[list[ClassName], str]] = []  # the MRO of the category, and the message
    exception: ExceptionInfo | None = None
    random_state: Any = None  # of the global generators, if the request carried it


_encode_msgpack = msgspec.msgpack.Encoder().encode
_decode_msgpack = msgspec.msgpack.Decoder(Response).decode


def resolve_reference(*reference: Any) -> NoReturn:
    """Mark a reference to an object in a pickled request. The worker's unpickler substitutes its object table."""
    raise NotImplementedError("only the worker can resolve a reference")


def create_frame(payload: bytes, attachment: bytes | bytearray = b"") -> bytes:
    return b"".join((FRAME_HEADER.pack(len(payload), len(attachment)), payload, attachment))


def encode_response(response: Response, buffer: bytes | bytearray = b"") -> bytes:
    payload = _encode_msgpack(response)
    if len(payload) > MAX_TREE_BYTES:
        raise SerializationError(f"it is larger than {MAX_TREE_BYTES >> 20} MB")
    return create_frame(payload, buffer)


def read_response(read_bytes: Callable[[int], bytes]) -> tuple[Response, bytes]:
    """Read one response and its raw buffer from untrusted input."""
    payload_size, buffer_size = FRAME_HEADER.unpack(read_bytes(FRAME_HEADER.size))
    if payload_size > MAX_TREE_BYTES or buffer_size > MAX_RAW_BYTES:
        raise SerializationError("an oversized message")
    payload, buffer = read_bytes(payload_size), read_bytes(buffer_size)
    try:
        return _decode_msgpack(payload), buffer
    except (msgspec.DecodeError, ValueError, RecursionError, MemoryError, OverflowError, TypeError) as error:
        raise SerializationError("a malformed message") from error


def get_builtin_base_name(exception_type: type) -> str:
    """Return the name of the first class in the MRO of `exception_type` that is in ALLOWED_EXCEPTIONS."""
    return next(base.__name__ for base in exception_type.__mro__ if ALLOWED_EXCEPTIONS.get(base.__name__) is base)


def create_exception(exception_type: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    try:
        error = exception_type(*args)
    except Exception:  # some constructors, such as UnicodeDecodeError's, require particular arguments
        error = exception_type.__new__(exception_type)
    error.args = args
    return error
