"""Finds the variables that can be renamed without changing a program's behavior, and their offsets."""

import ast
import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grader.core.source_analysis import Definition, SourceOffsets, find_definitions
from grader.course.package_source import is_package_source

_FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_ScopeNode = _FunctionNode | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_INTROSPECTION_NAMES = {"locals", "globals", "vars", "dir", "eval", "exec", "f_locals"}
_PLACEHOLDER_NAME = "renamed_variable_"


class LocalVariable(NamedTuple):
    function: str  # `name` or `Class.method`; a nested function counts as part of the enclosing one; empty at top level
    name: str
    offsets: list[int]  # of each occurrence in the source, in code and in comments
    appears_in_documentation: bool  # a comment or docstring has this word, which may or may not mean the variable


def find_renamable_variables(source: str) -> list[LocalVariable]:
    """Return each variable that is safe to rename throughout its function, or at the top level. Raises SyntaxError.

    The caller must check that no other file refers to a top-level variable.
    """
    tree = ast.parse(source.removeprefix("\ufeff"))
    source_offsets = SourceOffsets(source)
    functions = [(name, node) for name, node in find_definitions(tree.body) if isinstance(node, _FunctionNode)]
    outer_names = {name for node in _walk_outside_functions(tree) for name in _get_node_names(node)}
    comments = list(_iter_comments(source_offsets))
    variables = []
    for function_name, function in functions:
        start, end = source_offsets.get_span(function)
        # This includes a trailing comment on the function's last line.
        function_comments = {
            offset: comment for offset, comment in comments if start < offset and source.find("\n", end, offset) < 0
        }
        documentation = " ".join([ast.get_docstring(function) or "", *function_comments.values()])
        documentation_words = set(re.findall(r"\w+", documentation))
        for name, offsets in _find_variable_offsets(function, source_offsets, outer_names).items():
            appears_in_documentation = name in documentation_words
            if appears_in_documentation:
                for comment_offset, comment in function_comments.items():
                    offsets += (comment_offset + offset for offset in _find_comment_references(name, comment))
            variables.append(LocalVariable(function_name, name, offsets, appears_in_documentation))
    if not is_package_source(source):  # whose modules import each other's variables
        variables += _find_top_level_variables(tree, source_offsets, [comment for _, comment in comments])
    return variables


def _find_top_level_variables(
    tree: ast.Module, source_offsets: SourceOffsets, comments: list[str]
) -> Iterator[LocalVariable]:
    """Yield the variables that only top-level statements use. Their names in comments are not renamed."""
    definitions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    unsafe_names = {name for node in definitions for child in ast.walk(node) for name in _get_node_names(child)}
    unsafe_names.update(re.findall(r"@(\w+)", source_offsets.text))  # as in the string of a pandas `query`
    for name, offsets in _find_variable_offsets(tree, source_offsets, unsafe_names).items():
        # Lines of IPython, such as `%timeit f(x)`, are comments too.
        is_documented = any(
            list(_find_comment_references(name, comment)) or (comment.startswith("# ipython") and name in comment)
            for comment in comments
        )
        yield LocalVariable("", name, offsets, is_documented)


def _walk_outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the descendants of `node`, without descending into function definitions."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, _FunctionNode):
            yield from _walk_outside_functions(child)


def _get_node_names(node: ast.AST) -> list[str]:
    """Return the names that `node` itself reads or binds, excluding those of its children."""
    match node:
        case ast.Name(name) | ast.arg(name) | ast.MatchMapping(rest=str(name)):
            return [name]
        case ast.alias(name, asname):
            return [asname or name.partition(".")[0]]
        case ast.Global(names) | ast.Nonlocal(names):
            return names
    return [name] if isinstance(name := getattr(node, "name", ""), str) and name else []


