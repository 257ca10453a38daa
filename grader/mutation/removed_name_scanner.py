"""A regex scanner that finds, in a submission, the names that Python and NumPy have removed."""

import re
from collections.abc import Iterator

from grader.mutation.removed_names import REMOVED_NAMES

_REMOVED_BUILTINS = [name for name in REMOVED_NAMES if "." not in name]
_DEFAULT_ALIASES = {"np": "numpy", **{module: module for module in ("numpy", "sys", "time", "collections")}}
_ATTRIBUTE_PATTERN = "|".join(name.rpartition(".")[2] for name in REMOVED_NAMES if "." in name)
_CANDIDATE_ATTRIBUTE = re.compile(rf"\.(?:{_ATTRIBUTE_PATTERN})\b")
_CANDIDATE_IMPORT = re.compile(rf"from[ \t]+(?:{'|'.join(_DEFAULT_ALIASES)})\b")
_COMMENT_OR_STRING = re.compile(
    r'''\#.*|"""(?:[^\\]|\\[\s\S])*?(?:"""|\\?\Z)|"(?:[^"\\\n]|\\[\s\S])*+"?'''
    r"""|'''(?:[^\\]|\\[\s\S])*?(?:'''|\\?\Z)|'(?:[^'\\\n]|\\[\s\S])*+'?"""
)
_IMPORT_STATEMENT = re.compile(r"\b(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([\w\s,]*\)|(?:\\\n|[^\n;])*)")
_IMPORTED_NAME = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_REFERENCE = re.compile(
    rf"(?<![\w.])([\w.]*?)\.({_ATTRIBUTE_PATTERN})\b|(?<![\w.])({'|'.join(_REMOVED_BUILTINS)})(?=\()"
)
_BINDING = re.compile(
    r"\b(?:class|as)[ \t]+(\w+)"
    r"|\bdef[ \t]+(\w+[ \t]*\([^()]*)"
    r"|\b(?:for|lambda)[ \t]([\w, \t()]{1,200}?)(?:\bin\b|:)"
    r"|(?:^|[;:])[ \t]*+([\w., \t]++)(?::[^=\n]{1,200})?=(?!=)",
    re.MULTILINE,
)


def find_removed_names(source: str) -> list[tuple[int, str, str]]:
    """Return the line number, source text and replacement of each removed name that `source` uses.

    `source` may have syntax errors, and may lack its imports.
    """
    if not (_may_reference_removed_name(source) or _CANDIDATE_IMPORT.search(source)):
        return []
    normalized_source = re.sub(r"\r\n?", "\n", source)
    code = _COMMENT_OR_STRING.sub(lambda match: '""' + "\n" * match[0].count("\n"), normalized_source)
    imports = list(_scan_imports(code))
    aliases = _DEFAULT_ALIASES | {bound_name: target for _, bound_name, target in imports}
    references = [
        (offset, target, target) for offset, _, target in imports if target in REMOVED_NAMES and "." in target
    ]
    if _may_reference_removed_name(code):
        references += _scan_references(code, aliases)
    numpy_alias = next((alias for alias in reversed(aliases) if aliases[alias] == "numpy"), "numpy")
    occurrences = []
    line_number, previous_offset = 1, 0
    for offset, text, removed_name in sorted(references):
        line_number += code.count("\n", previous_offset, offset)
        previous_offset = offset
        occurrences.append((line_number, text, REMOVED_NAMES[removed_name].replace("numpy.", f"{numpy_alias}.")))
    return list(dict.fromkeys(occurrences))


def _may_reference_removed_name(code: str) -> bool:
    return bool(_CANDIDATE_ATTRIBUTE.search(code)) or any(name in code for name in _REMOVED_BUILTINS)


def _scan_imports(code: str) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, bound name and dotted target of each imported name."""
    for statement in _IMPORT_STATEMENT.finditer(code):
        from_module = statement[1]
        for match in _IMPORTED_NAME.finditer(code, *statement.span(2)):
            imported_name, alias = match.groups()
            target = imported_name if alias or from_module else imported_name.partition(".")[0]
            bound_name = alias or target
            if from_module:
                target = f"{from_module}.{target}"
            yield match.start(), "reduce" if target == "functools.*" else bound_name, target


def _scan_references(code: str, aliases: dict[str, str]) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, source text and `REMOVED_NAMES` key of each removed name that `code` does not bind itself."""
    bindings = _BINDING.findall(_IMPORT_STATEMENT.sub("", code))
    bound_names = set(re.findall(r"[\w.]+", " ".join(" ".join(groups) for groups in bindings)))
    for match in _REFERENCE.finditer(code):
        text = match[0]
        qualifier, attribute, builtin_name = match.groups()
        if text in bound_names or text in aliases:
            continue
        if builtin_name:
            yield match.start(), builtin_name, builtin_name
        elif (root_name := qualifier.partition(".")[0]) in aliases and root_name not in bound_names:
            qualified_name = aliases[root_name] + text.removeprefix(root_name)
            if qualified_name in REMOVED_NAMES:
                yield match.start(), text, qualified_name
        elif f".{attribute}" in REMOVED_NAMES and attribute not in bound_names and code.startswith("(", match.end()):
            yield match.start(), f".{attribute}", f".{attribute}"
