"""The entries of the zip archive of feedback that Canvas and Moodle accept as an upload."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from grader.core.models import Student
from grader.export.canvas_feedback import convert_feedback
from grader.export.totals import StudentTotal
from grader.gradebook.repository import Gradebook
from grader.lms.download.filename_parsers import match_canvas_entry
from grader.lms.roster import GradeSheet, get_group_name
from grader.lms.student_index import format_student
from grader.reports.writer import ReportWriter

ArchiveEntry = tuple[str, bytes]

_FEEDBACK_FILENAME = "feedback.html"
_MOODLE_PREFIX_PATTERN = re.compile(r".*?_(?P<number>\d+)_assignsubmission_[a-z]+_?")


class FeedbackBuilder:
    """Renders pages that show only the exported exercises. Students who get none are reported in `warnings`."""

    def __init__(self, gradebook: Gradebook, writer: ReportWriter, warnings: list[str]) -> None:
        self._gradebook = gradebook
        self._writer = writer
        self._warnings = warnings

    def iter_entries(
        self, sheet: GradeSheet, totals: Sequence[StudentTotal], totals_by_id: Mapping[str, StudentTotal]
    ) -> Iterator[ArchiveEntry]:
        """Yield the archive's entries. `totals_by_id` is keyed by the student ids in `sheet`."""
        if sheet.lms == "canvas":
            yield from self._iter_canvas_entries([total for total in totals if total.metadata.lms == "canvas"])
        elif sheet.lms == "moodle":
            yield from self._iter_moodle_entries(sheet, totals_by_id)

    def _iter_canvas_entries(self, totals: Sequence[StudentTotal]) -> Iterator[ArchiveEntry]:
        for total in totals:
            entry_name = total.metadata.entry
            if not match_canvas_entry(entry_name, total.student):
                self._warnings.append(f"{format_student(total.student)} uploaded no file to attach feedback to.")
            elif content := convert_feedback(entry_name, *self._writer.render_feedback(total.student, total.grades)):
                yield entry_name, content
            else:
                self._warn_undelivered(total, f"Canvas would name it like their upload, {entry_name}")

    def _iter_moodle_entries(
        self, sheet: GradeSheet, totals_by_id: Mapping[str, StudentTotal]
    ) -> Iterator[ArchiveEntry]:
        # In a group assignment Moodle reads the number as a group id, so only the download's own numbers are safe.
        recipients: dict[str, list[tuple[Student, StudentTotal]]] = defaultdict(list)  # by entry name
        for _, student in sheet.student_rows:
            total = totals_by_id.get(student.id)
            if not total or (total.score_fraction is None and total.metadata.lms != "moodle"):
                continue
            entry = total.metadata.entry
            match = _MOODLE_PREFIX_PATTERN.match(entry)
            if match and (get_group_name(student) or match["number"] == student.id):
                recipients[match[0] + "/" * (match[0] == entry) + _FEEDBACK_FILENAME].append((student, total))
            elif get_group_name(student):
                self._warn_undelivered(total, "Moodle addresses it by group id, and the download has none for them")
            else:
                name = re.sub(r"[^\w '-]|_", " ", student.name).strip() or "Participant"
                recipients[f"{name}_{student.id}_assignsubmission_file/{_FEEDBACK_FILENAME}"].append((student, total))
        for entry_name, members in recipients.items():
            student, total = members[0]
            if len(members) == 1 or total.student.id != student.id:  # one student, or a group graded as one
                yield entry_name, self._writer.render_feedback(total.student, total.grades)[0]
            elif page := self._render_group_page(get_group_name(student), [total for _, total in members]):
                yield entry_name, page

    def _render_group_page(self, group_name: str, totals: Sequence[StudentTotal]) -> bytes | None:
        """Return a page that all members may read: it shows no adjustment that only some of them have."""
        get_adjustments = self._gradebook.active_adjustments.get_applicable_adjustments
        personal_adjustments = [
            {
                (grade.exercise, adjustment.kind, adjustment.task, adjustment.value)
                for grade in total.grades
                for adjustment in get_adjustments(grade.student, grade.exercise)
                if adjustment.student and adjustment.kind not in ("file", "dismiss")
            }
            for total in totals
        ]
        shared_adjustments = set.intersection(*personal_adjustments)
        typical_total = None
        for total, adjustments in zip(totals, personal_adjustments, strict=True):
            if adjustments == shared_adjustments:
                typical_total = typical_total or total
            else:
                self._warn_undelivered(total, "it has adjustments that the rest of their group must not read")
        if not typical_total:
            return None
        return self._writer.render_feedback(Student(group_name), typical_total.grades)[0]

    def _warn_undelivered(self, total: StudentTotal, cause: str) -> None:
        path = self._gradebook.directory / total.grades[0].report
        self._warnings.append(f"The page of {format_student(total.student)} is not in the zip: {cause}. Send {path}.")
