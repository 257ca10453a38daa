"""Groups of students whose code fails a task in the same way."""

from collections.abc import Iterable
from typing import NamedTuple

from grader.core.models import Counterexample
from grader.gradebook.grades import Grade


class FailureGroup(NamedTuple):
    id: str  # the argument of `grader adjust --group`
    exercise: str
    task: str
    function: str  # the name of the function or class whose calls fail, if that is known
    members: list[Grade]

    @property
    def counterexample(self) -> Counterexample | None:
        """The counterexample, which is the same for all members."""
        return next((example for example in self.members[0].counterexamples if example.task == self.task), None)


def list_failure_groups(grades: Iterable[Grade]) -> list[FailureGroup]:
    """Return the groups of `grades`, largest first. A dropped task has none."""
    groups: dict[str, FailureGroup] = {}
    for grade in grades:
        for signature in grade.failure_signatures:
            if signature.task not in grade.dropped:
                empty_group = FailureGroup(signature.id, grade.exercise, signature.task, signature.function, [])
                groups.setdefault(signature.id, empty_group).members.append(grade)
    return sorted(groups.values(), key=lambda group: (-len(group.members), group.exercise, group.task, group.id))
