import ast
import csv
import io
import zipfile

import nbformat
import openpyxl
import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.core.models import Student, SubmissionMetadata, SubmissionResult, TaskResult
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.repository import Gradebook
from tests.builders import write_files

CANVAS_SHEET = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (77100),Lab 2 (77120),Current Score
    Points Possible,,,,,5.00,20.00,(read only)
"One, Student",11,009,sone,A,4.00,,85.00
"Deux, Étudiant",12,010,edeux,A,,8.50,
"""
MOODLE_SHEET = """\
Identifier,"Full name",Group,Grade,"Maximum Grade","Grade can be changed","Feedback comments"
"Participant 11","Student One","Team 7",,20.00,Yes,"Good,
""so far"" "
"Participant 12","Étudiant Deux","Team 7",8.50,20.00,Yes,
"Participant 88","Student Eight",,,20.00,Yes,
"""
BRIGHTSPACE_SHEET = """\
Username,Last Name,First Name,Lab 2 Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator
#sone,One,Student,,#
#twin1,Twin,Sample,,#
#twin2,Twin,Sample,,#
"""


class ExportHarness:
    """Builds a gradebook in which every exercise is worth 10 points, and runs `grader export` on it."""

    def __init__(self, directory):
        self.gradebook_directory = directory / "week3"
        self.sheet_path = directory / "sheet.csv"
        self.output_path = directory / "upload.csv"
        self.template_directory = write_files(directory / "templates", {"feedback.html": "for {{ student.id }}"})

    def add_result(self, student_id, score_or_status, exercise="metrics", name="", entry="work", lms=""):
        if isinstance(score_or_status, str):
            result = SubmissionResult(student_id, exercise, score_or_status, 10)
        else:
            tasks = TaskResult("a", score_or_status, "passed"), TaskResult("b", 10 - score_or_status, "wrong")
            result = SubmissionResult(student_id, exercise, "graded", 10, tasks=tasks)
        with Gradebook.open(self.gradebook_directory, create=True) as gradebook:
            gradebook.set_setting("templates", str(self.template_directory))
            gradebook.enroll_students([Student(student_id, name)])
            gradebook.store_result(result, SubmissionMetadata(entry, lms), "")

    def run_export(self, sheet, *options, exit_code=0, encoding="utf-8"):
        """Export into a sheet with the text `sheet`. Return the output file's text, or None if none was written."""
        self.sheet_path.write_bytes(sheet.encode(encoding))
        arguments = ["export", self.gradebook_directory, "--into", self.sheet_path, "--out", self.output_path, *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        self.output = result.output
        return self.output_path.read_bytes().decode(encoding) if self.output_path.exists() else None

    def read_feedback_archive(self):
        with zipfile.ZipFile(self.output_path.with_name("upload-feedback.zip")) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture
def harness(tmp_path):
    return ExportHarness(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "reformat_sheet",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("; ", ", ").replace(".", ","),
        lambda text: text.replace(",", "\t").rstrip("\n"),
        lambda text: "Marks, spring term\n\n" + text.upper().replace("\n", "\n,,,\n"),
    ],
)
def test_export_preserves_sheet_format_and_encoding(harness, encoding, reformat_sheet):
    harness.add_result("11", 7.5)
    expected_sheet = CANVAS_SHEET.replace("4.00,,", "4.00,15.00,")
    actual_sheet = harness.run_export(reformat_sheet(CANVAS_SHEET), "--column", "lab 2", encoding=encoding)
    assert actual_sheet == reformat_sheet(expected_sheet)


def test_decimal_comma_is_quoted_in_comma_delimited_sheet(harness):
    harness.add_result("11", 7.5)
    assert '4.00,"15,00",85' in harness.run_export(CANVAS_SHEET.replace("20.00", '"20,00"'), "--column", "77120")


def test_export_lists_columns_unless_one_matches_exercise(harness):
    harness.add_result("11", 5)
    assert harness.run_export(CANVAS_SHEET, exit_code=2) is None
    assert "--column:\n  Lab 1 (77100)\n  Lab 2 (77120)\n" in harness.output
    assert "4.00,10.00," in harness.run_export(CANVAS_SHEET.replace("Lab 2", "Metrics"))


def test_blackboard_total_and_letter_columns_are_not_grade_columns(harness):
    harness.add_result("sone", 5)
    header = (
        "Username,Total [Total Pts: up to 30 Score] |1,Lab [Total Pts: 20 Letter] |2,Lab [Total Pts: 30 Score] |3\n"
    )
    assert harness.run_export(header + "sone,1,A,Needs Grading\n") == header + "sone,1,A,15.00\n"


