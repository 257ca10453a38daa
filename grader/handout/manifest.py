"""The schema of manifest.json, which describes a handout to the student commands.

Reading a manifest imports neither numpy nor pytest.
"""

from codecs import BOM_UTF8
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import field

from grader.core.errors import GraderError
from grader.core.file_io import compute_digest
from grader.core.models import FrozenStruct
from grader.course.config import ManualTask, ResourceLimits

FORMAT_VERSION = 1
T = TypeVar("T")


class BugHints(FrozenStruct, frozen=True):
    function: str = field(name="function")  # `name` or `Class.method`; empty at module level
    hints: tuple[str, ...] = field(name="hints")  # from least to most specific
    tasks: tuple[str, ...] = field(name="tasks")  # the public tasks that fail when only this bug is applied


class KnownMistake(FrozenStruct, frozen=True):
    """A declared bug, described by its effect on the public tests and not by its code."""

    function: str = field(name="function")
    hints: tuple[str, ...] = field(name="hints")
    failure_digests: dict[str, str] = field(name="failures")  # by public task


class Manifest(FrozenStruct, frozen=True):
    format_version: int = field(name="format")
    name: str = field(name="name")
    title: str = field(name="title")
    order: int = field(name="order")
    limits: ResourceLimits = field(name="limits")
    imports: tuple[str, ...] = field(name="imports")
    install_source: str = field(name="install")
    # the files and directories that the student's code may open or import
    data_names: tuple[str, ...] = field(name="data")
    file_digests: dict[str, str] = field(name="files")  # the digest of each data or test file, by path
    script: str = field(name="script")  # the handout's original source
    hints: tuple[BugHints, ...] = field(name="hints")
    baseline: msgspec.Raw = field(name="baseline")  # not decoded here, because importing its type imports numpy
    known_mistakes: tuple[KnownMistake, ...] = field(name="mistakes", default=())
    manual_tasks: tuple[ManualTask, ...] = field(name="manual", default=())  # without their rubrics, which are secret

    def encode_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


class _ManifestHeader(FrozenStruct, frozen=True):
    """The one field that is decoded first, because a newer format may not match `Manifest`."""

    format_version: int = field(name="format")


def read_manifest(path: Path) -> Manifest:
    return decode_manifest(path.read_bytes().removeprefix(BOM_UTF8), path)


def decode_manifest(data: bytes, path: Path) -> Manifest:
    if decode_manifest_part(data, _ManifestHeader, path).format_version > FORMAT_VERSION:
        raise GraderError(f"{path} was made by a newer Mendlab. Install the version that your course uses.")
    return decode_manifest_part(data, Manifest, path)


def decode_manifest_part(data: bytes | msgspec.Raw, schema: type[T], path: Path) -> T:
    """Decode JSON `data` as `schema`. An error message names `path`, the manifest that `data` is from."""
    try:
        return msgspec.json.decode(data, type=schema)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise GraderError(f"{path} is damaged ({error}). {format_restore_instructions(path.name)}") from None


def format_restore_instructions(filename: str) -> str:
    return f"To get the original, delete {filename} and run `grader start` again, or copy it from your handout."


def compute_file_digest(content: bytes) -> str:
    """Return a digest that ignores CRLF conversion, which may happen before a file reaches the student."""
    return compute_digest(content.replace(b"\r\n", b"\n"), length=16)
