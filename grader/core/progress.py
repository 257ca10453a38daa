"""Progress lines and time budgets for commands that may run for minutes."""

import math
import sys
import threading
import time
from dataclasses import dataclass
from typing import Self

_FIRST_LINE_SECONDS = 3
_LINE_INTERVAL_SECONDS = 10


@dataclass(frozen=True)
class Deadline:
    """The end of a time budget. It can be sent to a pool worker."""

    budget_seconds: float = math.inf
    end_time: float = math.inf

    @classmethod
    def from_budget(cls, budget_seconds: float) -> Self:
        """A budget of 0 is unlimited."""
        return cls(budget_seconds, time.time() + budget_seconds) if budget_seconds else cls()

    @property
    def has_passed(self) -> bool:
        return time.time() >= self.end_time


class Progress:
    """While it is entered, it prints the current stage to standard error at intervals. A quick command prints none."""

    def __init__(self) -> None:
        self._stage, self._done_count, self._total_count = "Starting", 0, 0
        self._is_finished = threading.Event()
        self._thread = threading.Thread(target=self._print_lines, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_finished.set()
        self._thread.join()

    def start_stage(self, description: str, total_count: int = 0) -> None:
        self._stage, self._done_count, self._total_count = description, 0, total_count

    def advance(self, count: int = 1) -> None:
        self._done_count += count

    def _print_lines(self) -> None:
        start_time, interval_seconds = time.monotonic(), _FIRST_LINE_SECONDS
        while not self._is_finished.wait(interval_seconds):
            counts = f": {self._done_count} of {self._total_count}" if self._total_count else ""
            print(f"[{time.monotonic() - start_time:.0f} s] {self._stage}{counts}", file=sys.stderr, flush=True)
            interval_seconds = _LINE_INTERVAL_SECONDS
