import os
import random
import stat
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.core.errors import GraderError
from grader.lms.download.reader import read_download
from tests.builders import make_zip

SOURCE = b"x = 1"
MB = 1_000_000
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and sparse files")


def make_zip_with_compression(files, compression):
    members = {zipfile.ZipInfo(name): content for name, content in files.items()}
    for member_info in members:
        member_info.compress_type = compression
    return make_zip(members)


@pytest.fixture(scope="module")
def zip_bomb():
    return make_zip({"metrics.py": bytes(60 * MB)})


def test_zip_bomb_is_rejected_with_bounded_memory_and_affects_one_student(write_download, read_student_files, zip_bomb):
    path = write_download({"s1.zip": zip_bomb, "s2.py": SOURCE})
    tracemalloc.start()
    files_by_student = read_student_files(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert files_by_student["s1"].startswith("unreadable: s1.zip/metrics.py takes the code over the limit of 50 MB")
    assert files_by_student["s2"] == {"s2.py": SOURCE}
    assert peak_bytes < 5 * MB


def test_zip_bomb_with_forged_size_is_reported_as_damaged(write_download, read_student_files, zip_bomb):
    forged_zip = zip_bomb.replace((60 * MB).to_bytes(4, "little"), (100).to_bytes(4, "little"))
    assert "damaged" in read_student_files(write_download({"s1.zip": forged_zip}))["s1"]


@requires_posix
def test_oversized_notebook_is_rejected_but_oversized_video_is_read_as_empty(
    write_directory_download, read_student_files
):
    directory = write_directory_download({"s1/metrics.ipynb": b"", "s2/talk.mp4": b"", "s2/metrics.py": SOURCE})
    for name in ("s1/metrics.ipynb", "s2/talk.mp4"):
        os.truncate(directory / name, 1000 * MB)
    files_by_student = read_student_files(directory)
    assert "limit of 50 MB" in files_by_student["s1"]
    assert files_by_student["s2"] == {"metrics.py": SOURCE, "talk.mp4": b""}


def test_large_upload_inside_class_zip_is_read(tmp_path, read_student_files):
    upload_zip = make_zip_with_compression({"talk.mp4": bytes(51 * MB), "metrics.py": SOURCE}, zipfile.ZIP_STORED)
    (tmp_path / "all.zip").write_bytes(make_zip_with_compression({"s1.zip": upload_zip}, zipfile.ZIP_STORED))
    assert read_student_files(tmp_path / "all.zip") == {"s1": {"s1.zip/talk.mp4": b"", "s1.zip/metrics.py": SOURCE}}


def test_data_set_with_many_files_does_not_prevent_reading_code(write_download, read_student_files):
    large_index_zip = make_zip({f"{index:0>40000}.png": b"" for index in range(210)})
    image_zip = make_zip({f"{index}.png": b"." for index in range(1500)})
    path = write_download({"s1/data.zip": large_index_zip, "s1/images.zip": image_zip, "s1/metrics.py": SOURCE})
    files = read_student_files(path)["s1"]
    assert (files["metrics.py"], files["data.zip"], len(files)) == (SOURCE, b"", 1001)


def test_nesting_depth_and_script_count_are_limited(write_download, read_student_files):
    nested_zip = make_zip({"metrics.py": SOURCE})
    for _ in range(3):
        nested_zip = make_zip({"again.zip": nested_zip})
    many_scripts_zip = make_zip({f"{index}.py": b"" for index in range(501)})
    path = write_download(
        {"zips.zip": nested_zip, "folders/" + "a/" * 30 + "m.py": SOURCE, "many.zip": many_scripts_zip}
    )
    files_by_student = read_student_files(path)
    assert "more than 3 zips deep" in files_by_student["zips"]
    assert "more than 20 folders deep" in files_by_student["folders"]
    assert "limit of 500 scripts" in files_by_student["many"]


def test_unreadable_zip_reports_the_cause(write_download, read_student_files):
    valid_zip = make_zip({"metrics.py": SOURCE})
    encrypted_zip = bytearray(valid_zip)
    encrypted_zip[valid_zip.index(b"PK\1\2") + 8] |= 1  # the encryption flag in the central directory
    ppmd_zip = bytearray(valid_zip)
    ppmd_zip[valid_zip.index(b"PK\1\2") + 10] = 98  # the compression method
    path = write_download({"cut.zip": valid_zip[:40], "locked.zip": bytes(encrypted_zip), "odd.zip": bytes(ppmd_zip)})
    files_by_student = read_student_files(path)
    assert files_by_student["cut"] == "unreadable: cut.zip cannot be read: it is damaged or cut short."
    assert "without a password" in files_by_student["locked"]
    assert "Deflate" in files_by_student["odd"]


def test_zip_entries_cannot_escape_their_directory(write_zip_download):
    symlink_info = zipfile.ZipInfo("s1/link.py")
    symlink_info.external_attr = (stat.S_IFLNK | 0o777) << 16
    inner_zip = make_zip({"../../up.py": SOURCE, "/root.py": SOURCE, "C:\\drive.py": SOURCE})
    path = write_zip_download(
        {"s1/w.zip": inner_zip, symlink_info: b"../s2/m.py", "s1/../s2/m.py": b"", "s2/m.py": SOURCE}
    )
    with read_download([path]) as download:
        first_files, second_files = (submission.read_files() for submission in download.submissions)
        assert list(first_files) == ["w.zip/up.py", "w.zip/root.py", "w.zip/drive.py"]
        assert second_files == {"m.py": SOURCE}
        assert ["leads outside" in warning for warning in download.warnings] == [True]


def test_path_traversal_after_lms_prefix_is_skipped(write_zip_download, read_student_files):
    path = write_zip_download({"a_11_901_../m.py": SOURCE, "a_11_902_m.py": SOURCE})
    assert read_student_files(path) == {"11": {"m.py": SOURCE}}


@requires_posix
def test_symlinks_and_pipes_are_not_opened(write_directory_download, read_student_files):
    directory = write_directory_download({"s1/metrics.py": SOURCE, "s2/": b""})
    os.mkfifo(directory / "s1/pipe.py")
    (directory / "s1/loop").symlink_to(directory)
    (directory / "s2/metrics.py").symlink_to(directory / "s1/metrics.py")
    (directory / "s3").symlink_to(directory / "s1")
    files_by_student = read_student_files(directory)
    assert files_by_student["s1"] == {"metrics.py": SOURCE}
    assert "is a link" in files_by_student["s2"]
    assert "is a link" in files_by_student["s3"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(seed=st.integers())
def test_corrupt_zip_raises_only_grader_errors(tmp_path, read_student_files, seed):
    rng = random.Random(seed)
    members = {"é/a.zip": make_zip({"m.py": SOURCE}), "s2/m.py": SOURCE}
    corrupt_zip = bytearray(make_zip_with_compression(members, zipfile.ZIP_STORED))
    for _ in range(3):
        corrupt_zip[rng.randrange(len(corrupt_zip))] = rng.randrange(256)
    (tmp_path / "all.zip").write_bytes(corrupt_zip)
    try:
        files_by_student = read_student_files(tmp_path / "all.zip")
    except GraderError as error:
        assert "all.zip" in str(error)
    else:
        assert all(isinstance(files, dict) or files.startswith("unreadable") for files in files_by_student.values())
