"""The shared scanners for definitions and imports."""

import ast
import keyword

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.source_analysis import find_imports, parse_definitions, scan_definitions, scan_top_level_names
from tests.builders import make_notebook

names = st.from_regex(r"[a-z_é][a-z0-9_]{0,5}", fullmatch=True).filter(lambda name: not keyword.iskeyword(name))
TEMPLATES = ("def {}():\n    def inner(): pass", "async def {}(): pass", "class {}:\n    def method(self): pass")


@given(st.lists(st.tuples(st.sampled_from(TEMPLATES), names), max_size=5))
def test_scanner_agrees_with_parser_on_scripts_and_notebooks(definitions):
    cells = [template.format(name) for template, name in definitions]
    source = "\n".join(cells)
    expected = {name for _, name in definitions}
    assert {name for name in parse_definitions(source) if "." not in name} == expected
    assert scan_top_level_names(source.encode()) == expected
    assert scan_top_level_names(make_notebook(*cells).replace("\\u00e9", "é").encode()) == expected


def test_parse_definitions_qualifies_methods_and_skips_nested_functions():
    source = "class A:\n    class B:\n        def f(self):\n            def g(): pass\ndef h(): pass"
    assert list(parse_definitions(source)) == ["A", "A.B", "A.B.f", "h"]


def test_scan_definitions_reads_code_with_syntax_errors():
    text = "def first(x:\n    print 'x'\n  class labels are\n# def commented():"
    assert list(scan_definitions(text)) == [("first", 0, 0, True), ("labels", 27, 2, False)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os.path", ("os", "os", "os")),
        ("import os.path as p", ("os", "p", "os.path")),
        ("from os.path import join", ("os", "join", "os.path.join")),
        ("from . import helper as h", ("", "h", ".helper")),
        ("def f():\n    try: pass\n    except Exception:\n        import json", ("json", "json", "json")),
        ("match 1:\n    case 1:\n        import json", ("json", "json", "json")),
    ],
)
def test_find_imports_gives_package_bound_name_and_target(source, expected):
    [imported] = find_imports(ast.parse(source).body)
    assert (imported.package, imported.bound_name, imported.target) == expected
