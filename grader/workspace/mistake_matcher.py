"""Decides which hints are true of the student's code as it is now."""

import ast
import copy
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from grader.core.source_analysis import Definition, find_definitions, get_bound_names
from grader.diagnosis.call_graph import CallGraph
from grader.engine.rpc.mutable_objects import is_random_generator
from grader.engine.runner.results import SuiteResult, TestRun
from grader.engine.runner.test_runner import TestRunner
from grader.handout.manifest import BugHints
from grader.mutation.failure_digest import compute_failure_digest, list_public_runs, summarize_failures
from grader.submission.compiler import Program, compile_script
from grader.workspace.check_report import HintEvidence, MatchedMistake
from grader.workspace.differential_probe import build_probe_source
from grader.workspace.exercise_directory import ExerciseDirectory


class MistakeMatcher:
    """Matches one failed task against the manifest. There are three kinds of evidence, in order of strength:

    1. The function that had a bug in the handout is unedited.
    2. The handout's version of that function fails the public tests in the same way, and agrees on varied inputs.
    3. They fail as the manifest records for a declared bug.
    """

    def __init__(
        self, exercise: ExerciseDirectory, program: Program, suite_result: SuiteResult, runner: TestRunner, task: str
    ) -> None:
        self._manifest, self._handout = exercise.manifest, exercise.compile_handout()
        self._program, self._suite_result, self._runner, self._task = program, suite_result, runner, task
        self._runs = list_public_runs(suite_result, task)
        self._call_graph = CallGraph(program)

    def collect_evidence(self, *, is_explained: bool) -> HintEvidence:
        """Return the matches. `is_explained` says that a finding gives the cause, which outranks a similar result.

        If the task is empty, match the handout's bugs that no public test detects.
        """
        bugs = {
            str(index): bug
            for index, bug in enumerate(self._manifest.hints)
            if (self._task in bug.tasks and self._is_reachable(bug.function)) or not (self._task or bug.tasks)
        }
        # A bug that fails more tasks is nearer to the root cause.
        keys = sorted(
            (key for key in bugs if self._is_unedited(bugs[key].function)), key=lambda key: -len(bugs[key].tasks)
        )
        if keys or not self._task:
            return HintEvidence(tuple(MatchedMistake(key, bugs[key].function, bugs[key].hints) for key in keys))

        restored_runs = {
            function: runs
            for function in dict.fromkeys(bug.function for bug in bugs.values())
            if (runs := self._run_with_handout_definition(function))
        }
        if not is_explained:
            for matches in (self._match_handout_bugs(bugs, restored_runs), self._match_declared_bugs()):
                if mistake := self._select_root_cause(list(matches)):
                    return HintEvidence((mistake,))
        changed_functions = (function for function, runs in restored_runs.items() if self._fails_differently(runs))
        return HintEvidence(changed_functions=tuple(changed_functions))

    def _match_handout_bugs(
        self, bugs: dict[str, BugHints], restored_runs: dict[str, list[TestRun]]
    ) -> Iterator[MatchedMistake]:
        # A stub's error may remain in a function that is otherwise written.
        is_unfinished = any(run.error == "NotImplementedError" for run in self._runs)
        if not is_unfinished and (digest := compute_failure_digest(self._runs, include_messages=True)):
            for key, bug in bugs.items():
                # Of two bugs in one function, the first may mask the second, which may therefore be fixed.
                is_only_bug = sum(other.function == bug.function for other in self._manifest.hints) == 1
                if (
                    is_only_bug
                    and compute_failure_digest(restored_runs.get(bug.function, []), include_messages=True) == digest
                    and self._is_attributable(bug.function, bug.tasks)
                    and self._is_confirmed(bug, digest)
                ):
                    yield MatchedMistake(key, bug.function, bug.hints, is_edited=True)

    def _is_confirmed(self, bug: BugHints, digest: str) -> bool:
        """Return whether a match in an edited function has more support than the few results in `digest`."""
        # An operator's hints describe the text of an edit, such as a wrong sign, which other code may not contain.
        if bug.hints[:1] == (f"Look in `{bug.function}`.",):
            handout_lines, student_lines = (
                _list_code_lines(program, bug.function) for program in (self._handout, self._program)
            )
            return handout_lines <= student_lines
        probe_runs = self._run_with_handout_definition(bug.function, is_probe=True)
        return compute_failure_digest(probe_runs, include_messages=True) == digest

    def _match_declared_bugs(self) -> Iterator[MatchedMistake]:
        digest = compute_failure_digest(self._runs)
        handout_keys = {(bug.function, bug.hints): str(index) for index, bug in enumerate(self._manifest.hints)}
        for index, mistake in enumerate(self._manifest.known_mistakes):
            if mistake.failure_digests.get(self._task) == digest and self._is_attributable(
                mistake.function, mistake.failure_digests
            ):
                key = handout_keys.get((mistake.function, mistake.hints), f"mistake-{index}")
                yield MatchedMistake(key, mistake.function, mistake.hints, is_edited=True)

    def _is_attributable(self, function: str, tasks: Collection[str]) -> bool:
        """Return whether a bug in `function`, which fails `tasks`, is the cause, and not an edit of a caller."""
        if not (self._is_reachable(function) and self._suite_result.get_failed_tasks(public=True) >= set(tasks)):
            return False
        labels = {
            call.label
            for run in self._runs
            if run.verdict != "passed"
            for call in run.trace.calls
            if call.args is not None and self._program.locate_definition(call.label)
        }
        return function in labels or all(map(self._is_unedited, labels))

    def _select_root_cause(self, matches: Sequence[MatchedMistake]) -> MatchedMistake | None:
        """Return the only match whose function cannot be passing on the error of another function."""
        other_failed_tasks = self._suite_result.get_failed_tasks(public=True) - {self._task}
        suspects = {_strip_class_name(match.function) for match in matches} | {
            _strip_class_name(call.label)
            for run in self._suite_result.runs
            if run.spec.task in other_failed_tasks and run.verdict != "passed"
            for call in run.trace.calls
        }
        root_causes = [
            match
            for match in matches
            if suspects.isdisjoint(self._call_graph.get_references(_strip_class_name(match.function)))
        ]
        return root_causes[0] if len(root_causes) == 1 else None

    def _fails_differently(self, restored_runs: Sequence[TestRun]) -> bool:
        """Return whether the tests tell `restored_runs` from the student's runs, and not by chance."""
        calls = [call for run in restored_runs for call in run.trace.calls]
        is_randomized = any(
            any(map(is_random_generator, (*(call.args or ()), *call.kwargs.values())))
            or "random" in self._call_graph.get_references(_strip_class_name(call.label))
            for call in calls
        )
        if is_randomized:
            failed_keys = {run.spec.key for run in self._runs if run.verdict != "passed"}
            return all(run.verdict == "passed" or run.spec.key not in failed_keys for run in restored_runs)
        student_failures = summarize_failures(self._runs)
        return all(failure not in student_failures for failure in summarize_failures(restored_runs))

    def _is_unedited(self, function: str) -> bool:
        if function:
            handout_dump, student_dump = (
                _dump_definition(program, function) for program in (self._handout, self._program)
            )
            return handout_dump == student_dump
        handout_lines, student_lines = map(_dump_module_level_code, (self._handout, self._program))
        return handout_lines == student_lines

    def _is_reachable(self, function: str) -> bool:
        """Return whether the task's tests may run `function`. A method may be run implicitly, as `__len__` is."""
        return not function or function.partition(".")[0] in self._reachable_names or "." in function

    @cached_property
    def _reachable_names(self) -> set[str]:
        called_names = {part for run in self._runs for call in run.trace.calls for part in call.label.split(".")}
        module_level_names = {
            node.id
            for statement in self._program.statements
            if isinstance(statement.node, ast.Assign | ast.AnnAssign)
            for node in ast.walk(statement.node)
            if isinstance(node, ast.Name)
        }
        # A decorator, or a function that computes a constant, runs before the tests do.
        decorator_names = {
            node.id
            for _, definition in find_definitions(statement.node for statement in self._program.statements)
            for decorator in definition.decorator_list
            for node in ast.walk(decorator)
            if isinstance(node, ast.Name)
        }
        roots = called_names | module_level_names | decorator_names
        return roots.union(*map(self._call_graph.get_references, roots))

    def _run_with_handout_definition(self, function: str, *, is_probe: bool = False) -> list[TestRun]:
        """Run the task on the student's code with the handout's `function`. Return no runs if either lacks it."""
        name, _, member_name = function.partition(".")
        node = _find_last_binding(self._handout, name)
        student_node = _find_last_binding(self._program, name)
        if not node or not student_node:
            return []
        if member_name:
            member = dict(find_definitions([node])).get(function)
            if not member or not isinstance(student_node, ast.ClassDef):
                return []
            node = copy.copy(student_node)
            node.body = [*student_node.body, member]
        try:
            source = ast.unparse(node)
        except RecursionError:
            return []
        restored = compile_script(self._program.name, build_probe_source(function, source) if is_probe else source)
        # The handout's statements come first, for the imports and helpers that the student has removed.
        module = next(statement.module for statement in self._program.statements if statement.node is student_node)
        restored_statements = (replace(statement, module=module) for statement in restored.statements)
        statements = (*self._handout.statements, *self._program.statements, *restored_statements)
        program = replace(self._program, statements=statements)
        return list_public_runs(
            self._runner.run_tests(program, tasks=[self._task], describe_failures=False), self._task
        )


