"""Adapts `multiprocessing` to one process, so that `ThreadPool` and locks work and `Pool` cites the sandbox's rule."""

import sys
import threading
from importlib import import_module

from grader.engine.sandbox.rule_enforcement import create_refusal

_RECURSIVE_MUTEX = 0
_THREAD_STACK_BYTES = 2**21  # stacks count toward the memory limit, and the default is four times as large


class _ThreadSemaphore:
    """The interface of `_multiprocessing.SemLock`, which would create a file in /dev/shm that other processes share."""

    SEM_VALUE_MAX = 2**31 - 1
    name = handle = None

    def __init__(self, kind: int, value: int, maxvalue: int, *_: object) -> None:
        self.kind, self.maxvalue, self._value = kind, maxvalue, value
        self._condition = threading.Condition()
        self._owner_id = self._acquisition_count = 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._condition:
            if not (self.kind == _RECURSIVE_MUTEX and self._is_mine()):
                if not self._condition.wait_for(lambda: self._value > 0, timeout if block else 0):
                    return False
                self._value -= 1
            self._owner_id = threading.get_ident()
            self._acquisition_count += 1
            return True

    def release(self) -> None:
        with self._condition:
            if self.kind == _RECURSIVE_MUTEX and not self._is_mine():
                raise AssertionError("attempt to release recursive lock not owned by thread")
            if self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._acquisition_count -= 1
            if self.kind != _RECURSIVE_MUTEX or not self._acquisition_count:
                self._value += 1
                self._condition.notify()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._acquisition_count

    def _is_mine(self) -> bool:
        return self._acquisition_count > 0 and self._owner_id == threading.get_ident()

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return not self._value


def patch_multiprocessing() -> None:
    threading.stack_size(_THREAD_STACK_BYTES)
    if sys.platform != "win32":  # Windows has anonymous semaphores, and audits each new process
        vars(import_module("_multiprocessing"))["SemLock"] = _ThreadSemaphore
        # The "spawn" start method raises no audit event.
        vars(import_module("_posixsubprocess"))["fork_exec"] = create_refusal("processes")
