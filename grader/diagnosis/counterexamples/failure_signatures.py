"""Identifies how a task fails, so that staff can see which students share a mistake that has no finding."""

from collections.abc import Sequence

from grader.core.file_io import compute_digest
from grader.core.models import Counterexample, FailureSignature, Finding
from grader.diagnosis.counterexamples.differences import list_values
from grader.diagnosis.counterexamples.suspects import get_call_outcome
from grader.engine.runner.results import SuiteResult, TestRun

_MAX_DIGESTED_CALLS = 3


def compute_failure_signatures(
    exercise: str, suite_result: SuiteResult, findings: Sequence[Finding], counterexamples: Sequence[Counterexample]
) -> tuple[FailureSignature, ...]:
    """Return a signature for each failed task that no finding explains, unless its answer is missing."""
    explained_tasks = {task for finding in findings for task in finding.tasks}
    runs_by_task: dict[str, list[TestRun]] = {}
    for run in suite_result.runs:
        if not run.spec.public and run.verdict not in ("passed", "missing") and run.spec.task not in explained_tasks:
            runs_by_task.setdefault(run.spec.task, []).append(run)
    signatures = []
    for task, runs in runs_by_task.items():
        examples = [(example.call, example.actual) for example in counterexamples if example.task == task]
        behavior = ascii([exercise, task, examples, *map(_describe_failure, runs)])
        function = next((run.trace.calls[-1].label.partition(".")[0] for run in runs if run.trace.calls), "")
        signatures.append(FailureSignature(task, compute_digest(behavior.encode(), length=8), function[:100]))
    return tuple(signatures)


def _describe_failure(run: TestRun) -> list[object]:
    """Return the verdict and the last results of `run`, whatever their containers, number types and rounding errors."""
    description: list[object] = [run.spec.key, run.verdict, run.error]
    for call in run.trace.calls[-_MAX_DIGESTED_CALLS:] if run.verdict == "wrong" else ():
        values = list_values(get_call_outcome(run.trace, call).value)
        description += [
            f"{round(value, 12) + 0.0:.6g}" if isinstance(value, int | float) else value for value in values
        ]
    return description