def _strip_class_name(qualified_name: str) -> str:
    return qualified_name.rpartition(".")[2]


def _find_last_binding(program: Program, name: str) -> ast.stmt | None:
    nodes = (statement.node for statement in reversed(program.statements))
    return next((node for node in nodes if name in get_bound_names(node)), None)


def _dump_definition(program: Program, function: str) -> str:
    """Return the AST dump of `function`. If it does not parse, use its enclosing code and the syntax errors."""
    node = _find_last_binding(program, function.partition(".")[0])
    if definition := dict(find_definitions([node] if node else [])).get(function):
        return ast.dump(definition)
    return repr((node and ast.dump(node), [skipped.place.text for skipped in program.skipped]))


def _list_code_lines(program: Program, function: str) -> set[str]:
    """Return the normalized lines of `function`, with their indentation."""
    node = _find_last_binding(program, function.partition(".")[0])
    definition = dict(find_definitions([node] if node else [])).get(function)
    return set(ast.unparse(definition).split("\n")) if definition else set()


def _dump_module_level_code(program: Program) -> list[str]:
    nodes = (statement.node for statement in program.statements)
    return [ast.dump(node) for node in nodes if not isinstance(node, Definition) and not _is_output_statement(node)]


def _is_output_statement(node: ast.stmt) -> bool:
    """Return whether `node` only displays a value, unlike a call such as `values.sort()`."""
    match node:
        case ast.Expr(ast.Call(function)):
            return isinstance(function, ast.Name) and function.id in ("print", "display")
    return isinstance(node, ast.Expr)
