"""Compilation of a submission into a `Program`, with one code object per top-level statement."""

import __future__

import ast
import marshal
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from grader.core.errors import UngradableSubmissionError
from grader.core.models import Cell, SkippedStatement, SourceLocation
from grader.core.source_analysis import find_imports, get_bound_names
from grader.course.package_source import get_module_name, split_source_files
from grader.submission.notebook_reader import SourceDocument
from grader.submission.parser import PARSE_ERRORS, get_location, parse_cell, parse_with_recovery

MAX_STATEMENTS = 5000


@dataclass(frozen=True)
class CompiledStatement:
    module: str
    cell_index: int  # index into `Program.cells`
    node: ast.stmt
    code: bytes  # marshaled code object


@dataclass(frozen=True)
class Program:
    name: str
    cells: tuple[Cell, ...]
    statements: tuple[CompiledStatement, ...]
    skipped: tuple[SkippedStatement, ...]  # statements that failed to parse or compile
    markdown_cells: tuple[Cell, ...] = ()
    data_files: Mapping[str, bytes] = field(default_factory=dict)  # the student's non-code files, by relative path

    def get_location(self, cell_index: int, line_number: int) -> SourceLocation | None:
        return get_location(self.cells[cell_index], line_number) if 0 <= cell_index < len(self.cells) else None

    def locate_definition(self, name: str) -> SourceLocation | None:
        """Return the location of the last definition of `name`, which is a function or a `Class.method`."""
        top_level_name, _, member_name = name.partition(".")
        for statement in reversed(self.statements):
            node = statement.node
            if top_level_name in get_bound_names(node):
                members = [child for child in getattr(node, "body", ()) if member_name in get_bound_names(child)]
                definition = members[-1] if members else node
                return self.get_location(statement.cell_index, definition.lineno)
        return None

    @cached_property
    def defined_names(self) -> set[str]:
        """The names bound at the top level, including those of skipped statements."""
        compiled_names = {name for statement in self.statements for name in get_bound_names(statement.node)}
        skipped_names = {name for statement in self.skipped for name in statement.defines}
        return compiled_names | skipped_names

    @cached_property
    def imported_modules(self) -> set[str]:
        """The dotted names of the modules imported anywhere in the program."""
        return _list_imported_modules(statement.node for statement in self.statements)

    @cached_property
    def normalized_ast(self) -> tuple[object, ...]:
        """A key that is equal for programs that differ only in comments, formatting and cell boundaries."""
        nodes = (statement.node for statement in self.statements if not _is_bare_constant(statement.node))
        skipped_lines = (statement.place.text for statement in self.skipped)
        return *map(_dump_node, nodes), *skipped_lines


def compile_script(name: str, source: str) -> Program:
    """Compile a solution or a handout, which may be the joined files of a package."""
    files = split_source_files(name, source)
    return compile_program(
        name, {get_module_name(path): SourceDocument((Cell(path, 0, text),)) for path, text in files.items()}
    )


def compile_program(
    name: str, modules: Mapping[str, SourceDocument], data_files: Mapping[str, bytes] | None = None
) -> Program:
    """Compile `modules`, which maps import names to documents. `name` is the module under test."""
    cells: list[Cell] = []
    statements: list[CompiledStatement] = []
    skipped: list[SkippedStatement] = []
    with warnings.catch_warnings(action="ignore"):
        for module, document in modules.items():
            flags = 0
            for cell in filter(_has_student_code, document.cells):
                cell_index = len(cells)
                try:
                    nodes, cell_skipped = parse_cell(cell)
                    compiled, flags = _compile_statements(nodes, module, cell_index, flags)
                except PARSE_ERRORS:  # such as a `return` outside a function, which only the compiler detects
                    nodes, cell_skipped = parse_with_recovery(cell)
                    compiled, flags = _compile_with_recovery(nodes, module, cell_index, flags, cell, cell_skipped)
                cells.append(cell)
                statements += compiled
                skipped += cell_skipped
                if len(statements) + len(skipped) > MAX_STATEMENTS:
                    raise UngradableSubmissionError(
                        "unreadable", f"{cell.file} has over {MAX_STATEMENTS:,} top-level statements."
                    )
    markdown_cells = modules[name].markdown_cells
    return Program(name, tuple(cells), tuple(statements), tuple(skipped), markdown_cells, data_files or {})


def _list_imported_modules(statements: Iterable[ast.stmt]) -> set[str]:
    """Return the dotted names that are imported. In `from a import b`, both `a` and `a.b` may be modules."""
    imports = list(find_imports(statements))
    return {imported.module for imported in imports} | {imported.target for imported in imports if imported.member}


def _compile_statements(
    nodes: Iterable[ast.stmt], module: str, cell_index: int, flags: int
) -> tuple[list[CompiledStatement], int]:
    """Compile each node separately, and return the statements and the updated compiler `flags`.

    The flags carry `from __future__ import annotations` over to the module's later statements.
    """
    statements = []
    for node in _iter_student_statements(nodes):
        code = compile(ast.Module([node], []), f"<cell {cell_index}>", "exec", flags, dont_inherit=True)
        flags |= code.co_flags & __future__.annotations.compiler_flag
        statements.append(CompiledStatement(module, cell_index, node, marshal.dumps(code)))
    return statements, flags


def _compile_with_recovery(
    nodes: list[ast.stmt], module: str, cell_index: int, flags: int, cell: Cell, skipped: list[SkippedStatement]
) -> tuple[list[CompiledStatement], int]:
    """Compile like `_compile_statements`, but append each node that fails to `skipped` instead of raising."""
    statements = []
    for node in nodes:
        try:
            compiled, flags = _compile_statements([node], module, cell_index, flags)
            statements += compiled
        except PARSE_ERRORS:
            location = get_location(cell, node.lineno)
            bound_names = get_bound_names(node)
            skipped.append(SkippedStatement(location, "SyntaxError", "this is too deeply nested", bound_names))
    return statements, flags


def _iter_student_statements(nodes: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield `nodes` without the grader's statements, and with `import a, b` split into two imports."""
    for node in nodes:
        if isinstance(node, ast.Import) and len(node.names) > 1:  # one missing package must not fail the other imports
            yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
        elif not _is_grader_statement(node):
            yield node


def _is_grader_statement(node: ast.stmt) -> bool:
    """Return whether `node` imports or calls `grader`, as a handout notebook's setup and check cells do."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("grader")))):
            return True
        case ast.Import() | ast.ImportFrom() | ast.Try():
            return any(imported.module == "grader" for imported in find_imports([node]))
    return False


def _has_student_code(cell: Cell) -> bool:
    """Return False only for a notebook cell that consists entirely of the grader's statements."""
    if "grader" not in cell.text or not cell.number:
        return True
    nodes, skipped = parse_cell(cell)
    return bool(skipped) or not all(map(_is_grader_statement, nodes))


def _is_bare_constant(node: ast.stmt) -> bool:
    """Return whether `node` is a literal used as a statement, such as a module docstring."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _dump_node(node: ast.stmt) -> str:
    try:
        return ast.dump(node)
    except PARSE_ERRORS:  # too deeply nested to dump, so treat it as different from every other node
        return str(id(node))