def _find_variable_offsets(
    function: _FunctionNode | ast.Module, source_offsets: SourceOffsets, outer_names: set[str]
) -> dict[str, list[int]]:
    """Return the offsets in code of each variable of `function` that is safe to rename.

    A name is safe if the function itself assigns it and only assignments bind it: every use in the body then refers to
    that variable, or to an inner one that can take the same new name. A name that only an inner scope assigns is safe
    if that scope contains all its uses.
    """
    offsets: defaultdict[str, list[int]] = defaultdict(list)
    scope_chains: defaultdict[str, list[tuple[ast.AST, ...]]] = defaultdict(list)  # the enclosing scopes of each use
    binding_scopes: defaultdict[str, set[ast.AST]] = defaultdict(set)
    signature_nodes = () if isinstance(function, ast.Module) else ast.walk(function.args)
    parameter_names = {node.arg for node in signature_nodes if isinstance(node, ast.arg)}
    unsafe_names = outer_names | {"self", "cls"} | parameter_names

    def visit_node(node: ast.AST, scopes: tuple[ast.AST, ...], in_fstring: bool) -> None:
        if isinstance(node, ast.Name):
            scope_chains[node.id].append(scopes)
            if isinstance(node.ctx, ast.Store):
                binding_scopes[node.id].add(scopes[-1])
            if not in_fstring:
                start, end = source_offsets.get_span(node)
                offsets[node.id].append(start)
                if source_offsets.text[start:end] != node.id:  # Python normalizes identifiers to NFKC
                    unsafe_names.add(node.id)
            return
        unsafe_names.update(_get_node_names(node))
        if isinstance(node, ast.ClassDef):  # variables in a class body are attributes
            unsafe_names.update(name for descendant in ast.walk(node) for name in _get_node_names(descendant))
        elif isinstance(node, ast.Attribute) and node.attr in _INTROSPECTION_NAMES:
            scope_chains[node.attr].append(scopes)
        elif isinstance(node, ast.JoinedStr) and not in_fstring:
            in_fstring = True
            for name in sorted({descendant.id for descendant in ast.walk(node) if isinstance(descendant, ast.Name)}):
                fstring_offsets = _find_fstring_offsets(name, node, source_offsets)
                offsets[name] += fstring_offsets
                if not fstring_offsets:
                    unsafe_names.add(name)
        inner_scopes = (*scopes, node) if isinstance(node, _ScopeNode) else scopes
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.comprehension) and child is getattr(node, "generators", [None])[0]:
                visit_node(child.iter, scopes, in_fstring)  # the first iterable is evaluated in the enclosing scope
                for expression in (child.target, *child.ifs):
                    visit_node(expression, inner_scopes, in_fstring)
            else:
                in_signature = isinstance(node, _FunctionNode) and child not in node.body
                visit_node(child, scopes if in_signature else inner_scopes, in_fstring)

    for statement in function.body:
        visit_node(statement, (function,), in_fstring=False)
    if any(name in scope_chains and name not in binding_scopes for name in _INTROSPECTION_NAMES):
        return {}
    return {
        name: offsets[name]
        for name, scopes in binding_scopes.items()
        if name not in unsafe_names
        and not name.startswith("_")
        and all(scopes.intersection(scope_chain) for scope_chain in scope_chains[name])
    }


def _find_fstring_offsets(name: str, node: ast.JoinedStr, source_offsets: SourceOffsets) -> list[int]:
    """Return the offsets of the variable `name` in the f-string `node`, or an empty list if they are uncertain.

    Python 3.11 has no reliable positions inside f-strings. The offsets are therefore found with a regex, and verified
    by checking that a rename at them changes nothing else in the AST.
    """
    start, end = source_offsets.get_span(node)
    text = source_offsets.text[start:end]
    match_offsets = (match.start() for match in re.finditer(rf"""(?<![\w.'"!]){name}\b(?!['"])""", text))
    offsets = [offset for offset in match_offsets if text.count("{", 0, offset) > text.count("}", 0, offset)]
    for offset in reversed(offsets):
        text = text[:offset] + _PLACEHOLDER_NAME + text[offset + len(name) :]
    try:
        actual_dump = ast.dump(ast.parse(f"({text})", mode="eval").body)
    except SyntaxError:
        return []
    expected_dump = ast.dump(node).replace(f"Name(id='{name}'", f"Name(id='{_PLACEHOLDER_NAME}'")
    return [start + offset for offset in offsets] if actual_dump == expected_dump else []


def _iter_comments(source_offsets: SourceOffsets) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each comment."""
    source = source_offsets.text
    if "#" in source:
        stream = io.StringIO(source.removeprefix("\ufeff"), newline=None)
        for token in tokenize.generate_tokens(stream.readline):
            if token.type == tokenize.COMMENT:
                line_number, column = token.start
                yield source.index(token.string, source_offsets.line_starts[line_number - 1] + column), token.string


def _find_comment_references(name: str, comment: str) -> Iterator[int]:
    """Yield the offsets in `comment` at which `name` clearly denotes the variable, not an English word."""
    for match in re.finditer(rf"(?<![\w.']){name}\b", comment):
        text_before, text_after = comment[: match.start()], comment[match.end() :]
        precedes_operator = re.match(r"\[|\.\w| [-+*/=<>@]+ ", text_after)
        follows_operator = re.search(r"(\[| [+*/=<>@]+ \(?)$", text_before)
        in_backticks = text_before.count("`") % 2
        if not name.isalpha() or in_backticks or precedes_operator or follows_operator:
            yield match.start()
