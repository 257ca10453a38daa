"""Watermarks each handout by renaming some of its variables.

The names normally remain after a student fixes the bugs, so they also appear in a copy of that student's work.
"""

import math
import re
from collections.abc import Mapping
from itertools import count

from grader.core.file_io import compute_digest
from grader.variants.local_variables import LocalVariable, find_renamable_variables
from grader.variants.variable_naming import find_variable_groups, find_words

Watermark = Mapping[str, str]  # maps a variable's name in the solution to its name in one student's handout

_GOLDEN_RATIO_PPM = 618_034  # multiples of this fraction of a range are spread most evenly over it


def generate_renames(
    solution: str, seed: int | str, variant_index: int, reserved_names: frozenset[str] = frozenset()
) -> dict[str, str]:
    """Return the watermark for the zero-based `variant_index`. It is empty if `solution` has too few variables.

    The index is mapped one-to-one to a choice of pattern for each group, so no watermark repeats until all are used.
    """
    groups = find_variable_groups(solution, reserved_names)
    watermark_count = math.prod(len(group.patterns) for group in groups)
    strides = count(watermark_count * _GOLDEN_RATIO_PPM // 10**6)
    remaining_digits = variant_index * next(stride for stride in strides if math.gcd(stride, watermark_count) == 1)
    renames: dict[str, str] = {}
    for names, patterns in groups:
        remaining_digits, digit = divmod(remaining_digits, len(patterns))
        shuffled_patterns = sorted(patterns, key=lambda pattern: compute_digest(f"{seed} {names} {pattern}".encode()))
        renames |= {name: shuffled_patterns[digit].format(name) for name in names}
    return renames


def apply_renames(source: str, renames: Watermark) -> str:
    """Return `source`, which already contains its bugs, with `renames` applied. Its behavior is unchanged."""
    variables = _find_renamed_variables(source, renames)
    occurrences = sorted((offset, variable.name) for variable in variables for offset in variable.offsets)
    parts: list[str] = []
    previous_end = 0
    for offset, name in occurrences:
        parts += source[previous_end:offset], renames[name]
        previous_end = offset + len(name)
    return "".join(parts) + source[previous_end:]


def apply_renames_to_hint(hint: str, function: str, source: str, renames: Watermark) -> str:
    """Return `hint` with the names that `function` has in `apply_renames(source, renames)`.

    Only text in backticks is changed.
    """
    if "`" not in hint or not any(name in hint for name in renames):
        return hint
    function_renames = {
        variable.name: renames[variable.name]
        for variable in _find_renamed_variables(source, renames)
        if function in ("", variable.function)
    }
    variable_pattern = re.compile(r"""(?<![\w.'"])\w++(?!=[^=])""")  # not an attribute, string or keyword argument

    def rename_variables(code_span: re.Match[str]) -> str:
        return variable_pattern.sub(lambda match: function_renames.get(match[0], match[0]), code_span[0])

    return re.sub(r"`[^`]*`", rename_variables, hint)


def _find_renamed_variables(source: str, renames: Watermark) -> list[LocalVariable]:
    """Return the variables in `renames` that are safe to rename in `source`. A bug can make a rename unsafe."""
    try:
        variables = find_renamable_variables(source)
    except SyntaxError:  # a declared bug may be a syntax error
        return []
    used_names = find_words(source)
    return [variable for variable in variables if renames.get(variable.name, variable.name) not in used_names]
