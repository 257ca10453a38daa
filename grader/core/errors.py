"""Exceptions whose messages are shown to users."""

from typing import Literal

UngradableStatus = Literal["missing", "unreadable", "needs-review"]


class GraderError(Exception):
    """Stops the command. The message names the file, the cause and the remedy."""


class MachineFaultError(GraderError):
    """The machine could not supply what the sandbox promises, so the results of the affected tests mean nothing."""


class UngradableSubmissionError(Exception):
    """One submission cannot be graded. Grading continues with the other submissions."""

    def __init__(self, status: UngradableStatus, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason
