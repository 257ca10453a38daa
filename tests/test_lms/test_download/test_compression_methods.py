"""Zips that use Deflate64, bzip2 or LZMA."""

import io
import random
import struct
import tracemalloc
import zipfile
import zlib

import inflate64
import pytest

DEFLATE64 = 9
# Deflate64 encodes a run of more than 258 bytes in a way that a Deflate decoder cannot read.
LONG_CONTENT = random.Random(0).randbytes(80_000) + bytes(100_000)
pytestmark = pytest.mark.parametrize("method", [DEFLATE64, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])


def compress_file(name, content, method, declared_size=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED if method == DEFLATE64 else method) as archive:
        deflater = inflate64.Deflater()
        archive.writestr(name, deflater.deflate(content) + deflater.flush() if method == DEFLATE64 else content)
    data = bytearray(buffer.getvalue())
    directory_offset = data.rindex(b"PK\1\2")
    struct.pack_into("<H", data, directory_offset + 10, method)
    struct.pack_into("<I", data, directory_offset + 16, zlib.crc32(content))
    struct.pack_into("<I", data, directory_offset + 24, declared_size or len(content))
    return bytes(data)


@pytest.mark.parametrize("content", [b"", b"x = 1", LONG_CONTENT], ids=len)
def test_student_zip_inside_class_zip_is_read(tmp_path, read_student_files, method, content):
    (tmp_path / "class.zip").write_bytes(compress_file("s1.zip", compress_file("m.py", content, method), method))
    assert read_student_files(tmp_path / "class.zip") == {"s1": {"s1.zip/m.py": content}}


def test_damaged_member_is_unreadable(write_directory_download, read_student_files, method):
    data = compress_file("m.py", b"".join(b"x = %d\n" % index for index in range(200)), method)
    files = {f"s{index}.zip": data[:index] + bytes([data[index] ^ 0x55]) + data[index + 1 :] for index in range(44, 90)}
    for result in read_student_files(write_directory_download(files)).values():
        assert "damaged" in result


def test_understated_size_does_not_bypass_limit(write_directory_download, read_student_files, method):
    path = write_directory_download({"s1.zip": compress_file("m.py", bytes(20_000_000), method, declared_size=100)})
    tracemalloc.start()
    try:
        assert "damaged" in read_student_files(path)["s1"]
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
