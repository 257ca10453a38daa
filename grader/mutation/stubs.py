"""Replaces the answers of a solution with stubs for the student to implement. Signatures and docstrings are kept."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source_analysis import Definition, SourceOffsets, find_changed_names, find_definitions, slugify_name
from grader.course.declared_bugs import Bug
from grader.mutation.answer_stubs import Edit, find_region_edits, find_variable_edits

_STUB_BODY = "raise NotImplementedError"
_LEADING_COMMENTS = re.compile(r"(?:^[ \t]*(?:#.*)?\r?\n)*+[ \t]*\Z", re.MULTILINE)


def create_stubs(solution: str, names: Iterable[str], config_path: Path) -> list[Bug]:
    """Return the edits that remove the solution regions, and the functions, methods and variables in `names`.

    `names` is the `blank` list of `config_path`. Raises RegionError.
    """
    tree, names = ast.parse(solution), list(dict.fromkeys(names))
    functions = {name: node for name, node in find_definitions(tree.body) if isinstance(node, ast.FunctionDef)}
    variables = list_variables(tree)
    for name in names:
        if name not in functions and name not in variables:
            raise GraderError(
                f"{config_path}: `blank` lists `{name}`, which is not a function, method or variable of the solution. "
                f"Use: {', '.join([*functions, *variables])}."
            )
    offsets = SourceOffsets(solution)
    edits = _merge_edits(
        solution,
        [
            *(Edit(*_build_stub_edit(functions[name], offsets), name, True) for name in names if name in functions),
            *find_variable_edits(solution, tree, [name for name in names if name not in functions]),
            *find_region_edits(solution, tree),
        ],
    )
    boundaries = [0, *(offset for edit in edits for offset in (edit.start, edit.end)), len(solution)]
    kept_texts = (solution[start:end] for start, end in zip(boundaries[::2], boundaries[1::2], strict=True))
    public_words = set(re.findall(r"\w+", " ".join([*kept_texts, *(edit.replacement for edit in edits)])))
    stubs: dict[str, Bug] = {}
    for edit in edits:
        label = f"blank.{slugify_name(edit.subject) or 'region'}"
        label += f".{len(stubs)}" if label in stubs else ""
        is_whole_function = edit.is_in_function and edit.subject in names
        subject = f"`{edit.subject}`" if edit.is_in_function or edit.subject in public_words else ""
        stubs[label] = Bug(
            label=label,
            operator="blank",
            kind="concept",
            difficulty=3,
            function=edit.subject if edit.is_in_function else "",
            line=solution.count("\n", 0, edit.start) + 1,
            start=edit.start,
            end=edit.end,
            replacement=edit.replacement,
            hints=(
                f"Look in {subject}." if edit.is_in_function else f"Look at the code for {subject or 'this task'}.",
                "Work one small example by hand from the description, and note each step that you take.",
                f"{subject} has no body yet: it is yours to write."
                if is_whole_function
                else "This code is left out of the handout: it is yours to write.",
            ),
            explanation=f"The body of {subject} was removed, for the student to write."
            if is_whole_function
            else f"The code for `{edit.subject or 'a solution region'}` was removed, for the student to write.",
        )
    return list(stubs.values())


def list_variables(tree: ast.Module) -> list[str]:
    """Return the names that the top-level statements of `tree` assign, other than its functions and classes."""
    statements = (node for node in tree.body if not isinstance(node, Definition))
    return list(dict.fromkeys(name for node in statements for name in find_changed_names(node, assigned_only=True)))


def _merge_edits(solution: str, edits: Iterable[Edit]) -> list[Edit]:
    """Return disjoint edits in source order. Of two that overlap, the first extends over both; neighbors are joined."""
    merged: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        previous = merged[-1] if merged else None
        if previous and edit.start < previous.end:
            merged[-1] = previous._replace(end=max(previous.end, edit.end))
        elif previous and (gap := solution[previous.end : edit.start]) in ("", "\n"):
            merged[-1] = previous._replace(end=edit.end, replacement=previous.replacement + gap + edit.replacement)
        else:
            merged.append(edit)
    return merged


def _build_stub_edit(function: ast.FunctionDef, offsets: SourceOffsets) -> tuple[int, int, str]:
    """Return the start, end and replacement that remove the body of `function`.

    The body's comments are removed too, because they could reveal the solution.
    """
    source, first_statement = offsets.text, function.body[0]
    function_start, end = offsets.get_span(function)
    start, first_statement_end = offsets.get_span(first_statement)
    if decorators := getattr(first_statement, "decorator_list", None):
        start = source.rindex("@", 0, offsets.get_span(decorators[0])[0])
    indent = source[source.rfind("\n", 0, start) + 1 : start]
    is_indented_block = indent.isspace()
    trailing_comments = re.compile(rf"[^\r\n]*(?:\s*\n{indent}[ \t]*#[^\r\n]*)*" if is_indented_block else r"[^\r\n]*")
    end += len(trailing_comments.findall(source, end)[0])
    if ast.get_docstring(function) is not None:
        newline = "\r\n" if "\r\n" in source else "\n"
        separator = newline + indent if is_indented_block else "; "
        return first_statement_end, end, separator + _STUB_BODY
    if is_indented_block and (leading_comments := _LEADING_COMMENTS.search(source, function_start, start)):
        return leading_comments.start(), end, indent + _STUB_BODY
    return start, end, _STUB_BODY
