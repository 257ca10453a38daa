"""Rendered reports: content, escaping, size limits, course templates and incremental updates."""

import csv
import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import GraderError
from grader.core.models import (
    Cell,
    FailureDetail,
    Finding,
    SkippedStatement,
    SourceLocation,
    Student,
    SubmissionMetadata,
    TestResult,
)
from grader.gradebook.repository import Gradebook
from grader.reports.highlight import highlight_lines
from tests.sample_results import HANDOUT, STAFF_ONLY_TEXT, TASKS, make_result, make_ungraded_result, publish_results


def read_report(directory, relative_path):
    return (directory / relative_path).read_text(encoding="utf-8-sig")


def strip_html(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def get_report_inodes(directory):
    """Return the inode of each report by path. An atomic rewrite changes the inode."""
    suffixes = ".html", ".txt", ".csv", ".json"
    return {path: path.stat().st_ino for path in directory.rglob("*") if path.suffix in suffixes}


def make_result_with_text(text, repeat_count=1, **overrides):
    """Return a result that has `text` in every field that a submission controls."""
    location = SourceLocation(text[:200], 0, 1, text)
    detail = FailureDetail("id", *[text] * 6, (text,))
    hidden_test = TestResult("recall", "A title", "raised", "", "ValueError", location, detail)
    return make_result(
        reason=text,
        hidden=(hidden_test,) * repeat_count,
        public=tuple(TestResult("recall", f"Title {index}", "wrong", detail=detail) for index in range(repeat_count)),
        skipped=(SkippedStatement(location, "ValueError", text),) * repeat_count,
        findings=(Finding("label", text, ("recall",), location),) * repeat_count,
        code=(Cell(location.file, 0, text),) * repeat_count,
        flags=(text,),
        **overrides,
    )


def test_results_json_and_grades_csv_have_same_rows(tmp_path):
    publish_results(
        tmp_path,
        make_ungraded_result("s002", "missing"),
        make_result(failed_tasks=TASKS),
        students=[Student("s001", "Zoë Sample")],
    )
    document = json.loads(read_report(tmp_path, "results.json"))
    graded_row, missing_row = document["results"]
    assert document["format"] == 1
    assert graded_row["tasks"] == dict.fromkeys(TASKS, "wrong") and graded_row["findings"] == ["recall-is-precision"]
    assert (graded_row["score"], graded_row["max_score"], graded_row["report"]) == (0, 10, "feedback/s001.html")
    assert (missing_row["status"], missing_row["score"]) == ("missing", None)
    rows = csv.DictReader(read_report(tmp_path, "grades.csv").splitlines())
    assert [(row["student"], row["name"], row["score"]) for row in rows] == [
        ("s001", "Zoë Sample", "0.0"),
        ("s002", "", ""),
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_grades_csv_escapes_formulas(tmp_path, separator):
    formulas = "=1+1", "+1", "-1", " @A1"
    publish_results(
        tmp_path,
        *(make_ungraded_result(formula, "error", reason=f"x;{formula},\n{formula}") for formula in formulas),
    )
    rows = list(csv.reader(read_report(tmp_path, "grades.csv").splitlines(), delimiter=separator))
    assert len(rows) > 4 and not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_feedback_shows_task_states_and_next_step(tmp_path):
    publish_results(
        tmp_path,
        make_result(failed_tasks=("counts", "recall")),
        make_result(exercise="roc", failed_tasks=(), title="Curves"),
    )
    text, page = read_report(tmp_path, "feedback/s001.txt"), read_report(tmp_path, "feedback/s001.html")
    for line in ("counts: broken by you", "accuracy: repaired", "recall: still to repair", "counts: already worked"):
        assert line in text
    assert "Start with `counts`, which worked" in text and "Curves: 10 / 10" in text
    assert page.count("It matches the definition.") == 2 * len(TASKS)
    assert '<p class="note">This is precision: it divides by <code>tp + fp</code>.</p>' in page
    assert "recall([1, 1], [1, 0])" in page and 'src="data:image/svg+xml;base64,' in page


def test_feedback_locates_skipped_statement_by_cell_and_line(tmp_path):
    statement = SkippedStatement(
        SourceLocation("a.ipynb", 4, 2, "def recall(:"), "SyntaxError", "invalid syntax", ("recall",)
    )
    publish_results(tmp_path, make_result(skipped=(statement,), code=(Cell("a.ipynb", 4, "\ndef recall(:"),)))
    page = read_report(tmp_path, "feedback/s001.html")
    assert "Start at a.ipynb, cell 4, line 2. It was skipped because of SyntaxError" in page
    assert re.search(r'\(:<p class="note">Skipped because of SyntaxError', page)


def test_course_feedback_template_cannot_access_staff_only_data(tmp_path):
    (tmp_path / "feedback.txt").write_text("Ours: {{ exercises }} {{ student }}", encoding="utf-8")
    output_directory = tmp_path / "out"
    publish_results(
        output_directory,
        make_result(flags=(STAFF_ONLY_TEXT,)),
        students=[Student("s001", aliases=("48201", f"group:{STAFF_ONLY_TEXT}"))],
        template_directory=tmp_path,
    )
    text = read_report(output_directory, "feedback/s001.txt")
    assert text.startswith("Ours: [Feedback(") and "aliases=('48201',)" in text
    assert STAFF_ONLY_TEXT not in text + read_report(output_directory, "feedback/s001.html")
    assert f"test_it[{STAFF_ONLY_TEXT}]" in read_report(output_directory, "staff/s001.html")


@pytest.mark.parametrize("source", ["\n{% if %}", "\n{{ nothing.at_all }}"])
def test_template_error_names_file_and_line(tmp_path, source):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/feedback.html").write_text(source, encoding="utf-8")
    with pytest.raises(GraderError, match=r"feedback\.html, line 2"):
        publish_results(tmp_path, make_result(), template_directory=tmp_path / "templates")
    (tmp_path / "templates/feedback.html").unlink()
    assert publish_results(tmp_path)[0].score == 7.5


def test_only_stale_reports_are_rewritten(tmp_path):
    def publish_and_list_changes(*results, **options):
        old_inodes = get_report_inodes(tmp_path / "out")
        publish_results(tmp_path / "out", *results, **options)
        new_inodes = get_report_inodes(tmp_path / "out")
        return {path.name for path, inode in new_inodes.items() if old_inodes.get(path) != inode}

    publish_and_list_changes(make_result("a"), make_result("b"))
    assert publish_and_list_changes(make_result("a")) == set()
    expected_names = {"a.html", "a.txt", "index.html", "grades.csv", "results.json"}
    assert publish_and_list_changes(students=[Student("a", "Sample A")]) == expected_names
    (tmp_path / "out/feedback/a.txt").unlink()
    assert "a.txt" in publish_and_list_changes()
    with (tmp_path / "out/grades.csv").open("ab") as grades_file:
        grades_file.write(b"edited")
    assert "grades.csv" in publish_and_list_changes()
    (tmp_path / "course_templates").mkdir()
    (tmp_path / "course_templates/style.css").write_bytes(b"p {}")
    changed_names = publish_and_list_changes(template_directory=tmp_path / "course_templates")
    assert changed_names == expected_names | {"b.html", "b.txt"}
    with Gradebook.open(tmp_path / "out") as gradebook:
        gradebook.update_metadata({("b", "metrics"): SubmissionMetadata(entry="b.py")})
        gradebook.delete_reassigned_results({"a": SubmissionMetadata(entry="b.py")})
    assert "results.json" in publish_and_list_changes() and not list(tmp_path.rglob("b.*"))


def test_reports_escape_submitted_text(tmp_path):
    text = "<img src=x onerror=go()>`<img src=x>`\x1b[2J\x00\x85\u202e\ud800{{ 7 * 7 }}"
    publish_results(tmp_path, make_result_with_text(text, student_id=text), students=[Student(text, text)])
    assert len(get_report_inodes(tmp_path)) == 6
    for path in get_report_inodes(tmp_path):
        content = path.read_text(encoding="utf-8")
        assert "{{ 7 * 7 }}" in content
        assert path.suffix == ".json" or not re.search("[\x00\x1b\x85\u202e]", content)
        assert path.suffix != ".html" or "<img src=x" not in content


@pytest.mark.parametrize(
    ("text", "repeat_count"),
    [("'" * 500_000, 1), ("<\x01\n" * 700, 33), ("\n" * 99_999 + "x", 1)],
    ids=["wide", "many", "tall"],
)
def test_pages_stay_under_one_megabyte_for_oversized_results(tmp_path, text, repeat_count):
    publish_results(tmp_path, *(make_result_with_text(text, repeat_count, exercise=name) for name in ("one", "two")))
    assert max(path.stat().st_size for path in get_report_inodes(tmp_path) if path.suffix == ".html") < 1_000_000
    assert "more characters" in read_report(tmp_path, "feedback/s001.html")


def test_notebook_diff_shows_only_edited_lines(tmp_path):
    cells = [Cell("a.ipynb", cell_number, text) for cell_number, text in enumerate(HANDOUT.split("\n\n\n"), 1)]
    cells[0] = Cell("a.ipynb", 1, "import numpy as np  \r\n")
    publish_results(
        tmp_path,
        make_result("same", code=tuple(cells)),
        make_result("edited", code=(*cells, Cell("a.ipynb", 9, "x = 1"))),
    )
    assert "This is the handout, unchanged" in read_report(tmp_path, "feedback/same.txt")
    assert "<figcaption>near specificity" in read_report(tmp_path, "feedback/edited.html")
    changes = re.findall(r"<(ins|del)>(.*?)</\1>", read_report(tmp_path, "feedback/edited.html"))
    assert [(tag, strip_html(line)) for tag, line in changes] == [("ins", "x = 1")]


SOURCE_FRAGMENTS = st.sampled_from(['"""', "'''", "'", '"', "\\", "#", "f'{", "def f", "<&", " ", "\x0c"])


@given(st.lists(st.lists(SOURCE_FRAGMENTS | st.characters(exclude_characters="\n")).map("".join), min_size=1))
def test_highlight_lines_preserves_source_text(lines):
    assert [strip_html(line) for line in highlight_lines(lines)] == lines


def test_highlight_lines_handles_multiline_string():
    lines = highlight_lines(["x = '#' + '''a", "if b", "'''  # \"\"\"", "if c: pass"])
    assert lines[1] == '<span class="s">if b</span>' and lines[3].startswith('<span class="k">if</span>')
