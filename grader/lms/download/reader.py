"""Reads the downloads of a class into one submission per student."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grader.core.models import Student, SubmissionMetadata
from grader.lms.download.attempts import IndexedEntry, StudentSubmission, select_latest_attempt
from grader.lms.download.discovery import SubmissionFinder
from grader.lms.student_index import StudentIndex, StudentNotFoundError, format_student

_SubmitterKey = tuple[str, str]  # the LMS and the student id that its download uses


@dataclass(frozen=True)
class Download:
    """A context manager that owns open archives. Read the submissions before it exits, and in the same process."""

    submissions: list[StudentSubmission]  # sorted by student id
    warnings: list[str]  # unmatched, ambiguous and skipped entries
    moodle_submitters: list[Student]  # as the download names them
    _exit_stack: ExitStack

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._exit_stack.close()


def read_download(
    paths: Sequence[Path],
    roster: Sequence[Student] = (),
    ignored_paths: Collection[Path] = (),
    exercises: Collection[str] = (),
) -> Download:
    """Find the submissions in the directories and zip archives at `paths`.

    A student in `roster` who submitted nothing gets an empty submission. The names in `exercises` help to distinguish
    one student's directory from a directory that wraps the whole class.
    """
    roster_index = StudentIndex(roster)
    finder = SubmissionFinder(roster_index, ignored_paths, exercises)
    with finder.exit_stack:
        submitters: dict[_SubmitterKey, Student] = {}
        entries_by_submitter: dict[_SubmitterKey, list[IndexedEntry]] = defaultdict(list)
        for download_index, path in enumerate(paths):
            for entry in finder.find_entries(path):
                key: _SubmitterKey = (entry.metadata.lms, entry.student.id)
                submitters.setdefault(key, entry.student)
                entries_by_submitter[key].append((download_index, entry))

        if roster:
            students_by_submitter = _match_submitters_to_roster(submitters, roster_index, finder.warnings)
        else:
            students_by_submitter = {key: [submitter] for key, submitter in submitters.items()}
        students_by_id = {student.id: student for student in roster}
        entries_by_student: dict[str, list[IndexedEntry]] = defaultdict(list)
        for key, indexed_entries in entries_by_submitter.items():
            for student in students_by_submitter[key]:
                students_by_id.setdefault(student.id, student)
                entries_by_student[student.id] += indexed_entries

        submissions = [
            _build_submission(students_by_id[student_id], entries_by_student[student_id], finder.warnings)
            for student_id in sorted(students_by_id)
        ]
        moodle_submitters = [submitter for (lms, _), submitter in submitters.items() if lms == "moodle"]
        return Download(submissions, finder.warnings, moodle_submitters, finder.exit_stack.pop_all())


def _build_submission(student: Student, indexed_entries: list[IndexedEntry], warnings: list[str]) -> StudentSubmission:
    if not indexed_entries:
        return StudentSubmission(student, SubmissionMetadata())
    first_download_index, first_entry = indexed_entries[0]
    last_download_index, _ = indexed_entries[-1]
    if not student.name:
        student = Student(student.id, first_entry.student.name, student.aliases)
    if first_download_index != last_download_index:
        warnings.append(f"{format_student(student)} is in more than one download. Only one attempt is graded.")
    return select_latest_attempt(student, indexed_entries)


def _match_submitters_to_roster(
    submitters: dict[_SubmitterKey, Student], roster_index: StudentIndex, warnings: list[str]
) -> dict[_SubmitterKey, list[Student]]:
    """Return the roster students who match each submitter. A Moodle group matches all of its members.

    An unmatched submitter keeps the identity from the download and is reported in `warnings`.
    """
    name_counts = Counter(submitter.name for (lms, _), submitter in submitters.items() if lms == "brightspace")
    students_by_submitter = {}
    for (lms, submitter_id), submitter in submitters.items():
        try:
            if lms == "brightspace" and name_counts[submitter.name] > 1 and submitter_id not in roster_index:
                raise StudentNotFoundError("has the same name as another student in the download, so matches nobody")
            students_by_submitter[lms, submitter_id] = roster_index.find_students(submitter, lms)
        except StudentNotFoundError as error:
            # The id may belong to a different student in the roster, who must not receive this submission's grade.
            has_id_collision = lms and submitter_id in roster_index
            student = Student(f"{submitter.name} {submitter_id}", submitter.name) if has_id_collision else submitter
            students_by_submitter[lms, submitter_id] = [student]
            warnings.append(f"{format_student(submitter)} {error} in the roster, and is graded as {student.id}.")
    return students_by_submitter
