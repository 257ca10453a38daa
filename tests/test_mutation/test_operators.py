import ast
import re
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import GraderError
from grader.course.config import BugLabel
from grader.course.declared_bugs import apply_bugs
from grader.course.package_source import join_source_files
from grader.mutation.operators.mutation_generator import DATA_SCIENCE_OPERATORS, OPERATORS, generate_mutations

REPOSITORY_ROOT = Path(__file__).parents[2]
TABLE_ROW_PATTERN = re.compile(r"^\| `([a-z-]+)` \| (\d) \| `(.*?)` \| `(.*?)` \|$", re.MULTILINE)
DOCUMENTED_EXAMPLES = TABLE_ROW_PATTERN.findall((REPOSITORY_ROOT / "docs/operators.md").read_text(encoding="utf-8"))

DATA_SCIENCE_HEADER = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
"""

SAMPLE_SOLUTIONS = {
    "strings": """
def initials(name, separator="."):
    letters = []
    for word in name.strip().split():
        if not word[0].isalpha():
            continue
        letters.append(word[0].upper())
    if not letters:
        return ""
    return separator.join(letters) + separator
""",
    "lists": """
def unique(items):
    seen = set()
    result = []
    for item in items:
        if item not in seen:
            seen.add(item)
            result.append(item)
    if len(result) == len(items):
        return items
    return result
""",
    "iterator": """
def chunks(items, size):
    if size < 1:
        raise ValueError("size must be positive")
    chunk = []
    for item in items:
        chunk.append(item)
        if len(chunk) == size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
""",
    "class": """
LIMIT = 100
class Größe:
    def __init__(self, cents):
        self.cents = min(cents, LIMIT)
    def __add__(self, other):
        return Größe(self.cents + other.cents)
    def __lt__(self, other):
        return self.cents < other.cents
    @property
    def euros(self):
        return self.cents // 100
