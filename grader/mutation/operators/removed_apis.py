"""Mutation operators that use removed Python or NumPy features.

Each mutant worked on an older release, and fails or behaves differently on every supported one.
"""

import re

import libcst as cst

from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import Edits, OperatorRegistry, get_positional_arguments, unwrap_call
from grader.mutation.removed_names import COMMON_REMOVED_NAMES

REGISTRY = OperatorRegistry("update")
_REMOVED_NAME_BY_REPLACEMENT = {
    replacement: removed_name for removed_name, replacement in reversed(COMMON_REMOVED_NAMES.items())
}
_ALIASED_BUILTIN_TYPES = ("float", "int", "object", "str")
_LAZY_CALLEES = ("zip", "map", "filter", "range", ".keys", ".values", ".items")
_REMOVED_KEYWORDS = {("numpy.histogram", "density"): "normed", ("numpy.genfromtxt", "skip_header"): "skiprows"}
_NUMPY_CHANGED_HINT = "This ran on an older NumPy. Read the error's last line, then NumPy's release notes."
_PYTHON_CHANGED_HINT = "This ran on an older Python. Read the error's last line: what has changed since?"
_LAZY_ITERATOR_HINT = (
    "In Python 2, `map`, `filter`, `zip` and a dictionary's methods gave lists. What do they give now?"
)


@REGISTRY.register(
    "numpy-type-alias",
    1,
    _NUMPY_CHANGED_HINT,
    "NumPy no longer has `{new}`, which was only another name for a built-in type.",
)
def use_removed_type_alias(node: cst.Name, module: ParsedModule) -> Edits:
    if module.numpy_alias and module.resolve_name(node) in _ALIASED_BUILTIN_TYPES:
        match module.parents[node]:
            case cst.Call() | cst.Arg(keyword=cst.Name("dtype")):
                yield node, f"{module.numpy_alias}.{node.value}"
            case _ if module.resolve_parent_callee(node).startswith(("numpy.", ".astype")):
                yield node, f"{module.numpy_alias}.{node.value}"


@REGISTRY.register("numpy-old-name", 1, _NUMPY_CHANGED_HINT, "NumPy no longer has `{new}`.")
def use_removed_numpy_name(node: cst.Attribute | cst.Name, module: ParsedModule) -> Edits:
    name = module.resolve_name(node).replace("math.", "numpy.")
    if module.numpy_alias and name.startswith("numpy.") and name in _REMOVED_NAME_BY_REPLACEMENT:
        yield node, module.numpy_alias + _REMOVED_NAME_BY_REPLACEMENT[name].removeprefix("numpy")


@REGISTRY.register("numpy-old-function", 1, _NUMPY_CHANGED_HINT, "A call uses a function that NumPy has removed.")
def use_removed_numpy_function(node: cst.Call, module: ParsedModule) -> Edits:
    if not (numpy_alias := module.numpy_alias):
        return
    callee = module.resolve_callee(node)
    match node.func, get_positional_arguments(node):
        case _, [array] if (
            callee in ("numpy.asarray", "numpy.array") and module.get_keyword_text(node, "dtype") == "float"
        ):
            yield node, f"{numpy_alias}.asfarray({module.get_outer_text(array)})"
        case _, [array] if callee == "numpy.sort" and module.get_keyword_text(node, "axis") in ("", "0"):
            yield node, f"{numpy_alias}.msort({module.get_outer_text(array)})"
        case cst.Attribute(array, cst.Name("item")), []:
            yield node, f"{numpy_alias}.asscalar({module.get_outer_text(array)})"
        case cst.Attribute(array, cst.Name("all" | "any" as method)), [] if not node.args:
            removed_name = _REMOVED_NAME_BY_REPLACEMENT[f"numpy.{method}"].removeprefix("numpy.")
            yield node, f"{numpy_alias}.{removed_name}({module.get_outer_text(array)})"
        case cst.Attribute(), _ if callee.startswith("math."):
            yield node.func, f"{numpy_alias}.{callee}"
        case _, [_] if callee == "len":
            yield node.func, f"{numpy_alias}.alen"


