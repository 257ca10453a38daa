"""`Bug`, a single edit to a solution's source, and the conversion of an author's declared bugs to such edits."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.models import FrozenStruct
from grader.core.source_analysis import parse_definitions
from grader.course.config import BugKind, DeclaredBug, Difficulty


class Bug(FrozenStruct, frozen=True):
    label: str  # stable, and unique within an exercise
    operator: str  # the mutation operator that generated it, or "declared"
    kind: BugKind
    difficulty: Difficulty
    function: str  # `name` or `Class.method`; empty at module level
    line: int  # line number in the solution
    start: int  # `solution[start:end]` is replaced with `replacement`
    end: int
    replacement: str
    hints: tuple[str, ...]  # in the order shown: where to look, what to consider, what is wrong
    explanation: str  # shown to staff
    is_plausible: bool = True  # False if no programmer would write it; variants then omit it

    def overlaps_with(self, other: "Bug") -> bool:
        return self.start <= other.end and other.start <= self.end


def apply_bugs(solution: str, bugs: Iterable[Bug]) -> str:
    """Return `solution` with `bugs` applied. The bugs must not overlap."""
    for bug in sorted(bugs, key=lambda bug: bug.start, reverse=True):
        solution = solution[: bug.start] + bug.replacement + solution[bug.end :]
    return solution


def locate_declared_bugs(declarations: Iterable[DeclaredBug], solution: str, config_path: Path) -> list[Bug]:
    """Find the `old` text of each declaration in `solution`. Error messages name `config_path`."""
    line_offsets = [0, *accumulate(len(line) + 1 for line in solution.split("\n"))]
    spans = {
        name: (line_offsets[node.lineno - 1], line_offsets[node.end_lineno or 0])
        for name, node in parse_definitions(solution).items()
    }
    spans[""] = (0, len(solution))
    bugs_by_label: dict[str, Bug] = {}
    for declaration in declarations:
        error_prefix = f"{config_path}: bug `{declaration.label}`"
        if declaration.label in bugs_by_label:
            raise GraderError(f"{error_prefix} is declared twice. Give each bug its own `label`.")
        if declaration.function not in spans:
            defined_names = ", ".join(filter(None, spans))
            raise GraderError(
                f"{error_prefix}: the solution has no `{declaration.function}`. "
                f"Set `function` to one of: {defined_names}."
            )
        span = spans[declaration.function]
        match_count = solution.count(declaration.old, *span)
        if match_count != 1:
            scope = declaration.function or "the solution"
            suggestion = (
                "Add the text around it until it is unique" if match_count else "Copy it from the solution exactly"
            )
            raise GraderError(f"{error_prefix}: `old` occurs {match_count} times in {scope}. {suggestion}.")
        start = solution.index(declaration.old, *span)
        bugs_by_label[declaration.label] = Bug(
            label=declaration.label,
            operator="declared",
            kind=declaration.kind,
            difficulty=declaration.difficulty,
            function=declaration.function,
            line=solution.count("\n", 0, start) + 1,
            start=start,
            end=start + len(declaration.old),
            replacement=declaration.new,
            hints=declaration.hints,
            explanation=declaration.explanation or declaration.hints[-1],
        )
    return list(bugs_by_label.values())
