"""Runs an exercise's public tests with the same test runner that grading uses."""

import ast
import re
import sys
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.core.errors import GraderError, UngradableSubmissionError
from grader.core.file_io import decode_text
from grader.core.models import Finding, SkippedStatement, SourceLocation, TestResult
from grader.core.source_analysis import get_bound_names, scan_definitions, scan_top_level_names
from grader.course.exercise import MANIFEST
from grader.engine.runner.config import RunnerConfig
from grader.engine.runner.startup import start_test_runner
from grader.engine.worker.notebook_runtime import STUBBED_PACKAGES
from grader.handout.manifest import decode_manifest_part
from grader.handout.notebook_writer import README
from grader.submission.compiler import Program
from grader.workspace.check_report import CheckReport
from grader.workspace.exercise_directory import ExerciseDirectory
from grader.workspace.progress import update_progress
from grader.workspace.readme_rules import select_rules

if TYPE_CHECKING:
    from grader.engine.runner.results import Baseline, SuiteResult


class Checker:
    """Runs the public tests of one exercise. It is reusable while `provided_file_digests` is up to date."""

    def __init__(self, exercise: ExerciseDirectory) -> None:
        self.exercise = exercise
        self.provided_file_digests = exercise.compute_provided_file_digests()
        self._modified_file_warnings = exercise.verify_provided_files()
        manifest = exercise.manifest
        config = RunnerConfig(
            exercise.name, exercise.path, manifest.limits, manifest.imports, data_names=manifest.data_names
        )
        self._runner = start_test_runner(config, "none", self._load_baseline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._runner.close()

    def check_saved_files(self, *, include_hints: bool = False) -> CheckReport:
        """Run the public tests on the files on disk, and record the student's progress."""
        files_digest = self.exercise.compute_files_digest()
        report = self.check_program(self.exercise.load_program(), include_hints=include_hints)
        update_progress(
            self.exercise,
            files_digest=files_digest,
            passed_count=report.passed_count,
            task_count=report.task_count,
            is_complete=report.is_complete,
        )
        return report

    def check_program(self, program: Program, *, include_hints: bool = False) -> CheckReport:
        from grader.diagnosis.diagnoser import diagnose_submission

        exercise = self.exercise
        try:
            suite_result = self._runner.run_tests(program)
        except UngradableSubmissionError as error:
            raise GraderError(f"{exercise.path}: {error.reason} Remove code that your functions do not need.") from None

        failures = [test for test in suite_result.get_test_results(public=True) if test.verdict != "passed"]
        first_failure = next(iter(failures), None)
        error_location = first_failure.place if first_failure else None
        same_location_tasks = dict.fromkeys(
            test.task for test in failures if error_location and test.place == error_location
        )
        skipped_statements = suite_result.skipped
        blocking_statement = _find_blocking_statement(
            skipped_statements, first_failure, program, exercise.manifest.script
        )

        findings = diagnose_submission(program, suite_result, self._runner)
        primary_findings = tuple(
            finding for finding in findings if _is_primary_finding(finding, first_failure, blocking_statement)
        )
        reported_locations = [finding.place for finding in findings] + [skipped.place for skipped in skipped_statements]
        undefined_names = exercise.handout_names - program.defined_names

        report = CheckReport(
            exercise_name=exercise.name,
            title=exercise.manifest.title,
            filename=program.cells[0].file if program.cells else "",
            task_verdicts=suite_result.get_task_verdicts(public=True),
            is_unmodified=program.normalized_ast == exercise.compile_handout().normalized_ast,
            blocking_statement=blocking_statement,
            first_failure=first_failure,
            failure_location=_locate_failure(first_failure, program) if first_failure else None,
            same_location_tasks=tuple(same_location_tasks)[1:],
            primary_findings=primary_findings,
            other_findings=tuple(finding for finding in findings if finding not in primary_findings),
            skipped_statements=tuple(skipped for skipped in skipped_statements if skipped is not blocking_statement),
            missing_names=tuple(sorted(name for name in undefined_names if _requires_definition(name, program))),
            warnings=(*self._modified_file_warnings, *_iter_static_warnings(exercise, program, reported_locations)),
        )
        return self._add_hint_evidence(report, program, suite_result) if include_hints else report

    def _add_hint_evidence(self, report: CheckReport, program: Program, suite_result: "SuiteResult") -> CheckReport:
        from grader.workspace.mistake_matcher import MistakeMatcher

        if report.blocking_statement:
            return report
        failure = report.first_failure
        matcher = MistakeMatcher(self.exercise, program, suite_result, self._runner, failure.task if failure else "")
        # A removed name is usually the handout's own bug, whose hints still apply.
        is_explained = any(finding.label != "removed-name" for finding in report.primary_findings)
        readme_path = self.exercise.path / README
        readme = decode_text(readme_path.read_bytes()) if readme_path.is_file() else ""
        return replace(
            report,
            hint_evidence=matcher.collect_evidence(is_explained=is_explained),
            readme_rules=tuple(select_rules(readme, report.failed_function, failure.title)) if failure else (),
        )

    def _load_baseline(self) -> "Baseline":
        from grader.engine.runner.results import Baseline  # imports NumPy, so it waits until the sandbox has started

        return decode_manifest_part(self.exercise.manifest.baseline, Baseline, self.exercise.path / MANIFEST)


def is_final_definition(program: Program, skipped: SkippedStatement) -> bool:
    """Return whether the unparsable statement `skipped` defines a name that no later statement redefines."""
    return bool(skipped.defines) and not any(
        skipped.defines == get_bound_names(node)
        and (program.cells[statement.cell_index].number, node.lineno) > (skipped.place.cell, skipped.place.line)
        for statement in program.statements
        for node in (statement.node.body if isinstance(statement.node, ast.ClassDef) else []) + [statement.node]
    )


def _find_blocking_statement(
    skipped_statements: tuple[SkippedStatement, ...], failure: TestResult | None, program: Program, handout: str
) -> SkippedStatement | None:
    """Return the skipped statement that is the root cause, because it would have defined a required name."""
    parsed_names = {name for statement in program.statements for name in get_bound_names(statement.node)}
    handout_names = {definition.name for definition in scan_definitions(handout)}
    for skipped in program.skipped:
        if is_final_definition(program, skipped):
            name = skipped.defines[0]
            if name in handout_names and (failure or name not in parsed_names):
                return skipped

    if (
        failure
        and failure.detail
        and (failure.verdict == "missing" or failure.error in ("NameError", "AttributeError"))
    ):
        # The undefined name is the last quoted identifier in the message.
        undefined_names = set(re.findall(r"['`](?:\w+\.)*(\w+)['`]", failure.detail.message)[-1:])
        for skipped in skipped_statements:
            source_line = skipped.place.text
            imported_names = re.findall(r"\w+", source_line) if re.match(r"import|from", source_line) else ()
            if undefined_names & {*skipped.defines, *imported_names}:
                return skipped
    return None


def _is_primary_finding(
    finding: Finding, failure: TestResult | None, blocking_statement: SkippedStatement | None
) -> bool:
    if blocking_statement:
        return finding.place == blocking_statement.place
    return bool(failure and (failure.task in finding.tasks or (failure.place and finding.place == failure.place)))


def _requires_definition(name: str, program: Program) -> bool:
    """Return whether `program` must define `name`. Private names are optional, and a name may be imported instead."""
    return not name.startswith("_") and not any(
        module.endswith((f".{name}", ".*")) for module in program.imported_modules
    )


def _locate_failure(test: TestResult, program: Program) -> SourceLocation | None:
    """Return the location where `test` raised, or else the definition of the function that returned a wrong result."""
    function_name = test.detail.call.partition("(")[0] if test.detail else ""
    return test.place or program.locate_definition(function_name) or program.locate_definition(test.task)


def _iter_static_warnings(
    exercise: ExerciseDirectory, program: Program, reported_locations: Collection[SourceLocation | None]
) -> Iterator[str]:
    """Yield warnings for errors that the public tests may miss: forbidden imports and definitions in Markdown cells."""
    manifest = exercise.manifest
    modules = (*manifest.imports, *manifest.data_names, *(statement.module for statement in program.statements))
    allowed_packages = {
        "",
        "numpy",
        *STUBBED_PACKAGES,
        *sys.stdlib_module_names,
        *(module.partition(".")[0] for module in modules),
    }
    imported_packages = {module.partition(".")[0] for module in program.imported_modules}
    for package in sorted(imported_packages - allowed_packages):
        if not any(location and package in location.text for location in reported_locations):
            yield f"`{package}` may not be imported in this exercise, so whatever relies on it will fail."
    for cell in program.markdown_cells:
        cell_names = scan_top_level_names(cell.text.encode())
        for name in sorted(cell_names & (exercise.handout_names - exercise.scan_readme_names())):
            if not any(location and location.cell == cell.number for location in reported_locations):
                yield f"`{name}` is in text cell {cell.number}, which never runs. Change that cell's type to code."
