"""Mutation operators for pandas code that sorts, groups and summarizes, and for plots."""

import libcst as cst

from grader.mutation.operators.call_editing import (
    Parameter,
    evaluate_literal,
    find_argument,
    format_literal,
    get_function_name,
    get_method_name,
    get_receiver,
    iter_chain,
    rename_function,
    rename_method,
    replace_argument,
    set_argument,
)
from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import Edits, OperatorRegistry, build_swap_table

REGISTRY = OperatorRegistry("logic", package="pandas")
ESTIMATE_REGISTRY = OperatorRegistry("concept")
PLOT_REGISTRY = OperatorRegistry("logic", package="matplotlib")
_ORDER_HINT = "Which row should come first, and which does?"
_GROUP_HINT = "Work it out by hand for two groups of different sizes."
_ASCENDING_DEFAULTS = {"sort_values": True, "sort_index": True, "rank": True, "value_counts": False}
_SIMILAR_AGGREGATES = {
    "mean": ("median", "sum"),
    "median": ("mean",),
    "sum": ("mean", "count"),
    "size": ("count",),
    "count": ("size", "sum", "nunique"),
    "nunique": ("count",),
    "std": ("var",),
    "var": ("std",),
    "min": ("max",),
    "max": ("min",),
    "cumsum": ("sum",),
}
_AGGREGATING_METHODS = ("agg", "aggregate", "transform")
_PLOT_REPLACEMENTS = build_swap_table(
    "xlabel ylabel", "set_xlabel set_ylabel", "bar barh", "axhline axvline", "xlim ylim", "set_xlim set_ylim"
) | {"scatter": "plot"}


def _find_groupby(node: cst.BaseExpression, module: ParsedModule) -> cst.Call | None:
    """Return the `groupby` call if `node` is its result or a selection of columns from it."""
    node = module.resolve_variable(node)
    node = module.resolve_variable(node.value) if isinstance(node, cst.Subscript | cst.Attribute) else node
    return node if isinstance(node, cst.Call) and get_method_name(node, module) == "groupby" else None


def _is_array(node: cst.BaseExpression, module: ParsedModule) -> bool:
    """Return whether `node` is evidently a NumPy array, and not a pandas object."""
    return "pandas" not in module.packages or any(
        module.resolve_callee(module.resolve_variable(part)).startswith(("numpy.", "sklearn.", ".to_numpy"))
        for part in iter_chain(module.resolve_variable(node))
    )


@REGISTRY.register("sort-order", 1, _ORDER_HINT, "Rows are ordered in the wrong direction.")
def reverse_sort_order(node: cst.Call, module: ParsedModule) -> Edits:
    yield from rename_method(node, module, build_swap_table("nlargest nsmallest", "idxmax idxmin"))
    if (method := get_method_name(node, module)) in _ASCENDING_DEFAULTS:
        parameter = Parameter("ascending", None, _ASCENDING_DEFAULTS[method])
        if (argument := find_argument(node, parameter)) and isinstance(argument.value, cst.List | cst.Tuple):
            yield from set_argument(node, module, parameter, parameter.default)
        elif argument or method != "value_counts":
            yield from replace_argument(node, module, parameter, {True: (False,), False: (True,)})


@REGISTRY.register("head-tail", 1, _ORDER_HINT, "Rows are taken from the wrong end, or without being sorted first.")
def take_wrong_rows(node: cst.Call, module: ParsedModule) -> Edits:
    method = get_method_name(node, module)
    if isinstance(module.parents[node], cst.Expr) or module.resolve_parent_callee(node) in ("print", "display"):
        return
    if method in ("head", "tail") or (method in ("first", "last") and not node.args):
        yield from rename_method(node, module, build_swap_table("head tail", "first last"))
    elif method in ("nlargest", "nsmallest") and (row_count := find_argument(node, Parameter("n", 0))):
        yield (
            (module.get_span(node.func)[1] - len(method), module.get_span(node)[1]),
            (f"head({module.get_text(row_count.value)})"),
        )


@REGISTRY.register(
    "wrong-aggregate",
    1,
    "Work it out by hand for a column with an outlier, a repeated value and a missing value.",
    "`{new}` is the wrong summary here.",
)
def replace_aggregate(node: cst.Call | cst.SimpleString, module: ParsedModule) -> Edits:
    if isinstance(node, cst.Call):
        method = get_method_name(node, module)
        is_string_method = method == "count" and bool(node.args)
        if method in _SIMILAR_AGGREGATES and not is_string_method and not _is_array(get_receiver(node), module):
            is_grouped = bool(_find_groupby(get_receiver(node), module))
            for new_name in _SIMILAR_AGGREGATES[method]:
                if is_grouped or (new_name != "size" and (method, new_name) != ("sum", "count")):
                    yield from rename_method(node, module, {method: new_name})
    elif _is_aggregate_name(node, module):
        for new_name in _SIMILAR_AGGREGATES.get(node.raw_value, ()):
            yield node, format_literal(new_name, module)


