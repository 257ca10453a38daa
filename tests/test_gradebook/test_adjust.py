"""`grader adjust`: late policies, overrides, dropped tasks, CSV input and value parsing."""

import json
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from grader.cli import main
from grader.core.errors import GraderError
from grader.core.models import Cell, Student, SubmissionMetadata
from grader.gradebook import value_parsers
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.late_penalty import compute_late_penalty
from grader.gradebook.repository import Gradebook
from tests.sample_results import TASKS, make_result, make_ungraded_result, publish_results

DUE_OPTION = ("--due", "2026-03-02 17:00")
CANVAS_LATE_METADATA = SubmissionMetadata(lms="canvas", late=True)


@pytest.fixture
def output_directory(tmp_path):
    """A gradebook in which s001 scores 7.5 and is 25 hours past DUE_OPTION, s002 scores 10, and 0042 is missing."""
    students = [Student("s001", "Zoë Sample"), Student("s002", "Sample Two")]
    publish_results(
        tmp_path, make_result("s001"), metadata=SubmissionMetadata(submitted="2026-03-03T18:00:00"), students=students
    )
    publish_results(tmp_path, make_result("s002", failed_tasks=()), make_ungraded_result("0042", "missing"))
    return tmp_path


def run_adjust(directory, *arguments, expected_status=0):
    result = CliRunner().invoke(main, ["adjust", *map(str, (directory, *arguments))], catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result.output


def read_row(directory, student_id="s001"):
    """Return the first row of results.json that belongs to `student_id`."""
    rows = json.loads((directory / "results.json").read_bytes())["results"]
    return next(row for row in rows if row["student"] == student_id)


def read_report(directory, relative_path):
    return (directory / relative_path).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("policy_options", "expected_score"),
    [
        (["--penalty", "10%/day"], 5.5),
        (["--penalty", "1 % per hour"], 5),
        (["--penalty", "15%"], 6),
        (["--penalty", "50%/day"], 0),
        (["--penalty", "50%/day", "--cap", "30%"], 4.5),
        (["--penalty", "10%/day", "--grace", "1d 1h"], 7.5),
        ([], 7.5),
    ],
)
def test_late_policy_determines_score(output_directory, policy_options, expected_score):
    run_adjust(output_directory, *DUE_OPTION, *policy_options)
    late_row, other_row = read_row(output_directory), read_row(output_directory, "s002")
    assert (late_row["score"], late_row["raw_score"], other_row["score"]) == (expected_score, 7.5, 10)


@pytest.mark.parametrize(
    "options",
    [
        ["--due", "4 March 2026"],
        ["--student", "s001", "--extension", "2 days"],
        ["--student", "SAMPLE, zoe", "--extension", "2026-03-03"],
        ["--student", "s001", "--extension", "waived"],
        ["--student", "s001", "--due", "2026-03-03"],
        ["--student", "s001", "--submitted", "2026-03-02 17:00:40"],
        ["--undo", "1-2"],
    ],
)
def test_later_adjustment_removes_late_penalty(output_directory, options):
    assert "s001, metrics: 7.5 / 10 -> 5.5 / 10" in run_adjust(output_directory, *DUE_OPTION, "--penalty", "10%/day")
    assert "1 day 1 hour late, which cost 2" in read_report(output_directory, "feedback/s001.html")
    assert "5.5 / 10 -> 7.5 / 10" in run_adjust(output_directory, *options)
    assert "late" not in read_report(output_directory, "feedback/s001.txt")


def test_adjust_warns_when_late_policy_has_no_effect(output_directory):
    output = run_adjust(output_directory, "--penalty", "10%/day")
    assert "No time is known for 1 " in output and "no due date" in output


@pytest.mark.parametrize(
    ("options", "expected_score"), [(["--extension", "1d"], 7.5), (["--submitted", "2026-03-02 18:00"], 6.5)]
)
def test_late_flag_without_time_needs_review_under_daily_penalty(output_directory, options, expected_score):
    publish_results(output_directory, make_result(), metadata=CANVAS_LATE_METADATA)
    assert "not how late" in run_adjust(output_directory, *DUE_OPTION, "--penalty", "10%/day")
    assert read_row(output_directory)["score"] == 7.5 and "not how late" in read_report(output_directory, "index.html")
    run_adjust(output_directory, "--student", "s001", *options)
    assert read_row(output_directory)["score"] == expected_score
    assert "not how late" not in read_report(output_directory, "index.html")


