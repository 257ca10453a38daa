"""Finds where a program defines the names that an exercise grades."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from grader.core.models import SourceLocation
from grader.core.source_analysis import find_imports
from grader.submission.compiler import RUN_MODULE_PREFIX, Program, is_notebook_code
from grader.submission.name_analysis import find_function_bindings, find_global_bindings


class AnswerNames(NamedTuple):
    functions: frozenset[str]  # and classes
    variables: frozenset[str]

    def find_defined_answers(self, program: Program) -> set[str]:
        """Return the names that `program` defines at the top level, or would define without its syntax errors.

        An import is not a definition. Nor is `accuracy = helper.accuracy(y, p)`, if `accuracy` should be a function.
        """
        answers = {name for statement in program.skipped for name in statement.defines}
        answers &= self.functions | self.variables
        runs_as_main = [is_notebook_code(cell) for cell in program.cells]
        for statement in program.statements:
            node, is_main = statement.node, runs_as_main[statement.cell_index]
            answers |= self.functions & find_function_bindings(node, runs_as_main=is_main)
            if self.variables and not isinstance(node, ast.Import | ast.ImportFrom):
                answers |= self.variables & find_global_bindings(node, runs_as_main=is_main)
        return answers

    def find_nested_answers(self, program: Program) -> dict[str, SourceLocation | None]:
        """Locate the answers that exist only in a function, in a class or under a script's `__main__` guard."""
        undefined_names = (self.functions | self.variables) - self.find_defined_answers(program)
        locations = {}
        for statement in program.statements if undefined_names else ():
            for node in ast.walk(statement.node):
                match node:
                    case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                        pass
                    case ast.Name(name, ast.Store()) if name in self.variables:
                        pass
                    case _:
                        continue
                if name in undefined_names:
                    locations[name] = program.get_location(statement.cell_index, node.lineno)
        return locations


def imports_all_answers(program: Program, answers_by_module: Mapping[str, set[str]]) -> bool:
    """Return whether every answer that one of its modules defines becomes a global name of `program`."""
    imports = list(find_imports(statement.node for statement in program.statements))
    starred_modules = {imported.module for imported in imports if imported.member == "*"}
    bound_names = program.defined_names | {imported.bound_name for imported in imports}
    return bool(starred_modules.intersection(answers_by_module)) or all(
        module.startswith(RUN_MODULE_PREFIX) or answers <= bound_names for module, answers in answers_by_module.items()
    )
