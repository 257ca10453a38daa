"""Keeps the reports in step with the page's changes.

The work runs in a subprocess, whose entry point is this module, so that it never delays a request.
"""

import subprocess
import sys
import threading
from pathlib import Path

from grader.core.errors import GraderError

_IDLE_SECONDS = 3


class ReportUpdater:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def schedule_update(self) -> None:
        """Render the stale reports once no change has been made for `_IDLE_SECONDS`."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self._update_reports)
            self._timer.daemon = True
            self._timer.start()

    def flush_update(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._update_reports()

    def regrade_class(self) -> str:
        """Regrade what a choice of file has changed. Return the error message, or an empty string."""
        return self._run_subprocess("regrade")

    def _update_reports(self) -> None:
        if error_message := self._run_subprocess("render"):
            print(f"The marks are saved, but the reports are out of date. {error_message}", file=sys.stderr)

    def _run_subprocess(self, action: str) -> str:
        command = [sys.executable, "-P", "-m", __name__, action, str(self._directory)]
        process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        return (process.stderr.strip() or f"It exited with status {process.returncode}.") if process.returncode else ""


def _run_action(action: str, directory: Path) -> None:
    if action == "regrade":
        from grader.grading.pipeline import regrade_class

        regrade_class(directory)
    else:
        from grader.gradebook.repository import Gradebook
        from grader.reports.writer import ReportWriter

        with Gradebook.open(directory, access="reports") as gradebook:
            ReportWriter(gradebook).write_stale_reports()


if __name__ == "__main__":
    try:
        _run_action(sys.argv[1], Path(sys.argv[2]))
    except (GraderError, OSError) as error:
        sys.exit(str(error))