def _is_aggregate_name(node: cst.SimpleString, module: ParsedModule) -> bool:
    parent = module.parents[node]
    if isinstance(parent, cst.DictElement) and node is parent.key:
        return False
    if isinstance(collection := module.parents[parent], cst.Tuple) and parent is collection.elements[0]:
        return False  # the column of a named aggregation
    argument = next((parent for parent in module.iter_ancestors(node) if isinstance(parent, cst.Arg)), None)
    if not argument or isinstance(parent, cst.Index):
        return False
    is_aggfunc = bool(argument.keyword and argument.keyword.value == "aggfunc")
    return is_aggfunc or get_method_name(module.parents[argument], module) in _AGGREGATING_METHODS


@REGISTRY.register(
    "aggregate-for-transform",
    3,
    "Should the result have one row for each group, or one for each row of the table?",
    "A result with one row for each group is aligned with the whole table.",
)
def replace_transform_with_aggregate(node: cst.Call, module: ParsedModule) -> Edits:
    if get_method_name(node, module) == "transform" and _find_groupby(get_receiver(node), module):
        match node.args:
            case [cst.Arg(cst.SimpleString(raw_value=aggregate))] if aggregate.isidentifier():
                yield (module.get_span(node.func)[1] - len("transform"), module.get_span(node)[1]), f"{aggregate}()"


@REGISTRY.register("lost-grouping", 2, _GROUP_HINT, "A value is computed over the whole table, not within each group.")
def remove_grouping(node: cst.Call, module: ParsedModule) -> Edits:
    if not (method := get_method_name(node, module)) or not isinstance(column := get_receiver(node), cst.Subscript):
        return
    if not isinstance(groupby := column.value, cst.Call) or get_method_name(groupby, module) != "groupby":
        return
    table_text = module.get_outer_text(get_receiver(groupby))
    if method in ("cumsum", "shift", "diff", "rank", "ffill", "bfill", "pct_change", "cummax", "cummin"):
        yield groupby, table_text
    elif method == "transform":
        match node.args:
            case [cst.Arg(cst.SimpleString(raw_value=aggregate))] if aggregate in _SIMILAR_AGGREGATES:
                selection = module.source[module.get_outer_span(groupby)[1] : module.get_span(column)[1]]
                yield node, f"{table_text}{selection}.{aggregate.replace('size', 'count')}()"


@REGISTRY.register(
    "value-for-label",
    2,
    "Is the value needed, its position, or its index label?",
    "`{new}` does not give the index label of the row.",
)
def replace_label_with_value(node: cst.Call, module: ParsedModule) -> Edits:
    yield from rename_method(node, module, {"idxmax": "max", "idxmin": "min"})
    yield from rename_method(node, module, {"idxmax": "argmax", "idxmin": "argmin"})


@REGISTRY.register(
    "shift-direction",
    2,
    "Should each row be compared with the one before it, or the one after it?",
    "Values are shifted in the wrong direction.",
)
def reverse_shift(node: cst.Call, module: ParsedModule) -> Edits:
    if get_method_name(node, module) in ("shift", "diff", "pct_change"):
        yield from replace_argument(node, module, Parameter("periods", 0, 1), {1: (-1,), -1: (1,)})


@ESTIMATE_REGISTRY.register(
    "ddof",
    3,
    "Is the sum of squares divided by n or by n - 1? NumPy and pandas have different defaults.",
    "A variance or standard deviation has the wrong `ddof`.",
)
def change_degrees_of_freedom(node: cst.Call, module: ParsedModule) -> Edits:
    parameter = Parameter("ddof")
    if get_function_name(node, module, "numpy") in ("std", "var", "nanstd", "nanvar"):
        yield from replace_argument(node, module, parameter._replace(default=0), {0: (1,), 1: (0,)})
    elif (method := get_method_name(node, module)) in ("std", "var", "sem"):
        receiver = get_receiver(node)
        if argument := find_argument(node, parameter):
            if (ddof := evaluate_literal(argument.value, module)) in (0, 1):
                yield argument.value, str(int(not ddof))
            return
        is_array = _is_array(receiver, module)
        yield from set_argument(node, module, parameter, int(is_array))
        if (
            module.numpy_alias
            and method != "sem"
            and not (node.args or is_array)
            and not _find_groupby(receiver, module)
            and "\n" not in module.get_text(node)
        ):
            yield node, f"{module.numpy_alias}.{method}({module.get_text(receiver)})"


@PLOT_REGISTRY.register(
    "wrong-plot", 1, "Look at the figure. Does it show what is asked for?", "`{new}` is the wrong call for this figure."
)
def replace_plot_call(node: cst.Call, module: ParsedModule) -> Edits:
    yield from rename_method(node, module, _PLOT_REPLACEMENTS)
    if new_name := _PLOT_REPLACEMENTS.get(get_function_name(node, module, "matplotlib")):
        yield from rename_function(node, module, new_name)