@pytest.mark.parametrize("status", ["missing", "unreadable", "needs-review", "error"])
def test_excused_and_ungraded_rows_are_unchanged(harness, status):
    harness.add_result("11", 5)
    harness.add_result("12", status)
    harness.add_result("13", 5)
    sheet = CANVAS_SHEET.replace("4.00,,", "4.00,EX,")
    assert harness.run_export(sheet, "--column", "Lab 2") == sheet
    for warning in ("(11) is excused", "(12) was left unchanged", "13 matches nobody"):
        assert warning in harness.output


def test_only_named_exercises_are_summed(harness):
    harness.add_result("11", 10)
    harness.add_result("11", 5, "roc")
    harness.add_result("12", 4)
    expected_sheet = CANVAS_SHEET.replace(",,85", ",15.00,85").replace("8.50", "4.00")
    assert harness.run_export(CANVAS_SHEET, "--column", "Lab 2", exit_code=2) is None
    assert "the gradebook has metrics, roc" in harness.output
    both_exercises = "--column", "Lab 2", "--exercise", "metrics", "--exercise", "roc"
    assert harness.run_export(CANVAS_SHEET, *both_exercises) == expected_sheet
    assert "no work on roc" in harness.output and "This changes 1 existing grade." in harness.output
    assert ",10.00,85" in harness.run_export(CANVAS_SHEET.replace("Lab 2", "Lab 2: ROC"), "--column", "77120")
    expected_sheet = CANVAS_SHEET.replace(",,85", ",10.00,85")
    assert harness.run_export(CANVAS_SHEET, "--column", "Lab 2", "--exercise", "roc") == expected_sheet
    harness.add_result("12", "needs-review", "roc")
    assert "8.50" in harness.run_export(CANVAS_SHEET, *both_exercises)


def test_moodle_group_grade_goes_to_members_not_to_participant_with_same_id(harness):
    harness.add_result("88", 5, name="Team 7", entry="Team 7_88_assignsubmission_file", lms="moodle")
    assert harness.run_export(MOODLE_SHEET) == MOODLE_SHEET.replace('7",,', '7",10.00,').replace("8.50", "10.00")
    assert harness.read_feedback_archive() == {"Team 7_88_assignsubmission_file/feedback.html": "for 88"}
    harness.run_export(MOODLE_SHEET.replace("Team 7", ""), exit_code=2)
    assert "worksheet of another assignment" in harness.output


def test_locked_moodle_grade_is_unchanged(harness):
    harness.add_result("12", 5, name="Étudiant Deux", entry="Étudiant Deux_12_assignsubmission_file_m.py", lms="moodle")
    locked_sheet = MOODLE_SHEET.replace("Yes", "No")
    assert harness.run_export(locked_sheet) == locked_sheet
    assert harness.read_feedback_archive() == {"Étudiant Deux_12_assignsubmission_file_feedback.html": "for 12"}


def test_moodle_grade_is_capped_at_maximum(harness):
    harness.add_result("12", 5)
    with Gradebook.open(harness.gradebook_directory) as gradebook:
        gradebook.record_adjustments(
            [Adjustment(number=0, kind="override", student="12", exercise="metrics", value="12", reason="")]
        )
    assert harness.run_export(MOODLE_SHEET, "--column", "Grade") == MOODLE_SHEET.replace("8.50", "20.00")
    assert "was given the maximum" in harness.output


def test_students_with_same_name_are_not_matched(harness):
    harness.add_result("1", 5, name="Student One", lms="brightspace")
    harness.add_result("2", 5, name="Sample Twin", lms="brightspace")
    assert harness.run_export(BRIGHTSPACE_SHEET) == BRIGHTSPACE_SHEET.replace("Student,,", "Student,10.00,")
    assert "could be Sample Twin (twin1) or Sample Twin (twin2)" in harness.output
    harness.add_result("3", 9, name="Student One", lms="brightspace")
    harness.run_export(BRIGHTSPACE_SHEET, exit_code=2)


@pytest.mark.parametrize(
    ("sheet", "options", "expected_message"),
    [
        ("id,name\n11,Student One\n", [], "not a grade sheet"),
        ("Username,Last Access,Lab 2\n11,,\n", [], "Total Pts"),
        (CANVAS_SHEET, ["--column", "Lab 3"], "no column is called 'Lab 3'"),
        (CANVAS_SHEET, ["--exercise", "roc"], "no marks for roc"),
        (CANVAS_SHEET.replace("20.00", "0"), ["--column", "Lab 2"], "above 0"),
        (CANVAS_SHEET.replace("20.00", "1.000"), ["--column", "Lab 2"], "gives 1.000"),
    ],
)
def test_invalid_sheet_or_option_reports_the_cause(harness, sheet, options, expected_message):
    harness.add_result("11", 5)
    assert harness.run_export(sheet, *options, exit_code=2) is None
    assert expected_message in harness.output


def test_export_refuses_to_overwrite_input_sheet(harness):
    harness.add_result("11", 5)
    harness.output_path = harness.sheet_path
    assert harness.run_export(CANVAS_SHEET, "--column", "Lab 2", exit_code=2) == CANVAS_SHEET


