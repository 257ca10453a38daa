"""Mutation operators for comparisons, arithmetic, literals and variable references."""

import re

import libcst as cst

from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import Edits, OperatorRegistry, get_positional_arguments

REGISTRY = OperatorRegistry("logic")
_WORKED_EXAMPLE_HINT = "Work a small example by hand, and compare each step with what the code computes."
_CONDITION_HINT = "Say each condition aloud. For which inputs should it hold, and for which does it?"
_BOUNDS_HINT = "Try a very short input. Which is the first item used, and which is the last?"
_SEQUENCE_TYPES = (cst.BaseString, cst.List, cst.Tuple, cst.ListComp)


def _replace_token(node: cst.CSTNode, module: ParsedModule, replacements: dict[str, str]) -> Edits:
    if replacement := replacements.get(module.get_text(node)):
        yield node, replacement


def _may_be_numeric(operator: cst.CSTNode, module: ParsedModule) -> bool:
    """Return False if `operator` evidently concatenates or repeats sequences, where no other operator is plausible."""
    operation = module.parents[operator]
    operands = [getattr(operation, field, None) for field in ("left", "right", "value")]
    return not any(
        isinstance(operand, _SEQUENCE_TYPES)
        or module.resolve_callee(operand) in ("str", "list", ".join", ".upper", ".lower")
        or (
            isinstance(operand, cst.BinaryOperation)
            and operand in module.parents
            and not _may_be_numeric(operand.operator, module)
        )
        for operand in operands
    )


def _format_offset_expression(node: cst.BaseExpression, module: ParsedModule, delta: int) -> str:
    """Return the text of `node` plus `delta`, which is 1 or -1. Integer literals are folded."""
    if isinstance(node, cst.Integer):
        return str(node.evaluated_value + delta)
    if module.get_text(node) == "-1":
        return str(delta - 1)
    return f"{module.get_text(node)} {'+' if delta > 0 else '-'} 1"


def _is_plus_or_minus_one(node: cst.CSTNode) -> bool:
    match node:
        case cst.BinaryOperation(operator=cst.Add() | cst.Subtract(), right=cst.Integer("1")):
            return True
    return False


@REGISTRY.register(
    "boundary", 2, "What should happen when two values are exactly equal?", "A comparison mishandles equal values."
)
def toggle_comparison_strictness(node: cst.BaseCompOp, module: ParsedModule) -> Edits:
    yield from _replace_token(node, module, {"<": "<=", "<=": "<", ">": ">=", ">=": ">"})


@REGISTRY.register("direction", 1, _CONDITION_HINT, "A comparison points the wrong way.")
def reverse_comparison(node: cst.BaseCompOp, module: ParsedModule) -> Edits:
    yield from _replace_token(node, module, {"<": ">", "<=": ">=", ">": "<", ">=": "<="})


@REGISTRY.register("negation", 1, _CONDITION_HINT, "A condition holds exactly when it should not.")
def negate_condition(
    node: cst.BaseCompOp | cst.UnaryOperation | cst.If | cst.IfExp | cst.CompIf, module: ParsedModule
) -> Edits:
    match node:
        case cst.UnaryOperation(cst.Not() | cst.BitInvert(), value):
            yield node, module.get_outer_text(value)
        case cst.If(condition) | cst.IfExp(condition) | cst.CompIf(condition):
            if isinstance(condition, cst.Name | cst.Attribute | cst.Call | cst.Subscript):
                yield condition, f"not {module.get_text(condition)}"
        case cst.BaseCompOp():
            opposites = {"==": "!=", "!=": "==", "in": "not in", "not in": "in", "is": "is not", "is not": "is"}
            yield from _replace_token(node, module, opposites)


@REGISTRY.register(
    "and-or", 2, "Must both conditions hold, or is one enough?", "Two conditions are joined in the wrong way."
)
def swap_boolean_operator(node: cst.BaseBooleanOp | cst.BitAnd | cst.BitOr, module: ParsedModule) -> Edits:
    if module.resolve_parent_callee(module.parents[node]) != "isinstance":
        yield from _replace_token(node, module, {"and": "or", "or": "and", "&": "|", "|": "&"})


