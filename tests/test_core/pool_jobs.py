"""Job functions for the process pool's tests, in a module that a pool worker can import."""

import os
from pathlib import Path

from grader.core.errors import GraderError


class LoggedResource:
    def __init__(self, log_path, name):
        self._log_path, self._name = Path(log_path), name
        self._append_event("open")

    def close(self):
        self._append_event("close")

    def _append_event(self, event):
        with self._log_path.open("a") as log:
            log.write(f"{event} {self._name}\n")


def square_number(context, number):
    if number == "exit":
        os._exit(7)
    if number == "refuse":
        raise GraderError("refused")
    return number**2


def use_resource(context, job):
    context.get_resource(LoggedResource, *job)


def create_temporary_directory(context, job):
    return os.getpid(), context.temporary_directory
