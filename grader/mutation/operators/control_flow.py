"""Mutation operators for statements: conditions, loops, assignments, returns and exceptions."""

import re

import libcst as cst

from grader.mutation.operators.parsed_module import ParsedModule
from grader.mutation.operators.registry import Edits, OperatorRegistry

REGISTRY = OperatorRegistry("logic")
_TRACE_LOOP_HINT = "Trace a loop by hand for three items. What changes on each pass, and when does it end?"
# Top-level calls that only display something, and those without which a mutant would not be deterministic.
_INCIDENTAL_CALL = re.compile(r"\b(print|display|show|head|info|describe|tight_layout|use|seed|set_\w*options?)\(")
_LOOP_TYPES = (cst.For, cst.While)
_JUMP_TYPES = (cst.Return, cst.Raise, cst.Continue, cst.Break)


def _get_block_statements(statement: cst.CSTNode, module: ParsedModule) -> list[cst.CSTNode]:
    """Return the statements of the block or module that contains `statement`, or an empty list in a class body."""
    block = module.parents[statement]
    is_in_class_body = module.scope_names[statement] and not module.enclosing_functions[statement]
    return list(block.body) if isinstance(block, cst.IndentedBlock | cst.Module) and not is_in_class_body else []


def _ends_with_jump(block: cst.BaseSuite) -> bool:
    last_line = block.body[-1]
    last_statement = last_line.body[-1] if isinstance(last_line, cst.SimpleStatementLine) else last_line
    return isinstance(last_statement, _JUMP_TYPES)


@REGISTRY.register(
    "lost-guard", 2, "Which unusual inputs does the description mention? Try each.", "A special case is not handled."
)
def remove_guard_clause(node: cst.If | cst.IfExp, module: ParsedModule) -> Edits:
    if isinstance(node, cst.IfExp):
        yield node, module.get_outer_text(node.orelse if isinstance(node.body, cst.BaseNumber) else node.body)
    elif not node.orelse and len(_get_block_statements(node, module)) > 1 and _ends_with_jump(node.body):
        yield node, ""


@REGISTRY.register(
    "lost-condition",
    2,
    "Should every step be taken for every input?",
    "Something that needs a condition is always done.",
)
def remove_condition(node: cst.If, module: ParsedModule) -> Edits:
    if _get_block_statements(node, module) and not node.orelse and isinstance(node.body, cst.IndentedBlock):
        first_statement = node.body.body[0]
        body_text = module.source[module.get_span(first_statement)[0] : module.get_span(node)[1]]
        # Dedenting would change the content of a triple-quoted string.
        if not _ends_with_jump(node.body) and not re.search("\"\"\"|'''", body_text):
            yield node, body_text.replace(f"\n{module.get_indent(first_statement)}", f"\n{module.get_indent(node)}")


@REGISTRY.register("lost-filter", 2, "Should every item be kept?", "Items that should be left out are included.")
def remove_comprehension_filter(node: cst.CompFor, module: ParsedModule) -> Edits:
    if node.ifs and not node.inner_for_in:
        yield node, module.source[module.get_span(node)[0] : module.get_outer_span(node.iter)[1]]


@REGISTRY.register(
    "lost-step", 2, "List the steps that the description asks for, and find each in the code.", "A step is missing."
)
def remove_statement(node: cst.SimpleStatementLine, module: ParsedModule) -> Edits:
    function = module.enclosing_functions[node]
    if len(_get_block_statements(node, module)) < 2 or (
        not function and _INCIDENTAL_CALL.search(module.get_text(node))
    ):
        return
    match node.body:
        case [
            cst.AugAssign() | cst.Expr(cst.Call() | cst.Yield()) | cst.Break() | cst.Continue() | cst.Del() as statement
        ]:
            # `parents` omits the nodes that are excluded from mutation, such as logging calls.
            if statement in module.parents and getattr(statement, "value", statement) in module.parents:
                yield node, ""
        case [cst.Assign([cst.AssignTarget(target)])]:
            is_in_loop = any(isinstance(ancestor, _LOOP_TYPES) for ancestor in module.iter_ancestors(node))
            function_start = module.get_span(function)[0] if function else 0
            preceding_text = module.source[function_start : module.get_span(node)[0]]
            name = module.get_text(target)
            is_reassignment = name in module.get_parameter_names(node) or (
                is_in_loop and re.search(rf"\s{re.escape(name)} ?=", preceding_text)
            )
            if (
                is_reassignment
                or isinstance(target, cst.Subscript)
                or (is_in_loop and isinstance(target, cst.Attribute))
            ):
                yield node, ""


@REGISTRY.register("early-return", 2, _TRACE_LOOP_HINT, "The function returns before its loop has finished.")
def indent_return_into_loop(node: cst.For | cst.While, module: ParsedModule) -> Edits:
    match _get_block_statements(node, module)[-2:]:
        case [loop, cst.SimpleStatementLine([cst.Return()]) as return_line] if loop is node and not node.orelse:
            if isinstance(node.body, cst.IndentedBlock) and "\n" not in module.get_text(return_line):
                extra_indent = module.get_indent(node.body.body[0]).removeprefix(module.get_indent(return_line))
                yield return_line, extra_indent + module.get_text(return_line)


