"""Checks that a Moodle worksheet and a download belong to the same assignment."""

from collections.abc import Collection
from contextlib import suppress

from grader.core.errors import GraderError
from grader.core.models import Student
from grader.lms.moodle_worksheet import read_participants
from grader.lms.roster import GradeSheet
from grader.lms.student_index import StudentIndex, StudentNotFoundError


def check_same_assignment(sheet: GradeSheet, submitters: Collection[Student]) -> None:
    """Raise GraderError if `sheet` is a Moodle worksheet that `submitters`, from a Moodle download, are not from."""
    if sheet.lms != "moodle" or not submitters:
        return
    index, participants = StudentIndex(student for _, student in sheet.student_rows), read_participants(sheet)
    present_count = absent_count = 0
    for submitter in submitters:
        # Aliases are left out: an email address is the same in every assignment, and a participant number is not.
        with suppress(StudentNotFoundError):
            members = index.find_students(Student(submitter.id, submitter.name), "moodle")
            # Group names are also the same in every assignment, so only the submission status can differ.
            is_group = [member.id for member in members] != [submitter.id]
            is_absent = is_group and all(participants[member.id].is_absent for member in members)
            absent_count += is_absent
            present_count += not is_absent
    if not present_count or absent_count >= max(2, present_count):
        cause = (
            "it lists no submission for groups that are in the download"
            if absent_count
            else "none of the download's participants or groups matches exactly one of its own"
        )
        raise GraderError(
            f"{sheet.table.path} is the worksheet of another assignment: {cause}. "
            "Download the worksheet and the submissions from the same Moodle assignment."
        )
