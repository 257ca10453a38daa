"""Packages the handouts for delivery: a zip for each student, a Moodle feedback zip, and a static site."""

import csv
import html
import io
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from grader.core.archives import build_zip
from grader.core.errors import GraderError
from grader.core.file_io import write_atomic
from grader.core.models import Student
from grader.core.spreadsheet_text import escape_formula
from grader.course.exercise import list_files
from grader.lms.roster import GradeSheet, get_group_name
from grader.variants.answer_key import AnswerKey

_ZIP_COMMENT = b"Written by grader variants"
_LINKS_HEADER = "\ufeffid,name,email,link\n"  # Excel needs the byte order mark to detect UTF-8
_PAGE_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="Mendlab">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex, nofollow">
<meta name="referrer" content="no-referrer">
"""
_PAGE_BODY = """<title>{title}</title>
<style>body {{ font: 1.1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 3rem auto; padding: 0 1rem; }}</style>
<main><h1>{title}</h1>{content}</main>
</html>
"""


def validate_site_url(url: str) -> str:
    parts = urlsplit(url) if "[" not in url else None
    if not parts or parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise GraderError(f"--site {url} is not the URL of a directory. Write it like https://example.edu/lab2.")
    return url.rstrip("/")


def write_student_zips(output_directory: Path, key: AnswerKey) -> None:
    for owner_id in key.variants:
        directory = output_directory / "handouts" / owner_id
        files = {
            f"{key.exercise}/{path.relative_to(directory).as_posix()}": path.read_bytes()
            for path in list_files(directory)
        }
        _write_own_file(_get_zip_path(output_directory, owner_id), build_zip(files, comment=_ZIP_COMMENT))


def write_moodle_zip(output_directory: Path, key: AnswerKey, sheet: GradeSheet, owner_ids: Mapping[str, str]) -> str:
    """Write the zip that Moodle delivers as feedback files, and return the next step for the instructor."""
    if any(get_group_name(student) for _, student in sheet.student_rows):
        return (
            f"No zip for Moodle was written: {sheet.table.path} is a group assignment's worksheet, where Moodle gives "
            "each file to a whole group. Pass the worksheet of an individual assignment."
        )
    entries = (
        (
            f"Participant_{participant_id}_assignsubmission_file/{key.exercise}.zip",
            _get_zip_path(output_directory, owner_id).read_bytes(),
        )
        for participant_id, owner_id in owner_ids.items()
    )
    path = output_directory / "moodle-feedback.zip"
    _write_own_file(path, build_zip(entries, comment=_ZIP_COMMENT))
    return (
        f"To deliver them, upload {path} as feedback files to the assignment of {sheet.table.path.name}. "
        "That makes this worksheet stale, so download a new one before you export grades."
    )


def write_site(output_directory: Path, key: AnswerKey, title: str, url: str, students: Mapping[str, Student]) -> str:
    """Write `site/` and `links.csv` for `students`, by owner id, and return the next step for the instructor."""
    site_directory, filename = output_directory / "site", f"{key.exercise}.zip"
    # This page also keeps a web server from listing the secret paths.
    _write_own_file(
        site_directory / "index.html", _render_page(title, "<p>Use the personal link that you were sent.</p>")
    )
    student_page = _render_page(
        title,
        f'<p><a href="{quote(filename)}" download>Download {html.escape(filename)}</a>, unzip it, and start with its '
        "README.</p><p>This handout is yours alone, and your score is measured against it. Do not share the link.</p>",
    )
    for owner_id, variant in key.variants.items():
        _write_own_file(site_directory / variant.token / "index.html", student_page)
        _write_own_file(
            site_directory / variant.token / filename, _get_zip_path(output_directory, owner_id).read_bytes()
        )
    rows = (
        (student.id, student.name, _find_email(student), f"{url}/{key.variants[owner_id].token}/")
        for owner_id, student in students.items()
    )
    links_path = output_directory / "links.csv"
    _write_own_file(links_path, _encode_links(rows))
    return f"Publish only the contents of {site_directory} at {url}/, and send each student their link in {links_path}."


def _get_zip_path(output_directory: Path, owner_id: str) -> Path:
    return output_directory / "zips" / f"{owner_id}.zip"


def _find_email(student: Student) -> str:
    return next((text for text in (student.id, *student.aliases) if "@" in text), "")


def _render_page(title: str, content_html: str) -> bytes:
    return (_PAGE_HEAD + _PAGE_BODY.format(title=html.escape(title), content=content_html)).encode()


def _encode_links(rows: Iterable[Iterable[str]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(escape_formula, row) for row in rows)
    return (_LINKS_HEADER + buffer.getvalue()).encode()


def _write_own_file(path: Path, content: bytes) -> None:
    """Write `content`, unless `path` is a file that this module did not write."""
    if path.exists():
        if (old_content := path.read_bytes()) == content:
            return
        is_own_zip = old_content.endswith(_ZIP_COMMENT) and zipfile.is_zipfile(path)
        if not is_own_zip and not old_content.startswith((_PAGE_HEAD.encode(), _LINKS_HEADER.encode())):
            raise GraderError(f"{path} was not written by `grader variants`, which would replace it. Move it away.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, content)
