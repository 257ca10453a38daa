"""Mutation operators for function and method calls on numbers, strings, lists and arrays."""

import libcst as cst

from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import (
    Edits,
    OperatorRegistry,
    build_swap_table,
    get_positional_arguments,
    replace_callee,
    unwrap_call,
)

REGISTRY = OperatorRegistry("logic")
_DOCUMENTATION_HINT = "Read the documentation of each function that is called. Does it do what is needed here?"
_MIN_MAX_SWAPS = build_swap_table("min max", prefixes=("", ".", "numpy.")) | build_swap_table(
    "argmin argmax", "minimum maximum", "nanmin nanmax", prefixes=(".", "numpy.")
)
_ANY_ALL_SWAPS = build_swap_table("any all", prefixes=("", ".", "numpy."))
_SIMILAR_FUNCTIONS = {
    **build_swap_table(
        "lower upper", "startswith endswith", "find rfind", "ljust rjust", "keys values", prefixes=(".",)
    ),
    **build_swap_table("union intersection", "isalpha isalnum", "isupper islower", "lstrip rstrip", prefixes=(".",)),
    **build_swap_table("floor ceil", "sin cos", prefixes=("math.", "numpy.")),
    **{".strip": "lstrip", ".extend": "append", ".popleft": "pop", ".appendleft": "append", ".title": "capitalize"},
    **{"round": "int", "math.log": "log10", "math.log2": "log", "numpy.log": "log10", "numpy.log2": "log"},
}
_NORMALIZING_CALLEES = (
    *("abs", "round", "sorted", "reversed", "set", "math.sqrt", ".lower", ".upper", ".casefold", ".strip", ".rstrip"),
    *(".replace", "numpy.abs", "numpy.sqrt", "numpy.sort", "numpy.unique", "numpy.clip", "numpy.sign", "numpy.cumsum"),
)
_OPTIONAL_KEYWORDS = (
    *("key", "reverse", "default", "start", "maxsplit", "keepdims", "ddof", "replace", "side", "endpoint"),
    *("delimiter", "skiprows", "skip_header", "ord"),
)
# Swapping the arguments of these functions has no effect, or is not a plausible mistake.
_UNSWAPPABLE_CALLEES = {
    *("min", "max", "minimum", "maximum", "isclose", "allclose", "array_equal", "add", "multiply", "hypot"),
    *("gcd", "logical_and", "logical_or", "isinstance", "getattr", "hasattr", "setattr", "map", "filter"),
    *("enumerate", "round", "open", "sum", "array", "asarray", "logaddexp"),
}


@REGISTRY.register("min-max", 1, "Is the largest value wanted, or the smallest?", "`{new}` picks the wrong extreme.")
def swap_min_and_max(node: cst.Call, module: ParsedModule) -> Edits:
    yield from replace_callee(node, module, _MIN_MAX_SWAPS)


@REGISTRY.register(
    "any-all", 2, "Must it hold for every item, or for at least one?", "`{new}` asks the wrong question."
)
def swap_any_and_all(node: cst.Call, module: ParsedModule) -> Edits:
    yield from replace_callee(node, module, _ANY_ALL_SWAPS)


@REGISTRY.register("similar-function", 1, _DOCUMENTATION_HINT, "`{new}` is close to what is needed, but is not it.")
def call_similar_function(node: cst.Call, module: ParsedModule) -> Edits:
    if len(node.args) < 2:
        yield from replace_callee(node, module, _SIMILAR_FUNCTIONS)


@REGISTRY.register(
    "lost-call", 2, "Try inputs that are less tidy: negative, unsorted, repeated or mixed.", "A value is used too raw."
)
def remove_normalizing_call(node: cst.Call, module: ParsedModule) -> Edits:
    yield from unwrap_call(node, module, _NORMALIZING_CALLEES)


