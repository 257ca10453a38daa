"""Chooses the variables that a watermark renames, and the names that a programmer might have given them."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from grader.course.exercise import Exercise, list_files
from grader.variants.local_variables import LocalVariable, find_renamable_variables
from grader.variants.variable_roles import Role, infer_roles

MIN_PATTERN_COUNT = 5  # for each group
MIN_GROUP_COUNT = 3  # fewer could not tell a copy from a coincidence
_PREFERRED_GROUP_COUNT = 6  # variables of unknown role are renamed only to reach this number
_MAX_GROUP_COUNT = 8

# No pattern may use an affix of `released_watermark`, because the affix tells which scheme made a name.
_PATTERNS: dict[Role, str] = {
    "count": "n_{} num_{} {}_count {}_cnt count_{}",
    "number": "{}_value {}_val computed_{} calc_{} cur_{} current_{}",
    "mask": "{}_mask mask_{} {}_flags {}_bool {}_indicator",
    "array": "{}_arr {}_array arr_{} {}_np np_{} {}_data",
    "list": "{}_list {}_lst list_{} {}_seq all_{}",
    "dict": "{}_dict {}_map {}_lookup dict_{} {}_mapping",
    "table": "{}_df df_{} {}_table {}_frame {}_data {}_tbl",
    "series": "{}_series {}_ser {}_data series_{} computed_{}",
    "object": "my_{} the_{} new_{} {}_instance cur_{}",
    "item": "cur_{} curr_{} current_{} each_{} one_{} single_{}",
    "unknown": "cur_{} curr_{} current_{} tmp_{} temp_{} my_{}",
}
# A name with one of these words already says what the patterns would add.
_QUALIFIERS = {
    *(word for patterns in _PATTERNS.values() for word in re.findall("[a-z]+", patterns)),
    *("is", "has", "if", "by", "in", "only", "number", "size", "length", "values", "best", "old", "next", "previous"),
    *("idx", "index", "rng", "fig", "ax", "args", "kwargs"),
}


class VariableGroup(NamedTuple):
    """Variables that a programmer would name alike, such as `n_tp` and `n_fp`."""

    names: tuple[str, ...]
    patterns: tuple[str, ...]  # `{}` stands for the original name


def find_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


@lru_cache(maxsize=16)
def read_reserved_names(exercise: Exercise) -> frozenset[str]:
    """Return the words of the suites and of the README, which may refer to a top-level variable."""
    paths = [*exercise.solution_directory.glob("*.py"), *list_files(exercise.exercise_directory)]
    return frozenset().union(
        *(
            find_words(path.read_bytes().decode(errors="replace"))
            for path in paths
            if path.suffix in (".py", ".md") and path not in (exercise.solution_path, exercise.handout_path)
        )
    )


@lru_cache(maxsize=16)
def find_variable_groups(source: str, reserved_names: frozenset[str] = frozenset()) -> list[VariableGroup]:
    """Return the groups that a watermark renames. Top-level variables in `reserved_names` keep their names."""
    roles, used_names = infer_roles(source), find_words(source)
    variables = find_renamable_variables(source)
    unavailable_names = {
        variable.name
        for variable in variables
        if not variable.function and (variable.name in reserved_names or variable.appears_in_documentation)
    }
    names_by_key: defaultdict[tuple[object, Role], list[str]] = defaultdict(list)
    for variable in variables:
        if variable.name not in unavailable_names and _accepts_qualifier(variable.name):
            unavailable_names.add(variable.name)  # a name is renamed alike in every function
            names_by_key[_get_neighborhood(variable, source), roles.get(variable.name, "unknown")].append(variable.name)
    groups: list[VariableGroup] = []
    for (_, role), names in sorted(
        names_by_key.items(), key=lambda item: (item[0][1] == "unknown", item[0][1] == "item")
    ):
        patterns = tuple(
            pattern for pattern in _PATTERNS[role].split() if used_names.isdisjoint(map(pattern.format, names))
        )
        max_group_count = _PREFERRED_GROUP_COUNT if role == "unknown" else _MAX_GROUP_COUNT
        if len(patterns) >= MIN_PATTERN_COUNT and len(groups) < max_group_count:
            groups.append(VariableGroup(tuple(names), patterns))
    return groups if len(groups) >= MIN_GROUP_COUNT else []


def _accepts_qualifier(name: str) -> bool:
    words = name.split("_")
    return name.islower() and len(words) <= 2 and min(map(len, words)) > 1 and _QUALIFIERS.isdisjoint(words)


def _get_neighborhood(variable: LocalVariable, source: str) -> object:
    """Return the variable's function, or else the number of its paragraph of top-level code."""
    return variable.function or source.replace("\r", "").count("\n\n", 0, min(variable.offsets))