""",
}


def generate_mutants(source, operator_label=None):
    return [apply_bugs(source, [bug]) for bug in generate_mutations(source) if operator_label in (None, bug.operator)]


def build_module(body, header="import math\nimport numpy as np\n"):
    """Return a module whose function `f` has `body`, which uses the `↵` and `→` notation of docs/operators.md."""
    return f"{header}def f(a, b):\n" + "".join(f"    {line}\n" for line in body.replace("→", "    ").split(" ↵ "))


def assert_mutations_are_valid(source):
    bugs, mutants = generate_mutations(source), generate_mutants(source)
    assert len({bug.label for bug in bugs}) == len({source, *mutants}) - 1 == len(bugs)
    for bug, mutant in zip(bugs, mutants, strict=True):
        compile(mutant.encode(), bug.label, "exec")
        assert msgspec.convert(bug.label, BugLabel)
        assert len(bug.hints) == 3
        assert bug.function in bug.hints[0]


def test_documentation_lists_every_operator():
    documented_operators = [(label, int(difficulty)) for label, difficulty, _, _ in DOCUMENTED_EXAMPLES]
    assert documented_operators == [(operator.label, operator.difficulty) for operator in OPERATORS]


@pytest.mark.parametrize(
    ("operator_label", "solution_body", "mutant_body"),
    [(label, solution_body, mutant_body) for label, _, solution_body, mutant_body in DOCUMENTED_EXAMPLES],
)
def test_operator_generates_documented_example(operator_label, solution_body, mutant_body):
    is_data_science = operator_label in {operator.label for operator in DATA_SCIENCE_OPERATORS}
    options = {"header": DATA_SCIENCE_HEADER} if is_data_science else {}
    mutants = generate_mutants(build_module(solution_body, **options), operator_label)
    assert build_module(mutant_body, **options) in mutants


@pytest.mark.parametrize("source", SAMPLE_SOLUTIONS.values(), ids=SAMPLE_SOLUTIONS)
def test_short_solution_yields_at_least_12_mutations(source):
    assert len(generate_mutations(source)) >= 12
    assert not any("np." in mutant for mutant in generate_mutants(source))
    assert_mutations_are_valid(source)


@pytest.mark.parametrize(
    "solution_path", sorted(REPOSITORY_ROOT.glob("solutions/*/[!t]*.py")), ids=lambda path: path.stem
)
def test_mutations_of_bundled_solution_are_valid(solution_path):
    assert_mutations_are_valid(solution_path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "  # naïve 🙂\n"),
        str.strip,
    ],
)
def test_mutations_are_independent_of_formatting(reformat):
    def dump_mutant_asts(source):
        return [ast.dump(ast.parse(mutant.encode())) for mutant in generate_mutants(source)]

    source = SAMPLE_SOLUTIONS["strings"] + SAMPLE_SOLUTIONS["iterator"]
    assert dump_mutant_asts(reformat(source)) == dump_mutant_asts(source)


def test_mutation_is_minimal_and_numbered_per_function():
    source = "def other(a):\n    return a < 1\ndef Recall(é):\n    return 0 < é < 9  # é < 9\n"
    bug = next(bug for bug in generate_mutations(source) if bug.label == "boundary.recall.2")
    assert (source[bug.start : bug.end], bug.replacement, bug.line, bug.function) == ("<", "<=", 4, "Recall")


def test_docstrings_annotations_messages_and_main_guard_are_not_mutated():
    source = '''
"""Up to 1 + 2."""
import warnings
class Overdrawn(Exception):
    def __str__(self):
        return "short by " + str(self.args[0] - 1)
def f(a: tuple[int, 3 - 1]) -> "x":
    """a"""
    warnings.warn("a" + "b", stacklevel=2)
    message = "bad: " + str(a)
    assert a, "a" + ", "
    raise Overdrawn(message)
if __name__ == "__main__":
    print(f(1 + 2))
'''
    assert generate_mutations(source) == []


@pytest.mark.parametrize(("header", "alias"), [("import numpy\n", "numpy"), ("import numpy as xp\n", "xp")])
def test_numpy_is_resolved_under_any_alias(header, alias):
    source = build_module(f"return {alias}.prod(a)", header)
    assert generate_mutants(source, "numpy-old-name") == [source.replace("prod", "product")]


def test_each_module_of_package_is_mutated_with_its_own_imports():
    body = "def f(a):\n    return float(a)\n"
    files = {"shop/__init__.py": "", "shop/arrays.py": f"import numpy as np\n{body}", "shop/plain.py": body}
    source = join_source_files(files)
    assert generate_mutants(source, "numpy-type-alias") == [source.replace("float", "np.float", 1)]
    bugs = [bug for bug in generate_mutations(source) if bug.operator == "lost-result"]
    assert [(bug.label, bug.line) for bug in bugs] == [("lost-result.f.1", 5), ("lost-result.f.2", 8)]


def test_shadowed_builtin_is_not_mutated():
    assert generate_mutants("def f(min, range):\n    x = min(range(y))\n") == []


def test_removed_numpy_names_are_absent_or_deprecated():
    names = ["float64", "inf", "nan", "prod", "cumprod", "all", "any", "round", "trapezoid", "isin", "vstack"]
    for name in names:
        (mutant,) = generate_mutants(build_module(f"return np.{name}"), "numpy-old-name")
        removed_name = mutant.split("np.")[-1].strip()
        assert not hasattr(np, removed_name) or removed_name in ("trapz", "in1d", "row_stack")


@pytest.mark.parametrize(
    ("solution_body", "mutant_body", "expected"),
    [
        ("return a + b / 2", "return a + 2 / b", False),
        ("return 2 * a * b", "return 3 * a * b", False),
        ("return a / (1 + b)", "return a / (1)", False),
        ("return [x for x in a if x]", "return [x for x in a]", False),
        ("a = abs(a) ↵ return a", "a = a ↵ return a", False),
        ("return a.str.strip()", "return a.str", False),
        ("kept = a.dropna() ↵ return kept", "kept = a ↵ return kept", False),
        ('return a.assign(x=a["x"].fillna(b))', 'return a.assign(x=a["x"])', False),
        ("return a - a.mean()", "return a - a.sum()", False),
        ("return a.dropna().head()", "return a.head()", True),
        ("return g(-a, a)", "return g(a, a)", False),
        ("size, rate = a ↵ return size - 1", "size, rate = a ↵ return rate - 1", False),
        ("low, high = a ↵ return b - low", "low, high = a ↵ return b - high", True),
        ("return a - b", "return b - a", True),
        ("return a - 0.1 * b", "return a + 0.1 * b", True),
        ("return a / (a + b)", "return a / a + b", True),
    ],
)
def test_mutation_is_classified_by_plausibility(solution_body, mutant_body, expected):
    source = build_module(solution_body)
    bugs_by_mutant = {apply_bugs(source, [bug]): bug for bug in generate_mutations(source)}
    assert bugs_by_mutant[build_module(mutant_body)].is_plausible is expected


def test_generate_mutations_rejects_syntax_error():
    with pytest.raises(GraderError, match=r"not valid Python.*line 1"):
        generate_mutations("def f(:")


TEMPLATES = ["{} + {}", "({} - {})", "{} * {}", "({} < {})", "({} and {})", "-{}", "(not({}))", "({} if a else {})"]
TEMPLATES += [
    "max({}, {})",
    "abs({})",
    "a[{}:{}]",
    "a[{}, {}]",
    "np.sum({}, axis=0)",
    "({}).T",
    "({} /\n {})",
    "len({})",
]
TEMPLATES += ["[{} for i in range({}) if b]", "sorted({}, key=lambda i: {})", "({}).copy()", "np.dot({}, {})"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "1", "0.5"]),
    lambda operands: st.builds(str.format, st.sampled_from(TEMPLATES), operands, operands),
    max_leaves=8,
)


TABLE_TEMPLATES = [
    *("({}).dropna()", "({})\n.sort_values({}, ascending=False)", "({}).merge({}, 'left', **b)", "({}).std(*{})"),
    *("({}).loc[({}) > 0, 'x']", "({}).groupby(['x', {}])['y'].transform('sum')", "({}).str.strip()", "a[[{}]]"),
    *("pd.concat([{}, {}],)", "({}).isna()&({})", "b.fit({}, {})", "b.transform(x for x in [{}])", "a.transform(X={})"),
    *("({}).drop(columns=({}))", "({}).nlargest(n={})", "KFold({}, shuffle=True, random_state={})", "({}).values"),
    *("f1_score({}, b.predict({}))", "make_pipeline({},\n{},\n)", "b.predict_proba({})[:, 1]", "({}).shift()"),
]
TABLE_EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "train", "test"]),
    lambda operands: st.builds(str.format, st.sampled_from(TABLE_TEMPLATES), operands, operands),
    max_leaves=5,
)


@given(TABLE_EXPRESSIONS)
def test_mutations_of_arbitrary_table_expression_are_valid(expression):
    body = f"train, test = train_test_split(a) ↵ a = ({expression}) ↵ return a"
    assert_mutations_are_valid(build_module(body, DATA_SCIENCE_HEADER))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@given(EXPRESSIONS)
def test_mutations_of_arbitrary_expression_are_valid(expression):
    assert_mutations_are_valid(build_module(f"return {expression}"))
