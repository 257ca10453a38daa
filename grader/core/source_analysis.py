"""Finds definitions, imports and offsets in Python source.

`find_*` functions take parsed statements. `scan_*` functions take text, which may have syntax errors.
"""

import ast
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_DEFINITION_LINE = re.compile(r"^([ \t]*+)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)([(:]?)", re.MULTILINE)
_BLOCK_FIELDS = ("body", "handlers", "orelse", "finalbody", "cases")


class ScannedDefinition(NamedTuple):
    name: str
    offset: int  # of the start of its line
    indent_width: int
    has_delimiter: bool  # `(` or `:` follows the name, which prose that starts with "class" lacks


class Import(NamedTuple):
    """One imported name: `import module as alias`, or `from module import member as alias`."""

    module: str  # without the leading dots of a relative import
    member: str
    alias: str
    is_relative: bool = False

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def bound_name(self) -> str:
        return self.alias or self.member or self.package

    @property
    def target(self) -> str:
        """The dotted name of the object that `bound_name` refers to."""
        if self.member:
            return f"{self.module}.{self.member}"
        return self.module if self.alias else self.package


class SourceOffsets:
    """Converts the line numbers and UTF-8 columns of `ast` nodes to character offsets."""

    def __init__(self, text: str) -> None:
        self.text = text
        line_ends = (line_break.end() for line_break in re.finditer(r"\r\n?|\n", text))
        self.line_starts = [int(text.startswith("\ufeff")), *line_ends]

    def get_span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        start = self._get_offset(node.lineno, node.col_offset)
        return start, self._get_offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _get_offset(self, line_number: int, column: int) -> int:
        start = self.line_starts[line_number - 1]
        return start + len(self.text[start : start + column].encode()[:column].decode())


def find_definitions(statements: Iterable[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Definition]]:
    """Yield each function, class and method with its dotted name. Function bodies are not searched."""
    for node in statements:
        if isinstance(node, Definition):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from find_definitions(node.body, f"{prefix}{node.name}.")


def parse_definitions(source: str) -> dict[str, Definition]:
    """Return the last definition of each dotted name in `source`. Raises SyntaxError."""
    return dict(find_definitions(ast.parse(source).body))


def get_bound_names(statement: ast.stmt) -> tuple[str, ...]:
    """Return the names that a definition or a simple assignment binds."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)):
            return (name,)
        case ast.Assign(targets):
            return tuple(target.id for target in targets if isinstance(target, ast.Name))
    return ()


def find_changed_names(statement: ast.AST, *, assigned_only: bool = False) -> list[str]:
    """Return the variables of its own scope that `statement` assigns, and those that it may modify in place.

    A modification is an assignment to an item or an attribute, or a method call whose result is discarded.
    """
    names: list[str] = []
    pending = [statement]
    while pending:
        node = pending.pop()
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.append(name)
                continue
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                continue
            case ast.Name(name, ast.Store() | ast.Del()):
                names.append(name)
            case (
                ast.Subscript(owner, ctx=ast.Store() | ast.Del())
                | ast.Attribute(owner, ctx=ast.Store() | ast.Del())
                | ast.Expr(ast.Call(ast.Attribute(owner)))
            ) if not assigned_only:
                while isinstance(owner, ast.Subscript | ast.Attribute):
                    owner = owner.value
                names += [owner.id] if isinstance(owner, ast.Name) else []
        pending += reversed(list(ast.iter_child_nodes(node)))
    return list(dict.fromkeys(names))


def find_imports(statements: Iterable[ast.stmt]) -> Iterator[Import]:
    """Yield every import at any depth, in breadth-first order."""
    pending = deque(statements)
    while pending:
        node = pending.popleft()
        if isinstance(node, ast.Import):
            yield from (Import(alias.name, "", alias.asname or "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module, is_relative = node.module or "", bool(node.level)
            yield from (Import(module, alias.name, alias.asname or "", is_relative) for alias in node.names)
        else:  # faster than `ast.walk`, because expressions cannot contain an import
            pending += (child for field in _BLOCK_FIELDS for child in getattr(node, field, ()))


def scan_definitions(text: str) -> Iterator[ScannedDefinition]:
    """Yield each line of `text` that starts a function or a class, at any depth."""
    for match in _DEFINITION_LINE.finditer(text):
        indent, name, delimiter = match.groups()
        yield ScannedDefinition(name, match.start(), len(indent), bool(delimiter))


def scan_file_definitions(content: bytes) -> Iterator[ScannedDefinition]:
    """Like `scan_definitions`, for the undecoded content of a script or a notebook."""
    # In a notebook's JSON, a line of code starts after a quotation mark or an escaped newline.
    return scan_definitions(content.replace(b'"', b"\n").replace(b"\\n", b"\n").decode(errors="replace"))


def scan_top_level_names(content: bytes) -> set[str]:
    """Return the names of the top-level functions and classes in a script or a notebook."""
    return {definition.name for definition in scan_file_definitions(content) if definition.indent_width <= 1}


def slugify_name(function_name: str) -> str:
    """Return `function_name` in the characters that a bug's label allows."""
    return re.sub(r"[^a-z0-9._]", "-", function_name.lower())