@REGISTRY.register("array-method", 1, _NUMPY_CHANGED_HINT, "Arrays no longer have a `ptp` method.")
def use_removed_ptp_method(node: cst.Call, module: ParsedModule) -> Edits:
    if module.resolve_callee(node) == "numpy.ptp" and get_positional_arguments(node):
        callee_text = module.get_outer_text(node.func)
        argument_list = module.format_without_argument(node, node.args[0]).removeprefix(callee_text)
        yield node, f"{module.format_operand(node.args[0].value)}.ptp{argument_list}"


@REGISTRY.register(
    "copy-false", 2, _NUMPY_CHANGED_HINT, "`copy=False` once meant 'avoid a copy if you can'. Now it forbids one."
)
def replace_asarray_with_copy_false(node: cst.Call, module: ParsedModule) -> Edits:
    if not module.numpy_alias or module.resolve_callee(node) != "numpy.asarray":
        return
    if not get_positional_arguments(node) or module.get_keyword_text(node, "copy"):
        return
    # A parameter may be a list, which NumPy cannot convert without a copy.
    if module.get_text(node.args[0].value) in module.get_parameter_names(node):
        arguments_text = ", ".join(module.get_text(argument) for argument in node.args)
        yield node, f"{module.numpy_alias}.array({arguments_text}, copy=False)"


@REGISTRY.register(
    "old-keyword",
    1,
    "Compare the call with the function's documentation as it is today.",
    "The keyword `{new}` is gone.",
)
def use_removed_keyword(node: cst.Arg, module: ParsedModule) -> Edits:
    if node.keyword:
        callee = module.resolve_callee(module.parents[node])
        if removed_keyword := _REMOVED_KEYWORDS.get((callee, node.keyword.value)):
            yield node.keyword, removed_keyword


@REGISTRY.register(
    "mask-minus", 2, _NUMPY_CHANGED_HINT, "A minus sign is applied to booleans, which NumPy no longer allows."
)
def replace_invert_with_minus(node: cst.UnaryOperation, module: ParsedModule) -> Edits:
    if module.numpy_alias and isinstance(node.operator, cst.BitInvert):
        yield node.operator, "-"


@REGISTRY.register(
    "stacked-generator", 2, _NUMPY_CHANGED_HINT, "Arrays are stacked from a generator, which NumPy no longer accepts."
)
def pass_generator_to_stack(node: cst.ListComp, module: ParsedModule) -> Edits:
    if module.resolve_parent_callee(node) in ("numpy.stack", "numpy.vstack", "numpy.hstack"):
        call = module.parents[module.parents[node]]
        generator_text = module.get_text(node)[1:-1]
        is_only_argument = isinstance(call, cst.Call) and len(call.args) == 1
        yield node, generator_text if is_only_argument else f"({generator_text})"


@REGISTRY.register(
    "equals-none",
    2,
    "What does comparing an array with `None` give today?",
    "A test for `None` is made on every element.",
)
def replace_is_none_with_equality(node: cst.ComparisonTarget, module: ParsedModule) -> Edits:
    is_identity_test = isinstance(node.operator, cst.Is | cst.IsNot)
    if module.numpy_alias and is_identity_test and module.get_text(node.comparator) == "None":
        yield node.operator, "==" if isinstance(node.operator, cst.Is) else "!="


@REGISTRY.register("python-old-name", 1, _PYTHON_CHANGED_HINT, "Python no longer has `{new}`.")
def use_removed_python_name(node: cst.Attribute | cst.Name, module: ParsedModule) -> Edits:
    name, parent = module.resolve_name(node), module.parents[node]
    removed_name = _REMOVED_NAME_BY_REPLACEMENT.get(name)
    if removed_name is None or removed_name.startswith("numpy.") or module.is_assignment_target(node):
        return
    if isinstance(node, cst.Name):
        if name == "range" and isinstance(parent, cst.Call):
            yield node, removed_name
    elif removed_name.startswith("."):
        if isinstance(parent, cst.Call) and not parent.args:
            yield node.attr, removed_name[1:]
    elif module.get_text(node) == name:
        yield node, removed_name


