from typing import NamedTuple

import pytest

from grader.core.models import Student, SubmissionMetadata
from grader.lms.download.reader import read_download
from tests.builders import make_zip

OLD_CONTENT = b"old"
NEW_CONTENT = b"new"


class LoadedSubmission(NamedTuple):
    student_name: str
    metadata: SubmissionMetadata
    files: dict[str, bytes]


def read_submissions(*paths, roster=()):
    with read_download(paths, roster) as download:
        return {
            submission.student.id: LoadedSubmission(
                submission.student.name, submission.metadata, submission.read_files()
            )
            for submission in download.submissions
        }


@pytest.mark.parametrize(
    ("entry_path", "student_id", "student_name", "filename", "is_late"),
    [
        ("studentone_48213_9920417_metrics.py", "48213", "studentone", "metrics.py", False),
        ("studentone_Late_48213_9920417_metrics.py", "48213", "studentone", "metrics.py", True),
        ("étudiantdeux_48377_9920502_lab 2 (1).ipynb", "48377", "étudiantdeux", "lab 2 (1).ipynb", False),
        ("studentone_48213_9920588_metrics-1.py", "48213", "studentone", "metrics.py", False),
        ("one_48213_9920588_m-0f8fad5b-d9cb-469f-a165-70867728950e.py", "48213", "one", "m.py", False),
        ("LATE_anon_Qx7bK_9920417_metrics.py", "anon_Qx7bK", "", "metrics.py", True),
        ("team_7_48213_9920417_metrics.py", "48213", "team_7", "metrics.py", False),
        ("one_48213_9920417_20260302_metrics.py", "48213", "one", "20260302_metrics.py", False),
        ("studentone_48213_text.html", "48213", "studentone", "text.html", False),
        ("Student One_30412_assignsubmission_file/metrics.py", "30412", "Student One", "metrics.py", False),
        ("Student One_30412_assignsubmission_file_/metrics.py", "30412", "Student One", "metrics.py", False),
        ("Student One_30412_assignsubmission_file_my_lab.py", "30412", "Student One", "my_lab.py", False),
        (". Sample_30412_assignsubmission_file/metrics.py", "30412", ". Sample", "metrics.py", False),
        ("Participant_30412_assignsubmission_file/metrics.py", "30412", "", "metrics.py", False),
        ("Lab 2_sone_attempt_2026-03-02-10-37-05_metrics.py", "sone", "", "metrics.py", False),
        ("61234-408811 - Ann Lee-Sample - Mar 2, 2026 937 PM/m.py", "61234", "Ann Lee-Sample", "m.py", False),
        ("61234-408811 - Student One - Mar 2, 2026 1037 AM - m.py", "61234", "Student One", "m.py", False),
    ],
)
def test_lms_filename_yields_student_and_original_filename(
    write_download, entry_path, student_id, student_name, filename, is_late
):
    actual_name, metadata, files = read_submissions(write_download({entry_path: NEW_CONTENT}))[student_id]
    assert (actual_name, files, metadata.late) == (student_name, {filename: NEW_CONTENT}, is_late)


def test_numbers_in_plain_filenames_are_not_canvas_ids(write_download):
    student_ids = ["cs_101_2026_a", "cs_101_2026_b", "lab_1_2_c", "d_2026_03_02"]
    files = {f"{student_id}.py": NEW_CONTENT for student_id in student_ids}
    assert list(read_submissions(write_download(files))) == sorted(student_ids)


def test_single_canvas_like_name_among_plain_names_is_not_canvas(write_download):
    files = {"a.py": NEW_CONTENT, "b.py": NEW_CONTENT, "c_3_2026_lab.py": NEW_CONTENT}
    assert list(read_submissions(write_download(files))) == ["a", "b", "c_3_2026_lab"]


def test_directory_of_download_parts_is_one_class(write_directory_download):
    parts = {
        f"part {index}.zip": make_zip(
            {f"a_{index}1_90{index}_m.py": NEW_CONTENT, f"b_{index}2_91{index}_m.py": NEW_CONTENT}
        )
        for index in (1, 2)
    }
    assert list(read_submissions(write_directory_download(parts))) == ["11", "12", "21", "22"]


def test_ambiguous_canvas_filename_is_resolved_by_other_attachment_ids(write_download):
    files = {"team_2026_48213_9920417_m.py": NEW_CONTENT, "two_48377_9920502_m.py": NEW_CONTENT}
    assert list(read_submissions(write_download(files))) == ["48213", "48377"]


