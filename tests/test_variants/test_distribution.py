"""Handing variants out, and grading them in a later assignment beside a common exercise."""

import csv
import difflib
import io
import json
import shutil
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.variants.answer_key import Variant
from grader.variants.repair import repair_variant
from tests.builders import CORRECT_SOURCE, SUITE_SOURCE, make_zip, write_course, write_files

VARIANTS_COMMAND = "variants", "sums", "--bugs", 1, "--jobs", 1, "--out", "variants"


def make_worksheet(first_number, logins):
    rows = (
        f"Participant {number},=Sample {login},{login}@example.edu,,10.00\n"
        for number, login in enumerate(logins, first_number)
    )
    return "Identifier,Full name,Email address,Grade,Maximum grade\n" + "".join(rows)


def read_key(directory):
    return json.loads((directory / "variants/key.json").read_bytes())["variants"]


@pytest.fixture(scope="module")
def course(tmp_path_factory, grader):
    directory = write_course(tmp_path_factory.mktemp("course"))
    write_course(directory, name="common", suite=SUITE_SOURCE.replace("sums", "common"))
    write_files(directory, {"first.csv": make_worksheet(1, "ab"), "second.csv": make_worksheet(11, "ba")})
    grader(*VARIANTS_COMMAND, "--roster", "first.csv", "--site", "https://example.edu/lab/", cwd=directory)
    return directory


def test_each_student_has_zip_of_own_handout(course):
    with zipfile.ZipFile(course / "variants/moodle-feedback.zip") as moodle_zip:
        assert len(moodle_zip.namelist()) == 2
        for student_id, variant in read_key(course).items():
            content = (course / f"variants/zips/{student_id}.zip").read_bytes()
            assert moodle_zip.read(f"Participant_{student_id}_assignsubmission_file/sums.zip") == content
            assert zipfile.ZipFile(io.BytesIO(content)).read("sums/sums.py").decode() == variant["handout"]


def test_site_has_secret_path_for_each_student(course):
    rows = list(csv.DictReader((course / "variants/links.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["name"], row["email"]) for row in rows] == [(f"'=Sample {x}", f"{x}@example.edu") for x in "ab"]
    site = course / "variants/site"
    for row in rows:
        token = row["link"].removeprefix("https://example.edu/lab/").rstrip("/")
        assert len(token) == 32 and token not in (site / "index.html").read_text()
        assert (site / token / "sums.zip").read_bytes() == (course / f"variants/zips/{row['id']}.zip").read_bytes()
    assert {path.name for path in site.rglob("*.*")} == {"index.html", "sums.zip"}


def test_next_worksheet_keeps_variants_and_links(course, grader, tmp_path):
    directory = shutil.copytree(course, tmp_path / "course")
    (directory / "variants/links.csv").write_text("my own links")
    process = grader(
        *VARIANTS_COMMAND, "--roster", "second.csv", "--site", "https://example.edu", cwd=directory, status=2
    )
    assert "links.csv was not written by" in process.stderr
    expected = read_key(course)
    expected["1"]["aliases"].append("12")
    expected["2"]["aliases"].append("11")
    assert read_key(directory) == expected
    with zipfile.ZipFile(directory / "variants/moodle-feedback.zip") as archive:
        content = archive.read("Participant_12_assignsubmission_file/sums.zip")
    assert content == (directory / "variants/zips/1.zip").read_bytes()


def test_variants_are_graded_in_next_assignment_after_task_is_added(course, grader, tmp_path):
    directory = shutil.copytree(course, tmp_path / "course")
    comment = read_key(course)["1"]["handout"].splitlines()[-1]
    students = {
        "a_11": {"sums.py": f"{CORRECT_SOURCE}\n{comment}\n", "common.py": CORRECT_SOURCE},
        "b_12": {"sums.py": read_key(course)["2"]["handout"]},
        "c_13": {"common.py": CORRECT_SOURCE},
        "d_14": {"sums.py": CORRECT_SOURCE},
    }
    entries = {
        f"Sample {prefix}_assignsubmission_file/{name}": source
        for prefix, files in students.items()
        for name, source in files.items()
    }
    new_files = {
        "download.zip": make_zip(entries),
        "third.csv": make_worksheet(11, "abcd"),
        "solutions/sums/sums.py": f"{CORRECT_SOURCE}\n\ndef half(x):\n    return x / 2\n",
        "solutions/sums/test_hidden.py": f"{SUITE_SOURCE}\nimport sums\ndef test_half(): assert sums.half(4) == 2\n",
    }
    write_files(directory, new_files)
    grader(
        *("grade", "download.zip", "--roster", "third.csv", "--variants", "variants", "--out", "out", "--jobs", 1),
        *("--exercise", "sums", "--exercise", "common"),
        cwd=directory,
    )
    rows = json.loads((directory / "out/results.json").read_bytes())["results"]
    outcomes = [row["status"] if row["score"] is None else row["score"] / row["max_score"] for row in rows]
    assert list(zip(outcomes[::2], outcomes[1::2], strict=True)) == [  # common, then sums
        (1, 1),
        ("missing", 0),
        (1, "missing"),
        ("missing", "needs-review"),
    ]


LINES = st.lists(st.sampled_from(["a", "b", "-c", "+d", "", "@@ e"]), min_size=1, max_size=12)


@given(LINES, LINES)
def test_repair_reverses_diff(solution_lines, handout_lines):
    diff = "\n".join(difflib.unified_diff(solution_lines, handout_lines, "solution", "handout", n=1, lineterm=""))
    variant = Variant((), "\n".join(handout_lines) + "\n", (), {}, diff)
    assert repair_variant(variant) == ("\n".join(solution_lines) + "\n" if diff else "")
