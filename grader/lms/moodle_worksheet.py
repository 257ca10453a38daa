"""Reads each participant's submission time, extension and status from a Moodle grading worksheet."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from grader.core.errors import GraderError
from grader.core.models import SubmissionMetadata
from grader.lms.dates import parse_datetime
from grader.lms.roster import GradeSheet
from grader.lms.table import Row, normalize_text

_STATUS_HEADINGS = ("Status", "Statut", "Estado")
_SUBMISSION_TIME_HEADINGS = (
    *("Last modified (submission)", "Zuletzt geändert (Abgabe)"),
    *("Dernière modification (travail remis)", "Última modificación (entrega)"),
)
_GRADE_TIME_HEADINGS = (
    *("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
    *("Dernière modification (note)", "Última modificación (calificación)"),
)
# These are matched against normalized text.
_DRAFT_PATTERN = re.compile(r"draft|entwurf|brouillon|borrador")
_REOPENED_PATTERN = re.compile(r"reopened|(erneut|wieder)geoffnet|re?ouvert|reabiert")
_LATE_PATTERN = re.compile(r"\d.*(late|zuspat|retard|despues)")
_MONTH_NAMES = (
    "january januar janner janvier enero",
    "february februar fevrier febrero",
    "march marz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember decembre diciembre",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_TIME_PATTERN = re.compile(
    r"\b(?P<day>\d\d?)\.? (?:de )?(?P<month>\w+) (?:de )?(?P<year>\d{4}),? (?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?:\s?(?P<half>[ap])\.?\s?m)?",
    re.IGNORECASE,
)


class Participant(NamedTuple):
    """One row of a worksheet."""

    submitted: str  # ISO 8601 in the teacher's time zone; empty if unknown
    extension: str  # likewise
    is_late: bool
    is_draft: bool
    is_reopened: bool  # `submitted` and `is_late` are then unknown, because the worksheet describes the reopening
    is_absent: bool  # the worksheet says that there is no submission
    grade_modified: str  # as written; empty if the worksheet has no such column

    def update_metadata(self, metadata: SubmissionMetadata) -> SubmissionMetadata:
        return replace(
            metadata,
            submitted=self.submitted or metadata.submitted,
            late=self.is_late if self.submitted else self.is_late or metadata.late,
            extension=self.extension,
            draft=self.is_draft or (self.is_reopened and not metadata.submitted),
        )


def read_participants(sheet: GradeSheet) -> dict[str, Participant]:
    """Return the rows by participant number, or nothing if `sheet` is not a Moodle worksheet."""
    if sheet.lms != "moodle":
        return {}
    status_column, submission_time_column, grade_time_column = (
        sheet.table.find_column(*headings)
        for headings in (_STATUS_HEADINGS, _SUBMISSION_TIME_HEADINGS, _GRADE_TIME_HEADINGS)
    )
    participants = {}
    for row, student in sheet.student_rows:
        state, *details = row.get_cell(status_column).split(" - ")
        time_text = row.get_cell(submission_time_column)
        is_reopened = bool(_REOPENED_PATTERN.match(normalize_text(state)))
        has_time = time_text not in ("", "-") and not is_reopened
        # The extension is the only part of the status that holds a year.
        extension_text = next((detail for detail in details if re.search(r"\b\d{4}\b.*\d:\d\d", detail)), "")
        participants[student.id] = Participant(
            submitted=_parse_time(sheet, row, time_text) if has_time else "",
            extension=_parse_time(sheet, row, extension_text.split(": ", 1)[-1]) if extension_text else "",
            is_late=not is_reopened and any(_LATE_PATTERN.search(normalize_text(detail)) for detail in details),
            is_draft=bool(_DRAFT_PATTERN.match(normalize_text(state))),
            is_reopened=is_reopened,
            is_absent=time_text == "-",
            grade_modified=row.get_cell(grade_time_column),
        )
    return participants


def _parse_time(sheet: GradeSheet, row: Row, text: str) -> str:
    match = _TIME_PATTERN.search(text)
    if match and (month := _MONTH_NUMBERS.get(normalize_text(match["month"]))):
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].lower() == "p")
        with suppress(ValueError):
            return datetime(int(match["year"]), month, int(match["day"]), hour, int(match["minute"])).isoformat()
    try:
        return parse_datetime(text).replace(tzinfo=None).isoformat()
    except GraderError:
        raise sheet.table.create_row_error(
            row, f"the time {text!r} is invalid or ambiguous. Download the worksheet again, and do not edit it."
        ) from None
