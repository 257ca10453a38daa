"""The migration of a version 1 gradebook."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader.core.errors import GraderError
from grader.gradebook.repository import Gradebook

RELEASED_DUMP = Path(__file__).parents[1] / "test_compatibility/format_1/gradebook.sql"


def run_sql(directory, statement):
    with closing(sqlite3.connect(directory / "gradebook.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def directory(tmp_path):
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as connection:
        connection.executescript(RELEASED_DUMP.read_text(encoding="utf-8"))
    return tmp_path


def test_migration_keeps_every_row_and_matches_new_schema(directory, tmp_path_factory):
    queries = [
        f"SELECT {', '.join(row[1] for row in run_sql(directory, f'PRAGMA table_info({table})'))} FROM {table}"
        for table in ("students", "results", "adjustments", "settings")
    ]
    released_rows = [set(run_sql(directory, query)) for query in queries]
    new_directory = tmp_path_factory.mktemp("new")
    with Gradebook.open(directory) as gradebook, Gradebook.open(new_directory, create=True):
        assert sorted(json.loads(gradebook.get_setting("exercises"))) == ["averages", "inventory"]
    for query, rows in zip(queries, released_rows, strict=True):
        assert rows and rows <= set(run_sql(directory, query))
    assert run_sql(directory, "PRAGMA user_version") == [(2,)]
    columns_query = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY 1, 2"
    assert run_sql(directory, columns_query) == run_sql(new_directory, columns_query)


def test_failed_migration_leaves_version_1_unchanged(directory):
    run_sql(directory, "CREATE TABLE exported_cells (name TEXT)")
    original_content = (directory / "gradebook.sqlite").read_bytes()
    with pytest.raises(GraderError, match="cannot be used"), Gradebook.open(directory):
        pass
    assert (directory / "gradebook.sqlite").read_bytes() == original_content
