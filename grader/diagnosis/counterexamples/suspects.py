"""Finds the calls that made a task's hidden tests fail, and the kinds of difference that the suite rejects in them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import takewhile

from grader.diagnosis.counterexamples.call_patterns import is_iterated, is_object, list_iteration_calls
from grader.diagnosis.counterexamples.differences import Difference, contains_values, find_difference
from grader.diagnosis.counterexamples.snapshot_format import get_items, is_container
from grader.engine.proxy.call_trace import CallRecord, CallTrace
from grader.engine.proxy.proxies import ClassProxy
from grader.engine.rpc.snapshots import Node, Outcome, Snapshot, take_snapshot
from grader.engine.runner.results import TestRun
from grader.engine.suite.assertion_context import is_approx

RunPair = tuple[TestRun, TestRun]  # the solution's and the submission's run of one test

_MAX_COMPARED_CALLS = 12
_LARGE_ERROR = 0.1  # no suite that compares by value is taken to tolerate this, both absolutely and relatively


@dataclass
class Suspect:
    """The calls with one label in a task's failed tests."""

    label: str
    test_key: str  # of the first failed test
    call_index: int  # in that test's trace
    rejected_kinds: set[str] = field(default_factory=lambda: {"raised"})
    min_absolute_error: float = _LARGE_ERROR  # a smaller error may be within the suite's tolerance
    min_relative_error: float = _LARGE_ERROR
    has_mutation: bool = False
    compares_whole: bool = False  # True if an assertion expects the whole result
    part_indexes: set[int] = field(default_factory=set)  # the items of a tuple that an assertion expects

    def rejects_outcome(self, expected: Outcome, actual: Outcome) -> bool:
        parts = get_items(expected.value), get_items(actual.value)
        if self.part_indexes and not self.compares_whole and len(parts[0]) == len(parts[1]) > max(self.part_indexes):
            indexes = sorted(self.part_indexes)
            expected, actual = (Outcome(Node("tuple", tuple(items[index] for index in indexes))) for items in parts)
        difference = find_difference(expected, actual)
        return (
            difference is not None
            and difference.kind in self.rejected_kinds
            and difference.absolute_error >= self.min_absolute_error
            and difference.relative_error >= self.min_relative_error
        )


class SuspectCollector:
    """Collects the suspects of one task."""

    def __init__(self, *, has_value_helpers: bool, printable_classes: Collection[str]) -> None:
        """`has_value_helpers` says whether the suite uses a function like `np.allclose`, which hides its operands.

        `printable_classes` are those whose objects can be compared by `repr`.
        """
        self._has_value_helpers, self._printable_classes = has_value_helpers, printable_classes
        self._suspects: dict[str, Suspect] = {}

    def collect_suspects(self, run_pairs: Sequence[RunPair]) -> list[Suspect]:
        for solution_run, run in run_pairs:
            calls = _pair_calls(solution_run, run)
            # A test is repeated with the submission's mutations only if it passes without them.
            is_mutation_fatal = not (run.spec.mutates_arguments or run.trace.discard_argument_mutations)
            differences = [] if is_mutation_fatal else list(_iter_differences(solution_run, run))
            for index, (solution_call, call) in enumerate(calls[:_MAX_COMPARED_CALLS]):
                is_constructor = isinstance(solution_call.target, ClassProxy) and solution_call.name == "__call__"
                if is_object(solution_call.value) and not is_constructor and not call.exception:
                    is_printable = solution_call.value._proxy_label in self._printable_classes
                    if call.value is None or is_printable or isinstance(solution_call.value, Enum):
                        self._get_suspect(solution_run, index).rejected_kinds |= {"value", "none"}
            for index, difference in differences:
                self._add_difference((solution_run, run), index, difference, [other for _, other in differences])
            if run.verdict == "wrong" and not differences and not run.trace.discard_argument_mutations:
                for index, (solution_call, call) in enumerate(calls):
                    if call.mutated_arguments or solution_call.mutated_arguments:
                        self._get_suspect(solution_run, index).has_mutation = True
        return list(self._suspects.values())

    def _get_suspect(self, solution_run: TestRun, index: int) -> Suspect:
        label = solution_run.trace.calls[index].label
        return self._suspects.setdefault(label, Suspect(label, solution_run.spec.key, index))

    def _add_difference(self, pair: RunPair, index: int, difference: Difference, others: Sequence[Difference]) -> None:
        """`others` are all the differences in the test, from the last."""
        solution_run, run = pair
        suspect, solution_call = self._get_suspect(solution_run, index), solution_run.trace.calls[index]
        if difference.kind == "object":  # unless the test compared it directly, it may have converted it
            if any(operand is run.trace.calls[index].value for operand in run.comparison or ()):
                suspect.rejected_kinds.add("object")
            return
        if difference.kind in ("unfinished", "raised", "not-raised", "none", "length"):
            suspect.rejected_kinds.add(difference.kind)
        if run.verdict != "wrong" or solution_call.exception:
            return
        expected = get_call_outcome(solution_run.trace, solution_call).value
        compares_whole = _compares_by_value(run, expected, self._has_value_helpers)
        parts = get_items(expected) if type(solution_call.value) is tuple and run.comparison else ()
        part_indexes = {number for number, part in enumerate(parts) if _compares_by_value(run, part, False)}
        if compares_whole or part_indexes:
            suspect.compares_whole |= compares_whole
            suspect.part_indexes |= part_indexes
            suspect.rejected_kinds |= {"value", "length", "none"}
            # A test that tolerates some kind of difference may have failed on another call.
            if all(other.kind == difference.kind for other in others):
                suspect.rejected_kinds.add(difference.kind)
            if difference is others[0]:
                suspect.min_absolute_error = min(suspect.min_absolute_error, 0.999 * difference.absolute_error)
                suspect.min_relative_error = min(suspect.min_relative_error, 0.999 * difference.relative_error)


