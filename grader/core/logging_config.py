"""Configures the log that `--verbose` writes to standard error."""

import logging

from grader.core.control_characters import escape_control_characters

_LOG_FORMAT = "%(asctime)s.%(msecs)03d [%(process)d] %(name)s: %(message)s"


class _EscapingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Messages contain student ids and file names. Indenting continuation lines keeps them from forging a record.
        return escape_control_characters(super().format(record)).replace("\n", "\n    ")


def configure_logging(*, verbose: bool) -> None:
    """Configure the `grader` logger of this process, replacing any earlier configuration."""
    handler = logging.StreamHandler()
    handler.setFormatter(_EscapingFormatter(_LOG_FORMAT, "%H:%M:%S"))
    logger = logging.getLogger("grader")
    logger.handlers = [handler]
    logger.setLevel(logging.DEBUG if verbose else logging.WARNING)
    logger.propagate = False  # a suite may attach its own handlers to the root logger