@REGISTRY.register(
    "half-condition", 2, "List the cases that the description names. Is each one tested?", "A condition is incomplete."
)
def remove_subcondition(
    node: cst.BooleanOperation | cst.BinaryOperation | cst.Comparison, module: ParsedModule
) -> Edits:
    if isinstance(node, cst.Comparison):
        if len(node.comparisons) == 2:
            start, end = module.get_span(node)
            middle_start, middle_end = module.get_outer_span(node.comparisons[0].comparator)
            yield node, module.source[start:middle_end]
            yield node, module.source[middle_start:end]
    elif isinstance(node, cst.BooleanOperation) or isinstance(node.operator, cst.BitAnd):
        for operand in (node.left, node.right):
            has_redundant_parentheses = node.lpar or isinstance(operand, cst.Comparison)
            yield node, module.get_text(operand) if has_redundant_parentheses else module.get_outer_text(operand)


@REGISTRY.register(
    "truthiness", 3, "Which values count as false in Python?", "Zero or an empty value is treated as if it were `None`."
)
def replace_is_none_with_truthiness(node: cst.If | cst.IfExp, module: ParsedModule) -> Edits:
    match node.test:
        case cst.Comparison(value, [cst.ComparisonTarget(cst.Is() | cst.IsNot() as operator, cst.Name("None"))]):
            yield node.test, ("not " if isinstance(operator, cst.Is) else "") + module.get_outer_text(value)


@REGISTRY.register("sign", 1, "Should each term raise the result or lower it?", "A term has the wrong sign.")
def flip_sign(
    node: cst.Add | cst.Subtract | cst.AddAssign | cst.SubtractAssign | cst.UnaryOperation, module: ParsedModule
) -> Edits:
    if isinstance(node, cst.UnaryOperation):
        if isinstance(node.operator, cst.Minus):
            yield node, module.get_outer_text(node.expression)
    elif _may_be_numeric(node, module):
        yield from _replace_token(node, module, {"+": "-", "-": "+", "+=": "-=", "-=": "+="})


@REGISTRY.register("arithmetic", 1, _WORKED_EXAMPLE_HINT, "A formula uses the wrong arithmetic operator.")
def replace_arithmetic_operator(node: cst.BaseBinaryOp | cst.BaseAugOp, module: ParsedModule) -> Edits:
    if _may_be_numeric(node, module):
        replacements = {"*": "/", "/": "*", "**": "*", "%": "//", "//": "%", "*=": "+=", "/=": "*="}
        yield from _replace_token(node, module, replacements)


@REGISTRY.register(
    "floor-division", 2, "Can the result have a fractional part?", "A division throws away its remainder."
)
def use_floor_division(node: cst.Divide | cst.DivideAssign, module: ParsedModule) -> Edits:
    if _may_be_numeric(node, module):
        yield node, "/" + module.get_text(node)


@REGISTRY.register("swapped-operands", 2, _WORKED_EXAMPLE_HINT, "The two sides of an operator have changed places.")
def swap_operands(node: cst.BinaryOperation, module: ParsedModule) -> Edits:
    is_noncommutative = isinstance(node.operator, cst.Subtract | cst.Divide | cst.MatrixMultiply)
    is_concatenation = isinstance(node.operator, cst.Add) and not _may_be_numeric(node.operator, module)
    is_in_power = getattr(module.parents[node], "operator", None).__class__ is cst.Power
    is_sign_irrelevant = isinstance(node.operator, cst.Subtract) and (
        is_in_power or module.resolve_parent_callee(node) in ("abs", "numpy.abs")
    )
    if (is_noncommutative or is_concatenation) and not is_sign_irrelevant and not _is_plus_or_minus_one(node):
        yield node, module.format_with_swapped_nodes(node, node.left, node.right)


@REGISTRY.register(
    "lost-brackets", 2, "In which order does Python carry out the operations?", "Part of a formula is grouped wrongly."
)
def remove_parentheses(node: cst.BinaryOperation | cst.UnaryOperation, module: ParsedModule) -> Edits:
    if not isinstance(node.operator, cst.Multiply | cst.Divide | cst.FloorDivide | cst.Modulo | cst.Power | cst.Minus):
        return
    for operand in (node.left, node.right) if isinstance(node, cst.BinaryOperation) else (node.expression,):
        match operand:
            case cst.BinaryOperation(operator=cst.Add() | cst.Subtract(), lpar=[_]):
                parenthesized_text = module.get_outer_text(operand)
                if "\n" not in parenthesized_text:
                    yield node, module.get_text(node).replace(parenthesized_text, module.get_text(operand), 1)