SINGLE_COLUMN_SHEET = """\
LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Midterm (77)
    Points Possible,,,,,,10.00
One,Student,11,,sone,A,
Two,Student,12,,stwo,A,8.80
"""


def test_filled_column_for_other_work_must_be_named(harness):
    harness.add_result("11", 5)
    assert harness.run_export(SINGLE_COLUMN_SHEET, exit_code=2) is None
    assert 'add --column "Midterm"' in harness.output
    assert "sone,A,5.00" in harness.run_export(SINGLE_COLUMN_SHEET, "--column", "Midterm")
    assert "This changes 0 existing grades." in harness.output
    assert "sone,A,5.00" in harness.run_export(SINGLE_COLUMN_SHEET.replace("Midterm", "Lab 2: Metrics"))
    assert "sone,A,5.00" in harness.run_export(SINGLE_COLUMN_SHEET.replace("8.80", ""))


def test_earlier_week_is_not_selected_by_its_title(harness):
    harness.add_result("11", 5)
    harness.add_result("11", 10, "norms")
    assert harness.run_export(CANVAS_SHEET.replace("Lab 1", "Norms"), exit_code=2) is None


@pytest.mark.parametrize("name", ["upload.csv", "upload-feedback.zip"])
def test_export_replaces_only_its_own_files(harness, name):
    harness.add_result("11", 5, entry="onestudent_11_900_metrics.py", lms="canvas")
    harness.run_export(CANVAS_SHEET, "--column", "Lab 2")
    harness.add_result("11", 6, entry="onestudent_11_900_metrics.py", lms="canvas")
    assert "12.00" in harness.run_export(CANVAS_SHEET, "--column", "Lab 2")
    path = harness.output_path.with_name(name)
    path.write_bytes(b"the instructor's own")
    harness.run_export(CANVAS_SHEET, "--column", "Lab 2", exit_code=2)
    assert path.read_bytes() == b"the instructor's own" and f"{name} exists" in harness.output


@pytest.mark.parametrize("name", ["gradebook.sqlite", "grades.csv", "feedback/new.csv"])
def test_export_never_writes_over_gradebook(harness, name):
    harness.add_result("11", 5)
    harness.output_path = harness.gradebook_directory / name
    harness.run_export(CANVAS_SHEET, "--column", "Lab 2", exit_code=2, encoding="latin-1")
    assert "belongs to the gradebook" in harness.output


def test_workbook_is_exported_as_workbook(harness):
    harness.add_result("11", 5)
    workbook = openpyxl.Workbook()
    for row in csv.reader(CANVAS_SHEET.splitlines()):
        workbook.active.append(row)
    workbook.save(harness.sheet_path)
    content = harness.sheet_path.read_bytes().decode("latin-1")
    assert harness.run_export(content, "--column", "Lab 2", exit_code=2, encoding="latin-1") is None
    harness.output_path = harness.output_path.with_suffix(".xlsx")
    harness.run_export(content, "--column", "Lab 2", encoding="latin-1")
    assert [cell.value for cell in openpyxl.load_workbook(harness.output_path).active["G"][2:]] == [10, "8.50"]


def test_canvas_feedback_opens_as_the_type_of_the_upload(harness):
    text = "``` </script>\nimport os\x0craise SystemExit"
    write_files(harness.template_directory, {"feedback.txt": text})
    entries = {
        "11": "onestudent_11_901_a.zip",
        "12": "deux_12_902_b.IPYNB",
        "13": "c_13_903_c.py",
        "14": "d_14_904_d.pdf",
    }
    for student_id, entry in entries.items():
        harness.add_result(student_id, 5, entry=entry, lms="canvas")
    harness.run_export(CANVAS_SHEET, "--column", "Lab 2")
    with zipfile.ZipFile(harness.output_path.with_name("upload-feedback.zip")) as archive:
        inner_zip, notebook, script = map(archive.read, list(entries.values())[:3])
        assert len(archive.namelist()) == 3 and "The page of 14 is not in the zip" in harness.output
    assert zipfile.ZipFile(io.BytesIO(inner_zip)).read("feedback.html") == b"for 11"
    nbformat.validate(parsed_notebook := nbformat.reads(notebook, as_version=4))
    assert parsed_notebook.cells[0].source.startswith("``````text\n``` </script>")
    assert b"# import os" in script and not ast.parse(script).body


@pytest.mark.parametrize(("prefix", "expected_text"), [("team7", "group assignment"), ("onestudent", "no submission")])
def test_canvas_group_member_is_reported_as_such(harness, prefix, expected_text):
    harness.add_result("11", 5, entry=f"{prefix}_11_900_metrics.py", lms="canvas")
    harness.run_export(CANVAS_SHEET, "--column", "Lab 2")
    [line] = [line for line in harness.output.splitlines() if "(12)" in line]
    assert expected_text in line
