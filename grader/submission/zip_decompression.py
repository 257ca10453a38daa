"""Decompresses Deflate64, bzip2 and LZMA zip members in bounded memory.

zipfile lacks the first method, and does not limit the output of one read with the other two.
"""

import bz2
import copy
import lzma
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

_ZIP_DEFLATE64 = 9
_CHUNK_BYTES = 65_536
_DEFLATE64_INPUT_BYTES = 64  # these can expand to 2 MB
_LZMA_HEADER = struct.Struct("<4xBI")  # after the version and the length: packed lc/lp/pb, and the dictionary size


def decompress_member(archive: ZipFile, info: ZipInfo) -> bytes:
    """Return the content of a member whose method is in `DECOMPRESSORS`. It stops at the size that `info` declares."""
    raw_info = copy.copy(info)
    raw_info.compress_type, raw_info.file_size = ZIP_STORED, info.compress_size
    del raw_info.CRC  # zipfile then skips its check, which would apply to the compressed bytes
    content = bytearray()
    with archive.open(raw_info) as file:
        try:
            for chunk in DECOMPRESSORS[info.compress_type](file, info.file_size):
                content += chunk
                if len(content) >= info.file_size:
                    break
        except (lzma.LZMAError, struct.error, ValueError) as error:
            raise BadZipFile(str(error)) from error
    del content[info.file_size :]
    if zlib.crc32(content) != info.CRC:
        raise BadZipFile(f"The CRC-32 of {info.filename} does not match its content.")
    return bytes(content)


def _iter_deflate64_chunks(file: IO[bytes], output_size: int) -> Iterator[bytes]:
    from inflate64 import Inflater

    inflater = Inflater()
    while not inflater.eof and (data := file.read(_DEFLATE64_INPUT_BYTES)):
        yield inflater.inflate(data)


def _iter_bzip2_chunks(file: IO[bytes], output_size: int) -> Iterator[bytes]:
    with bz2.open(file) as stream:
        yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _iter_lzma_chunks(file: IO[bytes], output_size: int) -> Iterator[bytes]:
    properties, dictionary_size = _LZMA_HEADER.unpack(file.read(_LZMA_HEADER.size))
    lzma_filter = {
        "id": lzma.FILTER_LZMA1,
        "lc": properties % 9,
        "lp": properties // 9 % 5,
        "pb": properties // 45,
        "dict_size": min(dictionary_size, output_size + _CHUNK_BYTES),  # the header may request 4 GB
    }
    with lzma.open(file, format=lzma.FORMAT_RAW, filters=[lzma_filter]) as stream:
        # The stream need not have an end marker, so no read may go past `output_size`.
        while chunk := stream.read1(min(_CHUNK_BYTES, output_size - stream.tell())):
            yield chunk


DECOMPRESSORS: dict[int, Callable[[IO[bytes], int], Iterator[bytes]]] = {
    _ZIP_DEFLATE64: _iter_deflate64_chunks,
    ZIP_BZIP2: _iter_bzip2_chunks,
    ZIP_LZMA: _iter_lzma_chunks,
}
