"""The record of every common handout that `grader build` has written for an exercise.

A partial repair of one handout can equal another handout untouched. Each generated handout after the first therefore
ends in a comment with its version.
"""

import re
from pathlib import Path

import msgspec
from msgspec import field

from grader.core.errors import GraderError
from grader.core.models import FrozenStruct
from grader.course.exercise import HANDOUT_HISTORY, MANIFEST, Exercise

FORMAT_VERSION = 1
_VERSION_COMMENT = "# Handout version {}. Keep this line: your score is measured against this version."
_VERSION_COMMENT_PATTERN = re.compile(r"# Handout version (\d{1,6})\.[^\n]*")


class HandoutRecord(FrozenStruct, frozen=True):
    version: int = field(name="version")
    script: str = field(name="script")
    solution: str = field(name="solution", default="")  # at that time; empty if it is unknown


class HandoutHistory(FrozenStruct, frozen=True):
    format_version: int = field(name="format")
    records: tuple[HandoutRecord, ...] = field(name="handouts")


class _ManifestScript(FrozenStruct, frozen=True):
    script: str = field(name="script")


def get_history_path(exercise: Exercise) -> Path:
    return exercise.solution_directory / HANDOUT_HISTORY


def read_history(exercise: Exercise) -> list[HandoutRecord]:
    """Return the recorded handouts. In a course without a record, the manifest holds the only one."""
    path = get_history_path(exercise)
    if not path.exists():
        try:
            manifest = msgspec.json.decode((exercise.exercise_directory / MANIFEST).read_bytes(), type=_ManifestScript)
        except (FileNotFoundError, msgspec.DecodeError):  # `build` writes it again
            return []
        return [HandoutRecord(max(find_versions(manifest.script), default=1), manifest.script)]
    try:
        history = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=HandoutHistory)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise GraderError(
            f"{path} is damaged ({error}). Restore it, or delete it to forget earlier handouts."
        ) from None
    if history.format_version > FORMAT_VERSION:
        raise GraderError(f"{path} was written by a newer Mendlab. Upgrade Mendlab.")
    return list(history.records)


def add_record(records: list[HandoutRecord], script: str, solution: str) -> list[HandoutRecord]:
    """Return `records` with `script` last. A script that is already among them keeps its version."""
    version = next((record.version for record in records if record.script == script), _get_next_version(records))
    return [*(record for record in records if record.script != script), HandoutRecord(version, script, solution)]


def encode_history(records: list[HandoutRecord]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(HandoutHistory(FORMAT_VERSION, tuple(records))), indent=1) + b"\n"


def add_version_comment(records: list[HandoutRecord], script: str) -> str:
    """Return the generated `script` as it is handed out, given the handouts that were written before."""
    for record in records:
        if _VERSION_COMMENT_PATTERN.sub("", record.script).rstrip() == script.rstrip():
            return record.script
    return f"{script.rstrip()}\n\n\n{_VERSION_COMMENT.format(_get_next_version(records))}\n" if records else script


def find_versions(text: str) -> set[int]:
    """Return the versions that the comments in `text` name."""
    return set(map(int, _VERSION_COMMENT_PATTERN.findall(text)))


def _get_next_version(records: list[HandoutRecord]) -> int:
    return max((record.version for record in records), default=0) + 1
