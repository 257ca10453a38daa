"""The result of running an exercise's public tests."""

from grader.core.models import Finding, FrozenStruct, SkippedStatement, SourceLocation, TestResult, Verdict

KERNEL_FILENAME = "this notebook"  # placeholder filename for code that comes from a running kernel


class NotebookRequest(FrozenStruct, frozen=True):
    """What a kernel asks its test subprocess to check."""

    exercise_directory: str
    history: list[str]  # the source of each cell that the kernel has run
    saved_notebook: str  # the path of the file to compare `history` with, if any
    include_hints: bool


class MatchedMistake(FrozenStruct, frozen=True):
    key: str  # under which .progress.json counts its hints
    function: str
    hints: tuple[str, ...]
    is_edited: bool = False  # the function is no longer the handout's, so only its results match


class HintEvidence(FrozenStruct, frozen=True):
    mistakes: tuple[MatchedMistake, ...] = ()  # those that the code has now, most likely first
    changed_functions: tuple[str, ...] = ()  # those that no longer fail as they did in the handout


class CheckReport(FrozenStruct, frozen=True):
    exercise_name: str
    title: str
    filename: str
    task_verdicts: dict[str, Verdict]  # public tasks only
    is_unmodified: bool  # the code is equivalent to the handout
    blocking_statement: SkippedStatement | None  # a skipped statement without which the test results are meaningless
    first_failure: TestResult | None
    failure_location: SourceLocation | None  # where `first_failure` raised, or else the function that it called
    same_location_tasks: tuple[str, ...]  # other tasks that raise at the same line
    primary_findings: tuple[Finding, ...]  # findings about `blocking_statement`, or else about `first_failure`
    other_findings: tuple[Finding, ...]
    skipped_statements: tuple[SkippedStatement, ...]  # excludes `blocking_statement`
    missing_names: tuple[str, ...]  # names that the handout defines and the submission does not
    warnings: tuple[str, ...]  # problems that affect grading even if no public test fails
    # These two are set only if a hint was requested, because the evidence takes more test runs.
    hint_evidence: HintEvidence = HintEvidence()
    readme_rules: tuple[str, ...] = ()

    @property
    def failed_function(self) -> str:
        """The function that `first_failure` displays as its call, or else the name of its task."""
        if not self.first_failure:
            return ""
        detail = self.first_failure.detail
        return (detail.call.partition("(")[0] if detail else "") or self.first_failure.task

    @property
    def failed_tasks(self) -> list[str]:
        return [task for task, verdict in self.task_verdicts.items() if verdict != "passed"]

    @property
    def task_count(self) -> int:
        return len(self.task_verdicts)

    @property
    def passed_count(self) -> int:
        return self.task_count - len(self.failed_tasks)

    @property
    def is_passing(self) -> bool:
        return not (self.first_failure or self.blocking_statement)

    @property
    def is_complete(self) -> bool:
        return self.is_passing and not self.is_unmodified
