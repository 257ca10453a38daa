"""Traverses snapshots, and writes them as Python source."""

import math
import re
from collections.abc import Iterator

from grader.engine.rpc.snapshots import Node, Snapshot

_BARE_CLASS = re.compile(r"(Decimal|Fraction)\(|datetime\.")
_IMPORTS = {
    "Decimal(": '__import__("decimal").Decimal(',
    "Fraction(": '__import__("fractions").Fraction(',
    "datetime.": '__import__("datetime").',
}
_ATOMIC_KINDS = ("source", "function", "opaque")


def is_container(value: Snapshot) -> bool:
    return isinstance(value, Node) and value.kind not in _ATOMIC_KINDS


def is_number(value: Snapshot) -> bool:
    return type(value) is int or type(value) is float


def get_items(value: Snapshot) -> tuple[Snapshot, ...]:
    return value.items if isinstance(value, Node) else ()


def iter_leaves(value: Snapshot) -> Iterator[Snapshot]:
    if isinstance(value, Node) and value.kind not in _ATOMIC_KINDS:
        for item in value.items:
            yield from iter_leaves(item)
    else:
        yield value


def has_opaque_part(value: Snapshot) -> bool:
    return isinstance(value, Node) and (
        value.kind == "opaque" or any(map(has_opaque_part, (*value.items, *value.labels, *value.index)))
    )


def format_snapshot(value: Snapshot, *, is_argument: bool = False) -> str:
    """Return source that needs only `np` and `pd`. Unless `is_argument` is True, floats have 10 significant digits."""

    def format_items(items: tuple[Snapshot, ...]) -> str:
        return ", ".join(map(format_value, items))

    def format_rows(value: Snapshot) -> str:
        if isinstance(value, Node) and value.kind == "array":
            return f"[{', '.join(map(format_rows, value.items))}]"
        return format_value(value)

    def format_value(value: Snapshot) -> str:
        if isinstance(value, float):
            if math.isfinite(value):
                return repr(value if is_argument else float(f"{value:.10g}"))
            return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
        if not isinstance(value, Node):
            return repr(value)
        index = f", index=[{format_items(value.index)}]" if value.index else ""
        label = str(value.labels[0]) if value.labels else ""
        match value.kind:
            case "list":
                return f"[{format_items(value.items)}]"
            case "tuple":
                return f"({format_items(value.items)}{',' * (len(value.items) == 1)})"
            case "set":
                return f"{{{format_items(value.items)}}}" if value.items else "set()"
            case "dict":
                pairs = zip(value.labels, value.items, strict=False)
                return f"{{{', '.join(f'{format_value(key)}: {format_value(item)}' for key, item in pairs)}}}"
            case "array":
                return f"np.array({format_rows(value)}{f', dtype={label!r}' if label else ''})"
            case "series":
                return f"pd.Series([{format_items(value.items)}]{index})"
            case "frame":
                columns = list(zip(*map(get_items, value.items), strict=False)) or [()] * len(value.labels)
                table = Node("dict", tuple(Node("list", column) for column in columns), value.labels)
                return f"pd.DataFrame({format_value(table)}{index})"
            case "opaque":
                return f"<{label} object>"
        return _BARE_CLASS.sub(lambda match: _IMPORTS[match[0]], label) if is_argument else label

    return format_value(value)
