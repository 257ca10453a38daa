"""Checks that the mutations in one handout neither mask nor cancel each other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import fsum

from grader.core.models import FrozenStruct
from grader.course.declared_bugs import Bug
from grader.mutation.evaluation import MutantEvaluator, MutantResult


class EvaluatedMutation(FrozenStruct, frozen=True):
    """One thing for a student to fix, which is one bug or all the stubs together."""

    bugs: tuple[Bug, ...]
    isolated_result: MutantResult  # of the solution with only this mutation
    is_dependency: bool  # its function is under `in_order`, so it may mask other mutations until it is fixed


def evaluate_mutation(evaluator: MutantEvaluator, bugs: tuple[Bug, ...]) -> EvaluatedMutation:
    # `in_order` may name a method or its class.
    names = {name for bug in bugs for name in (bug.function, bug.function.rpartition(".")[0])}
    is_dependency = not names.isdisjoint(evaluator.exercise.config.dependency_functions)
    return EvaluatedMutation(bugs, evaluator.run_mutant(bugs, include_public=True), is_dependency)


def get_failed_tasks(mutations: Iterable[EvaluatedMutation]) -> frozenset[str]:
    """Return the hidden tasks that `mutations` fail together, if they are independent."""
    return frozenset().union(*(mutation.isolated_result.failed_tasks for mutation in mutations))


def collect_bugs(mutations: Iterable[EvaluatedMutation]) -> tuple[Bug, ...]:
    return tuple(bug for mutation in mutations for bug in mutation.bugs)


def sum_points(tasks: Iterable[str], task_points: Mapping[str, float]) -> float:
    return fsum(task_points.get(task, 0) for task in tasks)


def find_masked_mutations(
    mutations: Sequence[EvaluatedMutation], task_points: Mapping[str, float]
) -> list[EvaluatedMutation]:
    """Return the mutations whose fix alone earns no points, because the others fail all of their tasks too."""
    masked_mutations = []
    for mutation in mutations:
        exclusive_tasks = mutation.isolated_result.failed_tasks - get_failed_tasks(
            _exclude_mutation(mutations, mutation)
        )
        if not sum_points(exclusive_tasks, task_points):
            masked_mutations.append(mutation)
    return masked_mutations


def find_unscored_mutations(
    mutations: Sequence[EvaluatedMutation], task_points: Mapping[str, float]
) -> list[EvaluatedMutation]:
    """Return the mutations whose fix earns no points, even if the functions under `in_order` are fixed first."""
    dependents = [mutation for mutation in mutations if not mutation.is_dependency]
    masked_dependencies = [
        mutation for mutation in find_masked_mutations(mutations, task_points) if mutation.is_dependency
    ]
    return masked_dependencies + find_masked_mutations(dependents, task_points)


def iter_partial_fixes(mutations: Sequence[EvaluatedMutation]) -> Iterator[Sequence[EvaluatedMutation]]:
    """Yield the mutations that remain after each single fix, both before and after all dependencies are fixed."""
    yield from (_exclude_mutation(mutations, mutation) for mutation in mutations)
    dependents = [mutation for mutation in mutations if not mutation.is_dependency]
    if len(dependents) < len(mutations):
        yield from (_exclude_mutation(dependents, mutation) for mutation in dependents)
        yield dependents


def find_independence_violation(
    evaluator: MutantEvaluator, mutations: Sequence[EvaluatedMutation], handout: str, *, require_public_failure: bool
) -> str:
    """Describe the first violation of independence, or return an empty string.

    `handout`, and each partial fix of it, must fail exactly the tasks that its mutations fail in isolation. If no
    mutation is masked, it follows that none cancel and that every fix raises the score.
    """
    for remaining in iter_partial_fixes(mutations):
        if len(remaining) > 1:
            result = evaluator.run_mutant(collect_bugs(remaining), include_public=False)
            if mismatch := _describe_mismatch(result, remaining):
                fixed_bugs = collect_bugs(mutation for mutation in mutations if mutation not in remaining)
                return f"After fixing {' and '.join(f'`{bug.label}`' for bug in fixed_bugs)}, the handout {mismatch}."
    result = evaluator.run_source(handout, include_public=True)
    if mismatch := _describe_mismatch(result, mutations):
        return f"The handout {mismatch}."
    if not result.is_importable and all(mutation.isolated_result.is_importable for mutation in mutations):
        return "A top-level statement of the handout fails."
    if require_public_failure and not result.failed_public_tasks:
        return "The handout fails no public test."
    return ""


def _describe_mismatch(result: MutantResult, mutations: Sequence[EvaluatedMutation]) -> str:
    if result.exceeded_limit:
        return "exceeds a step, time or memory limit"
    if result.failed_tasks != (expected_tasks := get_failed_tasks(mutations)):
        return f"should fail the tasks {sorted(expected_tasks)}, but fails {sorted(result.failed_tasks)}"
    return ""


def _exclude_mutation(mutations: Sequence[EvaluatedMutation], excluded: EvaluatedMutation) -> list[EvaluatedMutation]:
    return [mutation for mutation in mutations if mutation is not excluded]
