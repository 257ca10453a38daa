"""Compares the downloads of a run with those of earlier runs: which attempt is newer, and whose work has gone."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.core.models import Student
from grader.course.exercise import Exercise
from grader.gradebook.origins import Origin, OriginRepository
from grader.gradebook.repository import ResultKey
from grader.lms.download.attempts import StudentSubmission
from grader.lms.download.filename_parsers import match_canvas_entry
from grader.lms.student_index import format_student

_MAX_LISTED_STUDENTS = 5


class DownloadHistory:
    """The origins of a gradebook during one run. Call `select_origin` for all submissions before `withdraw_absent`."""

    def __init__(
        self, repository: OriginRepository, download_paths: Sequence[str], request_number: int, warnings: list[str]
    ) -> None:
        self._repository = repository
        self._download_paths = download_paths
        self._directory_paths = {path for path in download_paths if Path(path).is_dir()}
        self._request_number = request_number
        self._warnings = warnings
        self._stored_origins = repository.get_origins()
        self._pending_keys = repository.get_pending_keys()
        self._current_origins: dict[str, Origin] = {}  # by student id

    def has_origin(self, key: ResultKey) -> bool:
        return key in self._stored_origins

    def select_origin(self, submission: StudentSubmission, exercise: Exercise, files_digest: str) -> Origin | None:
        """Return the origin of `submission`, or None if the gradebook has a newer attempt."""
        student, metadata = submission.student, submission.metadata
        origin = self._current_origins[student.id] = Origin(
            entry=metadata.entry,
            lms=metadata.lms,
            submitted=metadata.submitted,
            download_path=self._download_paths[submission.download_index],
            download_time=submission.get_download_time(),
            request_number=self._request_number,
            files_digest=files_digest,
            exercise_digest=exercise.digest,
        )
        stored = self._stored_origins.get((student.id, exercise.name))
        if not stored:
            return origin
        is_same_download = stored.download_path in self._download_paths
        is_different_work = stored.files_digest != files_digest
        # In a directory, only staff can have removed the newer attempt.
        if stored.download_path not in self._directory_paths:
            order = _compare_attempts(origin, stored, student)
            if not order and not is_same_download and files_digest in stored.superseded_digests:
                order = -1
            if order < 0:
                if is_different_work:
                    self._warn(student, f"has a newer attempt than the one in {origin.download_path}, and keeps it")
                return None
            if not order and is_different_work and stored.download_path and not is_same_download:
                self._warn(student, f"had other work in {stored.download_path}, which this download replaces")
        superseded_digests = set(stored.superseded_digests)
        if not is_same_download:
            superseded_digests.add(stored.files_digest)
        return replace(origin, superseded_digests=tuple(sorted(superseded_digests - {"", files_digest})))

    def store_origin(self, key: ResultKey, origin: Origin, *, is_pending: bool) -> None:
        if is_pending or key in self._pending_keys or origin != self._stored_origins.get(key):
            self._repository.store_origin(key, origin, is_pending=is_pending)

    def withdraw_absent(self, student_ids: Collection[str], exercises: Collection[str]) -> None:
        """Withdraw the results whose work has gone from its download.

        `student_ids` are all students of this run, with or without work.
        """
        origins_by_download: dict[str, dict[ResultKey, Origin]] = defaultdict(dict)
        for key, origin in self._stored_origins.items():
            origins_by_download[origin.download_path][key] = origin
        known_ids = {student_id for student_id, _ in self._stored_origins}
        new_origins = [origin for student_id, origin in self._current_origins.items() if student_id not in known_ids]
        new_entries = {origin.entry for origin in new_origins}
        new_plain_digests = {origin.files_digest for origin in new_origins if not origin.lms}
        reasons, kept_ids = {}, set()
        for path, origins in origins_by_download.items():
            is_current, is_refreshed = path in self._download_paths, self._is_refreshed(path, origins)
            for key, origin in origins.items():
                if key[0] in self._current_origins:
                    continue
                is_renamed = is_current and origin.files_digest in new_plain_digests
                if origin.entry in new_entries and key[0] not in student_ids:  # a roster gave the student another id
                    self._repository.delete_origin(key)
                elif is_refreshed or is_renamed or path in self._directory_paths:
                    reasons[key] = f"{origin.entry} was renamed or removed from {path}."
                elif key in self._pending_keys and key[1] in exercises and (is_current or not Path(path).exists()):
                    reasons[key] = f"{origin.entry} was never graded, and is no longer in {path}."
                else:
                    if key[1] in exercises:
                        kept_ids.add(key[0])
                    if is_current:
                        self.store_origin(key, replace(origin, download_path=""), is_pending=key in self._pending_keys)
        for key, reason in reasons.items():
            self._repository.withdraw_result(key, reason)
            del self._stored_origins[key]
        self._warnings += dict.fromkeys(f"{key[0]} is withdrawn: {reason}" for key, reason in reasons.items())
        if kept_ids:
            listing = ", ".join(sorted(kept_ids)[:_MAX_LISTED_STUDENTS]) + ", ..." * (
                len(kept_ids) > _MAX_LISTED_STUDENTS
            )
            self._warnings.append(f"Students kept from an earlier download ({len(kept_ids):,}): {listing}")

    def _is_refreshed(self, path: str, origins: Mapping[ResultKey, Origin]) -> bool:
        """Return whether this run has the download that `origins` came from, rather than a download of late work."""
        unchanged_count = sum(
            (current.entry, current.files_digest) == (origin.entry, origin.files_digest)
            for (student_id, _), origin in origins.items()
            if (current := self._current_origins.get(student_id))
        )
        if path in self._download_paths:
            return 2 * unchanged_count >= len(origins)
        return bool(path) and 2 * unchanged_count > len(origins) and not Path(path).exists()  # it was moved

    def _warn(self, student: Student, predicate: str) -> None:
        message = f"{format_student(student)} {predicate}."
        if message not in self._warnings[-1:]:  # each exercise yields the same message
            self._warnings.append(message)


def _compare_attempts(first: Origin, second: Origin, student: Student) -> int:
    """Return -1 if `first` is older than `second`, 1 if it is newer, and 0 if the LMS gives no order."""

    def list_sort_keys(origin: Origin) -> tuple[str, str, str]:
        match = match_canvas_entry(origin.entry, student) if origin.lms == "canvas" else None
        return origin.submitted, match["attachment_id"].zfill(20) if match else "", origin.download_time

    if first.lms == second.lms:
        for first_key, second_key in zip(list_sort_keys(first), list_sort_keys(second), strict=True):
            if first_key and second_key and first_key != second_key:
                return -1 if first_key < second_key else 1
    return 0
