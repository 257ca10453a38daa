"""The runner's side of the in-process run: it starts the worker, limits each test's time and collects the verdicts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from grader.core.models import FailureDetail, SourceLocation, Verdict
from grader.engine.proxy.client import MALFORMED_MESSAGE_REASON, RpcClient
from grader.engine.rpc.in_process_messages import TestOutcome
from grader.engine.rpc.messages import ALLOWED_EXCEPTIONS, Operation, Response
from grader.engine.runner.prepared_suite import PreparedSuite, SolutionUsage
from grader.engine.runner.program_loader import ProgramLoader
from grader.engine.sandbox.worker_process import AbortTest
from grader.engine.suite.test_spec import TestSpec


class InProcessResult(NamedTuple):
    verdict: Verdict
    is_skipped: bool = False
    error: str = ""
    location: SourceLocation | None = None
    detail: FailureDetail | None = None
    error_text: str = ""
    cpu_seconds: float = 0.0


class InProcessSession:
    def __init__(self, client: RpcClient, suite: PreparedSuite, loader: ProgramLoader) -> None:
        # Top-level code can read the suite here, and students see the errors of top-level statements.
        self._client, self._suite, self._loader = client, suite, loader.copy_loader()
        self._shows_failures = suite.tests.is_public or loader.limits.is_solution
        self._pending_specs: list[TestSpec] = []
        self._results: dict[str, InProcessResult] = {}
        self._is_test_running = False

    def list_specs(self) -> list[TestSpec]:
        """Collect the suite with the solution. Raise the exception if that fails."""
        with self._suite.mirror.mount_suite():
            try:
                self._loader.load_program(self._suite.in_process_sandbox)
                return msgspec.json.decode(self._send_request("list_tests"), type=list[TestSpec])
            finally:
                self._client.stop_worker()

    def run_tests(self, specs: Sequence[TestSpec], *, reuse_worker: bool = False) -> dict[str, InProcessResult]:
        """Return a result for each of `specs`, by key. With `reuse_worker`, stop at the first abort."""
        self._pending_specs, self._results = list(specs), {}
        with self._suite.mirror.mount_suite():
            try:
                while self._pending_specs:
                    if not reuse_worker:
                        self._loader.load_program(self._suite.in_process_sandbox)
                    if (abort := self._run_pending_tests()) and self._pending_specs:
                        self._record_abort(abort, aborts_all=reuse_worker or not self._is_test_running)
            finally:
                self._client.stop_worker()
        return self._results

    def _run_pending_tests(self) -> AbortTest | None:
        keys = [spec.key for spec in self._pending_specs]
        self._client.on_progress, self._is_test_running = self._handle_progress, False
        try:
            self._send_request("run_tests", keys, self._client.module_proxy.interface.names, self._shows_failures)
        except AbortTest as abort:
            return abort
        except Exception:  # the submission has broken pytest
            pass
        finally:
            self._client.on_progress = None
        return AbortTest("crashed", MALFORMED_MESSAGE_REASON) if self._pending_specs else None

    def _send_request(self, operation: Operation, *args: object) -> Any:
        self._client.shares_random_state = False
        self._client.begin_test(self._loader.limits.get_test_limit(None))
        cell_texts = [cell.text for cell in self._loader.program.cells]
        return self._client.send_internal_request(
            operation, None, "", ("",), self._suite.mirror.mounted_suite, cell_texts, *args
        )

    def _handle_progress(self, response: Response) -> None:
        process = self._client.process
        assert process
        if response.message_type == "starting" and not self._is_test_running and self._pending_specs:
            spec = self._pending_specs[0]
            limit = self._loader.limits.get_test_limit(spec)
            # The test's own code runs on the worker's clock.
            usage = self._suite.solution_usage.get(spec.key) or SolutionUsage()
            extra_seconds = round(0 if spec.is_in_process_only else 3 * usage.runner_seconds, 1)
            process.reset_timeout(limit._replace(cpu_seconds=limit.cpu_seconds + extra_seconds))
            self._is_test_running = True
        elif response.message_type == "finished" and self._is_test_running:
            spec, self._is_test_running = self._pending_specs.pop(0), False
            self._results[spec.key] = self._create_result(spec, response.body, process.used_cpu_seconds)
            process.reset_timeout(self._loader.limits.get_test_limit(None))

    def _create_result(self, spec: TestSpec, body: object, cpu_seconds: float) -> InProcessResult:
        outcome = msgspec.convert(body, TestOutcome)
        if outcome.status == "passed":
            return InProcessResult("passed", cpu_seconds=cpu_seconds)
        detail = None
        if self._shows_failures:
            detail = FailureDetail(spec.name, outcome.message, "", outcome.actual, outcome.expected)
        if outcome.status != "raised":
            return InProcessResult("wrong", is_skipped=outcome.status == "skipped", detail=detail)
        location = self._loader.program.get_location(outcome.cell_index, outcome.line)
        return InProcessResult(
            "raised", False, ALLOWED_EXCEPTIONS[outcome.error_name].__name__, location, detail, outcome.error_text
        )

    def _record_abort(self, abort: AbortTest, *, aborts_all: bool) -> None:
        """Fail the running test. The other tests of its task would most likely exceed the same limit."""
        first_spec, *other_specs = self._pending_specs
        self._results[first_spec.key] = InProcessResult(
            abort.verdict, detail=FailureDetail(first_spec.name, abort.reason)
        )
        self._pending_specs = []
        for spec in other_specs:
            if aborts_all:
                self._results[spec.key] = self._results[first_spec.key]
            elif spec.task == first_spec.task:
                self._results[spec.key] = InProcessResult("not-run")
            else:
                self._pending_specs.append(spec)
