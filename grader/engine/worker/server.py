"""The request loop of a worker. The submission can modify any of it, so the runner trusts nothing that it sends."""

import io
import os
import sys
import threading
from collections.abc import Collection
from typing import Any, BinaryIO, NoReturn

import numpy as np

from grader.engine.rpc import random_state
from grader.engine.rpc.attribute_patches import AttributePatches
from grader.engine.rpc.codecs.codec import SerializationError
from grader.engine.rpc.messages import FRAME_HEADER, Operation, RequestContext, Response, encode_response
from grader.engine.rpc.mutable_objects import SharedObjects, is_random_generator
from grader.engine.rpc.serialization import Encoder, Reference
from grader.engine.worker.environment import apply_environment
from grader.engine.worker.import_policy import ImportReporter
from grader.engine.worker.module_loader import reset_warning_filters
from grader.engine.worker.object_table import ObjectTable
from grader.engine.worker.operations import Operations, ResponseWithoutValue
from grader.engine.worker.output_capture import OutputCapture, format_untrusted_value
from grader.engine.worker.result_encoder import ResultEncoder, WatchedArguments

_READ_CHUNK_BYTES = 2**20
_IMPORTING_FRAME = encode_response(Response("importing"))


class RpcServer:
    """The fork server creates one, and each worker runs its own copy."""

    def __init__(self, allowed_packages: Collection[str]) -> None:
        self._object_table = ObjectTable(self._send_callback)
        self.operations = Operations(self._object_table, allowed_packages, self._send_progress)
        self._result_encoder = ResultEncoder(self._object_table)
        self._output = OutputCapture()
        self._patches = AttributePatches()  # the test's, applied only while the submission runs
        self._callback_lock = threading.RLock()  # the submission's threads share one connection
        self._write_lock = threading.RLock()

    def set_descriptors(self, input_descriptor: int, output_descriptor: int) -> None:
        self._input_descriptor, self._output_descriptor = input_descriptor, output_descriptor

    def serve_forever(self) -> NoReturn:
        self._output.start_capture()
        sys.meta_path.insert(0, ImportReporter(lambda: self._write_frame(_IMPORTING_FRAME)))
        try:
            self._write_frame(encode_response(Response("ready", os.getpid())))
            self._serve_until_callback_result()
        finally:
            os._exit(0)

    def handle_request(self, request: BinaryIO, context: RequestContext) -> bytes:
        """Execute one pickled request and return the frame of its response."""
        self._apply_context(context)
        response, shared_objects = Response("returned"), self._object_table.shared_objects
        if "is_internal" in context:
            self._object_table.shared_objects = SharedObjects()
        try:
            encoder, argument_count = self._execute_request(request, context, response)
            if "is_internal" not in context:
                self._result_encoder.share_retained_objects(response, encoder.memo, argument_count)
            self._output.move_to_response(response)
            return encode_response(response, encoder.buffer)
        except MemoryError as error:
            return encode_response(Response("raised", exception=self.operations.describe_exception(error)))
        except Exception as error:
            reason = format_untrusted_value(error if isinstance(error, SerializationError) else repr(error))
            return encode_response(Response("unserializable", reason))
        finally:
            if "is_internal" in context:
                self._object_table.shared_objects = shared_objects

    def _execute_request(self, request: BinaryIO, context: RequestContext, response: Response) -> tuple[Encoder, int]:
        """Fill `response`. The returned encoder holds this code's only references to the arguments and the result."""
        shared_objects = self._object_table.shared_objects
        arguments, operation, value = WatchedArguments((), shared_objects), "", None
        try:
            operation, target, name, args, kwargs = self._object_table.unpickle_value(request)
            if "is_internal" not in context:
                arguments = WatchedArguments((*args, *kwargs.values()), shared_objects)
            self._patches.apply_patches()
            try:
                value = self.operations.execute_operation(operation, target, name, args, kwargs)
            finally:
                self._patches.revert_patches()
        except ResponseWithoutValue as outcome:
            response.message_type = outcome.message_type
        except BaseException as error:
            response.message_type, response.exception = "raised", self.operations.describe_exception(error)
            error.__traceback__ = None
            value = self._list_exception_fields(error)
        changes = self._result_encoder.collect_changes(response, arguments)
        try:
            encoder = self._result_encoder.encode_result(response, value, arguments, changes, context)
        except SerializationError:  # too large, too deep or cyclic
            if operation == "convert":
                raise
            value = ((), {}, None) if response.exception else Reference(value)
            encoder = self._result_encoder.encode_result(response, value, arguments, changes, context)
        return encoder, len(arguments.objects)

    def _list_exception_fields(self, error: BaseException) -> tuple[tuple[Any, ...], dict[str, Any], object]:
        """Return the arguments, the attributes, and the exception itself unless the runner can construct its type."""
        if self.operations.is_submission_class(type(error)) or self._object_table.find_export_id(error) is not None:
            return error.args, {}, error
        file_attributes = {"filename": error.filename} if isinstance(error, OSError) and error.filename else {}
        return error.args, vars(error) | file_attributes, None

    def _serve_until_callback_result(self) -> tuple[Any, ...]:
        """Handle requests until the result of a callback arrives. A callback may itself call the submission."""
        while True:
            payload_size, context_size = FRAME_HEADER.unpack(self._read_stream(FRAME_HEADER.size).read())
            stream = self._read_stream(payload_size + context_size)
            stream.seek(payload_size)
            context: RequestContext = self._object_table.unpickle_value(stream) if context_size else {}
            stream.seek(0)
            if "is_callback_result" in context:
                result: tuple[Any, ...] = self._object_table.unpickle_value(stream)
                return result
            self._write_frame(self.handle_request(stream, context))

    def _apply_context(self, context: RequestContext) -> None:
        if "seed" in context:
            random_state.seed_generators(context["seed"])
            reset_warning_filters()
            self._object_table.retain_objects(context["live_object_ids"])
            self._result_encoder.begin_test(clear_shared_objects="clear_shared_objects" in context)
        if "random_state" in context:
            random_state.set_global_states(context["random_state"])
        if "errstate" in context:
            np.seterr(**context["errstate"])
        for index, contents in context.pop("shared_changes", {}).items():
            self._object_table.shared_objects.apply_change(index, contents)
        if "environment" in context:
            apply_environment(context["environment"], self._patches)

    def _send_callback(
        self, export_id: int, operation: Operation, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        with self._callback_lock:
            was_patched = self._patches.is_applied
            self._patches.revert_patches()
            try:
                encoder = Encoder(self._object_table.create_reference)
                response = Response("callback", encoder.encode_value((export_id, operation, name, args, kwargs)))
                self._output.move_to_response(response)
                self._write_frame(encode_response(response, encoder.buffer))
                value, error, generator_states = self._serve_until_callback_result()
                generators = filter(is_random_generator, (*args, *kwargs.values()))
                for generator, state in zip(generators, generator_states, strict=False):
                    random_state.set_state(generator, *state)
            finally:
                if was_patched:
                    self._patches.apply_patches()
        if error is not None:
            raise error
        return value

    def _send_progress(self, response: Response) -> None:
        self._write_frame(encode_response(response))

    def _read_stream(self, size: int) -> BinaryIO:
        """Read exactly `size` bytes into memory. Exit if the runner has closed the connection."""
        stream = io.BytesIO()
        while remaining_size := size - stream.tell():
            stream.write(os.read(self._input_descriptor, min(remaining_size, _READ_CHUNK_BYTES)) or os._exit(0))
        stream.seek(0)
        return stream

    def _write_frame(self, frame: bytes) -> None:
        remaining = memoryview(frame)
        with self._write_lock:
            while remaining:
                remaining = remaining[os.write(self._output_descriptor, remaining) :]
