"""Feedback files for Canvas, which returns each one under the name of the student's own upload."""

import json
import re

from grader.core.archives import build_zip
from grader.export.totals import StudentTotal
from grader.lms.download.filename_parsers import match_canvas_entry
from grader.lms.table import normalize_text
from grader.submission.extraction import CODE_SUFFIX


def convert_feedback(upload_name: str, html_page: bytes, text_page: bytes) -> bytes | None:
    """Return the feedback as a file of the upload's type, or None if that type cannot hold it."""
    code_suffix = CODE_SUFFIX.search(upload_name)
    file_type = (code_suffix[1] if code_suffix else upload_name.rpartition(".")[2]).lower()
    text = text_page.decode()
    match file_type:
        case "zip":
            return build_zip({"feedback.html": html_page})
        case "html" | "htm":
            return html_page
        case "txt" | "md":
            return text_page
        case "py":
            lines = ["-*- coding: utf-8 -*-", *text.splitlines()]
            return "".join(f"# {line}".rstrip() + "\n" for line in lines).encode()
        case "ipynb":
            fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)  # so that the text cannot close it
            cell = {
                "cell_type": "markdown",
                "id": "feedback",
                "metadata": {},
                "source": f"{fence}text\n{text}\n{fence}",
            }
            return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode()
    return None


def is_group_submission(total: StudentTotal, student_name: str) -> bool:
    """Return whether Canvas named the entry after a group rather than after the student whose id it has."""
    match = match_canvas_entry(total.metadata.entry, total.student) if total.metadata.lms == "canvas" else None
    entry_name = normalize_text(match["name"] or "") if match else ""
    words = [word for word in map(normalize_text, re.split(r"[\s,-]+", student_name)) if word]
    return bool(entry_name and words) and not any(
        word in entry_name for word in words if len(word) > 1 or not word.isascii()
    )
