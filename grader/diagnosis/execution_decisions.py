"""Lists for staff the tasks on which the isolated run and the in-process run disagree."""

from collections.abc import Iterator, Sequence

from grader.core.models import Decision, TaskResult

_DISPUTE_MESSAGE = (
    "The task fails in isolation, where a value could not be copied exactly, and passes in the submission's own "
    "process, where the result can be forged. It counts as failed. Read the code, and to accept it run "
    "`grader adjust DIR --student ID --task TASK --points N`."
)


def list_execution_decisions(tasks: Sequence[TaskResult]) -> Iterator[Decision]:
    if names := tuple(task.name for task in tasks if task.execution == "disputed"):
        yield Decision("disputed-verdict", _DISPUTE_MESSAGE, names)
