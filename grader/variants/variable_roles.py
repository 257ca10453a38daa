"""Infers from the source what kind of value each variable holds, so that a new name for it does not mislead."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from grader.core.source_analysis import find_definitions, find_imports

Role = Literal["count", "number", "mask", "array", "list", "dict", "table", "series", "object", "item", "unknown"]

_ROLE_BY_BUILTIN: dict[str, Role] = {
    "len": "count",
    **dict.fromkeys(("int", "float"), "number"),
    **dict.fromkeys(("list", "sorted"), "list"),
    **dict.fromkeys(("dict", "defaultdict", "Counter"), "dict"),
}
_ARRAY_FUNCTIONS = (
    *("array", "asarray", "zeros", "ones", "full", "empty", "zeros_like", "ones_like", "arange", "linspace", "argsort"),
    *("sort", "ravel", "flatten", "reshape", "concatenate", "stack", "vstack", "hstack", "column_stack", "delete"),
    *("cumsum", "cumprod", "outer", "eye", "where", "unique", "diff", "genfromtxt", "loadtxt", "append"),
)
_ARRAY_METHODS = ("to_numpy", "ravel", "flatten", "reshape", "predict", "predict_proba", "fit_transform", "permutation")
_ELEMENTWISE_FUNCTIONS = ("abs", "exp", "log", "sqrt", "square", "sign", "clip", "round", "maximum", "minimum")
_REDUCTIONS = ("sum", "mean", "median", "std", "var", "min", "max", "nanmean", "ptp")
_MASK_FUNCTIONS = ("isnan", "isfinite", "isin", "isna", "notna", "isnull", "notnull", "between", "duplicated")
_TABLE_FUNCTIONS = ("DataFrame", "read_csv", "read_excel", "merge", "pivot_table", "assign", "get_dummies", "crosstab")
_ROLE_PRESERVING_METHODS = (
    *("copy", "astype", "dropna", "fillna", "drop", "drop_duplicates", "sort_values", "sort_index", "head", "tail"),
    *("rename", "query", "abs", "clip", "round", "shift", "diff", "cumsum", "nlargest", "nsmallest"),
)
_COLLECTION_ROLES: tuple[Role, ...] = ("table", "series", "array")


def infer_roles(source: str) -> dict[str, Role]:
    """Return the role of each assigned name. It is "unknown" unless every assignment to that name agrees."""
    tree = ast.parse(source.removeprefix("\ufeff"))
    inference = _RoleInference(tree)
    inference.visit_statements(tree.body)
    for name, function in find_definitions(tree.body):
        if not isinstance(function, ast.ClassDef):
            inference.visit_function(name, function)
    return {name: _merge_roles(roles) for name, roles in inference.assigned_roles.items()}


def _merge_roles(roles: Iterable[Role]) -> Role:
    distinct_roles = set(roles)
    if distinct_roles == {"count", "number"}:
        return "number"
    return distinct_roles.pop() if len(distinct_roles) == 1 else "unknown"


class _RoleInference:
    def __init__(self, tree: ast.Module) -> None:
        self.assigned_roles: defaultdict[str, list[Role]] = defaultdict(list)
        self._packages = {imported.bound_name: imported.package for imported in find_imports(tree.body)}
        self._text = ast.unparse(tree)  # a parameter's name usually means the same in every function
        self._current_roles: dict[str, Role] = {}
        self._returned_roles: dict[str, list[Role]] = {}  # by function; one role for each element of a tuple

    def visit_function(self, name: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._current_roles = {}
        column_access = r"\[+'|" if "pandas" in self._packages.values() else ""
        for parameter in function.args.args:
            table_usage = rf"\b{parameter.arg}({column_access}\.(groupby|merge|assign|columns)\b|\.drop\(columns)"
            if re.search(table_usage, self._text):
                self._current_roles[parameter.arg] = "table"
        self.visit_statements(function.body)
        match function.body[-1]:
            case ast.Return(ast.Tuple(values)):
                self._returned_roles[name] = list(map(self._infer_role, values))

    def visit_statements(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    continue
                case ast.Assign(targets, value):
                    for target in targets:
                        self._assign_value(target, value)
                case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                    self._assign_value(target, value)
                case ast.AugAssign(ast.Name(name), _, value) if self._current_roles.get(name) == "count":
                    self._assign_role(name, "count" if self._infer_role(value) == "count" else "number")
                case ast.For(target) | ast.comprehension(target):
                    self._assign_role_to_all(target, "item")
                case ast.withitem(_, ast.expr() as target):
                    self._assign_role_to_all(target, "unknown")
            self.visit_statements(ast.iter_child_nodes(node))

    def _assign_role(self, name: str, role: Role) -> None:
        self._current_roles[name] = role
        self.assigned_roles[name].append(role)

    def _assign_role_to_all(self, target: ast.expr, role: Role) -> None:
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._assign_role(node.id, role)

    def _assign_value(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _:
                self._assign_role(name, self._infer_role(value))
            case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
                for element, element_value in zip(targets, values, strict=True):
                    self._assign_value(element, element_value)
            case ast.Tuple(targets), ast.Call(ast.Name(name)) if len(self._returned_roles.get(name, ())) == len(
                targets
            ):
                for element, role in zip(targets, self._returned_roles[name], strict=True):
                    self._assign_role_to_all(element, role)
            case _:
                self._assign_role_to_all(target, "unknown")

    def _infer_role(self, node: ast.expr) -> Role:
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return "count" if isinstance(value, int) and value in (0, 1) else "number"
            case ast.Name(name):
                role = self._current_roles.get(name, "unknown")
                return "unknown" if role == "item" else role
            case ast.List() | ast.ListComp():
                return "list"
            case ast.Dict() | ast.DictComp():
                return "dict"
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                return "mask" if {self._infer_role(left), self._infer_role(right)} & {*_COLLECTION_ROLES} else "unknown"
            case ast.UnaryOp(ast.USub() | ast.Invert(), operand):
                role = self._infer_role(operand)
                return "number" if role == "count" else role
            case ast.BinOp():
                return self._infer_operation_role(node)
            case ast.Subscript():
                return self._infer_selection_role(node)
            case ast.Call():
                return self._infer_call_role(node)
        return "unknown"

    def _infer_operation_role(self, node: ast.BinOp) -> Role:
        roles = {self._infer_role(node.left), self._infer_role(node.right)}
        if isinstance(node.op, ast.BitAnd | ast.BitOr):
            return "mask" if "mask" in roles else "unknown"
        if isinstance(node.op, ast.MatMult):
            return "unknown"
        if roles <= {"count", "number"}:
            return "count" if roles == {"count"} and isinstance(node.op, ast.Add | ast.Sub) else "number"
        return next((role for role in _COLLECTION_ROLES if role in roles), "unknown")

    def _infer_selection_role(self, node: ast.Subscript) -> Role:
        role = self._infer_role(node.value)
        match node.slice:
            case ast.Constant(int()) if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
                return "count"
            case ast.Constant(str()) if role == "table":
                return "series"
            case ast.Slice() | ast.List():
                return role
            case ast.Tuple(indexes) if role == "array" and any(isinstance(index, ast.Slice) for index in indexes):
                return role
        return role if self._infer_role(node.slice) == "mask" else "unknown"

    def _infer_call_role(self, node: ast.Call) -> Role:
        first_role = self._infer_role(node.args[0]) if node.args else "unknown"
        match node.func:
            case ast.Name("int") if first_role == "count":
                return "count"
            case ast.Name(name):
                is_class = bool(re.fullmatch(r"[A-Z]\w*[a-z]\w*", name))
                return _ROLE_BY_BUILTIN.get(
                    name, "table" if name == "DataFrame" else "object" if is_class else "unknown"
                )
            case ast.Attribute(ast.Name(alias), name) if alias in self._packages:
                package = self._packages[alias]
                if package == "math":
                    return "number"
                if package == "numpy" and name in _ARRAY_FUNCTIONS and (name != "unique" or not node.keywords):
                    return "array"
                if package not in ("numpy", "pandas"):
                    return "unknown"
                return self._infer_result_role(node, name, first_role, len(node.args) > 1)
            case ast.Attribute(ast.Subscript(ast.Call(ast.Attribute(_, "groupby")), ast.Constant()), name):
                return "series" if name in (*_REDUCTIONS, "transform", "count", "nunique") else "unknown"
            case ast.Attribute(receiver, name):
                return self._infer_result_role(node, name, self._infer_role(receiver), bool(node.args))
        return "unknown"

    def _infer_result_role(self, node: ast.Call, name: str, operand_role: Role, has_more_arguments: bool) -> Role:
        """Return the role of the result of the library function or method `name`."""
        if name in _REDUCTIONS and operand_role in ("array", "series", "mask", "list"):
            if has_more_arguments or any(keyword.arg == "axis" for keyword in node.keywords):
                return "unknown" if operand_role == "series" else "array"
            return "count" if (name, operand_role) == ("sum", "mask") else "number"
        if name in (*_ROLE_PRESERVING_METHODS, *_ELEMENTWISE_FUNCTIONS):
            return "unknown" if operand_role in ("mask", "count") else operand_role
        role_by_names: dict[tuple[str, ...], Role] = {
            _MASK_FUNCTIONS: "mask",
            _TABLE_FUNCTIONS: "table",
            _ARRAY_METHODS: "array",
            ("Series", "value_counts"): "series",
            ("tolist", "splitlines"): "list",
            ("nunique", "count_nonzero") if operand_role != "table" else (): "count",
        }
        return next((role for names, role in role_by_names.items() if name in names), "unknown")
