"""Reading one student's files into memory, within fixed limits on size, count and depth."""

import io
import re
from collections.abc import Iterable

from grader.core.errors import UngradableSubmissionError
from grader.submission.file_tree import READ_ERRORS, Node, SizeLimitError, UnreadableFileError, ZipNode, open_zip

MB = 1_000_000
MAX_CODE_BYTES = 50 * MB  # total for scripts and notebooks
MAX_CODE_FILES = 500
MAX_DATA_FILE_BYTES = 2 * MB  # a larger non-code file is extracted as empty
MAX_DATA_BYTES = 10 * MB
MAX_DATA_FILES = 1_000  # further data files are omitted
MAX_DIRECTORY_ENTRIES = 100_000  # total for all directories
MAX_DIRECTORY_DEPTH = 20
MAX_ZIP_DEPTH = 3
MAX_ZIP_FILES = 100
MAX_INDEX_BYTES = 8 * MB  # size of one zip's central directory
MAX_BUFFERED_ZIP_BYTES = 50 * MB  # total for nested zips that are read into memory
MAX_STREAMED_ZIP_BYTES = 500 * MB

CODE_SUFFIX = re.compile(r"\.(py|ipynb)(\.json|\.txt)?\Z", re.IGNORECASE)
_VENV_DIRECTORY_NAMES = {"venv", "env"}
_VENV_MARKER_NAMES = {"pyvenv.cfg", "conda-meta"}
# Only these entries of a virtual environment are skipped, because some students save their code inside one.
_VENV_SKIPPED_NAMES = {"bin", "scripts", "lib", "lib64", "library", "include", "share", "etc", *_VENV_MARKER_NAMES}


def is_zip(name: str) -> bool:
    return name[-4:].lower() == ".zip"


def extract_files(roots: Iterable[tuple[str, Node]]) -> dict[str, bytes]:
    """Return the content of each file under `roots`, by path. Each root is a destination path and a node.

    Raises `UngradableSubmissionError` if a file is unreadable or a limit is exceeded.
    """
    extractor = _Extractor()
    for path, node in roots:
        extractor.add_node(path, node, depth=0, zip_depth=0)
    if extractor.skip_reason and not extractor.code_file_count:
        raise UngradableSubmissionError("unreadable", extractor.skip_reason)
    return extractor.files


class _Extractor:
    """Collects the files of one submission and counts them against the limits."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.skip_reason = ""  # why a node that may contain code was not opened
        self.entry_count = 0
        self.zip_count = 0
        self.code_file_count = 0
        self.buffered_zip_bytes = 0
        self.code_bytes = 0
        self.data_bytes = 0

    def add_node(self, path: str, node: Node, depth: int, zip_depth: int) -> None:
        try:
            if node.node_type == "link":
                self.skip_reason = f"{path or node.name} is a link or a device, which is never followed."
            elif node.node_type == "directory":
                self._add_directory(path, node, depth, zip_depth)
            elif CODE_SUFFIX.search(path):
                self._add_code_file(path, node)
            elif is_zip(path):
                self._add_zip(path, node, depth, zip_depth)
            elif len(self.files) - self.code_file_count < MAX_DATA_FILES:
                self._add_data_file(path, node)
        except UnreadableFileError as error:
            raise UngradableSubmissionError("unreadable", f"{path or node.name} {error}.") from None
        except READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or "it is damaged or cut short"
            raise UngradableSubmissionError("unreadable", f"{path or node.name} cannot be read: {cause}.") from None

    def _add_directory(self, path: str, node: Node, depth: int, zip_depth: int) -> None:
        if depth > MAX_DIRECTORY_DEPTH:
            raise UnreadableFileError(f"is nested more than {MAX_DIRECTORY_DEPTH} folders deep")
        children = node.list_children()
        self.entry_count += len(children)
        if self.entry_count > MAX_DIRECTORY_ENTRIES:
            raise UnreadableFileError(f"takes the submission over the limit of {MAX_DIRECTORY_ENTRIES:,} files")
        if node.name in _VENV_DIRECTORY_NAMES or any(child.name in _VENV_MARKER_NAMES for child in children):
            children = [child for child in children if child.name.lower() not in _VENV_SKIPPED_NAMES]
        # Zip members stay in archive order, because seeking backward in a streamed zip decompresses it again.
        if not isinstance(node, ZipNode):
            children.sort()
        for child in children:
            self.add_node(f"{path}/{child.name}" if path else child.name, child, depth + 1, zip_depth)

    def _add_code_file(self, path: str, node: Node) -> None:
        size = node.get_size()
        self.code_file_count += 1
        self.code_bytes += size
        if self.code_bytes > MAX_CODE_BYTES:
            raise UnreadableFileError(
                f"takes the code over the limit of {MAX_CODE_BYTES // MB} MB. Clear any notebook's outputs"
            )
        if self.code_file_count > MAX_CODE_FILES:
            raise UnreadableFileError(f"takes the submission over the limit of {MAX_CODE_FILES} scripts and notebooks")
        self.files[path] = read_node(node, size)

    def _add_data_file(self, path: str, node: Node) -> None:
        size = node.get_size()
        self.files[path] = b""
        if size <= MAX_DATA_FILE_BYTES and self.data_bytes + size <= MAX_DATA_BYTES:
            self.data_bytes += size
            self.files[path] = read_node(node, size)

    def _add_zip(self, path: str, node: Node, depth: int, zip_depth: int) -> None:
        self.zip_count += 1
        try:
            if zip_depth == MAX_ZIP_DEPTH:
                raise SizeLimitError(f"is nested more than {MAX_ZIP_DEPTH} zips deep")
            if self.zip_count > MAX_ZIP_FILES:
                raise SizeLimitError(f"takes the submission over the limit of {MAX_ZIP_FILES} zips")
            with self._buffer_nested_zip(node, zip_depth) or node.open() as file:
                zip_root = open_zip(node.name, file, MAX_INDEX_BYTES)
                self.entry_count += len(zip_root.members) // 2  # ignored members also take time to list
                self._add_directory(path, zip_root, depth, zip_depth + 1)
        except SizeLimitError as error:  # not fatal: the zip may be only a dataset submitted with the code
            self.files[path] = b""
            self.skip_reason = f"{path} {error}."

    def _buffer_nested_zip(self, node: Node, zip_depth: int) -> io.BytesIO | None:
        """Read a zip that is a member of another zip into memory, or return None if `node` must be streamed.

        A zip on disk is always streamed. A nested zip that is too large to buffer is streamed only if it is the
        student's top-level upload.
        """
        if not isinstance(node, ZipNode):
            return None
        size = node.get_size()
        if self.buffered_zip_bytes + size <= MAX_BUFFERED_ZIP_BYTES:
            self.buffered_zip_bytes += size
            return io.BytesIO(read_node(node, size))
        if zip_depth == 0 and size <= min(MAX_STREAMED_ZIP_BYTES, 2 * node.get_compressed_size()):
            return None
        raise SizeLimitError("is over the limit of size for a zip within a zip. Leave out data and videos")


def read_node(node: Node, max_bytes: int) -> bytes:
    """Read at most `max_bytes` of a file, regardless of the size that its zip header declares."""
    with node.open() as file:
        return file.read(max_bytes)
