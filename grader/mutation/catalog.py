"""Lists the edits that can be made to an exercise's solution: its bugs and its stubs."""

from functools import lru_cache
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source_analysis import parse_definitions
from grader.course.declared_bugs import Bug, apply_bugs
from grader.course.exercise import Exercise
from grader.course.solution_regions import RegionError
from grader.mutation.stubs import create_stubs


def find_all_bugs(exercise: Exercise) -> tuple[Bug, ...]:
    """Return the declared bugs, and then each operator's mutation that produces different source code."""
    return _find_distinct_bugs(exercise.solution, tuple(exercise.declared_bugs))


@lru_cache(maxsize=32)
def _find_distinct_bugs(solution: str, declared_bugs: tuple[Bug, ...]) -> tuple[Bug, ...]:
    from grader.mutation.operators.mutation_generator import generate_mutations

    bugs_by_source = {apply_bugs(solution, [bug]): bug for bug in declared_bugs}
    for bug in generate_mutations(solution):
        bugs_by_source.setdefault(apply_bugs(solution, [bug]), bug)
    return tuple(bugs_by_source.values())


def get_configured_stubs(exercise: Exercise) -> tuple[Bug, ...]:
    """Return the edits for the solution regions and for `blank`. Also validates the names under `in_order`."""
    config_path = exercise.config_path
    try:
        definitions = parse_definitions(exercise.solution)
    except SyntaxError as error:
        location = exercise.solution_directory / exercise.format_location(error.lineno or 1)
        raise GraderError(f"{location} is not valid Python: {error.msg}. Fix the syntax error.") from None
    except ValueError as error:
        raise GraderError(f"{exercise.solution_path} is not valid Python: {error}. Fix the syntax error.") from None
    for name in exercise.config.dependency_functions:
        if name not in definitions:
            raise GraderError(
                f"{config_path}: `in_order` lists `{name}`, which the solution does not define. "
                f"Use: {', '.join(definitions)}."
            )
    try:
        return _create_stubs_cached(exercise.solution, exercise.config.stub_functions, config_path)
    except RegionError as error:
        location = exercise.solution_directory / exercise.format_location(error.line_number)
        raise GraderError(f"{location}: {error}.") from None


@lru_cache(maxsize=32)
def _create_stubs_cached(solution: str, names: tuple[str, ...], config_path: Path) -> tuple[Bug, ...]:
    return tuple(create_stubs(solution, names, config_path))
