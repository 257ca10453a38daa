"""Manual marks, task points and bonuses through `grader adjust`, and the commands around them."""

import csv
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from grader.cli import main
from grader.core.models import Student
from grader.course.config import ManualTask, RubricEntry
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.repository import Gradebook
from grader.gradescope.results import build_results
from grader.reports.templates import TemplateRenderer
from tests.builders import CORRECT_SOURCE, HANDOUT_SOURCE, read_results, write_course
from tests.review_builders import MANUAL_CONFIG, fill_notebook


def run_command(*arguments, status=0):
    """Run `grader` in this process, which is enough for the commands that start no worker."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def adjust(output_directory):
    """Return a function that adjusts s02, who has both automatic points, and returns that student's row."""

    def adjust_student(options):
        run_command("adjust", output_directory, "--student", "s02", *options.split())
        return read_results(output_directory)["s02"]

    return adjust_student


def test_total_waits_for_marks_and_is_not_exported(output_directory, adjust, tmp_path):
    results = read_results(output_directory)
    assert [results["s02"][key] for key in ("status", "score", "max_score")] == ["unmarked", None, 6]
    assert [results["blank"][key] for key in ("status", "score", "manual")] == [
        "graded",
        2,
        {"explain": 0, "figure": 0},
    ]
    assert "awaiting marking" in (output_directory / "feedback/s02.txt").read_text(encoding="utf-8")
    assert adjust("--task explain --points 2,5")["score"] == 4.5
    (tmp_path / "sheet.csv").write_text("Username,sums [Total Pts: 6 Score] |1\ns02,\ns03,\n")
    run_command("export", output_directory, "--into", tmp_path / "sheet.csv", "--out", tmp_path / "upload.csv")
    assert (tmp_path / "upload.csv").read_text(encoding="utf-8-sig").splitlines()[1:] == ["s02,4.50", "s03,"]
    assert adjust("--undo 1")["score"] is None


def test_adjustments_combine_into_the_total(output_directory, adjust):
    assert adjust("--task explain --points 3 --comment Clear.")["score"] == 5
    assert adjust("--task double --points 25%")["score"] == 4.25
    assert adjust("--bonus 2 --reason extra")["score"] == adjust("--bonus 2 --reason extra")["score"] == 6.25
    assert adjust("--deduction 0.5")["score"] == 5.75
    feedback = (output_directory / "feedback/s02.txt").read_text(encoding="utf-8")
    assert all(text in feedback for text in ("explain: 3 / 3", "Clear.", "`double` 0.25 of 1", "a bonus of 1.5"))
    run_command("adjust", output_directory, "--due", "2026-03-01", "--penalty", "50%")
    assert adjust("--submitted 2026-03-02T10:00")["score"] == 2.75  # half of the maximum, manual points included
    run_command("adjust", output_directory, "--drop", "explain")
    assert [read_results(output_directory)["s03"][key] for key in ("score", "max_score")] == [2, 3]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--task explain --points 3.5", "above the maximum, 3"),
        ("--task explain --points -1", "not a score"),
        ("--task explain --points nan", "not a score"),
        ("--task explian --points 1", "Give one of: double, explain, figure, total"),
        ("--points 1", "Name the task"),
        ("--task explain --override 1 --reason x", "whole score"),
        ("--bonus -1", "negative"),
    ],
)
def test_invalid_mark_is_refused(output_directory, options, expected_message):
    assert expected_message in run_command("adjust", output_directory, "--student", "s02", *options.split(), status=2)
    assert "no adjustments" in run_command("adjust", output_directory)


def test_another_authors_mark_is_replaced_only_on_request(output_directory, adjust):
    adjust("--task explain --points 1 --author A")
    options = "--student", "s02", "--task", "explain", "--points", "2", "--author", "B"
    assert "points 1 [by A]" in run_command("adjust", output_directory, *options, status=2)
    assert "Replaced:" in run_command("adjust", output_directory, *options, "--replace")
    assert adjust("--undo 2 --author C")["manual"]["explain"] == 1
    assert " by C]" in run_command("adjust", output_directory)


