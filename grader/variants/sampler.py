"""Samples combinations of bugs that are similar in difficulty and points, and that use all bugs evenly."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from grader.mutation.bug_independence import (
    EvaluatedMutation,
    find_masked_mutations,
    find_unscored_mutations,
    get_failed_tasks,
    sum_points,
)
from grader.mutation.candidates import MutationCandidates
from grader.variants.answer_key import Variant

BugCombination = tuple[int, ...]  # ascending indexes into `MutationCandidates.mutations`

_MAX_ENUMERATED_COMBINATIONS = 150_000  # above this, combinations are drawn at random
_MIN_DRAW_COUNT = 20_000
_MAX_INITIAL_FAILURES = 1000
_DECLARED_BUG_WEIGHT = 3  # a declared bug is used this many times as often as an operator's


class DifficultyProfile(NamedTuple):
    difficulties: tuple[int, ...]  # ascending
    has_masked_mutation: bool  # one fix earns points only after another
    points: float  # of the tasks that fail
    undetected_count: int  # of mutations that fail no public test


class CombinationSampler:
    """Samples, without replacement, combinations that should be independent given each bug's isolated result."""

    def __init__(
        self,
        candidates: MutationCandidates,
        bug_count: int,
        seed: str,
        variant_count: int,
        existing_variants: Sequence[Variant],
    ) -> None:
        self._candidates, self._task_points = candidates, candidates.baseline.get_task_points()
        self._random = random.Random(seed).random  # the only method whose sequence Python keeps stable
        ids_by_profile_key: dict[object, int] = {}
        self._profile_key_ids = [
            ids_by_profile_key.setdefault(_get_profile_key(mutation), len(ids_by_profile_key))
            for mutation in candidates.mutations
        ]
        self._cached_profiles: dict[tuple[int, ...], DifficultyProfile | None] = {}
        bugs = [mutation.bugs[0] for mutation in candidates.mutations]
        self._overlapping_indexes = [
            {other_index for other_index, other_bug in enumerate(bugs) if bug.overlaps_with(other_bug)} - {index}
            for index, bug in enumerate(bugs)
        ]
        costs = [1 if bug.operator == "declared" else _DECLARED_BUG_WEIGHT for bug in bugs]
        self._cost_per_use = np.array(costs, dtype=np.int64)
        usage_counts = Counter(bug.label for variant in existing_variants for bug in variant.bugs)
        self._usage_costs = self._cost_per_use * [usage_counts[bug.label] + 1 for bug in bugs]

        self.is_exhaustive = comb(len(bugs), bug_count) <= _MAX_ENUMERATED_COMBINATIONS
        all_combinations = (
            combinations(range(len(bugs)), bug_count)
            if self.is_exhaustive
            else self._draw_combinations(bug_count, variant_count)
        )
        used_labels = {frozenset(bug.label for bug in variant.bugs) for variant in existing_variants}
        profiles = {
            combination: profile
            for combination in all_combinations
            if (profile := self._get_profile(combination))
            and self._is_disjoint(combination)
            and not (used_labels and frozenset(bugs[index].label for index in combination) in used_labels)
        }
        self.remaining_count = len(profiles)
        self._buckets = self._create_buckets(profiles, variant_count, existing_variants) if profiles else []

    def sample_combination(self) -> BugCombination:
        """Remove and return the combination with the least used bugs, from the bucket closest to the target profile."""
        bucket = self._buckets[-1]
        best_index = int(self._usage_costs[bucket].sum(axis=1).argmin())
        combination = tuple(bucket[best_index].tolist())
        bucket[best_index] = bucket[-1]
        self._buckets[-1:] = [bucket[:-1]] if len(bucket) > 1 else []
        self._usage_costs[list(combination)] += self._cost_per_use[list(combination)]
        self.remaining_count -= 1
        return combination

    def get_mutations(self, combination: Iterable[int]) -> tuple[EvaluatedMutation, ...]:
        return *self._candidates.stubs, *(self._candidates.mutations[index] for index in combination)

    def _is_disjoint(self, combination: BugCombination) -> bool:
        """Return whether no two bugs edit the same text."""
        return all(self._overlapping_indexes[index].isdisjoint(combination) for index in combination)

    def _get_profile(self, combination: BugCombination) -> DifficultyProfile | None:
        # Many bugs have the same profile key, so few profiles need computing.
        cache_key = tuple(sorted([self._profile_key_ids[index] for index in combination]))
        if cache_key not in self._cached_profiles:
            self._cached_profiles[cache_key] = self._compute_profile(combination)
        return self._cached_profiles[cache_key]

    def _compute_profile(self, combination: BugCombination) -> DifficultyProfile | None:
        """Return None if no public test would fail, or if a fix would never earn points."""
        mutations, task_points = self.get_mutations(combination), self._task_points
        undetected_count = 0
        if self._candidates.has_public_tests:
            undetected_count = sum(not mutation.isolated_result.failed_public_tasks for mutation in mutations)
        if undetected_count == len(mutations) or find_unscored_mutations(mutations, task_points):
            return None
        return DifficultyProfile(
            difficulties=tuple(sorted(self._candidates.mutations[index].bugs[0].difficulty for index in combination)),
            has_masked_mutation=bool(find_masked_mutations(mutations, task_points)),
            points=sum_points(get_failed_tasks(mutations), task_points),
            undetected_count=undetected_count,
        )

    def _draw_combinations(self, bug_count: int, variant_count: int) -> Iterator[BugCombination]:
        """Build combinations one bug at a time, because a fully random combination is rarely valid."""
        candidate_count, failure_count = len(self._candidates.mutations), 0
        for draw_index in range(max(_MIN_DRAW_COUNT, 10 * variant_count)):
            combination: BugCombination = ()
            for _ in range(10 * bug_count):
                index = int(self._random() * candidate_count)
                extended = (*combination, index)
                if index not in combination and self._get_profile(extended) and self._is_disjoint(extended):
                    combination = extended
                    if len(combination) == bug_count:
                        yield tuple(sorted(combination))
                        break
            else:
                failure_count += 1
                if failure_count == draw_index + 1 == _MAX_INITIAL_FAILURES:
                    return

    def _create_buckets(
        self,
        profiles: dict[BugCombination, DifficultyProfile],
        variant_count: int,
        existing_variants: Sequence[Variant],
    ) -> list[np.ndarray]:
        """Group the shuffled combinations by profile. The bucket closest to the target profile is last."""
        buckets: dict[DifficultyProfile, list[BugCombination]] = {}
        for combination in sorted(profiles, key=lambda _: self._random()):
            buckets.setdefault(profiles[combination], []).append(combination)
        if existing_variants:
            target_difficulties = tuple(sorted(bug.difficulty for bug in existing_variants[0].bugs))
            target_points = sum_points(existing_variants[0].failed_tasks, self._task_points)
        else:
            target = _select_largest_profile({profile: len(buckets[profile]) for profile in buckets}, variant_count)
            target_difficulties, target_points = target.difficulties, target.points

        def compute_distance(profile: DifficultyProfile) -> tuple[object, ...]:
            pairs = zip(profile.difficulties, target_difficulties, strict=False)
            differences = [difficulty - target_difficulty for difficulty, target_difficulty in pairs]
            return (
                sum(map(abs, differences)),
                abs(sum(differences)),
                profile.has_masked_mutation,
                abs(profile.points - target_points),
                profile.undetected_count,
                profile,
            )

        return [np.array(buckets[profile]) for profile in sorted(buckets, key=compute_distance, reverse=True)]


def _get_profile_key(mutation: EvaluatedMutation) -> object:
    """Return everything about `mutation` that a profile depends on."""
    result = mutation.isolated_result
    return result.failed_tasks, bool(result.failed_public_tasks), mutation.is_dependency, mutation.bugs[0].difficulty


def _select_largest_profile(bucket_sizes: dict[DifficultyProfile, int], variant_count: int) -> DifficultyProfile:
    """Return the profile for which the most combinations have the same difficulties and points.

    Counts are capped at 2 × `variant_count`, which allows for rejected variants and for students who are added later.
    """
    counts_by_difficulties, counts_by_points = Counter[object](), Counter[object]()
    for profile, size in bucket_sizes.items():
        counts_by_difficulties[profile.difficulties] += size
        counts_by_points[profile._replace(undetected_count=0)] += size

    def rank_profile(profile: DifficultyProfile) -> tuple[object, ...]:
        return (
            min(counts_by_difficulties[profile.difficulties], 2 * variant_count),
            not profile.has_masked_mutation,
            min(counts_by_points[profile._replace(undetected_count=0)], 2 * variant_count),
            not profile.undetected_count,
            bucket_sizes[profile],
            profile,
        )

    return max(bucket_sizes, key=rank_profile)
