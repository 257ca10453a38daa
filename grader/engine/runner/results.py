"""What the runner expects of each test, and the results of running them."""

from dataclasses import dataclass
from math import fsum

from msgspec import field
from msgspec.structs import replace

from grader.core.models import (
    Execution,
    FailureDetail,
    FrozenStruct,
    SkippedStatement,
    SourceLocation,
    TestResult,
    Verdict,
)
from grader.core.redaction import redact_repeated_errors
from grader.engine.proxy.call_trace import CallTrace
from grader.engine.rpc.module_interface import ModuleInterface
from grader.engine.suite.assertion_context import Comparison
from grader.engine.suite.test_spec import TestSpec


class Baseline(FrozenStruct, frozen=True):
    """Everything that the runner needs to know about the solution. A manifest stores the public part."""

    interface: ModuleInterface = field(name="shape")
    tests: tuple[TestSpec, ...] = field(name="checks")
    # Set if the default limit of a top-level statement grew with the solution's time.
    load_timeout_seconds: float | None = field(name="load_seconds", default=None)

    def select_public_tests(self) -> "Baseline":
        return replace(self, tests=tuple(spec for spec in self.tests if spec.public))

    def get_task_points(self) -> dict[str, float]:
        """Return the points of each hidden task, in the order of the suite."""
        hidden_specs = [spec for spec in self.tests if not spec.public]
        declared_points = {spec.task: float(spec.points) for spec in hidden_specs if spec.points is not None}
        return {spec.task: declared_points.get(spec.task, 1.0) for spec in hidden_specs}

    def get_total_points(self) -> float:
        return fsum(self.get_task_points().values())


@dataclass(frozen=True, slots=True)
class TestRun:
    """One test, run on one program."""

    spec: TestSpec
    verdict: Verdict
    trace: CallTrace
    error: str = ""  # the built-in base class of the exception that the submission raised
    location: SourceLocation | None = None
    detail: FailureDetail | None = None
    comparison: Comparison | None = None  # of the `assert` that failed
    error_text: str = ""  # untrusted: the exceptions and output of a failed test, which may cite a rule or a fault
    execution: Execution = ""
    is_conclusive: bool = False  # True if an in-process run could not show that a failure is undeserved

    def to_test_result(self) -> TestResult:
        spec = self.spec
        if self.verdict == "passed":
            return TestResult(spec.task, spec.title, self.verdict, execution=self.execution)
        return TestResult(
            spec.task,
            spec.title,
            self.verdict,
            spec.hint,
            self.error,
            self.location,
            self.detail,
            execution=self.execution,
        )


@dataclass(frozen=True)
class SuiteResult:
    """The public and hidden runs of one program. Each method reads the hidden runs unless `public` is True."""

    runs: tuple[TestRun, ...]
    skipped: tuple[SkippedStatement, ...]

    def get_task_verdicts(self, public: bool = False) -> dict[str, Verdict]:
        """Return "passed" for a task whose tests all pass, and otherwise the verdict of its first failure."""
        verdicts: dict[str, Verdict] = {}
        for run in self.runs:
            if run.spec.public == public and verdicts.get(run.spec.task, "passed") == "passed":
                verdicts[run.spec.task] = run.verdict
        return verdicts

    def get_task_executions(self) -> dict[str, Execution]:
        """Return the hidden tasks whose verdict is less certain than usual. A dispute must explain every failure."""
        executions: dict[str, Execution] = {}
        hidden_runs = [run for run in self.runs if not run.spec.public]
        for run in hidden_runs:
            if run.execution:
                failures = (
                    other for other in hidden_runs if other.spec.task == run.spec.task and other.verdict != "passed"
                )
                if run.execution != "disputed":
                    executions.setdefault(run.spec.task, run.execution)
                elif all(failure.execution == "disputed" for failure in failures):
                    executions[run.spec.task] = run.execution
        return executions

    def get_failed_tasks(self, public: bool = False) -> frozenset[str]:
        return frozenset(task for task, verdict in self.get_task_verdicts(public).items() if verdict != "passed")

    def get_test_results(self, public: bool = False) -> tuple[TestResult, ...]:
        results = (run.to_test_result() for run in self.runs if run.spec.public == public)
        return tuple(results if public else redact_repeated_errors(results))
