"""One graded class with manual tasks, of which each test gets a copy."""

import shutil
from types import SimpleNamespace

import pytest

from tests.builders import CORRECT_SOURCE, HANDOUT_SOURCE, make_submission, write_class, write_course
from tests.review_builders import MANUAL_CONFIG, SVG_SOURCE, fill_notebook, make_output, start_review_server


@pytest.fixture(scope="package")
def graded_class(tmp_path_factory, grader):
    """Students s00 to s29 have distinct answers, and `twin` has that of s00. Only s01 has a plot."""
    directory = tmp_path_factory.mktemp("review")
    course_directory = write_course(directory / "course", config=MANUAL_CONFIG)
    grader("build", "--course", course_directory, "--jobs", "1")
    notebook = (course_directory / "exercises/sums/sums.ipynb").read_text(encoding="utf-8")
    script = (course_directory / "exercises/sums/sums.py").read_text(encoding="utf-8")
    students = {
        f"s{index:02}": {
            "sums.ipynb": fill_notebook(
                notebook,
                rf"Answer number {index}, since $\frac{{1}}{{2}} < 1$.",
                [make_output({"image/svg+xml": SVG_SOURCE})] if index == 1 else None,
            )
        }
        for index in range(30)
    }
    students["twin"] = students["s00"]
    students["blank"] = script.replace(HANDOUT_SOURCE, CORRECT_SOURCE)
    students["two-files"] = {"a.py": students["blank"], "b.py": make_submission("return 0")}
    write_class(directory / "class", students)
    grader("grade", directory / "class", "--course", course_directory, "--out", directory / "output", "--jobs", "1")
    return SimpleNamespace(directory=directory, course_directory=course_directory, notebook=notebook, script=script)


@pytest.fixture
def output_directory(graded_class, tmp_path):
    return shutil.copytree(graded_class.directory / "output", tmp_path / "output")


@pytest.fixture
def server(output_directory):
    with start_review_server(output_directory) as review_server:
        yield review_server
