"""Tests of running `grader grade` again with the same output directory."""

import pytest

from tests.builders import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    HANDOUT_SOURCE,
    SUITE_SOURCE,
    read_results,
    write_class,
    write_course,
    write_files,
)


@pytest.fixture
def run_grade(tmp_path, grader):
    """Return a function that runs `grade` and returns its stdout, the scores and how often `test_double` ran."""
    call_log = tmp_path / "calls"
    suite = SUITE_SOURCE.replace("    assert double", f"    open({str(call_log)!r}, 'a').write('.')\n    assert double")
    write_course(tmp_path / "course", suite=suite)

    def grade_submissions(*options):
        call_log.write_text("")
        output = grader("grade", "class", "--course", "course", "--out", "out", *options, cwd=tmp_path).stdout
        scores = {student_id: row["score"] for student_id, row in read_results(tmp_path / "out").items()}
        return output, scores, call_log.stat().st_size

    return grade_submissions


def test_regrade_runs_only_changed_submissions_and_keeps_override(tmp_path, grader, run_grade):
    write_class(tmp_path / "class", {"s1": HANDOUT_SOURCE, "s2": DOUBLE_SOURCE, "s3": CORRECT_SOURCE})
    assert run_grade()[1] == {"s1": 0, "s2": 1, "s3": 2}
    grader("adjust", tmp_path / "out", "--student", "s2", "--override", 1.5, "--reason", "Appeal")
    output, scores, call_count = run_grade()
    assert "0 graded now, 3 unchanged" in output and (scores["s2"], call_count) == (1.5, 0)

    write_class(tmp_path / "class", {"s1": CORRECT_SOURCE})
    output, _, call_count = run_grade()
    assert "1 graded now, 2 unchanged" in output and "s1 (sums): 0 → 2" in output and call_count

    with (tmp_path / "course/solutions/sums/test_hidden.py").open("a") as suite_file:
        suite_file.write("\ndef test_more():\n    assert double(0) == 0\n")
    assert run_grade()[1] == {"s1": 3, "s2": 1.5, "s3": 3}


def test_course_defaults_to_working_directory(tmp_path, grader):
    submissions_directory = write_class(tmp_path / "class", {"s1": CORRECT_SOURCE})
    grader("grade", submissions_directory, "--out", tmp_path / "out", cwd=write_course(tmp_path / "course"))
    assert read_results(tmp_path / "out")["s1"]["score"] == 2


def test_adjust_file_resolves_needs_review(tmp_path, grader, run_grade):
    write_class(tmp_path / "class", {"s1": {"a.py": DOUBLE_SOURCE, "b.py": CORRECT_SOURCE}})
    assert run_grade()[1] == {"s1": None}
    grader("adjust", tmp_path / "out", "--student", "s1", "--file", "b.py")
    assert read_results(tmp_path / "out")["s1"]["score"] == 2
    assert run_grade()[1:] == ({"s1": 2}, 0)


def test_regrade_with_roster_does_not_duplicate_student(tmp_path, run_grade):
    write_class(tmp_path / "class", {"61234-408811 - Sample One - Mar 2, 2026 1037 AM": CORRECT_SOURCE})
    assert run_grade()[1] == {"61234": 2}
    write_files(tmp_path, {"roster.csv": "username,first name,last name\nsone,Sample,One\n"})
    assert run_grade("--roster", "roster.csv")[1] == {"sone": 2}
    assert [page.name for page in tmp_path.glob("out/feedback/*.html")] == ["sone.html"]
