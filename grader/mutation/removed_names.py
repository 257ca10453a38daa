"""Names that an update of Python or NumPy removed, and a quick search for them in a student's code."""

import re
from collections.abc import Iterator

_CONTAINERS = ("Callable", "Hashable", "Iterable", "Iterator", "Mapping", "MutableMapping", "Sequence", "Set", "Sized")

# Each old name with what replaces it. A leading dot marks a method.
REMOVED_NAMES = {
    "numpy.float": "float",
    "numpy.int": "int",
    "numpy.object": "object",
    "numpy.str": "str",
    "numpy.float_": "numpy.float64",
    "numpy.Inf": "numpy.inf",
    "numpy.infty": "numpy.inf",
    "numpy.NINF": "-numpy.inf",
    "numpy.NaN": "numpy.nan",
    "numpy.product": "numpy.prod",
    "numpy.cumproduct": "numpy.cumprod",
    "numpy.alltrue": "numpy.all",
    "numpy.sometrue": "numpy.any",
    "numpy.round_": "numpy.round",
    "numpy.trapz": "numpy.trapezoid",
    "numpy.in1d": "numpy.isin",
    "numpy.row_stack": "numpy.vstack",
    "numpy.asfarray": "numpy.asarray(..., dtype=float)",
    "numpy.msort": "numpy.sort(..., axis=0)",
    "numpy.mat": "numpy.asarray(...) with @",
    "numpy.math": "math",
    "numpy.asscalar": ".item()",
    "numpy.alen": "len",
    ".ptp": "numpy.ptp(array)",
    ".itemset": "array[index] = value",
    "xrange": "range",
    "reduce": "functools.reduce",
    ".iteritems": ".items",
    ".iterkeys": ".keys",
    ".itervalues": ".values",
    ".has_key": "key in mapping",
    "sys.maxint": "sys.maxsize",
    "time.clock": "time.perf_counter",
    **{f"collections.{name}": f"collections.abc.{name}" for name in _CONTAINERS},
}

_BARE = [old for old in REMOVED_NAMES if "." not in old]
_USUAL_IMPORTS = {"np": "numpy", **{module: module for module in ("numpy", "sys", "time", "collections")}}
_LAST_PARTS = "|".join(old.rpartition(".")[2] for old in REMOVED_NAMES if "." in old)
_SUSPECT = re.compile(rf"\.(?:{_LAST_PARTS})\b")
_SUSPECT_IMPORT = re.compile(rf"from[ \t]+(?:{'|'.join(_USUAL_IMPORTS)})\b")
_PROSE = re.compile(
    r'''\#.*|"""(?:[^\\]|\\[\s\S])*?(?:"""|\\?\Z)|"(?:[^"\\\n]|\\[\s\S])*+"?'''
    r"""|'''(?:[^\\]|\\[\s\S])*?(?:'''|\\?\Z)|'(?:[^'\\\n]|\\[\s\S])*+'?"""
)
_IMPORT = re.compile(r"\b(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([\w\s,]*\)|(?:\\\n|[^\n;])*)")
_IMPORTED = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_USE = re.compile(rf"(?<![\w.])([\w.]*?)\.({_LAST_PARTS})\b|(?<![\w.])({'|'.join(_BARE)})(?=\()")
_BINDING = re.compile(
    r"\b(?:class|as)[ \t]+(\w+)"
    r"|\bdef[ \t]+(\w+[ \t]*\([^()]*)"
    r"|\b(?:for|lambda)[ \t]([\w, \t()]{1,200}?)(?:\bin\b|:)"
    r"|(?:^|[;:])[ \t]*+([\w., \t]++)(?::[^=\n]{1,200})?=(?!=)",
    re.MULTILINE,
)


def find_removed_names(source: str) -> list[tuple[int, str, str]]:
    """The line, spelling and replacement of each removed name. The code need not parse, nor show its imports."""
    if not (_SUSPECT.search(source) or _SUSPECT_IMPORT.search(source) or any(name in source for name in _BARE)):
        return []
    code = _PROSE.sub(lambda prose: '""' + "\n" * prose[0].count("\n"), re.sub(r"\r\n?", "\n", source))
    imports = list(_imports(code))
    aliases = _USUAL_IMPORTS | {name: target for _, name, target in imports}
    found = [(place, target, target) for place, _, target in imports if target in REMOVED_NAMES and "." in target]
    if _SUSPECT.search(code) or any(name in code for name in _BARE):
        found += _uses(code, aliases)
    numpy = next((name for name in reversed(aliases) if aliases[name] == "numpy"), "numpy")
    names, line, counted = [], 1, 0
    for place, written, old in sorted(found):
        line, counted = line + code.count("\n", counted, place), place
        names.append((line, written, REMOVED_NAMES[old].replace("numpy.", f"{numpy}.")))
    return list(dict.fromkeys(names))


def _imports(code: str) -> Iterator[tuple[int, str, str]]:
    """The position of each imported name, the name, and what it stands for."""
    for statement in _IMPORT.finditer(code):
        for item in _IMPORTED.finditer(code, *statement.span(2)):
            target = item[1] if item[2] or statement[1] else item[1].partition(".")[0]
            name = item[2] or target
            if statement[1]:
                target = f"{statement[1]}.{target}"
            yield item.start(), "reduce" if target == "functools.*" else name, target


def _uses(code: str, aliases: dict[str, str]) -> Iterator[tuple[int, str, str]]:
    """The position, spelling and entry in REMOVED of each use that the file has not provided for."""
    bindings = _BINDING.findall(_IMPORT.sub("", code))
    own = set(re.findall(r"[\w.]+", " ".join(" ".join(names) for names in bindings)))
    for use in _USE.finditer(code):
        written, (owner, attribute, bare) = use[0], use.groups()
        if written in own or written in aliases:
            continue
        if bare:
            yield use.start(), bare, bare
        elif (root := owner.partition(".")[0]) in aliases and root not in own:
            if (old := aliases[root] + written.removeprefix(root)) in REMOVED_NAMES:
                yield use.start(), written, old
        elif f".{attribute}" in REMOVED_NAMES and attribute not in own and code.startswith("(", use.end()):
            yield use.start(), f".{attribute}", f".{attribute}"
