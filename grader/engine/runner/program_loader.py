"""Loads a program into a worker, and retries without any top-level statement that exceeds a limit or crashes."""

from time import monotonic

from grader.core.errors import UngradableSubmissionError
from grader.core.models import SkippedStatement
from grader.core.source_analysis import get_bound_names
from grader.engine.proxy.client import MALFORMED_MESSAGE_REASON, RpcClient
from grader.engine.rpc.messages import Response
from grader.engine.runner.time_limits import TimeLimits
from grader.engine.sandbox.launcher import Sandbox
from grader.engine.sandbox.worker_process import AbortTest
from grader.submission.compiler import Program

_MAX_ABORTED_STATEMENTS = 25


class ProgramLoader:
    """Loads one program into successive workers. A statement that was aborted once is not run again."""

    def __init__(self, client: RpcClient, program: Program, limits: TimeLimits) -> None:
        self._client, self.program, self.limits = client, program, limits
        self.cpu_seconds = 0.0  # that the last load took
        self._aborted_statements: dict[int, SkippedStatement] = {}
        self._failed_statements: dict[int, SkippedStatement] = {}
        self._running_index = -1
        self._started_indexes: set[int] = set()
        self._deadline = 0.0

    @property
    def skipped_statements(self) -> tuple[SkippedStatement, ...]:
        statements = self._aborted_statements | self._failed_statements
        return *self.program.skipped, *(statements[index] for index in sorted(statements))

    def copy_loader(self) -> "ProgramLoader":
        """Return a loader that omits the same statements, and whose errors do not appear in `skipped_statements`."""
        loader = ProgramLoader(self._client, self.program, self.limits)
        loader._aborted_statements = dict(self._aborted_statements)
        return loader

    def load_program(self, sandbox: Sandbox | None = None) -> None:
        """Load the program into a new worker of `sandbox`, or of the client's own."""
        self._client.on_progress = self._handle_progress
        self._deadline = monotonic() + 60 + 30 * self.limits.get_load_limit(0).cpu_seconds
        try:
            while abort := self._attempt_load(sandbox):
                if self._running_index < 0:
                    raise RuntimeError(f"the worker failed before any student code ran: {abort.reason}")
                skipped = self._create_skipped_statement(self._running_index, abort.verdict, abort.reason)
                self._aborted_statements[self._running_index] = skipped
                if len(self._aborted_statements) > _MAX_ABORTED_STATEMENTS:
                    reason = f"Over {_MAX_ABORTED_STATEMENTS} top-level statements hung or stopped Python."
                    raise UngradableSubmissionError("needs-review", reason)
        finally:
            self._client.on_progress = None

    def _attempt_load(self, sandbox: Sandbox | None) -> AbortTest | None:
        """Load the program into a new worker. Return the reason if the running statement was aborted."""
        client, program = self._client, self.program
        modules: dict[str, list[tuple[int, bytes]]] = {}
        for index, statement in enumerate(program.statements):
            modules.setdefault(statement.module, []).append((index, statement.code))
        interface = client.module_proxy.interface
        arguments = (
            modules,
            set(self._aborted_statements),
            (*interface.functions, *(cls.name for cls in interface.classes)),
        )
        client.start_worker(sandbox)
        client.sandbox.scratch.reset_contents(program.data_files)
        client.begin_test(self.limits.get_load_limit(0))
        self._running_index, self._started_indexes = -1, set()
        try:
            defined_names = client.send_internal_request("load", None, program.name, ("",), *arguments)
            if type(defined_names) is list and client.process:
                client.module_proxy.bind_submission(defined_names)
                self.cpu_seconds = client.process.total_cpu_seconds
                return None
        except AbortTest as abort:
            return abort
        except (KeyboardInterrupt, UngradableSubmissionError):
            raise
        except BaseException:  # the worker catches every exception of a statement, so this response is forged
            pass
        return AbortTest("crashed", MALFORMED_MESSAGE_REASON)

    def _handle_progress(self, response: Response) -> None:
        index = response.body
        if type(index) is not int or not 0 <= index < len(self.program.statements) or index in self._aborted_statements:
            raise ValueError("invalid statement index in a progress message")
        if monotonic() > self._deadline:
            raise UngradableSubmissionError("needs-review", "The code outside the functions takes too long to run.")
        if info := response.exception:
            message = "it reads the keyboard" if info.base_name == "EOFError" else info.message[:300]
            skipped = self._create_skipped_statement(index, info.base_name, message, info.cell_index, info.line)
            self._failed_statements[index] = skipped
        elif index not in self._started_indexes and self._client.process:
            self._running_index = index
            self._started_indexes.add(index)
            self._client.process.reset_timeout(self.limits.get_load_limit(len(self._aborted_statements)))

    def _create_skipped_statement(
        self, index: int, error: str, message: str, cell_index: int = -1, line_number: int = 0
    ) -> SkippedStatement:
        statement = self.program.statements[index]
        node = statement.node
        is_in_statement = cell_index == statement.cell_index and node.lineno <= line_number <= (node.end_lineno or 0)
        location = self.program.get_location(statement.cell_index, line_number if is_in_statement else node.lineno)
        assert location
        return SkippedStatement(location, error[:60], message, get_bound_names(node))
