"""What the open pages poll for: whether the gradebook has changed, and which answers other markers have open."""

import sqlite3
import threading
import time
from pathlib import Path

from grader.core.output_names import DATABASE_FILENAME

_PRESENCE_SECONDS = 15


class ChangeDetector:
    def __init__(self, directory: Path) -> None:
        self._connection = sqlite3.connect(directory / DATABASE_FILENAME, timeout=30, check_same_thread=False)
        self._lock = threading.Lock()

    def get_data_version(self) -> int:
        """Return a number that changes whenever any other connection commits."""
        with self._lock:
            return int(self._connection.execute("PRAGMA data_version").fetchone()[0])


class Presence:
    """The answer that each browser tab showed last."""

    def __init__(self) -> None:
        self._visits: dict[str, tuple[str, object, float]] = {}  # (author, answer, time) by tab
        self._lock = threading.Lock()

    def record_visit(self, tab: str, author: str, answer: object) -> list[str]:
        """Record that `author` has `answer` open in `tab`, and return the other markers who have it open."""
        now = time.monotonic()
        with self._lock:
            self._visits = {key: visit for key, visit in self._visits.items() if now - visit[2] < _PRESENCE_SECONDS}
            self._visits[tab] = author, answer, now
            return sorted({name for name, other, _ in self._visits.values() if other == answer and name != author})
