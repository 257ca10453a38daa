import random
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.variants.variable_roles import infer_roles
from grader.variants.watermark import apply_renames, apply_renames_to_hint, generate_renames
from grader.variants.watermark_matcher import WatermarkMatcher

FUNCTIONS = [
    "def mean(xs):\n    total = 0\n    for item in xs:\n        total += item\n    return total / len(xs)\n",
    "def spread(xs):\n    low, high = min(xs), max(xs)\n    width = high - low\n    return width\n",
    "def longest(xs):\n    best = ''\n    for word in xs:\n        best = max(best, word, key=len)\n    return best\n",
    "def evens(xs):\n    result = [number for number in xs if number % 2 == 0]\n    return result\n",
]
SOLUTION = "".join(FUNCTIONS)
LOCAL_VARIABLE_PATTERN = re.compile(r"\b(total|item|low|high|width|best|word|result|number)\b")
# Ways in which a student might rename a variable.
STYLES = ["{}", "{}", "{}s", "my_{}", "cur_{}", "the_{}", "this_{}", "tmp_{}", "current_{}", "{}_val", "{}_tmp", "{}2"]


def rename_like_student(function, rng):
    """Return `function` with variable names that a student might choose when rewriting it."""
    renames = {name: rng.choice(STYLES).format(name) for name in LOCAL_VARIABLE_PATTERN.findall(function)}
    return LOCAL_VARIABLE_PATTERN.sub(lambda match: renames[match[0]], function)


@pytest.mark.parametrize("functions", [FUNCTIONS, FUNCTIONS[:3]])
@pytest.mark.parametrize("seed", range(3))
def test_matcher_flags_exactly_the_10_copies_among_200_students(functions, seed):
    rng, solution = random.Random(seed), "".join(functions)
    watermarks = {f"s{index:03}": generate_renames(solution, seed, index) for index in range(200)}
    submissions, intact_students = {}, []
    for student, renames in watermarks.items():
        rewrite_probability = rng.choice([0, 0, 0.3, 0.7, 1])
        parts = [
            rename_like_student(part, rng) if rng.random() < rewrite_probability else apply_renames(part, renames)
            for part in functions
        ]
        submissions[student] = solution if rng.random() < 0.05 else "".join(parts)
        if submissions[student] == apply_renames(solution, renames):
            intact_students.append(student)
    authors = rng.sample(intact_students, 10)
    author_by_copier = dict(zip(rng.sample(sorted(watermarks.keys() - authors), 10), authors, strict=True))
    submissions |= {
        copier: "%matplotlib inline\ndef (:\n" + submissions[author] for copier, author in author_by_copier.items()
    }

    matcher = WatermarkMatcher(watermarks)
    evidence_by_student = {
        student: evidence
        for student in submissions
        if (evidence := matcher.find_copy_evidence(student, submissions[student]))
    }
    assert evidence_by_student.keys() == author_by_copier.keys()
    assert all(
        f"fingerprint of {author}:" in evidence_by_student[copier] for copier, author in author_by_copier.items()
    )


def test_5000_watermarks_are_unique_and_copy_is_matched():
    watermarks = {f"s{index}": generate_renames(SOLUTION, "spring", index) for index in range(5000)}
    assert len({tuple(renames.values()) for renames in watermarks.values()}) == 5000
    matcher = WatermarkMatcher(watermarks)
    copied_source = apply_renames(SOLUTION, watermarks["s1234"])
    assert "of s1234: it has" in matcher.find_copy_evidence("s7", copied_source)
    assert matcher.find_copy_evidence("s1234", copied_source) == ""


def test_student_who_changes_one_group_of_names_is_not_flagged():
    solution = "def f(a):\n    hits, misses = len(a), len(a)\n    return hits, misses\n" + "".join(FUNCTIONS[:1])
    watermarks = {f"s{index}": generate_renames(solution, 0, index) for index in range(200)}
    matcher = WatermarkMatcher(watermarks)
    for student, renames in watermarks.items():
        source = apply_renames(solution, renames | {"hits": "n_hits", "misses": "n_misses"})
        assert matcher.find_copy_evidence(student, source) == ""


