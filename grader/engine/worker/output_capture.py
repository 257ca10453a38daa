"""Collects what the submission prints and warns, until a response takes it."""

import io
import sys
import warnings
from typing import Any

from grader.engine.rpc.class_description import ClassName
from grader.engine.rpc.messages import Response
from grader.engine.worker.class_inspection import list_library_classes

# Limits for one response.
_MAX_OUTPUT_BYTES = 2**22
_MAX_WARNINGS = 20
_MAX_MESSAGE_CHARACTERS = 4000


def format_untrusted_value(value: object) -> str:
    try:
        return str(value)[:_MAX_MESSAGE_CHARACTERS].encode(errors="backslashreplace").decode()
    except Exception:
        return ""


class _BoundedBuffer(io.BufferedIOBase):
    def __init__(self) -> None:
        self.content = bytearray()
        self.stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", "\n", write_through=True)  # type: ignore[type-var]

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        self.content += chunk[: _MAX_OUTPUT_BYTES - len(self.content)]
        return len(chunk)

    def drain_text(self) -> str:
        content, self.content = self.content, bytearray()
        return content.decode(errors="replace")


class OutputCapture:
    def __init__(self) -> None:
        self._stdout, self._stderr = _BoundedBuffer(), _BoundedBuffer()
        self._warnings: list[tuple[list[ClassName], str]] = []

    def start_capture(self) -> None:
        sys.stdout, sys.stderr = self._stdout.stream, self._stderr.stream
        warnings.showwarning = self._record_warning

    def move_to_response(self, response: Response) -> None:
        """Add the output and the warnings since the last call to `response`."""
        if self._stdout.content or self._stderr.content or self._warnings:
            response.stdout, response.stderr = self._stdout.drain_text(), self._stderr.drain_text()
            response.warnings, self._warnings = self._warnings, []

    def _record_warning(self, message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if len(self._warnings) < _MAX_WARNINGS:
            self._warnings.append((list_library_classes(category, lambda _: False), format_untrusted_value(message)))
