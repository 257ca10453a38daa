"""The largest groups of students with the same unrecognized failure, as staff see them."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from grader.core.models import Cell, Counterexample
from grader.gradebook.failure_groups import list_failure_groups
from grader.gradebook.grades import Grade
from grader.gradebook.repository import Gradebook
from grader.reports.filters import truncate_text

_MAX_GROUPS = 8
_MAX_CODE_CHARACTERS = 2500


class GroupView(NamedTuple):
    """The field names are part of the template API."""

    id: str
    exercise: str
    task: str
    members: list[Grade]
    counterexample: Counterexample | None
    code: str  # of the first member


def build_group_views(gradebook: Gradebook, grades: Sequence[Grade]) -> list[GroupView]:
    """Return the largest groups of `grades` that have at least two members."""
    views = []
    for group in list_failure_groups(grades)[:_MAX_GROUPS]:
        if len(group.members) > 1:
            cells = gradebook.get_result(group.members[0].student, group.exercise).code
            code = truncate_text(_extract_definition(cells, group.function), _MAX_CODE_CHARACTERS)
            views.append(GroupView(group.id, group.exercise, group.task, group.members, group.counterexample, code))
    return views


def _extract_definition(cells: Sequence[Cell], name: str) -> str:
    """Return the last top-level definition of `name`, or all the code. The cells need not be valid Python."""
    header = re.compile(rf"^(?:def|class) +{re.escape(name)}\b", re.MULTILINE)
    for cell in reversed(cells):
        if name and (matches := list(header.finditer(cell.text))):
            first_line, *lines = cell.text[matches[-1].start() :].split("\n")
            return "\n".join([first_line, *takewhile(lambda line: line[:1] in " \t)#", lines)]).rstrip()
    return "\n\n".join(cell.text for cell in cells).strip()
