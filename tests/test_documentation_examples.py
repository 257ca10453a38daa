"""Tests that run the commands in the documentation in order, and validate its links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.builders import make_zip, read_results, write_files

REPOSITORY_ROOT = Path(__file__).parent.parent
DOCUMENTATION_PAGES = [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]


def extract_commands(page):
    """Return each line of `page` that is a complete `grader` or `cd` command, split into arguments."""
    text = (REPOSITORY_ROOT / page).read_text(encoding="utf-8")
    lines = re.findall(r"^(?: {4}|\$ )?((?:grader|cd) [^\[\n]*)$", text, re.M)
    assert lines
    return [shlex.split(line, comments=True) for line in lines]


def test_student_guide_commands_run(tmp_path, grader):
    (_, *start_arguments), (_, workspace_directory), (_, *check_arguments) = extract_commands("docs/students.md")
    grader(*start_arguments, cwd=tmp_path)
    check_arguments.remove("--watch")  # watch mode never exits, and is tested separately
    assert "Fix this first" in grader(*check_arguments, cwd=tmp_path / workspace_directory, status=1).stdout


def test_author_guide_commands_run(tmp_path, grader):
    outputs = [grader(*arguments, cwd=tmp_path).stdout for _, *arguments in extract_commands("docs/authors.md")]
    assert "1 of 1 exercise verified" in outputs[-1]
    page_text = (REPOSITORY_ROOT / "docs/authors.md").read_text(encoding="utf-8")
    [suite_source, *_], [*_, bug_toml] = (
        re.findall(rf"```{language}\n(.*?)```", page_text, re.S) for language in ("python", "toml")
    )
    exercise_toml = f'handout = ["median-of-unsorted"]\n{bug_toml}'
    write_files(
        tmp_path / "my-course/solutions/summaries", {"test_hidden.py": suite_source, "exercise.toml": exercise_toml}
    )
    for command in ("build", "verify"):
        grader(command, cwd=tmp_path / "my-course")


def test_instructor_and_gradebook_guide_commands_run(tmp_path, grader):
    gradebook_csv = "Username,Metrics [Total Pts: 10 Score] |1\ns001,\ns002,\ns003,\n"
    write_files(tmp_path, {"roster.csv": "id\ns001\ns002\ns003\n", "gradebook.csv": gradebook_csv})
    (_, *variants_arguments), *remaining_commands = extract_commands("docs/instructors.md")
    grader(*variants_arguments, cwd=tmp_path)
    submission_paths = {
        "s001.py": REPOSITORY_ROOT / "solutions/metrics/metrics.py",
        "s002.py": tmp_path / "variants/handouts/s002/metrics.py",
    }
    archive = make_zip({name: path.read_bytes() for name, path in submission_paths.items()})
    write_files(tmp_path, {"submissions.zip": archive})
    for _, *arguments in remaining_commands:
        grader(*arguments, cwd=tmp_path)
    assert (tmp_path / "upload.csv").read_text().splitlines()[1:] == ["s001,10.00", "s002,8.00", "s003,"]

    shutil.rmtree(tmp_path / "week3")
    grader(*remaining_commands[0][1:], cwd=tmp_path)
    for _, *arguments in extract_commands("docs/gradebook.md"):
        grader(*arguments, cwd=tmp_path)
    assert read_results(tmp_path / "week3")["s001"]["dropped"] == ["recall"]


@pytest.mark.parametrize("page", DOCUMENTATION_PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    for relative_path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / relative_path if relative_path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