def find_printable_classes(runs: Sequence[TestRun]) -> set[str]:
    """Return the classes whose `repr` the tests check, and only in tests that pass."""
    calls = [(call, run.verdict) for run in runs for call in run.trace.calls if call.name == "__repr__"]
    labels = [(call.label.partition(".")[0], verdict) for call, verdict in calls]
    return {label for label, _ in labels} - {label for label, verdict in labels if verdict != "passed"}


def get_call_outcome(trace: CallTrace, call: CallRecord) -> Outcome:
    """The value of a call that returned an iterator is the list of the items that the test took from it."""
    values = call.value
    calls = [call]
    if is_iterated(trace, call):
        calls += list_iteration_calls(trace, call)
        values = [item.value for item in calls[1:] if item.name == "__next__" and not item.exception]
    if (info := calls[-1].exception) and (calls[-1] is call or info.base_name != "StopIteration"):
        return Outcome(error=info.class_name)
    is_endless = len(calls) > 1 and trace.abort is not None
    return Outcome(take_snapshot(values), is_finished=calls[-1].finished and not is_endless)


def _pair_calls(solution_run: TestRun, run: TestRun) -> list[tuple[CallRecord, CallRecord]]:
    pairs = zip(solution_run.trace.calls, run.trace.calls, strict=False)
    return list(takewhile(lambda pair: pair[0].name == pair[1].name, pairs))


def _iter_differences(solution_run: TestRun, run: TestRun) -> Iterator[tuple[int, Difference]]:
    """Yield the index and the difference of each call that differs, from the last."""
    pairs = [item for item in enumerate(_pair_calls(solution_run, run)) if item[1][0].name != "__next__"]
    for index, (solution_call, call) in reversed(pairs[-_MAX_COMPARED_CALLS:]):
        expected, actual = get_call_outcome(solution_run.trace, solution_call), get_call_outcome(run.trace, call)
        difference = find_difference(expected, actual)
        if difference and (difference.kind != "unfinished" or run.verdict == "timeout"):
            yield index, difference


def _compares_by_value(run: TestRun, expected: Snapshot, has_value_helpers: bool) -> bool:
    """Return whether the assertion that failed in `run` expects the solution's result, `expected`.

    A test that checks a property may accept many results, so that another result on another input proves nothing.
    """
    if not run.comparison:
        has_library_operands = bool(run.detail and run.detail.expected)
        return has_library_operands or has_value_helpers or isinstance(expected, bool)
    operator, *operands = run.comparison
    values = [take_snapshot(operand.expected if is_approx(operand) else operand) for operand in operands]
    if operator in ("<", "<="):  # as in `abs(result - expected) < tolerance`
        return isinstance(values[1], float) and values[1] <= 0.01 and not is_container(expected)
    if isinstance(expected, bool):  # it may be the result of the comparison itself
        return True
    return operator in ("==", "is") and any(contains_values(value, expected) for value in values)
