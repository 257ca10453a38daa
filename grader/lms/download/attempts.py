"""Groups a student's download entries into attempts and selects the latest one."""

import re
from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from grader.core.errors import UngradableSubmissionError
from grader.core.models import Student, SubmissionMetadata
from grader.lms.download.filename_parsers import ParsedEntry
from grader.submission.extraction import CODE_SUFFIX, extract_files, is_zip
from grader.submission.file_tree import Node, ZipNode

AttemptNodes = list[tuple[str, Node]]  # each node with its relative path in the submission
IndexedEntry = tuple[int, ParsedEntry]  # an entry with the index of the download that contains it

_MAX_LISTED_ATTEMPTS = 5
_UNKNOWN_SORT_KEY = ("", 0)  # neither a timestamp nor an attachment id
# Canvas appends a counter to the name of a re-uploaded file, and a UUID from the eighth upload on.
_REUPLOAD_SUFFIX_PATTERN = re.compile(r"(?<=.)-(?:\d\d?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.\w+\Z)")


@dataclass(frozen=True, slots=True)
class StudentSubmission:
    """One student's submission in a download. Its files are read on demand."""

    student: Student
    metadata: SubmissionMetadata
    candidate_attempts: tuple[AttemptNodes, ...] = ()  # more than one if the latest cannot be determined
    download_index: int = 0  # among the paths passed to `read_download`

    def get_download_time(self) -> str:
        """Return the latest time among the members of a Moodle zip, which orders two downloads, or an empty string."""
        if self.metadata.lms != "moodle":
            return ""
        nodes = (node for attempt in self.candidate_attempts for _, node in attempt if isinstance(node, ZipNode))
        date_time = max((info.date_time for node in nodes for _, info in node.members), default=None)
        return "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*date_time) if date_time else ""

    def read_files(self) -> dict[str, bytes]:
        """Return the file contents by relative path.

        Raises UngradableSubmissionError if the files cannot be read or the candidate attempts contain different code.
        """
        if len(self.candidate_attempts) == 1:
            return extract_files(self.candidate_attempts[0])
        selected_files: dict[str, bytes] = {}
        for attempt in self.candidate_attempts:
            files = extract_files(attempt)
            selected_code = _get_code_contents(selected_files)
            if not selected_code:
                selected_files = files
            elif (code := _get_code_contents(files)) and code != selected_code:
                listed_attempts = self.candidate_attempts[:_MAX_LISTED_ATTEMPTS]
                names = " and ".join(nodes[0][1].name for nodes in listed_attempts if nodes)
                raise UngradableSubmissionError(
                    "needs-review", f"Different work was handed in as {names}. Staff must remove one."
                )
        return selected_files


def _get_code_contents(files: dict[str, bytes]) -> set[bytes]:
    return {content for path, content in files.items() if CODE_SUFFIX.search(path)}


def select_latest_attempt(student: Student, indexed_entries: list[IndexedEntry]) -> StudentSubmission:
    """Return the submission that consists of the latest attempt, or of all attempts if they cannot be ordered."""
    attempts = _group_into_attempts(indexed_entries)
    sort_keys = [max((entry.metadata.submitted, entry.attachment_id) for entry in attempt) for attempt in attempts]
    attempt_count = len(set(sort_keys))
    is_single_lms = len({attempt[0].metadata.lms for attempt in attempts}) == 1
    attempt_label = ""
    if attempt_count > 1 and _UNKNOWN_SORT_KEY not in sort_keys and is_single_lms:
        attempt_label = f"attempt {attempt_count} of {attempt_count}"
        latest_key = max(sort_keys)
        attempts = [attempt for attempt, key in zip(attempts, sort_keys, strict=True) if key == latest_key]
    if attempts[0][0].metadata.lms == "canvas":
        upload_count = len(attempts[0])
        attempts = [_select_latest_uploads(attempt) for attempt in attempts]
        if not attempt_label and len(attempts[0]) < upload_count:
            attempt_label = "the latest upload"
    primary_entry = max(attempts[0], key=_rank_feedback_target)
    download_index = next(index for index, entry in indexed_entries if entry.node is primary_entry.node)
    metadata = replace(primary_entry.metadata, attempt=attempt_label) if attempt_label else primary_entry.metadata
    return StudentSubmission(student, metadata, tuple(map(_get_attempt_nodes, attempts)), download_index)


def _rank_feedback_target(entry: ParsedEntry) -> tuple[bool, int, bool, bool]:
    """Return a sort key that is highest for the entry to attach feedback to: code, any upload, or online text."""
    name = entry.node.name
    return (
        is_zip(name) or bool(CODE_SUFFIX.search(name)),
        entry.attachment_id,
        "_onlinetext" not in name,
        bool(entry.path),
    )


def _group_into_attempts(indexed_entries: list[IndexedEntry]) -> list[list[ParsedEntry]]:
    entries_by_attempt: dict[object, list[ParsedEntry]] = defaultdict(list)
    for download_index, entry in indexed_entries:
        lms, node = entry.metadata.lms, entry.node
        is_container = node.node_type == "directory" or is_zip(node.name)
        is_separate_attempt = (lms == "brightspace" and not entry.path) or (not lms and is_container)
        attempt_name = node.name if is_separate_attempt else ""
        entries_by_attempt[download_index, lms, entry.student.id, entry.metadata.submitted, attempt_name].append(entry)
    return list(entries_by_attempt.values())


def _get_attempt_nodes(entries: list[ParsedEntry]) -> AttemptNodes:
    # Stripping the LMS prefix can leave the name of a hidden file, or `..`.
    return [(entry.path, entry.node) for entry in entries if entry.path is not None and not entry.path.startswith(".")]


def _select_latest_uploads(entries: list[ParsedEntry]) -> list[ParsedEntry]:
    """Return the latest Canvas upload of each file, with its original filename restored."""
    uploads_by_filename: dict[str, list[ParsedEntry]] = defaultdict(list)
    for entry in entries:
        uploads_by_filename[_REUPLOAD_SUFFIX_PATTERN.sub("", entry.path or "")].append(entry)
    selected_entries = []
    for filename, uploads in uploads_by_filename.items():
        if len(uploads) == 1 or any(upload.path == filename for upload in uploads):
            latest_upload = max(uploads, key=lambda upload: upload.attachment_id)
            selected_entries.append(latest_upload._replace(path=filename))
        else:  # without a part.py, part-1.py and part-2.py may be distinct files
            selected_entries += uploads
    return selected_entries
