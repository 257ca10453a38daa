"""Writes small lambdas to stand in for a suite's own functions, whose source students must not see."""

from collections.abc import Sequence
from itertools import product

from grader.diagnosis.counterexamples.snapshot_format import get_items, is_container, is_number
from grader.engine.rpc.snapshots import Node, Snapshot

_PARAMETER_NAMES = "abcdef"


def synthesize_lambdas(arguments: Sequence[Snapshot], result: Snapshot) -> tuple[str, ...]:
    """Return lambdas that take values like `arguments` and return one like `result`, simplest first."""
    if len(arguments) > len(_PARAMETER_NAMES):
        return ()
    parameters = dict(zip("x" if len(arguments) == 1 else _PARAMETER_NAMES, arguments, strict=False))
    return tuple(f"lambda {', '.join(parameters)}: {body}" for body in _list_bodies(parameters, result))


def _list_bodies(parameters: dict[str, Snapshot], result: Snapshot) -> list[str]:
    numbers = [name for name, value in parameters.items() if is_number(value)]
    vectors = [name for name, value in parameters.items() if _is_vector(value)]
    if isinstance(result, bool):
        if len(numbers) > 1:
            return ["True", f"{numbers[1]} < {numbers[0]}", f"{numbers[1]} < {' + '.join(numbers[::2])}"]
        return [f"{numbers[0]} > 1", f"{numbers[0]} < 2"] if numbers else []
    if is_number(result):
        return _list_numeric_bodies(numbers, vectors)
    if isinstance(result, str):
        strings = [name for name, value in parameters.items() if isinstance(value, str)]
        return [f"{name}.upper()" for name in strings[:1]]
    if isinstance(result, Node) and result.kind == "tuple" and any(map(is_container, result.items)):
        parts = [["1", "0"] if is_number(item) else _list_bodies(parameters, item)[:1] for item in result.items]
        for index, name in enumerate(parameters):
            if name in numbers and index < len(parts) - 1 and is_number(result.items[index]):  # an updated state
                parts[index] = [f"{name} + 1"]
        return [f"({', '.join(bodies)})" for bodies in product(*parts)] if 1 < len(parts) <= 4 else []
    return _list_vector_bodies(parameters, vectors, result) if _is_vector(result) else []


def _list_numeric_bodies(numbers: list[str], vectors: list[str]) -> list[str]:
    if len(vectors) == 2:
        return ["np.abs(np.subtract(a, b)).mean()", "np.mean(np.greater(a, b))"] if vectors == ["a", "b"] else []
    if vectors:
        return [
            f"{vectors[0]}[0]",
            f"np.dot({vectors[0]}, {vectors[0]})",
            f"{vectors[0]}[0] ** 3",
            f"abs({vectors[0]}[0] - 2)",
        ]
    if len(numbers) == 1:
        return [f"2 * {numbers[0]}", f"{numbers[0]} ** 2", f"-{numbers[0]}"]
    return [numbers[0], " + ".join(f"{weight} * {name}" for weight, name in enumerate(numbers, 1))] if numbers else []


def _list_vector_bodies(parameters: dict[str, Snapshot], vectors: list[str], result: Snapshot) -> list[str]:
    matching_names = [name for name, value in parameters.items() if len(get_items(value)) == len(get_items(result))]
    if tables := [name for name in matching_names if name not in vectors]:  # one value for each row
        return [f"[1] * len({tables[-1]})", *(f"[max({name})] * len({tables[-1]})" for name in vectors[:1])]
    if not matching_names:
        return []
    name = matching_names[0]
    if isinstance(result, Node) and result.kind == "array":
        return [f"np.add({name}, 1)", f"np.multiply({name}, 2)", f"np.negative({name})"]
    return [f"[v + 1 for v in {name}]", f"[2 * v for v in {name}]", f"[-v for v in {name}]"]


def _is_vector(value: Snapshot) -> bool:
    return bool(get_items(value)) and all(map(is_number, get_items(value)))
