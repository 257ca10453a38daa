"""The gradebook's tables, as one SQL script per format version. A new database runs all of the scripts."""

_VERSION_1 = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE students (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, aliases TEXT NOT NULL,
    page TEXT NOT NULL, folded_page TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL DEFAULT ''
);
CREATE TABLE results (
    student TEXT NOT NULL, exercise TEXT NOT NULL, digest TEXT NOT NULL, work TEXT NOT NULL, version TEXT NOT NULL,
    receipt TEXT NOT NULL, summary TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (student, exercise)
);
CREATE TABLE adjustments (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, student TEXT NOT NULL, exercise TEXT NOT NULL, value TEXT NOT NULL,
    reason TEXT NOT NULL, work TEXT NOT NULL, made TEXT NOT NULL, undone TEXT NOT NULL DEFAULT ''
);
"""

_VERSION_2 = """
ALTER TABLE adjustments ADD COLUMN task TEXT NOT NULL DEFAULT '';
ALTER TABLE adjustments ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE adjustments ADD COLUMN undone_by TEXT NOT NULL DEFAULT '';
ALTER TABLE adjustments ADD COLUMN items TEXT NOT NULL DEFAULT '';
CREATE INDEX adjustments_by_student ON adjustments (student);
CREATE TABLE requests (number INTEGER PRIMARY KEY, options TEXT NOT NULL UNIQUE);
CREATE TABLE origins (
    student TEXT NOT NULL, exercise TEXT NOT NULL, origin TEXT NOT NULL, pending INTEGER NOT NULL,
    PRIMARY KEY (student, exercise)
);
CREATE TABLE withdrawn (
    student TEXT NOT NULL, exercise TEXT NOT NULL, reason TEXT NOT NULL, result TEXT NOT NULL,
    PRIMARY KEY (student, exercise)
);
CREATE TABLE exported_files (digest TEXT PRIMARY KEY);
CREATE TABLE exported_cells (
    student TEXT NOT NULL, modified TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (student, modified)
);
INSERT INTO origins SELECT student, exercise, receipt, 0 FROM results WHERE json_extract(receipt, '$.entry') != '';
INSERT INTO settings
    SELECT 'exercises', json_extract(value, '$.exercises') FROM settings
    WHERE key = 'request' AND json_extract(value, '$.exercises') IS NOT NULL;
"""

MIGRATIONS = (_VERSION_1, _VERSION_2)
FORMAT_VERSION = len(MIGRATIONS)
