"""Which packages a worker may import, and the report of each import, whose time is not the student's."""

import builtins
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any

from grader.engine.worker.module_loader import is_submission_frame
from grader.engine.worker.notebook_runtime import STUBBED_PACKAGES


class ImportPolicy(Collection[str]):
    """The allowed packages. In an in-process run, the suite may import any, and the submission still only these."""

    def __init__(self, allowed_packages: Collection[str]) -> None:
        self.allowed_packages = allowed_packages
        self._is_open = False

    def __contains__(self, package: object) -> bool:
        return package in self.allowed_packages or (self._is_open and package not in STUBBED_PACKAGES)

    def __iter__(self) -> Iterator[str]:
        return iter(self.allowed_packages)

    def __len__(self) -> int:
        return len(self.allowed_packages)

    def open_for_suite(self, check_import: Callable[[str], object]) -> None:
        """`check_import` raises for a package that is not in this policy."""
        if self._is_open:
            return
        original_import = builtins.__import__

        def import_module(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            package = name.partition(".")[0]
            if not level and package not in self.allowed_packages and is_submission_frame(sys._getframe(1)):
                self._is_open = False
                try:
                    check_import(package)
                finally:
                    self._is_open = True
            return original_import(name, globals, locals, fromlist, level)

        self._is_open, builtins.__import__ = True, import_module


class ImportReporter:
    """A meta path finder that finds nothing."""

    def __init__(self, report_import: Callable[[], None]) -> None:
        self._report_import = report_import

    def find_spec(self, *_: object) -> None:
        self._report_import()
