"""Corrects a result whose handout is older than the test suite, or whose handout version is uncertain."""

from collections.abc import Collection

from msgspec.structs import replace

from grader.core.models import Decision, SubmissionResult

_UNUSABLE_HANDOUT_REASON = (
    "The exercise has changed so much since this handout was made that repairing it passes no further task."
)


def exclude_added_tasks(result: SubmissionResult, added_tasks: Collection[str]) -> SubmissionResult:
    """Return `result` without `added_tasks`, which even a full repair of the student's handout fails."""
    if not added_tasks:
        return result
    tasks = tuple(task for task in result.tasks if task.name not in added_tasks)
    if not any(task.points and not task.given for task in tasks):
        return replace(result, status="needs-review", reason=_UNUSABLE_HANDOUT_REASON)

    def is_relevant(task_names: Collection[str]) -> bool:
        return not task_names or any(name not in added_tasks for name in task_names)

    return replace(
        result,
        tasks=tasks,
        hidden=tuple(test for test in result.hidden if test.task not in added_tasks),
        public=tuple(test for test in result.public if test.task not in added_tasks),
        findings=tuple(finding for finding in result.findings if is_relevant(finding.tasks)),
        decisions=tuple(decision for decision in result.decisions if is_relevant(decision.tasks)),
    )


def report_uncertain_handout(result: SubmissionResult, differing_tasks: Collection[str]) -> SubmissionResult:
    """Return `result` with a decision if it is a partial score and the two possible handouts differ in some tasks."""
    if not differing_tasks or all(task.verdict == "passed" for task in result.tasks):
        return result
    message = (
        f"The work fits several versions of the handout, and was scored against version {result.handout_version}. "
        "Override the score if the student had another, or delete versions that nobody had from handouts.json."
    )
    decision = Decision("handout-version", message, tuple(sorted(differing_tasks)))
    return replace(result, decisions=(*result.decisions, decision))
