"""Recognizes the watermarks of release 0.1.0, such as `total_qty`, which stored keys and old handouts contain."""

import re
from collections import Counter
from functools import lru_cache

from grader.variants.local_variables import find_renamable_variables

NAME_COUNT = 31  # the candidate names of each variable, or more in a solution with few variables
_MAX_VARIABLE_COUNT = 8
_MIN_VARIABLES_FOR_ONE_AFFIX = 3  # with fewer variables, each name had both a prefix and a suffix
_PREFIXES = "our this that own local loc work working main some said kept held inner var saved stored noted active"
_SUFFIXES = "here now var loc local ref slot saved work own held kept used calc wip obj qty dat v w"


def is_released_name(original_name: str, new_name: str) -> bool:
    prefixes, suffixes = _PREFIXES.replace(" ", "|"), _SUFFIXES.replace(" ", "|")
    return bool(re.fullmatch(rf"(({prefixes})_)?{re.escape(original_name.rstrip('_'))}(_({suffixes}))?", new_name))


@lru_cache(maxsize=32)
def find_released_names(solution: str) -> tuple[dict[bytes, str], int]:
    """Return the variable of each name that any seed could generate, and how many must match to rule out chance."""
    variables = [variable for variable in find_renamable_variables(solution) if variable.function]
    use_counts: Counter[str] = Counter()
    for variable in variables:
        use_counts[variable.name] += len(variable.offsets)
    documented_names = {variable.name for variable in variables if variable.appears_in_documentation}
    names = sorted(use_counts, key=lambda name: (name in documented_names, len(name) == 1, -use_counts[name], name))
    prefixes, suffixes = _PREFIXES.split(), _SUFFIXES.split()
    if has_one_affix := len(names) >= _MIN_VARIABLES_FOR_ONE_AFFIX:
        patterns = [f"{prefix}_{{}}" for prefix in prefixes] + [f"{{}}_{suffix}" for suffix in suffixes]
    else:
        patterns = [f"{prefix}_{{}}_{suffix}" for prefix in prefixes for suffix in suffixes]
    used_names = set(re.findall(r"\w+", solution))
    original_names = {
        new_name.encode(): name
        for name in names[:_MAX_VARIABLE_COUNT]
        for pattern in patterns
        if (new_name := pattern.format(name.rstrip("_"))) not in used_names
    }
    return original_names, 3 if has_one_affix else 1