@REGISTRY.register(
    "lost-term", 2, "Compare the formula with its definition, piece by piece.", "A term or a factor is missing."
)
def remove_term(node: cst.BinaryOperation, module: ParsedModule) -> Edits:
    if isinstance(node.operator, cst.Add | cst.Subtract | cst.Multiply | cst.Divide | cst.Power | cst.Modulo):
        if _is_plus_or_minus_one(node):
            return
        if isinstance(node.operator, cst.Add) or _may_be_numeric(node.operator, module):
            is_scaled = isinstance(node.operator, cst.Multiply) and isinstance(node.left, cst.BaseNumber | cst.Name)
            yield node, module.get_outer_text(node.right if is_scaled else node.left)


@REGISTRY.register("off-by-one", 2, _BOUNDS_HINT, "A count or a position is off by one.")
def introduce_off_by_one(node: cst.BinaryOperation | cst.Call | cst.Index, module: ParsedModule) -> Edits:
    match node:
        case cst.BinaryOperation(left) if _is_plus_or_minus_one(node):
            yield node, module.get_outer_text(left)
        case cst.Call() if module.resolve_callee(node) == "len" and not _is_plus_or_minus_one(module.parents[node]):
            if module.resolve_parent_callee(node) != "range":
                yield node, _format_offset_expression(node, module, -1)
        case cst.Index(cst.Name("i" | "j" | "k" | "index" | "position") as index):
            yield index, _format_offset_expression(index, module, -1)


@REGISTRY.register("range-ends", 2, _BOUNDS_HINT, "A range starts or stops in the wrong place.")
def shift_range_bound(node: cst.Call, module: ParsedModule) -> Edits:
    if not (arguments := get_positional_arguments(node)):
        return
    callee = module.resolve_callee(node)
    if callee in ("range", "numpy.arange"):
        if len(arguments) == 1 and not arguments[0].lpar:
            yield arguments[0], f"1, {module.get_text(arguments[0])}"
        stop = arguments[min(len(arguments), 2) - 1]
        if not _is_plus_or_minus_one(stop):
            yield stop, _format_offset_expression(stop, module, -1)
    elif callee == "enumerate" and len(node.args) > 1:
        yield node, module.format_without_argument(node, node.args[1])
    elif callee == "enumerate" and not isinstance(arguments[0], cst.GeneratorExp):
        yield node, f"enumerate({module.get_outer_text(arguments[0])}, 1)"


@REGISTRY.register("slice-ends", 2, _BOUNDS_HINT, "A slice takes the wrong items.")
def change_slice_bound(node: cst.Slice, module: ParsedModule) -> Edits:
    for bound in (node.lower, node.upper):
        if bound and not _is_plus_or_minus_one(bound) and not isinstance(bound, cst.Integer):
            yield bound, _format_offset_expression(bound, module, -1 if module.get_text(bound) == "-1" else 1)
    if not node.step and (only_bound := node.lower or node.upper) and not (node.lower and node.upper):
        bound_text = module.get_outer_text(only_bound)
        yield node, f"{bound_text}:" if node.upper else f":{bound_text}"


@REGISTRY.register("constant", 1, "Where does each number in the code come from?", "A number has the wrong value.")
def change_number_literal(node: cst.Integer | cst.Float, module: ParsedModule) -> Edits:
    parent, value = module.parents[node], node.evaluated_value
    is_axis = isinstance(parent, cst.Arg) and parent.keyword and parent.keyword.value == "axis"
    is_epsilon = 0 < value < 1e-5
    if is_axis or is_epsilon or _is_plus_or_minus_one(parent):
        return
    if module.resolve_parent_callee(node) in (".reshape", "numpy.where"):
        return
    if value == 1 and isinstance(parent, cst.UnaryOperation):
        yield parent, "0"
    elif value == 1:
        yield node, repr(value * (2 if isinstance(parent, cst.AugAssign | cst.BinaryOperation) else 0))
    elif isinstance(value, int) or value == 0:
        yield node, repr(value + 1)
    else:
        yield node, f"{value / 10:.10g}" if value % 10 else repr(value / 10)


@REGISTRY.register(
    "reachable-start",
    2,
    "Could the first real value fail to beat the starting one?",
    "A best-so-far starts at a reachable value.",
)
def replace_infinity_with_zero(node: cst.Assign, module: ParsedModule) -> Edits:
    if re.fullmatch(r"""-?(\w+\.inf|float\(["']-?inf["']\))""", module.get_text(node.value)):
        yield node.value, "0"