@REGISTRY.register(
    "swapped-arguments",
    2,
    "Match each argument with the parameter that receives it.",
    "Two arguments have changed places.",
)
def swap_arguments(node: cst.Call, module: ParsedModule) -> Edits:
    arguments = get_positional_arguments(node)[-2:]
    if len(arguments) == 2 and module.resolve_callee(node).rpartition(".")[2] not in _UNSWAPPABLE_CALLEES:
        is_literal = [isinstance(argument, cst.BaseNumber | cst.BaseString | cst.Lambda) for argument in arguments]
        if is_literal[0] == is_literal[1]:
            yield node, module.format_with_swapped_nodes(node, *arguments)


@REGISTRY.register(
    "lost-option", 2, "What does each call do by default? Is that wanted here?", "A call lacks an option that it needs."
)
def remove_optional_argument(node: cst.Call, module: ParsedModule) -> Edits:
    for argument in node.args:
        if argument.keyword and argument.keyword.value in _OPTIONAL_KEYWORDS:
            yield node, module.format_without_argument(node, argument)
    callee_and_arity = module.resolve_callee(node), len(get_positional_arguments(node))
    if callee_and_arity in ((".pop", 1), (".get", 2), (".split", 2), ("round", 2)):
        yield node, module.format_without_argument(node, node.args[-1])


@REGISTRY.register(
    "split-on-space",
    3,
    "What happens with two spaces in a row, a tab, or no text?",
    "Text is split at single spaces only.",
)
def add_space_separator(node: cst.Call, module: ParsedModule) -> Edits:
    if module.resolve_callee(node) == ".split" and not node.args:
        yield node, f'{module.get_outer_text(node.func)}(" ")'


@REGISTRY.register("wrong-order", 2, "In which order should the items come?", "Items end up in the wrong order.")
def reverse_item_order(node: cst.Call | cst.Subscript, module: ParsedModule) -> Edits:
    match node:
        case cst.Subscript(value) if module.get_text(node).endswith("[::-1]") and not module.is_assignment_target(node):
            yield node, module.get_outer_text(value)
        case cst.Call(cst.Attribute(receiver), [cst.Arg(item, star="")]) if module.resolve_callee(node) == ".append":
            if not isinstance(item, cst.GeneratorExp) and "\n" not in module.get_text(node):
                yield node, f"{module.get_outer_text(receiver)}.insert(0, {module.get_outer_text(item)})"
        case cst.Call(method, []) if module.resolve_callee(node) == ".pop":
            yield node, f"{module.get_outer_text(method)}(0)"


@REGISTRY.register(
    "alias", 3, "Do two names refer to one object? What happens when it changes?", "An object is shared, not copied."
)
def remove_copy(node: cst.Call | cst.Subscript, module: ParsedModule) -> Edits:
    if isinstance(node, cst.Subscript):
        if module.get_text(node).endswith("[:]") and not module.is_assignment_target(node):
            yield node, module.get_outer_text(node.value)
        return
    yield from unwrap_call(node, module, (".copy", "copy.copy", "copy.deepcopy", "numpy.copy"))
    match node.args:
        case [cst.Arg(cst.Name() | cst.Attribute())] if isinstance(module.parents[node], cst.Assign | cst.Return):
            yield from unwrap_call(node, module, ("list", "dict"))
    if node.args and module.get_text(node.args[0].value) in module.get_parameter_names(node):
        yield from replace_callee(node, module, {"numpy.array": "asarray"})


@REGISTRY.register(
    "sorted-in-place",
    2,
    "Which calls change their object, and what do those return?",
    "The result of sorting in place is used.",
)
def replace_sorted_with_sort(node: cst.Call, module: ParsedModule) -> Edits:
    if module.resolve_callee(node) == "sorted" and isinstance(module.parents[node], cst.Assign | cst.Return):
        match get_positional_arguments(node):
            case [cst.Name(list_name)]:
                argument_list = module.format_without_argument(node, node.args[0]).removeprefix("sorted")
                yield node, f"{list_name}.sort{argument_list}"
