"""Recognizes which version of the common handout a submission was made from."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from grader.core.errors import UngradableSubmissionError
from grader.course.exercise import Exercise
from grader.grading.submission_grader import GradingJob
from grader.handout.history import HandoutRecord, add_record, find_versions, read_history
from grader.submission.notebook_reader import read_document

_MISSING_COMMENT_DISTANCE = 10  # how many differing lines a deleted version comment counts as


class HandoutRecognizer:
    def __init__(self, exercise: Exercise) -> None:
        # The author may have edited their own handout since the last build.
        self.records = add_record(read_history(exercise), exercise.handout, exercise.solution)
        self._lines = {record: _count_lines(record.script) for record in self.records}
        self._faulty_lines = {
            record: lines - _count_lines(record.solution or exercise.solution) for record, lines in self._lines.items()
        }

    def attach_handout(self, job: GradingJob, files: Mapping[str, bytes]) -> GradingJob:
        """Return `job` with the handout that `files`, the student's work on this exercise, were made from."""
        record, alternative = self._match_files(files)
        return replace(
            job,
            handout=record.script,
            handout_version=record.version,
            repaired_handout="" if record is self.records[-1] else record.solution,
            alternative_handout=alternative.script if alternative else "",
        )

    def _match_files(self, files: Mapping[str, bytes]) -> tuple[HandoutRecord, HandoutRecord | None]:
        """Return the version that a comment names, or else the one with the most unrepaired lines in `files`.

        The second value is another version that has as much evidence.
        """
        submitted_lines, named_versions = Counter[str](), set[int]()
        for path, content in files.items():
            with suppress(UngradableSubmissionError):
                submitted_lines |= _count_lines("\n".join(cell.text for cell in read_document(path, content).cells))
            named_versions |= find_versions(content.replace(b"\0", b"").decode("latin-1"))

        def count_evidence(record: HandoutRecord) -> int:
            return (self._faulty_lines[record] & submitted_lines).total()

        def rank_record(record: HandoutRecord) -> tuple[int, int, int]:
            lines = self._lines[record]
            distance = (lines - submitted_lines).total() + (submitted_lines - lines).total()
            distance += _MISSING_COMMENT_DISTANCE * bool(find_versions(record.script) - named_versions)
            return count_evidence(record), -distance, record.version

        candidates = [record for record in self.records if record.version in named_versions] or self.records
        best, *others = sorted(candidates, key=rank_record, reverse=True)
        is_untouched = self._lines[best] <= submitted_lines
        is_tied = others and not is_untouched and count_evidence(others[0]) == count_evidence(best)
        return best, others[0] if is_tied else None


def _count_lines(source: str) -> Counter[str]:
    """Count the lines of code in `source`, ignoring whitespace and comment lines."""
    lines = ("".join(line.split()) for line in source.splitlines())
    return Counter(line for line in lines if line and not line.startswith("#"))
