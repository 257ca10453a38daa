"""Separates the failures that the student caused from those that the way of loading their code caused."""

import ast
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from grader.core.errors import UngradableSubmissionError
from grader.core.loader_messages import OVERWRITTEN_FUNCTION_MESSAGE, parse_message_name
from grader.core.models import Decision, Finding, SkippedStatement, TestResult
from grader.core.source_analysis import scan_definitions
from grader.course.exercise import HIDDEN_SUITE, Exercise
from grader.diagnosis.restrictions import list_restriction_decisions
from grader.diagnosis.root_causes import attribute_skipped_statements
from grader.diagnosis.task_references import find_task_references
from grader.engine.runner.results import SuiteResult
from grader.engine.suite.test_spec import TestSpec
from grader.submission.answer_names import AnswerNames
from grader.submission.compiler import Program, compile_script
from grader.submission.name_analysis import find_global_bindings
from grader.submission.newer_syntax import get_required_version


class Explanation(NamedTuple):
    skipped: tuple[SkippedStatement, ...]  # those that failed tasks need come first, in execution order
    findings: tuple[Finding, ...]
    decisions: tuple[Decision, ...]


class FailureExplainer:
    def __init__(self, exercise: Exercise, names: AnswerNames, specs: Sequence[TestSpec]) -> None:
        self._exercise, self._names, self._specs = exercise, names, specs

    def explain_result(self, program: Program, suite_result: SuiteResult) -> Explanation:
        """Raise `UngradableSubmissionError` if a score would reflect only the grader's Python or the file's layout."""
        overwrites = [
            statement
            for statement in suite_result.skipped
            if parse_message_name(OVERWRITTEN_FUNCTION_MESSAGE, statement.message)
        ]
        findings = [Finding("function-overwritten", statement.message, (), statement.place) for statement in overwrites]
        skipped = tuple(statement for statement in suite_result.skipped if statement not in overwrites)
        if not suite_result.get_failed_tasks():
            return Explanation(skipped, tuple(findings), ())
        failed_tests = [test for test in suite_result.get_test_results() if test.verdict != "passed"]
        findings += self._diagnose_nested_answers(program, failed_tests)
        if skipped or program.ignored:
            skipped = attribute_skipped_statements(program, skipped, failed_tests, self._references_by_task)
            _raise_if_python_is_too_old(skipped)
        failed_runs = [run for run in suite_result.runs if run.verdict != "passed" and not run.spec.public]
        return Explanation(skipped, tuple(findings), list_restriction_decisions(self._exercise, skipped, failed_runs))

    @cached_property
    def _references_by_task(self) -> dict[str, set[str]]:
        exercise = self._exercise
        solution_names = {definition.name for definition in scan_definitions(exercise.solution)}
        for statement in compile_script(exercise.name, exercise.solution).statements:
            if not isinstance(statement.node, ast.Import | ast.ImportFrom):
                solution_names |= find_global_bindings(statement.node)
        suite_source = (exercise.solution_directory / HIDDEN_SUITE).read_bytes()
        return find_task_references(suite_source, (spec for spec in self._specs if not spec.public), solution_names)

    def _diagnose_nested_answers(self, program: Program, failed_tests: Sequence[TestResult]) -> list[Finding]:
        missing_tasks = dict.fromkeys(test.task for test in failed_tests if test.verdict == "missing")
        if not missing_tasks:
            return []
        if any("marimo.App(" in cell.text for cell in program.cells):
            raise UngradableSubmissionError(
                "needs-review",
                f"{program.cells[0].file} is a marimo notebook, whose answers are not at the top level. "
                "Convert it with `marimo export script`, and grade that file.",
            )
        tasks_by_name = {
            name: tuple(task for task in missing_tasks if name in self._references_by_task.get(task, ()))
            for name in self._names.functions | self._names.variables
        }
        findings = [
            Finding(
                "nested-answer",
                f"`{name}` is defined inside a function, a class or a `__main__` guard, where tests cannot reach it. "
                "Move it to the top level, with no indentation.",
                tasks_by_name[name],
                location,
            )
            for name, location in sorted(self._names.find_nested_answers(program).items())
            if tasks_by_name[name]
        ]
        if findings and not self._names.find_defined_answers(program):
            raise UngradableSubmissionError(
                "needs-review",
                "The answers are not at the top level of the file, but inside a function, a class or a `__main__` "
                "guard, where tests cannot reach them. Move them to the top level, and grade that file.",
            )
        return findings


def _raise_if_python_is_too_old(skipped_statements: Sequence[SkippedStatement]) -> None:
    for statement in skipped_statements:
        version = get_required_version(statement.message) if statement.error == "SyntaxError" else ""
        if statement.tasks and version:
            raise UngradableSubmissionError(
                "needs-review",
                f"The code uses syntax of Python {version}, and the grader runs Python {sys.version_info.major}."
                f"{sys.version_info.minor}. Install Mendlab under Python {version} or later, and grade again.",
            )
