"""Decides whether a mutation reads as a mistake that a programmer could have made.

An implausible mutation, such as `wins + 2 / ties` for `wins + ties / 2`, keeps its label and still measures a suite in
`verify`. `variants` uses it only if the plausible ones are too few.
"""

import re
from collections.abc import Callable
from typing import Any

import libcst as cst

from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import get_positional_arguments

_SELF_ASSIGNMENT = re.compile(r"(\S.*?)\s*=\s*\1\s*(#.*)?")
# Code that evidently does nothing, or that is not a complete expression.
_POINTLESS_CODE = tuple(
    map(
        re.compile,
        (
            r"[\[(]\s*(\w+) for \1 in [\w.]+\s*[\])]",
            r"(?<![\w.])([A-Za-z_]\w*)\s*(?:[-/<>]|[=!<>]=)\s*\1\s*(?:[,:)\]]|$)",
            r"[(,] ?([^(),]+), \1[,)]",
            r"(?<![\w)\]])\([\w.]+\)",
            r"::1\]",
            r"\.(?:str|dt)\b(?![.\[(])|\.str\.str\b",
        ),
    )
)
# Another operator omits these options, which is how the mistake is really made.
_OMITTED_OPTIONS = (
    *("ascending", "inplace", "drop", "ignore_index", "as_index", "normalize", "numeric_only", "regex", "shuffle"),
    *("drop_first", "include_lowest", "right", "dayfirst", "case", "na", "dropna", "keepdims", "reverse"),
)
# The value of these options is arbitrary, so a student cannot reason about it.
_ARBITRARY_OPTIONS = ("random_state", "seed", "figsize", "max_iter", "dpi", "fontsize", "linewidth", "ndmin")
_RANDOM_CALLEES = ("seed", "default_rng", "RandomState", ".Random", ".normal", ".choice")
_ESTIMATOR_CALLEES = ("make_pipeline", "cross_val_score", "SearchCV", "train_test_split")
_CONFUSABLE_WORDS = (
    *("low high lower upper", "first second last", "start stop end", "train test", "old new", "left right"),
    *("row column col", "rows columns cols", "width height", "min max minimum maximum", "actual predicted"),
    *("lowest highest", "key value", "precision recall", "slope intercept", "source target"),
)


def is_plausible_mutation(label: str, node: cst.CSTNode, module: ParsedModule, new_text: str) -> bool:
    """Return whether the operator `label` made a plausible mistake when it put `new_text` into `node`."""
    return label not in _RULES or _RULES[label](node, module, new_text)


def is_plausible_line(old_line: str, new_line: str) -> bool:
    """Return False if a mutation leaves code such as `x = x`, `(1) * x` or `[x for x in items]`."""
    return not _SELF_ASSIGNMENT.fullmatch(new_line) and all(
        len(pattern.findall(new_line)) <= len(pattern.findall(old_line)) for pattern in _POINTLESS_CODE
    )


def _find_enclosing_keyword(node: cst.CSTNode, module: ParsedModule) -> str:
    argument = next((parent for parent in module.iter_ancestors(node) if isinstance(parent, cst.Arg)), None)
    return argument.keyword.value if argument and argument.keyword else ""


def _is_number(node: cst.BaseExpression) -> bool:
    return isinstance(node.expression if isinstance(node, cst.UnaryOperation) else node, cst.BaseNumber)


def _is_plausible_operand_swap(node: cst.BinaryOperation, module: ParsedModule, new_text: str) -> bool:
    """People reverse a difference or a ratio of two named values. They do not divide a constant by a variable."""
    operands = node.left, node.right
    if isinstance(node.operator, cst.Divide):
        return all(isinstance(operand, cst.Name) for operand in operands)
    is_regrouped = any(isinstance(operand, cst.BinaryOperation) and not operand.lpar for operand in operands)
    return not is_regrouped and not _is_number(node.right)


def _is_plausible_operator_change(node: cst.CSTNode, module: ParsedModule, new_text: str) -> bool:
    if isinstance(node, cst.Multiply | cst.Divide):
        return _is_number(cst.ensure_type(module.parents[node], cst.BinaryOperation).right)
    return not isinstance(node, cst.DivideAssign)


def _is_plausible_sign_change(node: cst.CSTNode, module: ParsedModule, new_text: str) -> bool:
    """People mistake the sign of an update or of a term in a formula, but not that of a plain sum or difference."""
    match module.parents[node]:
        case cst.AugAssign(value=value) if isinstance(node, cst.BaseAugOp):
            return not _is_number(value)
        case cst.BinaryOperation(left, _, right) if isinstance(node, cst.BaseBinaryOp):
            return any(
                _is_number(operand)
                or (isinstance(operand, cst.BinaryOperation) and not isinstance(operand.operator, cst.Add))
                for operand in (left, right)
            )
    return True


def _is_plausible_term_removal(node: cst.BinaryOperation, module: ParsedModule, new_text: str) -> bool:
    """What remains must still look like a computation, without leftover parentheses."""
    parent = module.parents[node]
    if new_text.startswith("(") and new_text.endswith(")") and not isinstance(parent, cst.BinaryOperation):
        return False
    return not (isinstance(parent, cst.Assign | cst.Return) and re.fullmatch(r"[\w.]+", new_text))


