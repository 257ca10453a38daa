"""Combines the diagnosis rules into a submission's findings.

Students see findings, so a finding never contains a hidden input, a return value or output of the submitted code.
"""

from collections.abc import Sequence

from grader.core.models import Finding
from grader.diagnosis.function_rules import apply_function_rules
from grader.diagnosis.known_bugs import KnownBugMatcher
from grader.diagnosis.list_arguments import diagnose_list_arguments
from grader.diagnosis.runtime_rules import apply_runtime_rules
from grader.diagnosis.sandbox_rules import diagnose_rule_violations
from grader.diagnosis.static_rules import apply_static_rules
from grader.engine.runner.results import SuiteResult, TestRun
from grader.engine.runner.test_runner import TestRunner
from grader.submission.compiler import Program


def diagnose_submission(
    program: Program, suite_result: SuiteResult, test_runner: TestRunner, matcher: KnownBugMatcher | None = None
) -> tuple[Finding, ...]:
    """Return the findings that explain the failed tests. Declared bugs are identified only if `matcher` is given."""
    runs = [run for run in suite_result.runs if run.verdict != "passed"]
    if not runs:
        return ()
    static_findings = apply_static_rules(program, suite_result)
    findings = diagnose_rule_violations(suite_result)
    findings += matcher.match_bugs(program, suite_result) if matcher else []
    findings += apply_function_rules(program, _select_unexplained_runs(runs, findings))
    findings += diagnose_list_arguments(
        program, suite_result, _select_unexplained_runs(runs, [*static_findings, *findings]), test_runner
    )
    findings += apply_runtime_rules(program, _select_unexplained_runs(runs, findings), test_runner.solution_result)
    return (*static_findings, *findings)


def _select_unexplained_runs(runs: Sequence[TestRun], findings: Sequence[Finding]) -> list[TestRun]:
    explained_tasks = {task for finding in findings for task in finding.tasks}
    return [run for run in runs if run.spec.task not in explained_tasks]
