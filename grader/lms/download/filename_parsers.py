"""Parses the filenames in Canvas, Moodle, Blackboard and Brightspace downloads to identify each entry's student."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from os.path import commonprefix
from statistics import median
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.file_io import decode_text
from grader.core.models import Student, SubmissionMetadata
from grader.lms.dates import parse_datetime
from grader.lms.student_index import StudentIndex
from grader.lms.table import normalize_text
from grader.submission.extraction import CODE_SUFFIX, read_node
from grader.submission.file_tree import READ_ERRORS, Node, UnreadableFileError

_MAX_FILENAME_LENGTH = 500  # no LMS generates longer names, and the patterns are slow on much longer input
_MAX_RECEIPT_BYTES = 400
_MOODLE_PATTERN = re.compile(r"(?P<student_name>.*?)_(?P<student_id>\d+)_assignsubmission_[a-z]+(?:_(?P<filename>.*))?")
_MOODLE_DEFAULT_GROUP_PATTERN = re.compile(
    r"(?P<student_id>(?P<student_name>[^_]+))_assignsubmission_[a-z]+(?:_(?P<filename>.*))?"
)
_MOODLE_ANONYMOUS_NAME_PATTERN = re.compile(r"parti?e?cipante?|teilnehmer(in)?|deelnemer")
_BLACKBOARD_PATTERN = re.compile(
    r"(?P<prefix>.+?_.+?)_attempt_(?P<timestamp>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<filename>.+))"
)
_BLACKBOARD_RECEIPT_PATTERN = re.compile(
    r"[^:\n]*:\s*(?P<student_name>.*?)\s*\((?P<student_id>[^()\n]+)\)\s*$", re.MULTILINE
)
_BRIGHTSPACE_PATTERN = re.compile(
    r"(?P<student_id>\d+)-\d+ - (?P<student_name>.+?) ?- (?P<date>[^-]*\d{4}[^-]*?|\d{4}-\d\d-\d\d)"
    r"\s(?P<hour>\d\d?)[_:]?(?P<minute>\d\d)(?P<am_pm>\s?[AaPp]\.?[Mm]\.?)?(?: - (?P<filename>.+))?"
)
# A lookahead, so that `finditer` also yields overlapping matches.
_CANVAS_IDS_PATTERN = re.compile(
    r"(?<=.)(?=_(?P<student_id>[1-9]\d{0,19})_(?P<attachment_id>[1-9]\d{2,19})_(?P<filename>.+))"
)
_CANVAS_ANONYMOUS_PATTERN = re.compile(
    r"(?P<late>(?i:late)_)?(?P<student_id>anon_[A-Za-z0-9]{5})_(?:(?P<attachment_id>\d{1,20})_)(?P<filename>.+)"
)
_CANVAS_TEXT_ENTRY_PATTERN = re.compile(r"(?P<student_name>.+)_(?P<student_id>\d+)_(?P<filename>(?:text|link)\.html)")
_CANVAS_LATE_SUFFIX = "_late"


class ParsedEntry(NamedTuple):
    """A top-level file or directory of a download, with the information parsed from its name."""

    student: Student
    metadata: SubmissionMetadata
    node: Node
    path: str | None  # relative to the submission: "" for its root directory, None for a Blackboard receipt file
    attachment_id: int = 0  # Canvas only; increases with upload time


def parse_entries(nodes: list[Node], roster_index: StudentIndex) -> list[ParsedEntry]:
    """Return one entry for each of `nodes`. A name that matches no LMS format is used as the student id."""
    entries = []
    for parse_lms_entries in (
        _parse_moodle_entries,
        _parse_blackboard_entries,
        _parse_brightspace_entries,
        _parse_canvas_entries,
    ):
        candidate_nodes = [node for node in nodes if len(node.name) <= _MAX_FILENAME_LENGTH]
        lms_entries = list(parse_lms_entries(candidate_nodes, roster_index))
        parsed_node_ids = {id(entry.node) for entry in lms_entries}
        nodes = [node for node in nodes if id(node) not in parsed_node_ids]
        entries += lms_entries
    for node in nodes:
        student = Student(node.name if node.node_type == "directory" else _strip_extension(node.name))
        entries.append(ParsedEntry(student, SubmissionMetadata(node.name), node, _get_default_path(node)))
    return entries


def match_canvas_entry(entry_name: str, student: Student) -> re.Match[str] | None:
    """Match the name of a file that `student` uploaded. The groups are `name`, `attachment_id` and `filename`."""
    id_pattern = "|".join(map(re.escape, (student.id, *student.aliases)))
    return re.fullmatch(rf"(?:(?P<name>.*?)_)?(?:{id_pattern})_(?P<attachment_id>\d+)_(?P<filename>.+)", entry_name)


def _strip_extension(filename: str) -> str:
    if suffix_match := CODE_SUFFIX.search(filename):
        return filename[: suffix_match.start()]
    return filename.removesuffix(".gz").rpartition(".")[0] or filename


def _get_default_path(node: Node) -> str:
    """Return the `ParsedEntry.path` of a node whose name does not embed an original filename."""
    return "" if node.node_type == "directory" else node.name


def _parse_moodle_entries(nodes: list[Node], roster_index: StudentIndex) -> Iterator[ParsedEntry]:
    for node in nodes:
        if "_assignsubmission_" in node.name and (
            match := _MOODLE_PATTERN.fullmatch(node.name) or _MOODLE_DEFAULT_GROUP_PATTERN.fullmatch(node.name)
        ):
            is_anonymous = _MOODLE_ANONYMOUS_NAME_PATTERN.fullmatch(normalize_text(match["student_name"]))
            student = Student(match["student_id"], "" if is_anonymous else match["student_name"])
            metadata = SubmissionMetadata(node.name, "moodle")
            yield ParsedEntry(student, metadata, node, match["filename"] or _get_default_path(node))


def _parse_blackboard_entries(nodes: list[Node], roster_index: StudentIndex) -> Iterator[ParsedEntry]:
    node_matches = [
        (node, match)
        for node in nodes
        if "_attempt_" in node.name and (match := _BLACKBOARD_PATTERN.fullmatch(node.name))
    ]
    # A prefix has the form TITLE_USERNAME, and both parts can contain underscores.
    students_by_prefix = {}
    for node, match in node_matches:
        if not match["filename"] and (student := _parse_blackboard_receipt(node, match["prefix"])):
            students_by_prefix[match["prefix"]] = student
    titles = {prefix.removesuffix(student.id) for prefix, student in students_by_prefix.items()}
    prefixes = {match["prefix"] for _, match in node_matches}
    common_title = commonprefix(list(prefixes)).rpartition("_")[0] + "_"  # noqa: RUF071
    for prefix in prefixes - students_by_prefix.keys():
        suffixes = [prefix[underscore.end() :] for underscore in re.finditer("_(?=.)", prefix)]
        usernames = [suffix for suffix in suffixes if prefix.removesuffix(suffix) in titles or suffix in roster_index]
        students_by_prefix[prefix] = Student(usernames[0] if usernames else prefix.removeprefix(common_title) or prefix)
    for node, match in node_matches:
        timestamp = "{}-{}-{}T{}:{}:{}".format(*match["timestamp"].split("-"))
        metadata = SubmissionMetadata(node.name, "blackboard", timestamp)
        yield ParsedEntry(students_by_prefix[match["prefix"]], metadata, node, match["filename"])


def _parse_blackboard_receipt(node: Node, prefix: str) -> Student | None:
    """Return the student named on the first line of a receipt file, if `prefix` ends with their username."""
    with suppress(UnreadableFileError, *READ_ERRORS):
        first_line = read_node(node, _MAX_RECEIPT_BYTES).partition(b"\n")[0] if node.node_type == "file" else b""
        text = first_line.decode() if first_line.isascii() else decode_text(first_line)
        match = _BLACKBOARD_RECEIPT_PATTERN.match(text)
        if match and prefix.endswith(f"_{match['student_id']}"):
            return Student(match["student_id"], match["student_name"])
    return None


def _parse_brightspace_entries(nodes: list[Node], roster_index: StudentIndex) -> Iterator[ParsedEntry]:
    for node in nodes:
        if " - " in node.name and (match := _BRIGHTSPACE_PATTERN.fullmatch(node.name)):
            student = Student(match["student_id"], match["student_name"])
            timestamp = _convert_to_iso(f"{match['date']} {match['hour']}:{match['minute']}{match['am_pm'] or ''}")
            metadata = SubmissionMetadata(node.name, "brightspace", timestamp)
            yield ParsedEntry(student, metadata, node, match["filename"] or _get_default_path(node))


@lru_cache(maxsize=4096)
def _convert_to_iso(timestamp: str) -> str:
    """Return `timestamp` in ISO 8601 format, or "" if it cannot be parsed."""
    try:
        return parse_datetime(timestamp).isoformat()
    except GraderError:  # for example, a month name that is not in English
        return ""


def _parse_canvas_entries(nodes: list[Node], roster_index: StudentIndex) -> Iterator[ParsedEntry]:
    # The student name and the original filename can both contain numbers, so a name can have several valid parses.
    candidate_lists = [
        candidates for node in nodes if "_" in node.name and (candidates := _list_canvas_candidates(node))
    ]
    unambiguous_attachment_ids = [
        candidates[0].attachment_id
        for candidates in candidate_lists
        if len(candidates) == 1 and candidates[0].attachment_id
    ]
    median_attachment_id = median(unambiguous_attachment_ids) if unambiguous_attachment_ids else 0

    def rank_candidate(entry: ParsedEntry) -> tuple[bool, bool, float]:
        """Return a sort key that is lowest for the most plausible parse."""
        if median_attachment_id:
            # The attachment ids of one assignment are close together.
            distance = max(entry.attachment_id / median_attachment_id, median_attachment_id / entry.attachment_id)
        else:
            distance = len(entry.student.id) < 4
        return entry.student.id not in roster_index, not entry.metadata.late, distance

    entries = [
        min(candidates, key=rank_candidate) if len(candidates) > 1 else candidates[0] for candidates in candidate_lists
    ]
    # Canvas never reuses an attachment id, so cs_101_2026_ann.py and cs_101_2026_bo.py are not Canvas filenames.
    file_keys = {(entry.student.id, entry.attachment_id, _strip_extension(entry.path or "")) for entry in entries}
    attachment_keys = {(student_id, attachment_id) for student_id, attachment_id, _ in file_keys}
    if 2 * len(attachment_keys) > len(file_keys):
        # If most names are not in Canvas format, a number of up to four digits may be a year or a course number.
        is_mostly_canvas = 2 * len(entries) >= len(nodes)
        for entry in entries:
            is_plausible = is_mostly_canvas or entry.attachment_id > 9999
            if is_plausible and _strip_extension(entry.node.name) not in roster_index:
                yield entry


def _list_canvas_candidates(node: Node) -> list[ParsedEntry]:
    """Return every valid parse of the node's name as a Canvas filename."""

    def create_entry(prefix: str, student_id: str, attachment_id: str, filename: str) -> ParsedEntry:
        is_late = prefix.lower().endswith(_CANVAS_LATE_SUFFIX)
        student = Student(student_id, prefix[: -len(_CANVAS_LATE_SUFFIX)] if is_late else prefix)
        metadata = SubmissionMetadata(node.name, "canvas", late=is_late)
        return ParsedEntry(student, metadata, node, filename, int(attachment_id))

    if match := _CANVAS_ANONYMOUS_PATTERN.fullmatch(node.name):
        prefix = _CANVAS_LATE_SUFFIX if match["late"] else ""
        return [create_entry(prefix, match["student_id"], match["attachment_id"], match["filename"])]
    candidates = [
        create_entry(node.name[: match.start()], match["student_id"], match["attachment_id"], match["filename"])
        for match in _CANVAS_IDS_PATTERN.finditer(node.name)
    ]
    if candidates:
        return candidates
    if match := _CANVAS_TEXT_ENTRY_PATTERN.fullmatch(node.name):
        return [create_entry(match["student_name"], match["student_id"], "0", match["filename"])]
    return []
