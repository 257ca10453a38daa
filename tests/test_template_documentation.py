"""Tests that docs/templates.md lists every public template name and that its example renders."""

import re
import tomllib
from pathlib import Path

import pytest

from tests.builders import make_submission, write_class, write_course

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/templates.md").read_text(encoding="utf-8")
PUBLIC_NAMES = tomllib.loads((ROOT / "tests/public_names.toml").read_text(encoding="utf-8"))


def list_documented_names(heading):
    """Return the names in the first column of the table under `heading`."""
    [section] = re.findall(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL)
    return re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)


def get_code_block(language):
    [code_block] = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return code_block


@pytest.mark.parametrize("object_name", PUBLIC_NAMES["template_attributes"])
def test_page_lists_every_attribute_under_its_object(object_name):
    heading = object_name.replace("_", " ").capitalize()
    assert sorted(list_documented_names(heading)) == sorted(PUBLIC_NAMES["template_attributes"][object_name])


def test_page_lists_every_filter():
    assert sorted(list_documented_names("Functions and filters")) == sorted(PUBLIC_NAMES["template_filters"])


def test_example_template_renders_documented_output(tmp_path, grader):
    course_directory = write_course(
        tmp_path / "course", extra_files={"templates/feedback.txt": get_code_block("jinja")}
    )
    submissions_directory = write_class(tmp_path / "submissions", {"s001": make_submission("return 0")})
    output_directory = tmp_path / "output"
    grader("grade", submissions_directory, "--course", course_directory, "--out", output_directory)
    assert (output_directory / "feedback/s001.txt").read_text(encoding="utf-8") == get_code_block("text")
