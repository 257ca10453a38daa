"""Tests that a syntax error names a newer Python only if the code is valid there."""

import sys

import pytest

from grader.submission.compiler import compile_script
from grader.submission.newer_syntax import get_required_version

REQUIRED_VERSIONS = {
    'label = f"{row["name"]}"': (3, 12),
    'label = f"{row["a"]!r:>{sizes["a"]}} {{literal}}"': (3, 12),
    "label = f\"{'\\n'.join(lines)}\"": (3, 12),
    'label = f"{f"{f"{1}"}"}"': (3, 12),
    'label = rf"\\d{row["a"] = }" "more"': (3, 12),
    'label = f"{a  # comment\n    + b}"': (3, 12),
    'label = f"{row["a"] != 1} {row["a"] >= 2}"  # it\'s fine': (3, 12),
    "def first[T: (int, list[str])](items: list[T]) -> T:\n    return items[0]": (3, 12),
    "class Stack[T]:\n    pass": (3, 12),
    "type Pair[T] = tuple[T, T]": (3, 12),
    'template = t"{name}"': (3, 14),
}
INVALID_SOURCES = [
    'label = f"{}"',
    'label = f"{a b}"',
    'label = f"{a"',
    'label = f"a}"',
    'label = f"{a!z}"',
    'label = f"{row["a"]"',
    'label = f"{row["a"]}" +',
    'label = "a "quoted" word"',
    "print 'text'",
    "def first[](items): pass",
    "try:\n    pass\nexcept ValueError, error:\n    pass" if sys.version_info < (3, 14) else "(",
]


def list_required_versions(source):
    return [get_required_version(statement.message) for statement in compile_script("lab", source).skipped]


@pytest.mark.parametrize("source", REQUIRED_VERSIONS)
def test_newer_syntax_names_its_version(source):
    version = REQUIRED_VERSIONS[source]
    assert list_required_versions(source) == (["{}.{}".format(*version)] if version > sys.version_info else [])


@pytest.mark.parametrize("source", INVALID_SOURCES)
def test_invalid_syntax_names_no_version(source):
    assert list_required_versions(source) == [""]