@REGISTRY.register(
    "dedented", 3, "Which lines belong inside each loop or branch, and which after it?", "A line is indented wrongly."
)
def dedent_last_statement(node: cst.For | cst.If, module: ParsedModule) -> Edits:
    match node.body:
        case cst.IndentedBlock([*_, previous_line, cst.SimpleStatementLine([statement]) as last_line]):
            if node.orelse or not isinstance(statement, cst.Assign | cst.AugAssign | cst.Expr):
                return
            if "\n" in module.get_text(last_line) or last_line.leading_lines:
                return
            if _get_block_statements(node, module) and previous_line in module.parents:
                start, end = module.get_span(node)
                indent_end = module.get_span(last_line)[0]
                indent_start = indent_end - len(module.get_indent(last_line))
                yield node, module.source[start:indent_start] + module.get_indent(node) + module.source[indent_end:end]


@REGISTRY.register(
    "overwritten", 1, _TRACE_LOOP_HINT, "A running value is overwritten, so that only the last change counts."
)
def overwrite_accumulator(node: cst.AugAssign, module: ParsedModule) -> Edits:
    if module.enclosing_functions[node] or not module.scope_names[node]:
        yield node.operator, "="


@REGISTRY.register(
    "break-continue", 2, _TRACE_LOOP_HINT, "A loop stops where it should go on, or goes on where it should stop."
)
def swap_break_and_continue(node: cst.Break | cst.Continue, module: ParsedModule) -> Edits:
    yield node, "continue" if isinstance(node, cst.Break) else "break"


@REGISTRY.register(
    "if-for-while", 3, "Might once not be enough?", "Something that may have to be repeated is done only once."
)
def replace_while_with_if(node: cst.While, module: ParsedModule) -> Edits:
    text = module.get_text(node)
    if module.get_text(node.test) != "True" and not node.orelse and "break" not in text and "continue" not in text:
        yield node, "if" + text.removeprefix("while")


@REGISTRY.register("skipped-item", 2, _TRACE_LOOP_HINT, "A loop misses one of its items.")
def skip_loop_item(node: cst.For | cst.CompFor, module: ParsedModule) -> Edits:
    returns_list = module.resolve_callee(node.iter) in (".split", ".splitlines", "sorted")
    if returns_list or isinstance(node.iter, cst.Name | cst.Attribute):
        yield node.iter, f"{module.get_text(node.iter)}[1:]"
        yield node.iter, f"{module.get_text(node.iter)}[:-1]"


@REGISTRY.register("lost-result", 1, "What does the caller get back?", "A result is computed and then dropped.")
def discard_result(node: cst.Return | cst.Assign, module: ParsedModule) -> Edits:
    match node:
        case cst.Return(cst.Call() as call) if module.enclosing_functions[node]:
            yield node, module.get_outer_text(call)
        case cst.Assign([cst.AssignTarget(cst.Name(target))], cst.Call(cst.Attribute(cst.Name(receiver))) as call):
            if target == receiver:
                yield node, module.get_outer_text(call)


@REGISTRY.register(
    "returned-input",
    1,
    "What does the caller get back?",
    "The function returns something that it was given, not its result.",
)
def return_first_parameter(node: cst.Return, module: ParsedModule) -> Edits:
    parameters = module.get_parameter_names(node)
    if isinstance(node.value, cst.Name) and node.value.value not in (*parameters, "True", "False", "None", "self"):
        for first_parameter in parameters[:1]:
            yield node.value, first_parameter


@REGISTRY.register(
    "lost-self", 2, "Where is each value stored, and how long does it last?", "A new value never reaches the object."
)
def replace_attribute_with_local(node: cst.Assign, module: ParsedModule) -> Edits:
    match node.targets, module.enclosing_functions[node]:
        case [cst.AssignTarget(cst.Attribute(cst.Name("self"), cst.Name(name)) as target)], cst.FunctionDef() as method:
            if method.name.value != "__init__" and name.lstrip("_") != module.get_text(node.value):
                yield target, name


@REGISTRY.register(
    "wrong-exception",
    2,
    "Which kind of exception is raised, and which is expected?",
    "The wrong kind of exception is involved.",
)
def replace_exception_type(node: cst.ExceptHandler | cst.SimpleStatementLine, module: ParsedModule) -> Edits:
    match node:
        case cst.ExceptHandler(type=exception_type) | cst.SimpleStatementLine([cst.Raise(cst.Call(exception_type))]):
            replacements = {"ValueError": "TypeError", "KeyError": "IndexError", "IndexError": "KeyError"}
            type_name = module.resolve_name(exception_type)
            if exception_type and type_name.endswith("Error"):
                yield exception_type, replacements.get(type_name, "ValueError")