@REGISTRY.register(
    "flipped-flag",
    1,
    "Follow each true-or-false value from where it is set to where it is used.",
    "One is the wrong way round.",
)
def flip_boolean_literal(node: cst.Name, module: ParsedModule) -> Edits:
    if not isinstance(module.parents[node], cst.While) and module.resolve_parent_callee(node) != "zip":
        yield from _replace_token(node, module, {"True": "False", "False": "True"})


@REGISTRY.register(
    "wrong-text", 2, "Look at the text character by character, spaces included.", "A piece of fixed text is wrong."
)
def change_string_literal(node: cst.SimpleString, module: ParsedModule) -> Edits:
    text, parent = node.raw_value, module.parents[node]
    if node.prefix or "\\" in text or module.resolve_parent_callee(node) in ("float", "open", "getattr", "hasattr"):
        return
    if not text:
        new_text = " "
    elif not text.isalnum() and len(text) <= 3:
        new_text = text.strip() if " " in text else text + " "
    elif text.isalpha() and isinstance(parent, cst.Return | cst.ComparisonTarget | cst.Assign | cst.IfExp):
        new_text = text.capitalize() if text.islower() and text.isascii() else text[:-1]
    else:
        return
    yield node, node.quote + new_text + node.quote


@REGISTRY.register(
    "wrong-name",
    2,
    "What does each name stand for at the place where it is used?",
    "One name is used in place of another.",
)
def replace_variable(node: cst.Name | cst.Attribute, module: ParsedModule) -> Edits:
    if not (function := module.enclosing_functions[node]) or module.is_assignment_target(node):
        return
    if isinstance(node, cst.Attribute):
        is_parameter_attribute = module.get_text(node.value) in module.get_parameter_names(node)
        if is_parameter_attribute and f"self.{node.attr.value}" in module.get_text(function):
            yield node.value, "self"
    elif isinstance(module.parents[node], cst.BinaryOperation | cst.Comparison | cst.ComparisonTarget | cst.Index):
        names = _find_sibling_names(node, module)
        if node.value in names:
            operation = next(
                ancestor for ancestor in module.iter_ancestors(node) if isinstance(ancestor, cst.BaseExpression)
            )
            used_names = re.findall(r"\w+", module.get_text(operation))  # `a + a` is not a plausible mistake
            index = names.index(node.value)
            adjacent_names = (*names[:index][-1:], *names[index + 1 :][:1])
            yield from ((node, name) for name in adjacent_names if name not in used_names)


def _find_sibling_names(node: cst.Name, module: ParsedModule) -> list[str]:
    """Return the names of the tuple unpacking that binds `node`, or else the parameters of its function."""
    for ancestor in module.iter_ancestors(node):
        targets = [getattr(ancestor, "target", None), getattr(getattr(ancestor, "for_in", None), "target", None)]
        if isinstance(ancestor, cst.IndentedBlock):
            for statement in ancestor.body:
                match statement:
                    case cst.SimpleStatementLine([cst.Assign([assign_target])]):
                        if module.get_line_number(statement) < module.get_line_number(node):
                            targets.append(assign_target.target)
        for target in targets:
            if isinstance(target, cst.Tuple):
                values = (element.value for element in target.elements)
                names = [value.value for value in values if isinstance(value, cst.Name) and value.value != "_"]
                if node.value in names:
                    return names
    return module.get_parameter_names(node)


@REGISTRY.register(
    "swapped-values",
    2,
    "In which order are the values given, and in which are they taken?",
    "Two values have changed places.",
)
def swap_tuple_elements(node: cst.Tuple, module: ParsedModule) -> Edits:
    if isinstance(module.parents[node], cst.Return | cst.Yield | cst.AssignTarget | cst.Assign | cst.For | cst.CompFor):
        for first, second in zip(node.elements, node.elements[1:], strict=False):
            yield node, module.format_with_swapped_nodes(node, first.value, second.value)
    elif len(node.elements) == 2 and module.resolve_parent_callee(node) == ".append":
        yield node, module.format_with_swapped_nodes(node, *(element.value for element in node.elements))


@REGISTRY.register("swapped-branches", 1, _CONDITION_HINT, "The two outcomes of a choice have changed places.")
def swap_conditional_branches(node: cst.IfExp, module: ParsedModule) -> Edits:
    if not isinstance(node.orelse, cst.IfExp | cst.Lambda):
        yield node, module.format_with_swapped_nodes(node, node.body, node.orelse)
