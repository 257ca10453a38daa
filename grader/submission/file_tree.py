"""One tree interface for directories and zip archives. Nothing is extracted to disk, and no symlink is followed."""

import io
import os
import re
import stat
import unicodedata
import zlib
from collections.abc import Collection
from contextlib import suppress
from typing import IO, Literal, NamedTuple, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipExtFile, ZipFile, ZipInfo

from grader.submission.zip_decompression import DECOMPRESSORS, decompress_member

NodeType = Literal["file", "directory", "link"]  # "link" also covers pipes and devices

# The exceptions that zipfile raises for corrupt input.
READ_ERRORS = (BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, NotImplementedError)
_IGNORED_NAMES = {"__macosx", "__pycache__", "node_modules", "site-packages", "thumbs.db", "desktop.ini"}
_UNSAFE_PATH_COMPONENT = re.compile(r"\.{0,2}|[A-Za-z]:")
_MAX_REREAD_BYTES = 2_000_000_000
_MAX_BUFFERED_MEMBER_BYTES = 50_000_000
_UTF8_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1


class UnreadableFileError(Exception):
    """A file is rejected. The message is a sentence without its subject; the caller prepends the file's path."""


class SizeLimitError(UnreadableFileError):
    pass


class FileNode(NamedTuple):
    """A file or directory on disk."""

    name: str
    node_type: NodeType
    path: str
    ignored_paths: Collection[str] = ()

    def list_children(self) -> list["Node"]:
        with os.scandir(self.path) as entries:
            return [
                FileNode(normalize_filename(entry.name), _get_node_type(entry), entry.path, self.ignored_paths)
                for entry in entries
                if not _is_ignored_name(entry.name) and entry.path not in self.ignored_paths
            ]

    def get_size(self) -> int:
        return os.lstat(self.path).st_size

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")  # noqa: PTH123


class ZipNode(NamedTuple):
    """A file or directory in a zip archive."""

    name: str
    node_type: NodeType
    archive: ZipFile
    members: list[tuple[str, ZipInfo]]  # each with its path relative to this node

    def list_children(self) -> list["Node"]:
        # The key includes the slash, because an archive may have a file and a directory with the same name.
        children: dict[tuple[str, str], ZipNode] = {}
        for path, info in self.members:
            name, slash, subpath = path.partition("/")
            if not name or _is_ignored_name(name):
                continue
            if slash and (name, slash) in children:
                children[name, slash].members.append((subpath, info))
            else:
                file_mode = info.external_attr >> 16
                node_type: NodeType = "directory" if slash else "link" if stat.S_ISLNK(file_mode) else "file"
                children[name, slash] = ZipNode(name, node_type, self.archive, [(subpath, info)])
        return list(children.values())

    def get_size(self) -> int:
        return self.members[0][1].file_size

    def get_compressed_size(self) -> int:
        return self.members[0][1].compress_size

    def open(self) -> IO[bytes]:
        info = self.members[0][1]
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise UnreadableFileError("is encrypted. Zip it again without a password")
        if info.compress_type in DECOMPRESSORS:
            if info.file_size > _MAX_BUFFERED_MEMBER_BYTES:
                raise SizeLimitError("is too large for its compression method. Leave out data and videos")
            return io.BytesIO(decompress_member(self.archive, info))
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise UnreadableFileError("is compressed in an unusual way. Zip it again with the standard method, Deflate")
        return self.archive.open(info)


Node = FileNode | ZipNode


class _LimitedReader:
    """A file wrapper that adds two limits to zipfile: the size of one read, and the total bytes read again."""

    def __init__(self, file: IO[bytes], max_read_bytes: float) -> None:
        self.file = file
        self.max_read_bytes = max_read_bytes
        self.reread_bytes = 0
        self.tell = file.tell
        self.seekable = file.seekable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        # Seeking backward in a zip member decompresses it again from the start.
        if isinstance(self.file, ZipExtFile) and whence == os.SEEK_SET and offset < self.tell():
            self.reread_bytes += self.tell()
            if self.reread_bytes > _MAX_REREAD_BYTES:
                raise SizeLimitError("is too large and scattered to read inside another zip. Leave out data and videos")
        return self.file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > self.max_read_bytes:
            raise SizeLimitError("lists too many files")
        return self.file.read(size)


def open_zip(name: str, file: IO[bytes], max_index_bytes: int) -> ZipNode:
    """Open a zip as a directory node. Raises `SizeLimitError` if its central directory exceeds `max_index_bytes`."""
    reader = _LimitedReader(file, max_index_bytes)
    archive = ZipFile(cast(IO[bytes], reader))  # loads the central directory with a single read
    reader.max_read_bytes = float("inf")
    return ZipNode(name, "directory", archive, [(_sanitize_member_path(info), info) for info in archive.infolist()])


def normalize_filename(name: str) -> str:
    """Return `name` as valid Unicode in NFC form, whichever operating system wrote it."""
    if name.isascii():
        return name
    try:
        name.encode()
    except UnicodeEncodeError:
        name = os.fsencode(name).decode("latin-1")
    return unicodedata.normalize("NFC", name)


def _sanitize_member_path(info: ZipInfo) -> str:
    """Return a member's normalized path, without `..`, `.`, empty components and drive letters."""
    path = info.filename.replace("\\", "/")
    if not path.isascii():
        if not info.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 names without setting the flag
            with suppress(UnicodeError):
                path = path.encode("cp437").decode()
        path = unicodedata.normalize("NFC", path)
    safe_path = "/".join(part for part in path.split("/") if not _UNSAFE_PATH_COMPONENT.fullmatch(part))
    return f"{safe_path}/" if path.endswith("/") else safe_path


def _get_node_type(entry: os.DirEntry[str]) -> NodeType:
    if entry.is_file(follow_symlinks=False):
        return "file"
    return "directory" if entry.is_dir(follow_symlinks=False) else "link"


def _is_ignored_name(name: str) -> bool:
    # A leading ". " is not a dotfile: an LMS names a directory that way for a student who has only one name.
    return (name[0] == "." and name[1:2] != " ") or name.lower() in _IGNORED_NAMES
