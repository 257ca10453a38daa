"""Names the rule of the sandbox that a failed test violated."""

from grader.core.models import Finding, SourceLocation
from grader.engine.runner.results import SuiteResult
from grader.engine.sandbox.rules import RULE_MESSAGES, find_violated_rule


def diagnose_rule_violations(suite_result: SuiteResult) -> list[Finding]:
    """Return at most one rule for each task, since the submission chooses it and could encode a hidden input in it."""
    violation_by_task: dict[str, tuple[str, SourceLocation | None]] = {}
    for public in (True, False):
        runs = (run for run in suite_result.runs if run.spec.public == public)
        # A test's result has the location only where students may see it.
        for run, test in zip(runs, suite_result.get_test_results(public), strict=True):
            if rule := find_violated_rule(run.error_text):
                violation_by_task.setdefault(test.task, (rule, test.place))
    return [
        Finding(
            f"sandbox-rule-{rule}",
            RULE_MESSAGES[rule],
            tuple(task for task, violation in violation_by_task.items() if violation == (rule, location)),
            location,
        )
        for rule, location in dict.fromkeys(violation_by_task.values())
    ]