def test_late_flag_incurs_flat_penalty_until_deadline_changes(output_directory):
    publish_results(output_directory, make_result(), metadata=CANVAS_LATE_METADATA)
    assert "-> 5.5 / 10" in run_adjust(output_directory, *DUE_OPTION, "--penalty", "20%")
    assert "not how late" in run_adjust(output_directory, "--due", "2026-03-09")
    assert read_row(output_directory)["score"] == 7.5


def test_timestamp_with_time_zone_requires_deadline_with_time_zone(output_directory):
    output = run_adjust(output_directory, *DUE_OPTION, "--penalty", "10%/hour")
    output += run_adjust(output_directory, "--student", "s002", "--submitted", "2026-03-02T22:30Z")
    assert "Give the deadline its zone" in output and read_row(output_directory, "s002")["score"] == 10
    run_adjust(output_directory, "--due", "2026-03-02 17:00 -05:00")
    assert read_row(output_directory, "s002")["score"] == 9


def test_override_survives_regrade_and_needs_review_when_code_changes(output_directory):
    options = ("--student", "s001", "--override", "90%", "--reason", "private matter", "--comment", "See <me>")
    run_adjust(output_directory, *options)
    grades = publish_results(output_directory, make_result(failed_tasks=TASKS))
    assert [grade.questions for grade in grades] == [(), (), ()]
    publish_results(output_directory, make_result(code=(Cell("metrics.py", 0, "new = 1"),)))
    assert read_row(output_directory)["score"] == 9
    assert "The work has changed" in read_report(output_directory, "index.html")
    assert "private matter" in read_report(output_directory, "staff/s001.html")
    page = read_report(output_directory, "feedback/s001.html")
    assert "See &lt;me&gt;" in page
    assert "private matter" not in page + read_report(output_directory, "feedback/s001.txt")
    run_adjust(output_directory, "--student", "s001", "--override", "9", "--reason", "private matter")
    assert "The work has changed" not in read_report(output_directory, "index.html")


def test_undo_restores_previous_state_and_keeps_history(output_directory):
    run_adjust(output_directory, "--student", "42", "--override", "0", "--reason", "first")
    run_adjust(output_directory, "--student", "0042", "--override", "4/10", "--reason", "second")
    run_adjust(output_directory, "--undo", 2)
    row = read_row(output_directory, "0042")
    assert (row["status"], row["score"]) == ("graded", 0)
    run_adjust(output_directory, "--undo", 1)
    row = read_row(output_directory, "0042")
    assert (row["status"], row["score"]) == ("missing", None)
    assert run_adjust(output_directory).count("[undone") == 2
    assert "no adjustments" in run_adjust(output_directory, "--student", "s001")


def test_drop_excludes_task_unless_it_is_the_last(output_directory):
    run_adjust(output_directory, "--drop", "Recall")
    assert read_row(output_directory)["score"] == 10
    assert "recall: not counted" in read_report(output_directory, "feedback/s001.txt")
    for task in ("counts", "accuracy", "precision"):
        run_adjust(output_directory, "--drop", task)
    assert "at least one task" in run_adjust(output_directory, "--drop", "specificity", expected_status=2)


def test_override_requires_exercise_when_student_has_several(output_directory):
    publish_results(output_directory, make_result(exercise="roc"))
    override_options = ("--student", "s001", "--override", "1", "--reason", "why")
    assert "one of: metrics, roc" in run_adjust(output_directory, *override_options, expected_status=2)
    assert "s001, roc: 7.5 / 10 -> 1 / 10" in run_adjust(output_directory, *override_options, "--exercise", "roc")
    assert read_row(output_directory)["score"] == 7.5


