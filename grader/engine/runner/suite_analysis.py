"""Reads a suite's source and that of its helper modules, to learn what running it in isolation could hide."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.core.names import parse_names
from grader.core.source_analysis import find_imports

# A test is simple if it uses only these modules, and none of the names below.
_SIMPLE_MODULES = parse_names("""
    __future__ bisect cmath collections copy csv dataclasses datetime decimal fractions functools hashlib heapq io
    itertools json math numbers numpy operator pandas pathlib pytest random re reference scipy sklearn statistics
    string textwrap typing unittest
""")
# Built-in functions and fixtures that patch, inspect or capture.
_INSPECTING_NAMES = parse_names("""
    __builtins__ __import__ callable compile delattr dir eval exec getattr globals hasattr id locals memoryview
    setattr vars capfd caplog capsys monkeypatch recwarn
""")
# The members of _SIMPLE_MODULES and of their classes that do so, or that set global state.
_INSPECTING_MEMBERS = parse_names("""
    mock MonkeyPatch getfixturevalue usefixtures warns deprecated_call filterwarnings assertIs assertIsNot assertLogs
    assertNoLogs assertWarns assertWarnsRegex assert_warns assert_no_warnings is_ is_not shares_memory
    may_share_memory base flags strides ctypes set_printoptions printoptions seterrcall options set_option
    option_context set_config config_context getcontext setcontext localcontext now today __cause__ __context__
    __dict__ __file__ __notes__ __traceback__ traceback get_state getstate geterr get_option get_printoptions
    get_config cwd home
""")
_ALL_TESTS = ""
_SEEDING_MEMBERS = frozenset({"seed", "setstate", "set_state"})
_WIDE_SETUP_NAMES = frozenset({"setUpClass", "setUpModule", "setup_class", "setup_module"})


@dataclass
class SuiteAnalysis:
    # The tests that may do more than call the submission and read values. _ALL_TESTS stands for code outside any test.
    inspecting_tests: set[str] = field(default_factory=set)
    seeds_global_generators: bool = False
    has_wide_fixtures: bool = False  # they outlive one test
    runs_program: bool = False
    source_paths: list[Path] = field(default_factory=list)
    library_modules: set[str] = field(default_factory=set)  # the imported modules that are not part of the course

    def is_simple_test(self, name: str) -> bool:
        return self.inspecting_tests.isdisjoint((name, _ALL_TESTS))


def analyze_suite(paths: Sequence[Path], module_name: str, import_directories: Sequence[Path]) -> SuiteAnalysis:
    """Analyze the files at `paths`, and each module in `import_directories` that they import."""
    analysis = SuiteAnalysis(source_paths=list(paths))
    for path in analysis.source_paths:  # it grows
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):  # collecting the suite reports it
            continue
        complex_names, imported_names = set(_INSPECTING_NAMES), set()
        for imported in find_imports(tree.body):
            imported_names.add(imported.bound_name)
            if imported.package == module_name and not imported.is_relative:
                continue
            dotted_name = f"{imported.module}.{imported.member}".strip(".")
            directories = [path.parent] if imported.is_relative else import_directories
            helper_paths = list(_find_helper_files(dotted_name, directories))
            analysis.source_paths += [helper for helper in helper_paths if helper not in analysis.source_paths]
            if not helper_paths and not imported.is_relative:
                analysis.library_modules |= {imported.module, dotted_name}
                if imported.package not in _SIMPLE_MODULES or not _INSPECTING_MEMBERS.isdisjoint(
                    dotted_name.split(".")
                ):
                    complex_names.add(imported.bound_name)
        if "*" in complex_names:
            analysis.inspecting_tests.add(_ALL_TESTS)
        for test_name, statement in _iter_statements(tree.body):
            for node in ast.walk(statement):
                if type(node) is not ast.Constant:
                    _analyze_node(node, test_name, analysis, complex_names, imported_names)
    return analysis


def _iter_statements(statements: Sequence[ast.stmt]) -> Iterator[tuple[str, ast.AST]]:
    """Yield each statement with the name of the test that it defines, or else with _ALL_TESTS."""
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            yield from ((_ALL_TESTS, node) for node in (*statement.bases, *statement.decorator_list))
            yield from _iter_statements(statement.body)
        elif isinstance(statement, ast.FunctionDef) and statement.name.startswith("test"):
            is_fixture = any("fixture" in ast.unparse(decorator) for decorator in statement.decorator_list)
            yield _ALL_TESTS if is_fixture else statement.name, statement
        else:
            yield _ALL_TESTS, statement


def _analyze_node(
    node: ast.AST, test_name: str, analysis: SuiteAnalysis, complex_names: set[str], imported_names: set[str]
) -> None:
    is_inspecting = False
    match node:
        case ast.Name(name) | ast.arg(name):
            is_inspecting = name in complex_names
            analysis.runs_program |= name == "run_program"
            analysis.seeds_global_generators |= name in _SEEDING_MEMBERS and name in imported_names
        case ast.Attribute(owner, name, context):
            while isinstance(owner, ast.Attribute):
                owner = owner.value
            if not isinstance(context, ast.Load) and isinstance(owner, ast.Name) and owner.id in imported_names:
                analysis.inspecting_tests.add(_ALL_TESTS)  # a patch that nothing undoes
            is_inspecting = name in _INSPECTING_MEMBERS
            analysis.seeds_global_generators |= name in _SEEDING_MEMBERS
        case ast.Compare(left, operators, operands):
            is_inspecting = any(
                isinstance(operator, ast.Is | ast.IsNot) and not isinstance(operand, ast.Constant)
                for operator, operand in zip(operators, operands, strict=True)
            ) and not ast.unparse(left).startswith("type(")
        case ast.keyword("scope"):
            analysis.has_wide_fixtures = True
        case ast.FunctionDef(name):
            analysis.has_wide_fixtures |= name in _WIDE_SETUP_NAMES
    if is_inspecting:
        analysis.inspecting_tests.add(test_name)


def _find_helper_files(dotted_name: str, directories: Sequence[Path]) -> Iterator[Path]:
    """Yield the files that importing `dotted_name` from `directories` would run."""
    components = dotted_name.split(".")
    for directory in directories:
        for length in range(1, len(components) + 1):
            path = directory.joinpath(*components[:length])
            yield from filter(Path.is_file, (path / "__init__.py", path.with_name(f"{path.name}.py")))
