"""Describes how a process ended."""

import signal
from contextlib import suppress


def format_exit_code(exit_code: int) -> str:
    """Return "status 3" or "signal 11 (SIGSEGV)". As in `subprocess`, a negative `exit_code` is a signal."""
    if exit_code >= 0:
        return f"status {exit_code}"
    with suppress(ValueError):
        return f"signal {-exit_code} ({signal.Signals(-exit_code).name})"
    return f"signal {-exit_code}"