def test_related_variables_share_a_pattern():
    solution = "def f(a):\n    hits, misses = len(a), len(a)\n    return hits, misses\n" + SOLUTION
    for index in range(10):
        renames = generate_renames(solution, 0, index)
        assert renames["hits"] in ("n_hits", "num_hits", "count_hits", "hits_count", "hits_cnt")
        assert renames["misses"] == renames["hits"].replace("hits", "misses")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("x = int(np.sum(np.asarray(a) == 1))", "count"),
        ("x = 0; x += 1", "count"),
        ("x = 0; x += a", "number"),
        ("x = len(a) / 2", "number"),
        ("x = np.zeros(3).mean(axis=0)", "array"),
        ("x = ~np.isnan(a)", "mask"),
        ("x = a[a['k'] > 0].dropna()", "table"),
        ("x = a.groupby('k')['v'].mean()", "series"),
        ("x = [v for v in a]", "list"),
        ("x = a + 1", "unknown"),
        ("x = []; x = len(a)", "unknown"),
    ],
)
def test_role_is_inferred_from_assignments(statements, expected):
    assert infer_roles(f"import numpy as np, pandas\ndef f(a):\n    {statements}")["x"] == expected


def test_top_level_variables_are_renamed_unless_something_else_refers_to_them():
    cells = [f"{name} = [1]" for name in ("rows", "cols", "cells", "answer", "described", "queried", "shared")]
    source = "\n\n".join([*cells, "# Look at `described`.", "t.query('a in @queried')", "def f(): return shared"])
    assert generate_renames(source, 0, 0, frozenset({"answer"})).keys() == {"rows", "cols", "cells"}


def test_solution_with_too_few_variables_yields_no_copy_evidence():
    watermarks = {student: generate_renames(FUNCTIONS[0], 0, index) for index, student in enumerate("ab")}
    assert watermarks == {"a": {}, "b": {}}
    assert WatermarkMatcher(watermarks).find_copy_evidence("a", "def f(a): ...") == ""


def test_renames_are_determined_by_seed():
    assert generate_renames(SOLUTION, 1, 5) == generate_renames(SOLUTION, "1", 5) != generate_renames(SOLUTION, 2, 5)


@pytest.mark.parametrize(
    "template",
    [
        "def f():\n    § = 'é'; return g('é', §, x=§).x, 'x'",
        "def f():\r\n    § = 1\r\n    return lambda: [§ for _ in range(§)]\r\n",
        "def f(a):\n    return {§: 1 for § in a}",
        "def f():\n    § = 1\n    return f'é x {§!r:>{§}} {a.x} {d[\"x\"]}' 'x'",
        "def f():\n    § = 1\n    return f'''x\n{§}\n'''",
        "def f():\n    § = 1  # `§` is the x axis; § + 1 too\n    return §",
        "class A:\n    def f(self):\n        if § := 1:\n            self.x = §\ndef g(x):\n    x = x + 1",
        "def f():\n    x = 1\n    return f'{x=}'",
        "def f():\n    x = 1\n    return locals()",
        "def f():\n    global x\n    x = 1",
        "def f():\n    x = 1\n    def g():\n        nonlocal x\n        x += 1",
        "def f():\n    x = 1\n    return (lambda x: x)(x=x)",
        "def f():\n    x = 1\n    class A:\n        x = 2",
        "def f():\n    x = 1\n    import x",
        "from m import *\ndef f():\n    return [x for x in x]",
        "def f():\n    x = the_x = 1",
        "def f():\n    x = 1\n    print x",
    ],
)
def test_apply_renames_changes_only_safe_occurrences(template):
    """`§` denotes an occurrence of `x` that must be renamed. A literal `x` must stay unchanged."""
    assert apply_renames(template.replace("§", "x"), {"x": "the_x"}) == template.replace("§", "the_x")


@given(st.text(max_size=5), st.integers(0, 10**6))
def test_apply_renames_preserves_behavior(seed, index):
    namespace = {}
    exec(apply_renames(SOLUTION, generate_renames(SOLUTION, seed, index)), namespace)
    results = (
        namespace["mean"]([1, 3]),
        namespace["spread"]([1, 4]),
        namespace["longest"](["a", "bc"]),
        namespace["evens"]([1, 2]),
    )
    assert results == (2, 3, "bc", [2])


def test_hint_renames_only_variables_of_its_function():
    source, hint = SOLUTION + "def show(total): ...", "The total is in `total / g(total=a.total)`."
    renames = {"total": "our_total"}
    assert apply_renames_to_hint(hint, "mean", source, renames) == "The total is in `our_total / g(total=a.total)`."
    assert apply_renames_to_hint(hint, "show", source, renames) == hint


def test_watermark_and_removed_names_do_not_import_libcst():
    code = "import sys, grader.variants.watermark, grader.mutation.removed_name_scanner; print('libcst' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
