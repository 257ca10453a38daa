"""Finds the names that a piece of code takes from the namespace in which it runs."""

import ast
from collections.abc import Iterable, Iterator

from grader.core.source_analysis import find_changed_names, find_imports

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def find_free_names(statements: Iterable[ast.AST]) -> list[str]:
    """Return the names that are read before they are bound, in order of first use."""
    bound_names: set[str] = set()
    free_names, deferred_names = [], []
    for statement in statements:
        for action, name in _iter_name_uses(statement):
            if action == "bind":
                bound_names.add(name)
            elif action == "read later":
                deferred_names.append(name)
            elif name not in bound_names:
                free_names.append(name)
    return list(dict.fromkeys([*free_names, *(name for name in deferred_names if name not in bound_names)]))


def find_assigned_names(statement: ast.stmt) -> list[str]:
    """Return the names that `statement` binds in its own scope, by an import too."""
    names = find_changed_names(statement, assigned_only=True)
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return names
    return names + [imported.bound_name for imported in find_imports([statement])]


def _iter_name_uses(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield "read", "read later" or "bind" with each name, in the order of evaluation."""
    children: Iterable[ast.AST | None] = ()
    match node:
        case ast.Name(name, context):
            yield "bind" if isinstance(context, ast.Store) else "read", name
        case ast.alias(name, alias):
            yield "bind", alias or name.partition(".")[0]
        case ast.Assign(targets, value):
            children = [value, *targets]
        case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target, value):
            children = [value, target]
        case ast.AugAssign(ast.Name(name) as target, _, value):
            yield "read", name
            children = [value, target]
        case ast.For(target, iterable, body, else_body):
            children = [iterable, target, *body, *else_body]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            yield from _iter_function_uses(node)
        case ast.ClassDef(name, bases, keywords, body, decorators):
            yield from (("read later", free_name) for free_name in find_free_names(body))
            yield "bind", name
            children = [*decorators, *bases, *keywords]
        case _ if isinstance(node, _COMPREHENSIONS):
            clauses = [part for clause in node.generators for part in (clause.iter, clause.target, *clause.ifs)]
            elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            yield from (("read", name) for name in find_free_names([*clauses, *elements]))
        case _:
            if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                yield "bind", node.name
            children = ast.iter_child_nodes(node)
    for child in filter(None, children):
        yield from _iter_name_uses(child)


def _iter_function_uses(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Iterator[tuple[str, str]]:
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    header = [function.args, *getattr(function, "decorator_list", ()), getattr(function, "returns", None)]
    yield from (("read", name) for name in find_free_names(filter(None, header)))
    body = function.body if isinstance(function.body, list) else [function.body]
    yield from (("read later", name) for name in find_free_names(body) if name not in parameters)
    if not isinstance(function, ast.Lambda):
        yield "bind", function.name