def _is_plausible_cleaning_removal(node: cst.Call, module: ParsedModule, new_text: str) -> bool:
    """A person who forgets the step does not write `ordered = table` or `assign(age=table["age"])` instead."""
    match module.parents[node]:
        case cst.Arg(keyword=cst.Name(column)):
            return new_text[-len(column) - 2 : -2] != column
        case parent:
            return not (isinstance(parent, cst.Assign | cst.Return) and new_text.isidentifier())


def _is_plausible_reduction_change(node: cst.Call, module: ParsedModule, new_text: str) -> bool:
    """Nobody centers values by subtracting their sum."""
    match module.parents[node]:
        case cst.BinaryOperation(operator=cst.Subtract(), right=right) if right is node:
            return new_text != "sum"
    return True


def _is_plausible_constant_change(node: cst.BaseNumber, module: ParsedModule, new_text: str) -> bool:
    operand = module.parents[node] if isinstance(module.parents[node], cst.UnaryOperation) else node
    return not (
        isinstance(module.parents[operand], cst.BinaryOperation | cst.AugAssign)
        or module.resolve_parent_callee(operand).endswith(_RANDOM_CALLEES)
        or _find_enclosing_keyword(node, module) in _ARBITRARY_OPTIONS
    )


def _is_plausible_offset(node: cst.CSTNode, module: ParsedModule, new_text: str) -> bool:
    match module.parents[node]:
        case cst.Comparison(_, [cst.ComparisonTarget(_, cst.Integer("0"))]):
            return not isinstance(node, cst.Call)
    return True


def _is_plausible_flag_change(node: cst.Name, module: ParsedModule, new_text: str) -> bool:
    return (
        isinstance(module.parents[node], cst.Element) or _find_enclosing_keyword(node, module) not in _OMITTED_OPTIONS
    )


def _is_plausible_text_change(node: cst.SimpleString, module: ParsedModule, new_text: str) -> bool:
    return not _find_enclosing_keyword(node, module)


def _is_plausible_name_change(node: cst.Name | cst.Attribute, module: ParsedModule, new_text: str) -> bool:
    """People confuse names that look alike or form a pair, such as `fp` and `fn` or `low` and `high`."""
    if isinstance(node, cst.Attribute):
        return True
    old_words, new_words = ({*name.lower().split("_")} for name in (node.value, new_text))
    is_pair = any(old_words & {*words.split()} and new_words & {*words.split()} for words in _CONFUSABLE_WORDS)
    return is_pair or bool(old_words & new_words) or len(node.value) == len(new_text) <= 2


def _is_plausible_returned_input(node: cst.Return, module: ParsedModule, new_text: str) -> bool:
    """The parameter must be an earlier form of the result, as `table` is of `cleaned = table.copy()`."""
    value_text = module.get_text(module.resolve_variable(node.value)) if node.value else ""
    pattern = rf"(\w+\.(as)?array\(|list\(|dict\(|sorted\()?{re.escape(new_text)}\b"
    return bool(re.match(pattern, value_text))


def _is_plausible_transposition(node: cst.CSTNode, module: ParsedModule, new_text: str) -> bool:
    return not (isinstance(node, cst.Subscript) and module.get_text(node.value).endswith((".loc", ".at")))


def _is_plausible_argument_swap(node: cst.Call, module: ParsedModule, new_text: str) -> bool:
    arguments = get_positional_arguments(node)[-2:]
    has_literal = any(isinstance(argument, cst.BaseNumber | cst.BaseString) for argument in arguments)
    return not has_literal and not module.resolve_callee(node).endswith(_ESTIMATOR_CALLEES)


def _is_plausible_value_swap(node: cst.Tuple, module: ParsedModule, new_text: str) -> bool:
    """With `train_test_split`, the mistake that people make is `X_train, y_train, X_test, y_test`."""
    match module.parents.get(module.parents[node]):
        case cst.Assign(value=value) if module.resolve_callee(value).endswith("train_test_split"):
            first_name, *_, last_name = (module.get_text(element.value) for element in node.elements)
            return len(node.elements) == 2 or (new_text.startswith(first_name) and new_text.endswith(last_name))
    return True


def _is_plausible_skipped_item(node: cst.For | cst.CompFor, module: ParsedModule, new_text: str) -> bool:
    return not (module.resolve_callee(node.iter) == ".split" and isinstance(node.target, cst.Tuple))


_RULES: dict[str, Callable[[Any, ParsedModule, str], bool]] = {
    "swapped-operands": _is_plausible_operand_swap,
    "arithmetic": _is_plausible_operator_change,
    "sign": _is_plausible_sign_change,
    "lost-term": _is_plausible_term_removal,
    "lost-cleaning": _is_plausible_cleaning_removal,
    "reduction": _is_plausible_reduction_change,
    "constant": _is_plausible_constant_change,
    "off-by-one": _is_plausible_offset,
    "flipped-flag": _is_plausible_flag_change,
    "wrong-text": _is_plausible_text_change,
    "wrong-name": _is_plausible_name_change,
    "returned-input": _is_plausible_returned_input,
    "transpose": _is_plausible_transposition,
    "swapped-arguments": _is_plausible_argument_swap,
    "swapped-values": _is_plausible_value_swap,
    "skipped-item": _is_plausible_skipped_item,
}