def test_canvas_keeps_latest_upload_and_numbered_parts(write_download):
    files = {
        "a_11_901_metrics.py": OLD_CONTENT,
        "a_11_905_metrics-1.py": NEW_CONTENT,
        "b_12_902_part-1.py": OLD_CONTENT,
    }
    submissions = read_submissions(write_download(files | {"b_12_903_part-2.py": NEW_CONTENT}))
    assert submissions["11"].files == {"metrics.py": NEW_CONTENT}
    assert submissions["12"].files == {"part-1.py": OLD_CONTENT, "part-2.py": NEW_CONTENT}


def test_later_canvas_download_replaces_entire_earlier_attempt(write_zip_download):
    later_zip = write_zip_download({"a_LATE_11_905_m-1.py": NEW_CONTENT}, "b")
    earlier_zip = write_zip_download({"a_11_901_m.py": OLD_CONTENT, "a_11_902_h.py": OLD_CONTENT})
    _, metadata, files = read_submissions(later_zip, earlier_zip)["11"]
    assert (files, metadata.late, metadata.attempt) == ({"m.py": NEW_CONTENT}, True, "attempt 2 of 2")


def test_blackboard_selects_latest_attempt_and_parses_receipt(write_download):
    first_prefix = "Lab_2_s_one_attempt_2026-03-02-10-37-05"
    second_prefix = "Lab_2_s_one_attempt_2026-03-03-09-00-00"
    files = {
        f"{first_prefix}_metrics.py": OLD_CONTENT,
        f"{first_prefix}_helper.py": OLD_CONTENT,
        f"{second_prefix}_metrics.py": NEW_CONTENT,
    }
    files[f"{second_prefix}.txt"] = "Name: Zoë (Sample) One (s_one)\r\nAssignment: Lab_2".encode()
    files["Lab_2_s_two_attempt_2026-03-02-10-37-05_metrics.py"] = NEW_CONTENT
    submissions = read_submissions(write_download(files))
    name, metadata, files = submissions["s_one"]
    assert (list(submissions), name, files) == (["s_one", "s_two"], "Zoë (Sample) One", {"metrics.py": NEW_CONTENT})
    assert (metadata.submitted, metadata.attempt) == ("2026-03-03T09:00:00", "attempt 2 of 2")


def test_brightspace_orders_attempts_by_time_and_matches_roster_by_name(write_download):
    files = {
        "61234-408811 - Student One - Mar 2, 2026 937 AM/helper.py": OLD_CONTENT,
        "61234-408811 - Student One - Mar 2, 2026 105 PM/metrics.py": NEW_CONTENT,
        "61235-408811 - Sample Twin - Mar 2, 2026 105 PM/metrics.py": NEW_CONTENT,
        "index.html": b"",
    }
    roster = [Student("sone", "One, Student"), Student("twin1", "Sample Twin"), Student("twin2", "Sample Twin")]
    submissions = read_submissions(write_download(files), roster=roster)
    assert list(submissions) == ["61235", "sone", "twin1", "twin2"]
    assert (submissions["sone"].metadata.submitted, submissions["sone"].files) == (
        "2026-03-02T13:05:00",
        {"metrics.py": NEW_CONTENT},
    )
    assert submissions["twin1"].files == submissions["twin2"].files == {}


def test_attempts_with_unparsable_timestamps_need_review(write_download, read_student_files):
    files = {"6-4 - Un - 2 févr. 2026 1037/m.py": OLD_CONTENT, "6-4 - Un - 3 févr. 2026 1037/m.py": NEW_CONTENT}
    assert read_student_files(write_download(files))["6"].startswith("needs-review")


def test_moodle_group_id_does_not_match_participant_id(write_download):
    path = write_download({"Team 7_88_assignsubmission_file/m.py": NEW_CONTENT})
    non_member = Student("88", "Student Eight")
    submissions = read_submissions(path, roster=[non_member, Student("1", "Student One", ("group:Team 7",))])
    assert (submissions["1"].files, submissions["88"].files) == ({"m.py": NEW_CONTENT}, {})
    submissions = read_submissions(path, roster=[non_member])
    assert (submissions["Team 7 88"].files, submissions["88"].files) == ({"m.py": NEW_CONTENT}, {})