def test_file_selection_triggers_regrade(output_directory, monkeypatch):
    publish_results(output_directory, make_ungraded_result("s002", "needs-review", candidates=("old/a.py", "b.py")))
    output = run_adjust(output_directory, "--student", "s002", "--file", "c.py", expected_status=2)
    assert "one of: b.py, old/a.py" in output

    def fake_regrade_class(directory):
        with Gradebook.open(directory) as gradebook:
            assert gradebook.get_selected_files() == {("s002", "metrics"): "old/a.py"}
        publish_results(directory, make_result("s002"))

    monkeypatch.setattr("grader.grading.pipeline.regrade_class", fake_regrade_class)
    assert "needs review -> 7.5 / 10" in run_adjust(output_directory, "--student", "s002", "--file", "a.py")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--due 03/04/2026", "could be swapped"),
        ("--penalty 10", "not a late penalty"),
        ("--cap 150%", "not a share"),
        ("--drop nothing", "not a task"),
        ("--extension 2d", "Name the student"),
        ("--student s001 --extension 2", "Give its unit"),
        ("--student s001 --submitted 2026-03-02", "no time of day"),
        ("--student s001 --drop recall", "for everyone"),
        ("--student s009 --comment x", "not a student"),
        ("--student s001 --override 5", "needs a reason"),
        ("--student s001 --reason x --override 11", "above the maximum"),
        ("--student s001 --reason x --override nan", "not a score"),
        ("--student s001 --reason x --override 5/20", "not a score"),
        ("--student s001 --file a.py", "no files to choose"),
        ("--student s001 --comment=", "is empty"),
        ("--undo 1", "No adjustment 1"),
    ],
)
def test_invalid_options_record_no_adjustment(output_directory, arguments, expected_message):
    assert expected_message in run_adjust(output_directory, *arguments.split(), expected_status=2)
    assert "no adjustments" in run_adjust(output_directory)


@pytest.mark.parametrize(
    "csv_bytes",
    [
        b"student,override,reason,extension\ns002,8.5,appeal,\ns001,,,2d\n",
        b"Week 3\r\n\r\nStudent;ID;Score;REASON;Extension\r\nZo\xeb;S001;;;48 h\r\n;;;;\r\n;s002;8,5;appeal\r\n",
        "Name\tMark\tReason\tDeadline\nSample Two\t85%\tappeal\t\nZoë Sample\t\t\t4 Mar 2026 5pm".encode("utf-16"),
    ],
)
def test_csv_import_accepts_common_dialects_and_is_idempotent(output_directory, csv_bytes):
    run_adjust(output_directory, *DUE_OPTION, "--penalty", "10%/day")
    (output_directory / "changes.csv").write_bytes(csv_bytes)
    run_adjust(output_directory, "--from", output_directory / "changes.csv")
    assert (read_row(output_directory)["score"], read_row(output_directory, "s002")["score"]) == (7.5, 8.5)
    assert "Recorded" not in run_adjust(output_directory, "--from", output_directory / "changes.csv")


@pytest.mark.parametrize(
    ("csv_text", "expected_message"),
    [
        ("student,comment\ns001,Good\nnobody,Good\n", "line 3: 'nobody' is not a student"),
        ("student,extension\ns001,1d\ns001,2d\n", "line 3: The extension was already given"),
        ("student,comment\ns001,Good, but slow\n", "line 2: There are more cells"),
        ("student,comment,overide\ns001,Good,5\n", "is the column 'overide' the override?"),
        ("student,colour\ns001,red\n", "no column to adjust by"),
    ],
)
def test_invalid_csv_records_no_adjustment(output_directory, csv_text, expected_message):
    (output_directory / "changes.csv").write_text(csv_text, encoding="utf-8")
    output = run_adjust(output_directory, "--from", output_directory / "changes.csv", expected_status=2)
    assert expected_message in output
    assert "no adjustments" in run_adjust(output_directory)


@given(st.integers(-5000, 50_000), st.integers(0, 50_000), st.sampled_from(["7%/day", "1%/hour", "20%"]))
def test_extension_is_equivalent_to_earlier_submission(minutes_late, extension_minutes, penalty):
    def compute_percent(minutes, **extra_policy):
        policy = {"due": DUE_OPTION[1], "penalty": penalty} | extra_policy
        submitted_at = datetime.fromisoformat(DUE_OPTION[1]) + timedelta(minutes=minutes)
        adjustments = [Adjustment(kind, "", "", value) for kind, value in policy.items()]
        return compute_late_penalty(SubmissionMetadata(submitted=submitted_at.isoformat()), adjustments).percent

    extension = value_parsers.parse_extension(f"{extension_minutes}m")
    percent_with_extension = compute_percent(minutes_late, extension=extension)
    percent_if_earlier = compute_percent(minutes_late - extension_minutes)
    assert 0 <= percent_with_extension == percent_if_earlier <= compute_percent(minutes_late) <= 100
    assert (compute_percent(minutes_late) > 0) == (minutes_late > 0)


@given(
    st.text("0123456789.,%/+-: dhmw", max_size=12),
    st.sampled_from([value_parsers.parse_extension, value_parsers.parse_penalty, value_parsers.parse_duration]),
)
def test_value_parser_rejects_input_or_is_idempotent(text, parse_value):
    try:
        canonical_text = parse_value(text)
    except GraderError as error:
        assert repr(text) in str(error)
    else:
        assert parse_value(canonical_text) == canonical_text
