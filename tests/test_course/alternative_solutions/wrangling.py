"""A right answer with lists and the standard library."""

import csv
from math import isnan, nan
from pathlib import Path
from statistics import fmean


def columns(table):
    return list(zip(*table, strict=True))


def load_table(path):
    _, *rows = csv.reader(Path(path).read_text(encoding="utf-8").splitlines())
    return [[float(cell) if cell else nan for cell in row] for row in rows]


def fill_missing(table):
    means = [fmean(value for value in column if not isnan(value)) for column in columns(table)]
    return [[means[j] if isnan(value) else value for j, value in enumerate(row)] for row in table]


def split_label(table, column):
    rows = [list(row) for row in table]
    return rows, [row.pop(column) for row in rows]


def shuffle_rows(table, rng):
    return sorted(table, key=lambda _: rng.random())


def hold_out(table, test_share):
    train, test = list(table), []
    for _ in range(int(len(table) * test_share + 0.5)):
        test.insert(0, train.pop())
    return train, test


def centre(table):
    return columns([[value - fmean(column) for value in column] for column in columns(table)])


def scale_min_max(train, test):
    ranges = [(min(column), max(column) - min(column) or 1) for column in columns(train)]
    return [
        [[(value - low) / span for value, (low, span) in zip(row, ranges, strict=True)] for row in rows]
        for rows in (train, test)
    ]
