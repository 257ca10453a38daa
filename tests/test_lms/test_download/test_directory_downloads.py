import unicodedata

import pytest

from grader.core.errors import GraderError
from grader.core.models import Student, SubmissionMetadata
from grader.lms.download.reader import read_download
from tests.builders import make_zip

SOURCE_A = b"def recall(t, p): return 1"
SOURCE_B = b"def recall(t, p): return 2"


def test_top_level_entries_are_grouped_by_student_id(write_download, read_student_files):
    files = {
        "a.b.py": SOURCE_A,
        "c.d/lab/metrics.py": SOURCE_A,
        "empty/": b"",
        "s1.py": SOURCE_A,
        "s1.ipynb": SOURCE_B,
        "s2.ipynb.json": SOURCE_A,
        "s3.pdf": b"%PDF",
        "s4.ZIP": make_zip({"lab 2/metrics.py": SOURCE_A}),
    }
    assert list(read_student_files(write_download(files)).items()) == [
        ("a.b", {"a.b.py": SOURCE_A}),
        ("c.d", {"lab/metrics.py": SOURCE_A}),
        ("empty", {}),
        ("s1", {"s1.py": SOURCE_A, "s1.ipynb": SOURCE_B}),
        ("s2", {"s2.ipynb.json": SOURCE_A}),
        ("s3", {"s3.pdf": b"%PDF"}),
        ("s4", {"s4.ZIP/lab 2/metrics.py": SOURCE_A}),
    ]


def test_tool_files_are_ignored_but_code_in_virtual_environment_root_is_kept(write_download, read_student_files):
    ignored_paths = ["__MACOSX/x.py", "._metrics.py", ".ipynb_checkpoints/m.ipynb", "__pycache__/m.pyc", ".git/HEAD"]
    ignored_paths += ["node_modules/x.py", "venv/lib/x.py", "ml/pyvenv.cfg", "ml/bin/activate_this.py"]
    files = {f"s1/{name}": SOURCE_B for name in ignored_paths} | {
        "s1/venv/metrics.py": SOURCE_A,
        ".DS_Store": b"",
        "__MACOSX/s1/._m": b"",
    }
    assert read_student_files(write_download(files)) == {"s1": {"venv/metrics.py": SOURCE_A}}


@pytest.mark.parametrize(
    ("paths", "expected_ids"),
    [
        (["hand-ins/s1.py", "hand-ins/s2.py"], ["s1", "s2"]),
        (["hand-ins/s1/metrics.py", "hand-ins/s2/metrics.py", "hand-ins/README.txt"], ["s1", "s2"]),
        (["submissions/s1/metrics.py"], ["s1"]),
        (["lab/one_48213_9920417_metrics.py"], ["48213"]),
        (["s1/metrics.py"], ["s1"]),
        (["s1/metrics.py", "s1/metrics.ipynb"], ["s1"]),
        (["s1/lab/metrics.py"], ["s1"]),
        (["s1/metrics.py", "s1/first try.py"], ["s1"]),
    ],
)
def test_wrapper_directory_is_distinguished_from_single_submission(
    write_zip_download, read_student_files, paths, expected_ids
):
    zip_path = write_zip_download(dict.fromkeys(paths, SOURCE_A))
    assert list(read_student_files(zip_path, exercises=["metrics"])) == expected_ids


def test_helper_module_is_not_treated_as_another_student(write_zip_download, read_student_files):
    zip_path = write_zip_download({"s1/answer.py": SOURCE_A, "s1/counting.py": b"def count(): pass"})
    assert list(read_student_files(zip_path)) == ["s1"]


def test_multiple_paths_are_merged_into_one_class(write_zip_download, write_directory_download, read_student_files):
    script_path = write_directory_download({"s3.py": SOURCE_A}, "late") / "s3.py"
    zip_path = write_zip_download({"s2.py": SOURCE_A})
    directory = write_directory_download({"s1.py": SOURCE_A})
    assert list(read_student_files(zip_path, directory, script_path)) == ["s1", "s2", "s3"]


def test_conflicting_attempts_with_same_id_need_review(write_download, read_student_files):
    files = {
        "s1/metrics.py": SOURCE_A,
        "s1.py": SOURCE_B,
        "s2/metrics.py": SOURCE_A,
        "s2.zip": make_zip({"m.py": SOURCE_A}),
    }
    files_by_student = read_student_files(write_download(files | {"s3/metrics.py": SOURCE_A, "s3.pdf": b""}))
    assert files_by_student["s1"].startswith("needs-review")
    assert "s1.py" in files_by_student["s1"]
    assert list(files_by_student["s2"].values()) == list(files_by_student["s3"].values()) == [SOURCE_A]


def test_macos_filenames_are_normalized(tmp_path, write_directory_download, read_student_files):
    decomposed_name = unicodedata.normalize("NFD", "Zoë.py")
    zip_path = tmp_path / "mac.zip"
    # macOS stores UTF-8 names without setting the UTF-8 flag, so patch the name into the archive.
    zip_path.write_bytes(make_zip({"Zoe__.py": SOURCE_A}).replace(b"Zoe__.py", decomposed_name.encode()))
    directory = write_directory_download({decomposed_name: SOURCE_A})
    assert read_student_files(zip_path) == read_student_files(directory) == {"Zoë": {"Zoë.py": SOURCE_A}}


def test_backslashes_in_zip_paths_are_directory_separators(write_zip_download, read_student_files):
    zip_path = write_zip_download({"s1\\m.py": SOURCE_A, "s2\\m.py": SOURCE_B})
    assert read_student_files(zip_path) == {"s1": {"m.py": SOURCE_A}, "s2": {"m.py": SOURCE_B}}


def test_ignored_paths_and_auxiliary_files_are_not_submissions(write_directory_download):
    directory = write_directory_download(
        {"s1.py": SOURCE_A, "out/index.html": b"", "ids.txt": b"s1", "grades.csv": b""}
    )
    with read_download([directory], ignored_paths=[directory / "out", directory / "ids.txt"]) as download:
        assert [submission.student.id for submission in download.submissions] == ["s1"]
        assert ["grades.csv" in warning for warning in download.warnings] == [True]


def test_roster_adds_names_and_missing_students(write_download):
    roster = [Student("s1", "Student One", ("one@example.edu",)), Student("s2", "Student Two")]
    with read_download([write_download({"One@example.edu.py": SOURCE_A, "stranger.py": SOURCE_B})], roster) as download:
        matched, missing, unmatched = download.submissions
        assert (matched.student, matched.read_files()) == (roster[0], {"One@example.edu.py": SOURCE_A})
        assert (missing.student, missing.metadata, missing.read_files()) == (roster[1], SubmissionMetadata(), {})
        assert unmatched.read_files() == {"stranger.py": SOURCE_B}
        assert ["stranger matches nobody" in warning for warning in download.warnings] == [True]


def test_truncated_zip_error_names_the_file(write_zip_download):
    path = write_zip_download({"s1.py": SOURCE_A})
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(GraderError, match=r"week3\.zip is not a whole zip"):
        read_download([path])
