"""The gradebook's SQLite file: opening, migration and the locks on its directory."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from grader.core.errors import GraderError
from grader.core.output_names import DATABASE_FILENAME
from grader.gradebook.schema import FORMAT_VERSION, MIGRATIONS

_BUSY_TIMEOUT_SECONDS = 30

# "command" excludes other commands. "reports" may only render reports, and a command waits for it to finish.
# "adjustments" may only read, and record adjustments; it runs beside both.
Access = Literal["command", "reports", "adjustments"]

_CORRUPTION_REMEDY = (
    "Restore it from a backup, or move it elsewhere and grade again; its adjustments must then be entered again."
)
_PERMISSION_REMEDY = "Make the file and its directory writable, or use another directory."
_REMEDIES_BY_ERROR_CODE = {
    sqlite3.SQLITE_FULL: "Free some space and run the command again. What was saved so far is kept.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space, and run the command again. What was saved is kept.",
    sqlite3.SQLITE_READONLY: _PERMISSION_REMEDY,
    sqlite3.SQLITE_CANTOPEN: _PERMISSION_REMEDY,
    sqlite3.SQLITE_BUSY: "Close the program that has it open, and run the command again.",
}


@contextmanager
def open_database(directory: Path, *, create: bool, access: Access = "command") -> Iterator[sqlite3.Connection]:
    """Lock `directory` for `access` and yield a connection. Writes are committed even if the block raises."""
    path = directory / DATABASE_FILENAME
    if not create and not (path.is_file() and path.stat().st_size):
        raise GraderError(
            f"{directory} holds no {DATABASE_FILENAME}. Give the directory that was passed to `grader grade` as --out."
        )
    try:
        with (
            _lock_directory(directory, access),
            closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS)) as connection,
        ):
            _ensure_schema(connection, path)
            try:
                yield connection
            finally:
                connection.commit()
    except sqlite3.ProgrammingError:  # a bug in Mendlab, which must not be reported as a corrupt file
        raise
    except sqlite3.DatabaseError as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        remedy = _REMEDIES_BY_ERROR_CODE.get(primary_code, _CORRUPTION_REMEDY)
        raise GraderError(f"{path} cannot be used: {error}. {remedy}") from error


@contextmanager
def _lock_directory(directory: Path, access: Access) -> Iterator[None]:
    with ExitStack() as locks:  # the operating system releases them if the process dies
        try:
            if access == "command":
                directory.mkdir(parents=True, exist_ok=True)
                locks.enter_context(FileLock(directory / ".lock", blocking=False))
            if access != "adjustments":
                locks.enter_context(FileLock(directory / ".reports.lock"))
        except Timeout:
            raise GraderError(
                f"Another grader command is using {directory}. Wait for it to finish, or use another directory."
            ) from None
        except OSError as error:
            raise GraderError(
                f"{directory} cannot be written: {error.strerror}. Check its permissions and free space."
            ) from None
        yield


def _ensure_schema(connection: sqlite3.Connection, path: Path) -> None:
    """Migrate an empty or older database in one transaction. Reject a newer format and any other database."""
    (stored_version,) = connection.execute("PRAGMA user_version").fetchone()
    if stored_version > FORMAT_VERSION:
        raise GraderError(
            f"{path} has format {stored_version}, and this Mendlab reads format {FORMAT_VERSION}. Upgrade Mendlab."
        )
    if stored_version <= 0 and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise GraderError(f"{path} is some other program's database. Move it elsewhere, or use another directory.")
    if migration_script := "".join(MIGRATIONS[stored_version:]):
        connection.executescript(f"BEGIN; {migration_script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