@REGISTRY.register("has-key", 1, _PYTHON_CHANGED_HINT, "Dictionaries no longer have a `has_key` method.")
def replace_in_with_has_key(node: cst.Comparison, module: ParsedModule) -> Edits:
    match node.comparisons:
        case [cst.ComparisonTarget(cst.In() | cst.NotIn() as operator, cst.Name() | cst.Attribute() as container)]:
            container_pattern = re.escape(module.get_text(container))
            dict_assignment = rf"(?<![\w.]){container_pattern}\b(:[^=\n]+| *)= *(\{{(\}}|[^}}]*:)|\w*(dict|Counter)\()"
            if re.search(dict_assignment, module.source):
                negation = "not " if isinstance(operator, cst.NotIn) else ""
                yield node, f"{negation}{module.get_outer_text(container)}.has_key({module.get_outer_text(node.left)})"


@REGISTRY.register(
    "true-division",
    2,
    "In Python 2, what did `7 / 2` give? And now?",
    "A division that must give a whole number does not.",
)
def use_true_division(node: cst.FloorDivide | cst.FloorDivideAssign, module: ParsedModule) -> Edits:
    yield node, module.get_text(node)[1:]


@REGISTRY.register(
    "float-index",
    2,
    "Sizes and positions could once be floats. What type is each?",
    "A float is used as a whole number.",
)
def remove_int_conversion(node: cst.Call, module: ParsedModule) -> Edits:
    match node.args:
        case [cst.Arg(cst.BinaryOperation(operator=cst.Multiply() | cst.Divide()))] if module.numpy_alias:
            yield from unwrap_call(node, module, ("int",))


@REGISTRY.register(
    "lazy-iterator",
    3,
    _LAZY_ITERATOR_HINT,
    "Something that is not a list, and may be good for one pass only, is used as a list.",
)
def remove_list_conversion(node: cst.Call, module: ParsedModule) -> Edits:
    is_iterated_once = isinstance(module.parents[node], cst.For | cst.CompFor)
    if len(node.args) == 1 and module.resolve_callee(node.args[0].value) in _LAZY_CALLEES and not is_iterated_once:
        yield from unwrap_call(node, module, ("list",))


@REGISTRY.register("lazy-map", 2, _LAZY_ITERATOR_HINT, "The result of `map` is used as if it were a list.")
def replace_comprehension_with_map(node: cst.ListComp, module: ParsedModule) -> Edits:
    for_clause = node.for_in
    if for_clause.ifs or for_clause.inner_for_in:
        return
    if isinstance(module.parents[node], cst.For) or module.resolve_parent_callee(node) == ".join":
        return  # an iterator works there too
    iterable_text = module.get_outer_text(for_clause.iter)
    match node.elt:
        case cst.Call(cst.Name(function), [cst.Arg(item, None, star="")]) if item.deep_equals(for_clause.target):
            yield node, f"map({function}, {iterable_text})"
        case _ if isinstance(for_clause.target, cst.Name) and "\n" not in module.get_text(node):
            yield node, f"map(lambda {for_clause.target.value}: {module.get_outer_text(node.elt)}, {iterable_text})"


@REGISTRY.register(
    "none-as-lowest", 2, "Python 2 could order any two values. Can Python 3?", "A number is compared with `None`."
)
def replace_negative_infinity_with_none(node: cst.Assign, module: ParsedModule) -> Edits:
    if re.fullmatch(r"""-(\w+\.inf|float\(["']inf["']\))|float\(["']-inf["']\)""", module.get_text(node.value)):
        yield node.value, "None"


@REGISTRY.register(
    "rounded-decision",
    3,
    "How does Python 3 round a half?",
    "Rounding decides the class, and exactly 0.5 now goes down.",
)
def replace_threshold_with_round(node: cst.Call, module: ParsedModule) -> Edits:
    match node.args:
        case [cst.Arg(cst.Comparison(value, [cst.ComparisonTarget(cst.GreaterThanEqual(), cst.Float("0.5"))]))]:
            if module.resolve_callee(node) == "int":
                yield node.args[0].value, f"round({module.get_outer_text(value)})"


@REGISTRY.register(
    "universal-newlines", 1, _PYTHON_CHANGED_HINT, "A file is opened in a mode that Python no longer has."
)
def use_universal_newlines_mode(node: cst.Call, module: ParsedModule) -> Edits:
    if module.resolve_callee(node) == "open" and not module.get_keyword_text(node, "mode"):
        match get_positional_arguments(node):
            case [path] if not path.lpar:
                yield path, f'{module.get_text(path)}, "rU"'
            case [_, cst.SimpleString(raw_value="r") as mode]:
                yield mode, mode.value.replace("r", "rU")
