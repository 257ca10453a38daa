"""Finds the submodules of allowed packages that an exercise uses, so that the fork server can preload them."""

import ast
import importlib.util
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path


def find_used_submodules(source: str, imports: Collection[str]) -> tuple[str, ...]:
    """Return only names of installed modules: any other name in a solution is a secret."""
    packages = {"numpy", "scipy", *(module_name.partition(".")[0] for module_name in imports)}
    dotted_names = set(_iter_dotted_names(source))
    module_names = {_find_module_prefix(name) for name in dotted_names if name.partition(".")[0] in packages}
    return tuple(sorted(name for name in module_names if "." in name))


def _iter_dotted_names(source: str) -> Iterator[str]:
    """Yield each imported name, and each attribute of one, since packages load submodules on attribute access."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError):  # whoever compiles `source` reports this
        nodes += ast.walk(ast.parse(source))
    names_by_alias: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names_by_alias |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    yield from names_by_alias.values()
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in names_by_alias:
            yield f"{names_by_alias[node.value.id]}.{node.attr}"


def _find_module_prefix(dotted_name: str) -> str:
    """Return the longest prefix of `dotted_name` that names a module, without importing anything."""
    package, *parts = dotted_name.split(".")
    spec = importlib.util.find_spec(package)
    if not spec or not spec.origin:
        return ""
    module_parts, path = [package], Path(spec.origin).parent
    for part in parts:
        path /= part
        # The listing makes the comparison case-sensitive on every file system.
        siblings = {sibling.name for sibling in path.parent.iterdir()} if path.parent.is_dir() else set()
        if not siblings & {part, f"{part}.py"}:
            break
        module_parts.append(part)
    return ".".join(module_parts)
