"""A record of the calls that one test makes to the submission."""

from dataclasses import dataclass, field
from typing import Any

from grader.engine.proxy.empty_result_detection import classify_empty_result
from grader.engine.proxy.proxies import ClassProxy, ObjectProxy
from grader.engine.rpc.messages import ExceptionInfo
from grader.engine.sandbox.worker_process import AbortTest

_MAX_RECORDED_CALLS = 300
_MAX_RECORDED_EXCEPTIONS = 21
_MAX_OUTPUT_CHARACTERS = 4000


@dataclass(slots=True)
class CallRecord:
    label: str  # such as `recall` or `Learner.train`
    args: tuple[Any, ...] | None  # None if an attribute was read
    kwargs: dict[str, Any]
    operation: str = ""
    target: Any = None  # the proxy that has the member `name`; None for the module
    name: str = ""
    value: Any = None
    exception: ExceptionInfo | None = None
    finished: bool = False
    mutated_arguments: bool = False
    is_method: bool = False  # the attribute that was read is a bound method


@dataclass(slots=True)
class CallTrace:
    """Past their limits, `calls` and `exceptions` keep the earliest entries and the latest one."""

    discard_argument_mutations: bool = False  # if True, the test does not see in-place changes to its arguments
    # The results whose empty parts the test may not use, as indexes into `empty_result_levels`.
    unusable_results: dict[str, list[int]] = field(default_factory=dict)
    calls: list[CallRecord] = field(default_factory=list)
    digest: int = 0  # CRC-32 of all requests
    empty_result_levels: dict[str, list[int]] = field(default_factory=dict)  # one for each result, by the call's label
    abort: AbortTest | None = None
    exceptions: list[tuple[BaseException, ExceptionInfo]] = field(default_factory=list)
    mutated_arguments: bool = False
    raised_stop_iteration: bool = False  # True if a call other than `next`, `send` or `throw` raised it
    rollback: list[tuple[Any, Any]] = field(default_factory=list)  # each mutated argument and its earlier contents
    output: str = ""
    inexact_reason: str = ""  # the first way in which the process boundary may have changed what the test saw
    has_changed_objects: bool = False  # either side changed an argument or a shared object in place
    missing_attribute: tuple[BaseException, str] | None = None  # the last AttributeError of a proxy, and its label
    result_count: int = 0
    object_results: dict[int, Any] = field(default_factory=dict)  # the proxies that calls returned, by index
    equal_objects: list[Any] = field(default_factory=list)  # the proxies that their own `==` found equal
    forged_equality_label: str = ""  # of a class whose `==` accepted a decoy
    # The first call that the submission made to each function of the test, by `id(function)`.
    callback_samples: dict[int, CallRecord] = field(default_factory=dict)

    def mark_inexact(self, reason: str) -> None:
        self.inexact_reason = self.inexact_reason or reason

    def record_change(self, reason: str) -> None:
        self.has_changed_objects = True
        self.mark_inexact(reason)

    def record_result(self, call: CallRecord, *, is_iteration: bool) -> None:
        if call.is_method or (call.args is None and isinstance(call.value, ClassProxy)):
            if self.calls[-1] is call:
                self.calls.pop()  # the call that follows says more
        elif not call.exception:
            self.empty_result_levels.setdefault(call.label, []).append(classify_empty_result(call.value))
            if call.args is not None and not is_iteration:
                self.result_count += 1
                if issubclass(type(call.value), ObjectProxy) and len(self.object_results) < _MAX_RECORDED_CALLS:
                    self.object_results[self.result_count] = call.value

    def record_call(self, call: CallRecord) -> None:
        self.calls[_MAX_RECORDED_CALLS - 1 :] = [call]

    def record_exception(self, error: BaseException, info: ExceptionInfo) -> None:
        self.exceptions[_MAX_RECORDED_EXCEPTIONS - 1 :] = [(error, info)]

    def record_output(self, text: str) -> None:
        self.output += text[: _MAX_OUTPUT_CHARACTERS - len(self.output)]

    def find_exception_info(self, error: BaseException | None) -> ExceptionInfo | None:
        """Return the worker's description of `error`, or None if the submission did not raise it."""
        return next((info for recorded_error, info in self.exceptions if recorded_error is error), None)
