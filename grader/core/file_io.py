"""Decoding, atomic writes and content digests."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent
# A wheel has the bundled course and the templates inside the package. A checkout has them beside it.
BUNDLED_DIRECTORY = (
    PACKAGE_DIRECTORY / "bundled" if (PACKAGE_DIRECTORY / "bundled").is_dir() else PACKAGE_DIRECTORY.parent
)


def decode_text(content: bytes) -> str:
    """Decode a file in any of the encodings that editors and spreadsheets write."""
    if b"\0" not in content:  # UTF-16 can be valid UTF-8
        with suppress(UnicodeDecodeError):  # the detector prefers cp1252 for some short UTF-8 texts
            return content.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    encodings = ["ascii", "utf_8", "utf_16", "cp1252", "latin_1"]
    return str(from_bytes(content, cp_isolation=encodings, threshold=10).best())


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace `path` by a rename, so that a killed process never leaves a partial file."""
    temporary_path = path.with_name(f".{path.name[:60]}.part")  # within 255 bytes, even if the name is near that
    try:
        temporary_path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        os.replace(temporary_path, path)  # noqa: PTH105
    except OSError as error:
        temporary_path.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_file_tree(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Write `files`, keyed by path relative to `directory`, and create their parent directories."""
    for relative_path, content in files.items():
        path = directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)


def compute_digest(*chunks: bytes, length: int = 64) -> str:
    """Return the first `length` hexadecimal digits of the SHA-256 of the concatenated `chunks`."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()[:length]
