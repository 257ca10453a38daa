"""Gradebook storage: round trips, recovery from failures, page names and stored formats."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.errors import GraderError
from grader.core.models import Student, SubmissionMetadata
from grader.gradebook.grades import find_changed_grades, list_review_items
from grader.gradebook.repository import Gradebook
from grader.reports.writer import ReportWriter
from tests.sample_results import make_result, make_ungraded_result, publish_results

PROJECT_ROOT = Path(__file__).parents[2]


def test_stored_data_survives_reopening(tmp_path):
    with Gradebook.open(tmp_path, create=True) as gradebook:
        gradebook.enroll_students([Student("s002", "Sample Two", ("42",))])
        gradebook.store_result(make_result("s002"), SubmissionMetadata(entry="a"), "two")
        gradebook.store_result(make_result("s001", failed_tasks=()), SubmissionMetadata(), "one")
        gradebook.store_result(make_result("s003"), SubmissionMetadata(entry="b"), "three")
        gradebook.enroll_students([Student("s002", "", ("43",))])
        gradebook.update_metadata({("s002", "metrics"): SubmissionMetadata(entry="b")})
        gradebook.delete_reassigned_results({"s002": SubmissionMetadata(entry="b")})
        gradebook.set_setting("call", "grade")
    with Gradebook.open(tmp_path) as gradebook:
        assert gradebook.get_students()["s002"] == Student("s002", "Sample Two", ("42", "43"))
        assert gradebook.get_input_digests() == {("s001", "metrics"): "one", ("s002", "metrics"): "two"}
        assert gradebook.get_result("s002", "metrics") == make_result("s002")
        assert [(grade.score, grade.receipt.entry) for grade in gradebook.get_grades()] == [(10, ""), (7.5, "b")]
        assert (gradebook.get_setting("call"), gradebook.get_setting("other")) == ("grade", "")


def test_keyboard_interrupt_commits_stored_results(tmp_path):
    with pytest.raises(KeyboardInterrupt), Gradebook.open(tmp_path, create=True) as gradebook:
        gradebook.store_result(make_result(), SubmissionMetadata(), "digest")
        raise KeyboardInterrupt
    assert len(publish_results(tmp_path)) == 1


def test_killed_run_leaves_no_lock_and_its_uncommitted_pages_are_rewritten(tmp_path):
    publish_results(tmp_path, make_result())
    script = f"""
import os
from tests.sample_results import *
import grader.gradebook.repository
grader.gradebook.repository._COMMIT_INTERVAL_SECONDS = 1000
with Gradebook.open({str(tmp_path)!r}) as gradebook:
    gradebook.store_result(make_result(failed_tasks=()), SubmissionMetadata(), "new")
    ReportWriter(gradebook).write_student_reports("s001")
    (gradebook.directory / "feedback/.s002.html.part").touch()
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=PROJECT_ROOT).returncode == 9
    page_path = tmp_path / "feedback/s001.txt"
    assert "10 / 10" in page_path.read_text(encoding="utf-8")
    assert publish_results(tmp_path)[0].score == 7.5
    assert "7.5 / 10" in page_path.read_text(encoding="utf-8")
    assert {path.name for path in page_path.parent.iterdir()} == {"s001.html", "s001.txt"}


def test_locked_directory_rejects_second_command(tmp_path, grader):
    with Gradebook.open(tmp_path, create=True):
        assert "Another grader command" in grader("adjust", tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("PRAGMA user_version = 3", "Upgrade Mendlab"),
        ("PRAGMA user_version = 0", "other program's"),
        ("DROP TABLE results", "Restore it"),
        ("UPDATE results SET summary = '{'", "damaged"),
    ],
)
def test_unreadable_database_error_names_file_and_remedy(tmp_path, statement, expected_message):
    publish_results(tmp_path, make_result())
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as connection, connection:
        connection.execute(statement)
    with pytest.raises(GraderError, match=rf"gradebook\.sqlite.*{expected_message}"):
        publish_results(tmp_path)


def test_corrupt_database_is_not_modified(tmp_path):
    (tmp_path / "gradebook.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(GraderError, match="Restore it"):
        publish_results(tmp_path)
    assert (tmp_path / "gradebook.sqlite").read_bytes() == b"not a database" * 100


def test_adjust_requires_existing_gradebook(tmp_path, grader):
    assert "holds no gradebook.sqlite" in grader("adjust", tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_full_disk_keeps_committed_results(tmp_path):
    publish_results(tmp_path, make_result())
    with pytest.raises(GraderError, match="Free some space"), Gradebook.open(tmp_path) as gradebook:
        gradebook._connection.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk
        gradebook.store_result(make_result("s002"), SubmissionMetadata(), "digest")
    assert [grade.student for grade in publish_results(tmp_path)] == ["s001"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="file permissions are not enforced for this user")
def test_read_only_directory_raises_error(tmp_path):
    tmp_path.chmod(0o500)
    with pytest.raises(GraderError, match="cannot be written"):
        publish_results(tmp_path, make_result())


def test_format_1_database_loads_all_data(tmp_path):
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    with Gradebook.open(tmp_path) as gradebook:
        grades = ReportWriter(gradebook).write_stale_reports()
        assert [(grade.student, grade.raw_score, grade.score) for grade in grades] == [
            ("s001", 5, 3),
            ("s002", None, 6),
        ]
        assert gradebook.get_students()["s001"] == Student("s001", "Sample One", ("1001",))
        undone_flags = [bool(adjustment.undone) for adjustment in gradebook.get_adjustments()]
        assert undone_flags == [False, False, False, False, True]
        assert gradebook.get_selected_files() == {("s002", "metrics"): "a.py"}
        assert gradebook.get_setting("example") == "kept"
        assert gradebook.get_result("s001", "metrics").hidden[0].detail.got == "1.0"
    assert "This is precision." in (tmp_path / "feedback/s001.html").read_text(encoding="utf-8")


@settings(max_examples=20)
@given(
    st.sets(st.text(max_size=70) | st.sampled_from(["Al", "al", "AL", "a/l", "a_l", "..", "NUL", "con.x", "\udcff"]))
)
def test_page_names_are_safe_and_unique_ignoring_case(tmp_path_factory, student_ids):
    with Gradebook.open(tmp_path_factory.mktemp("gradebook"), create=True) as gradebook:
        for student_id in sorted(student_ids):
            gradebook.store_result(make_ungraded_result(student_id, "missing"), SubmissionMetadata(), "")
        page_names = [grade.page for grade in gradebook.get_grades()]
    assert len({page_name.casefold() for page_name in page_names}) == len(student_ids)
    for page_name in page_names:
        assert page_name.isprintable() and not set(page_name) & set('/\\:*?"<>|#% ') and len(page_name.encode()) < 240
        assert page_name.split(".")[0].lower() not in ("", "nul", "con")


def test_changed_grades_and_review_items_are_listed_after_regrade(tmp_path):
    old_grades = publish_results(tmp_path, make_result("a"), make_result("b"), make_ungraded_result("c", "missing"))
    flagged_result = make_result("b", flags=("Traceback\n  ...\nOSError: the cause",))
    new_grades = publish_results(
        tmp_path,
        make_result("a", failed_tasks=()),
        flagged_result,
        make_ungraded_result("d", "unreadable", reason="It is a PDF."),
    )
    changes = find_changed_grades(old_grades, new_grades)
    assert [(new.student, old.score, new.score) for old, new in changes] == [("a", 7.5, 10)]
    assert list_review_items(new_grades) == [
        ("d", "metrics", "Not graded (unreadable). It is a PDF."),
        ("b", "metrics", "OSError: the cause"),
    ]