def test_marking_table_round_trips(output_directory, tmp_path):
    table_path = tmp_path / "marks.csv"
    run_command("review", output_directory, "--table", table_path)
    rows = list(csv.DictReader(table_path.read_text(encoding="utf-8-sig").splitlines(keepends=True)))
    assert len(rows) == 32
    filled_row, outdated_row = (next(row for row in rows if row["student"] == name) for name in ("s02", "s03"))
    assert filled_row["answer"].startswith("Answer number 2,") and "(2) Names the sum" in filled_row["rubric"]
    filled_row |= {"points": "1,5", "comment": "Too short.", "author": "Remote TA"}
    outdated_row |= {"points": "3", "answer id": "#0123"}
    with table_path.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0].keys(), *(row.values() for row in rows)])
    output = run_command("adjust", output_directory, "--from", table_path)
    assert "[by Remote TA]" in output and "s03, sums: The answer has changed" in output
    assert [read_results(output_directory)[name]["score"] for name in ("s02", "s03", "s04")] == [3.5, 5, None]
    assert "exists" in run_command("review", output_directory, "--table", table_path, status=2)


def test_marks_follow_edits_to_the_declared_rubric(output_directory):
    with Gradebook.open(output_directory) as gradebook:
        first_item = gradebook.manual_tasks["sums"][0].rubric[0]
        gradebook.record_adjustments([Adjustment("points", "s02", "sums", "", task="explain", items=first_item.id)])
        for rubric, expected_item in [
            ([(1, "A new item"), (2, "Names the sum.")], (2, "Names the sum.")),
            ([(2.5, "Names the sum.")], (2.5, "Names the sum.")),
            ([(1, "Something else")], (2.5, "Names the sum.")),
        ]:
            task = ManualTask("explain", 3, "Why?", tuple(RubricEntry(*entry) for entry in rubric))
            gradebook.store_manual_tasks("sums", [task])
            [mark] = gradebook.get_grades("s02")[0].manual
            assert (mark.points, mark.rubric[0].text) == expected_item


def test_handout_has_prompts_without_rubrics_and_submit_packs_answers(graded_class, grader, tmp_path):
    directory = shutil.copytree(graded_class.course_directory / "exercises/sums", tmp_path / "sums")
    assert "Plot the running total." in graded_class.script and "Plot the running total." in graded_class.notebook
    assert not any(b"Names the sum" in path.read_bytes() for path in directory.iterdir() if path.is_file())
    (directory / "sums.py").write_text(graded_class.script.replace(HANDOUT_SOURCE, CORRECT_SOURCE))
    (directory / "sums.ipynb").write_text(fill_notebook(graded_class.notebook, "![](a.png)", source=HANDOUT_SOURCE))
    for filename in ("a.png", "unrelated.png"):
        (directory / filename).write_text(filename)
    grader("submit", "--out", tmp_path / "work.zip", cwd=directory)
    assert {"sums/sums.py", "sums/sums.ipynb", "sums/a.png"} == {
        name for name in zipfile.ZipFile(tmp_path / "work.zip").namelist() if name.startswith("sums/")
    }


def test_gradescope_says_where_manual_tasks_are_marked(output_directory):
    with Gradebook.open(output_directory) as gradebook:
        results = build_results(gradebook.get_result("s02", "sums"), Student("s02"), TemplateRenderer(""))
    assert results["score"] == 2 and "staff mark here on Gradescope: explain, figure." in results["output"]


def test_manual_task_with_the_name_of_an_automatic_one_is_refused(graded_class, grader, tmp_path):
    course_directory = write_course(tmp_path / "course", config=MANUAL_CONFIG.replace('"figure"', '"total"'))
    arguments = graded_class.directory / "class/s02", "--course", course_directory, "--out", tmp_path / "output"
    assert "Rename the manual task" in grader("grade", *arguments, "--jobs", "1", status=2).stderr
