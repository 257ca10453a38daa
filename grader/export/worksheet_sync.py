"""Takes submission times and extensions from the Moodle worksheet that is being filled."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from grader.core.models import Student
from grader.gradebook.grades import Grade
from grader.gradebook.repository import Gradebook
from grader.lms.moodle_worksheet import Participant
from grader.lms.roster import GradeSheet
from grader.lms.student_index import StudentIndex, StudentNotFoundError


def apply_worksheet(
    gradebook: Gradebook,
    sheet: GradeSheet,
    participants: Mapping[str, Participant],
    students: Mapping[str, Student],
    grades: Sequence[Grade],
) -> set[str]:
    """Update the metadata of `grades`, and return the participants who have changed their work since it was graded."""
    if not participants:
        return set()
    index = StudentIndex(student for _, student in sheet.student_rows)
    outdated_ids, updated_metadata = set[str](), {}
    for grade in grades:
        if grade.receipt.lms != "moodle":
            continue
        with suppress(StudentNotFoundError):  # reported when the totals are matched
            members = index.find_students(students[grade.student], "moodle")
            # A group that is graded as one has the longest extension of its members.
            participant = max((participants[member.id] for member in members), key=lambda row: row.extension)
            if not grade.receipt.submitted or participant.submitted in ("", grade.receipt.submitted):
                updated_metadata[grade.student, grade.exercise] = participant.update_metadata(grade.receipt)
            elif participant.submitted > grade.receipt.submitted and not grade.overridden:
                outdated_ids.update(member.id for member in members)
    gradebook.update_metadata(updated_metadata)
    return outdated_ids
