"""A gradebook that release 0.1.0 wrote can be rendered, exported, adjusted and regraded."""

import sys

import pytest

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="`grade` confines student code on Linux alone")

# Maps text in the expected files to its current wording, so that a deliberate change needs no new samples.
REWORDED_TEXT: dict[str, str] = {
    f"Student {name} | aliases=\n": f"Student {name} | aliases=4820{number}\n"
    for number, name in ((3, "Three"), (4, "Four"), (5, "Five"), (7, "Seven"))
}
# Regrading writes `reason`, `flags` and `confinement` again, in the current wording and for the current kernel.
SCORE_KEYS = (
    *("name", "status", "score", "max_score", "raw_status", "raw_score", "penalty", "submitted"),
    *("overridden", "comment", "dropped", "findings", "tasks", "report"),
)


def read_expected_lines(path):
    text = path.read_text(encoding="utf-8")
    for released_text, current_text in REWORDED_TEXT.items():
        text = text.replace(released_text, current_text)
    return text.splitlines()


def test_released_gradebook_lists_same_adjustments(grader, samples, gradebook):
    output = grader("adjust", gradebook).stdout
    assert output.splitlines() == read_expected_lines(samples / "expected/adjustments.txt")


def test_released_gradebook_renders_same_results(grader, samples, gradebook, read_results):
    grader("adjust", gradebook)
    expected = read_results(samples / "expected")
    released_keys = expected["s001", "inventory"].keys()
    assert list(read_results(gradebook, released_keys).items()) == list(expected.items())
    assert (gradebook / "grades.csv").read_bytes() == (samples / "expected/grades.csv").read_bytes()


def test_released_templates_render_same_pages(grader, samples, gradebook):
    grader("adjust", gradebook)
    expected_directory = samples / "expected"
    rendered_lines = []
    for path in (expected_directory / "index.html", *sorted(expected_directory.glob("*/*"))):
        relative_path = path.relative_to(expected_directory)
        lines = (gradebook / relative_path).read_text(encoding="utf-8").splitlines()
        assert lines == read_expected_lines(path), relative_path
        rendered_lines += lines
    for template in (samples / "course/templates").iterdir():
        if template.name != "attributes.html":
            assert any(f"[course {template.name}]" in line for line in rendered_lines), template.name


def test_released_gradebook_exports_same_sheet(grader, samples, gradebook):
    grader("export", gradebook, "--into", samples / "sheet.csv", "--out", samples / "upload.csv")
    assert (samples / "upload.csv").read_bytes() == (samples / "expected/upload.csv").read_bytes()


def test_released_override_can_be_undone(grader, samples, gradebook, read_results):
    grader("adjust", gradebook, "--undo", 9)
    expected = read_results(samples / "expected", SCORE_KEYS)
    expected["s004", "inventory"] |= {"score": 8.333333, "overridden": False}
    assert read_results(gradebook, SCORE_KEYS) == expected


def test_released_alias_identifies_student(grader, gradebook, read_results):
    grader("adjust", gradebook, "--student", "48202", "--exercise", "inventory", "--comment", "See the hint.")
    assert read_results(gradebook)["s002", "inventory"]["comment"] == "See the hint."


@requires_linux
def test_released_gradebook_keeps_scores_when_regraded(grader, samples, gradebook, read_results):
    # The edit changes each exercise's digest, so every submission is regraded even by the released code.
    for settings_path in samples.glob("course/solutions/*/exercise.toml"):
        settings_path.write_bytes(settings_path.read_bytes() + b"# Edited.\n")
    grader(
        *("grade", "submissions", "--course", "course", "--roster", "roster.csv", "--variants", "variants"),
        *("--exercise", "inventory", "--exercise", "averages", "--jobs", 1, "--out", gradebook),
        cwd=samples,
    )
    assert read_results(gradebook, SCORE_KEYS) == read_results(samples / "expected", SCORE_KEYS)
    # A stale override or submission time would add s004 or s005 to the grades that need a decision.
    index_page = (gradebook / "index.html").read_text(encoding="utf-8")
    assert " undecided=s003/averages,s007/inventory\n" in index_page


@requires_linux
def test_released_grade_options_are_reused_by_file_adjustment(grader, samples, gradebook, read_results):
    grader("adjust", gradebook, "--student", "s007", "--exercise", "inventory", "--file", "final.py")
    expected = read_results(samples / "expected", SCORE_KEYS)
    # s006 submitted the same files, and has the same adjustment.
    expected["s007", "inventory"] = expected["s006", "inventory"] | {
        "name": "Student Seven",
        "report": "feedback/s007.html",
    }
    assert read_results(gradebook, SCORE_KEYS) == expected
