"""An approximate call graph, built from the names in a program's code objects."""

import marshal
from types import CodeType

from grader.submission.compiler import Program


class CallGraph:
    def __init__(self, program: Program) -> None:
        self._direct_references: dict[str, set[str]] = {}
        for statement in program.statements:
            self._index_code(marshal.loads(statement.code))

    def get_references(self, function: str) -> set[str]:
        """Return the names that `function` references directly or transitively, excluding itself."""
        visited, pending = {function}, [function]
        while pending:
            new_names = self._direct_references.get(pending.pop(), set()) - visited
            visited |= new_names
            pending += new_names
        return visited - {function}

    def _index_code(self, code: CodeType) -> set[str]:
        """Record and return the names that `code` and its nested code objects reference."""
        nested_names = (self._index_code(constant) for constant in code.co_consts if isinstance(constant, CodeType))
        names = set(code.co_names).union(*nested_names)
        self._direct_references[code.co_name] = names
        return names
