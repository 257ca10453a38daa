"""Remembers what earlier exports wrote, to protect other files and to recognize a stale Moodle worksheet."""

from collections.abc import Mapping
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import compute_digest, write_atomic
from grader.export.grade_sheet import CellUpdates
from grader.gradebook.repository import Gradebook
from grader.lms.grade_columns import parse_number
from grader.lms.moodle_worksheet import Participant
from grader.lms.roster import GradeSheet
from grader.lms.student_index import format_student


class ExportLog:
    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook = gradebook

    def check_replaceable(self, path: Path, content: bytes | None) -> None:
        """Raise GraderError unless `path` is absent, already has `content`, or is an unedited earlier export."""
        if not path.exists() or self._is_earlier_export(path) or (path.is_file() and path.read_bytes() == content):
            return
        raise GraderError(
            f"{path} exists, and is not an unedited export of {self._gradebook.directory}. "
            "Move it, or pass another path to --out."
        )

    def write_file(self, path: Path, content: bytes) -> None:
        self._gradebook.execute_sql("INSERT OR IGNORE INTO exported_files VALUES (?)", compute_digest(content))
        self._gradebook.commit()  # first, so that a killed export leaves no file that the next one refuses
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, content)

    def delete_earlier_export(self, path: Path) -> None:
        if self._is_earlier_export(path):
            path.unlink()

    def check_worksheet_is_fresh(
        self, sheet: GradeSheet, participants: Mapping[str, Participant], updates: CellUpdates
    ) -> None:
        """Raise GraderError if Moodle would skip a corrected mark because an earlier export of `sheet` was uploaded."""
        rows = self._gradebook.execute_sql("SELECT student, modified, value FROM exported_cells")
        exported_values = {(student_id, modified): value for student_id, modified, value in rows}
        exported_ids = {student_id for student_id, _ in exported_values}
        keys = {
            student_id: (student_id, participant.grade_modified) for student_id, participant in participants.items()
        }
        # If any row is newer, the worksheet was downloaded since, and only a changed cell shows that a row is stale.
        is_same_download = all(key in exported_values for key in keys.values() if key[0] in exported_ids)
        for row, student in sheet.student_rows:
            exported_value = exported_values.get(keys[student.id]) if student.id in keys else None
            if exported_value:
                is_stale = updates.points_by_student.get(student.id) not in (None, parse_number(exported_value))
            else:
                is_stale = exported_value is not None and is_same_download and row.line_number in updates.values_by_line
            if is_stale:
                raise GraderError(
                    f"{sheet.table.path} is stale: an earlier export used it, and after that upload Moodle would "
                    f"silently skip the new mark of {format_student(student)}. Download the worksheet again. If "
                    "nothing from that export was uploaded, add --not-uploaded."
                )

    def record_worksheet(
        self, sheet: GradeSheet, participants: Mapping[str, Participant], updates: CellUpdates
    ) -> None:
        for row, student in sheet.student_rows:
            if student.id in participants and (modified := participants[student.id].grade_modified):
                value = updates.values_by_line.get(row.line_number, "")
                self._gradebook.execute_sql("REPLACE INTO exported_cells VALUES (?, ?, ?)", student.id, modified, value)

    def _is_earlier_export(self, path: Path) -> bool:
        query = "SELECT 1 FROM exported_files WHERE digest = ?"
        return path.is_file() and bool(self._gradebook.execute_sql(query, compute_digest(path.read_bytes())).fetchone())
