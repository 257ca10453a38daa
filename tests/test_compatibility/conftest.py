"""Fixtures for the samples that release 0.1.0 wrote. These tests use only the command line and the standard library."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

collect_ignore = ["format_1"]


@pytest.fixture
def samples(tmp_path):
    """A writable copy of `format_1`."""
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "samples")


@pytest.fixture
def gradebook(samples):
    """An output directory that contains only the released database, with its paths set to `samples`."""
    output_directory = samples / "gradebook"  # index.html uses this name as its title
    output_directory.mkdir()
    with closing(sqlite3.connect(output_directory / "gradebook.sqlite")) as database:
        database.executescript((samples / "gradebook.sql").read_text(encoding="utf-8"))
        database.execute("UPDATE settings SET value = replace(value, '@ROOT@', ?)", [samples.as_posix()])
        database.commit()
    return output_directory


@pytest.fixture(scope="session")
def read_results():
    """Read a directory's `results.json` as rows by (student, exercise), limited to `keys` if any are given."""

    def read_rows(directory, keys=()):
        document = json.loads((directory / "results.json").read_bytes())
        assert document["format"] == 1
        return {
            (row["student"], row["exercise"]): {key: row[key] for key in keys or row} for row in document["results"]
        }

    return read_rows
