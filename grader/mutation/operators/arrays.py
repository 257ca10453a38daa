"""Mutation operators for NumPy code: axes, shapes, reductions, dtypes and seeds."""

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
_SHAPES_HINT = "Write down the shape of each array, for an input that is not square."
_REDUCTION_REPLACEMENTS = build_swap_table("sum mean", "std var", prefixes=(".", "numpy.")) | {
    "numpy.median": "mean",
    "numpy.nanmean": "mean",
    "numpy.nanmedian": "median",
    "numpy.cumsum": "sum",
}
_FILL_SWAPS = build_swap_table("zeros ones", "zeros_like ones_like", prefixes=("numpy.",))
_STACK_REPLACEMENTS = build_swap_table("vstack hstack", prefixes=("numpy.",)) | {"numpy.column_stack": "vstack"}
_INDEX_TO_VALUE_FUNCTIONS = {
    ".argmin": "min",
    ".argmax": "max",
    "numpy.argmin": "min",
    "numpy.argmax": "max",
    "numpy.argsort": "sort",
}
_RESHAPE_FUNCTIONS = tuple(
    prefix + name for prefix in (".", "numpy.") for name in ("ravel", "flatten", "reshape", "squeeze", "atleast_2d")
)


@REGISTRY.register("axis", 2, _SHAPES_HINT, "An operation runs along the wrong axis.")
def swap_axis(node: cst.Arg, module: ParsedModule) -> Edits:
    new_axis = {"0": "1", "1": "0", "-1": "0"}.get(module.get_text(node.value))
    if new_axis and node.keyword and node.keyword.value == "axis":
        yield node.value, new_axis


@REGISTRY.register("lost-axis", 2, _SHAPES_HINT, "An operation that should work on each row or column does not.")
def remove_axis(node: cst.Call, module: ParsedModule) -> Edits:
    for argument in node.args:
        if argument.keyword and argument.keyword.value == "axis":
            yield node, module.format_without_argument(node, argument)


@REGISTRY.register("transpose", 2, _SHAPES_HINT, "Rows and columns have changed places.")
def transpose_array(node: cst.Attribute | cst.Subscript | cst.Call, module: ParsedModule) -> Edits:
    match node:
        case cst.Attribute(value, cst.Name("T")) if not module.is_assignment_target(node):
            yield node, module.get_outer_text(value)
        case cst.Subscript(_, [row_index, column_index]) if module.numpy_alias:
            yield node, module.format_with_swapped_nodes(node, row_index.slice, column_index.slice)
        case cst.Call():
            yield from unwrap_call(node, module, (".transpose", "numpy.transpose"))
            yield from replace_callee(node, module, _STACK_REPLACEMENTS)


@REGISTRY.register(
    "reshape-for-transpose",
    3,
    "Follow one element: where does it end up?",
    "Reshaping is used as if it exchanged rows and columns.",
)
def replace_transpose_with_reshape(node: cst.Attribute, module: ParsedModule) -> Edits:
    match node:
        case cst.Attribute(cst.Name(array), cst.Name("T")) if not module.is_assignment_target(node):
            yield node, f"{array}.reshape({array}.shape[1], -1)"


@REGISTRY.register(
    "lost-reshape", 3, "What happens when shapes (n, 1) and (n,) meet?", "An array has the wrong number of dimensions."
)
def remove_reshape(node: cst.Call | cst.Subscript, module: ParsedModule) -> Edits:
    if isinstance(node, cst.Call):
        yield from unwrap_call(node, module, _RESHAPE_FUNCTIONS)
    elif module.get_text(node).endswith((", None]", ".newaxis]")) and not module.is_assignment_target(node):
        yield node, module.get_outer_text(node.value)


@REGISTRY.register(
    "elementwise", 2, _SHAPES_HINT, "Arrays are multiplied element by element where a matrix product is needed."
)
def replace_matmul_with_multiply(node: cst.MatrixMultiply | cst.Call, module: ParsedModule) -> Edits:
    if isinstance(node, cst.MatrixMultiply):
        yield node, "*"
    elif module.resolve_callee(node) in ("numpy.dot", "numpy.matmul", "numpy.outer"):
        operands = get_positional_arguments(node)
        if len(operands) == 2:
            yield node, " * ".join(map(module.format_operand, operands))


@REGISTRY.register(
    "reduction", 1, "How should the result change if every item is given twice?", "`{new}` is the wrong summary here."
)
def replace_reduction(node: cst.Call, module: ParsedModule) -> Edits:
    yield from replace_callee(node, module, _REDUCTION_REPLACEMENTS)


@REGISTRY.register(
    "value-for-position",
    2,
    "Is a value wanted, or the place where it stands?",
    "`{new}` gives a value where a position is needed.",
)
def replace_index_with_value(node: cst.Call, module: ParsedModule) -> Edits:
    yield from replace_callee(node, module, _INDEX_TO_VALUE_FUNCTIONS)


@REGISTRY.register(
    "wrong-fill", 1, "What should each array hold before any work is done?", "`{new}` gives the wrong starting values."
)
def swap_zeros_and_ones(node: cst.Call, module: ParsedModule) -> Edits:
    yield from replace_callee(node, module, _FILL_SWAPS)


@REGISTRY.register(
    "dtype", 3, "Print each array's `dtype`, for an input of whole numbers.", "An array holds the wrong type of number."
)
def replace_float_dtype(node: cst.Call, module: ParsedModule) -> Edits:
    callee = module.resolve_callee(node)
    for argument in node.args:
        is_dtype = callee == ".astype" or (argument.keyword and argument.keyword.value == "dtype")
        if is_dtype and module.resolve_name(argument.value) in ("float", "numpy.float64"):
            yield argument.value, "int"
            if callee in ("numpy.array", "numpy.asarray", "numpy.zeros_like"):
                yield node, module.format_without_argument(node, argument)


@REGISTRY.register(
    "lost-conversion",
    2,
    "Try plain lists as well as arrays.",
    "An argument is treated as an array although it may be a list.",
)
def remove_array_conversion(node: cst.Call, module: ParsedModule) -> Edits:
    if len(node.args) == 1 and module.get_text(node.args[0].value) in module.get_parameter_names(node):
        yield from unwrap_call(node, module, ("numpy.asarray", "numpy.array"))


@REGISTRY.register(
    "lost-seed", 2, "Run it twice with one seed, then with another.", "The random numbers do not follow the seed."
)
def hardcode_seed(node: cst.Call, module: ParsedModule) -> Edits:
    # The seed becomes a constant instead of being removed, because the mutant must be deterministic.
    if module.resolve_callee(node) in ("numpy.random.default_rng", "numpy.random.seed", "random.Random", "random.seed"):
        for seed in get_positional_arguments(node)[:1]:
            yield seed, "0"
