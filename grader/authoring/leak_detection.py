"""Finds text from solutions and hidden suites in the files that students receive."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.authoring.build import build_handout_script, get_handout_bugs
from grader.core.pool_context import PoolContext
from grader.core.source_analysis import SourceOffsets, parse_definitions
from grader.course.declared_bugs import apply_bugs
from grader.course.exercise import HIDDEN_SUITE, Exercise, list_files
from grader.mutation.catalog import get_configured_stubs

_MIN_LINE_TOKENS = 10  # a shorter line, such as `return total / count`, could match by chance
_MIN_ASSIGNMENT_TOKENS = 3
_GENERIC_ASSIGNMENT = re.compile(r" \w+ = (0|None|\[ \]|\{ \}) ")  # it starts a computation, and tells nothing about it
_REGION_TOKENS = re.compile(r" # (\W )*BEGIN (SOLUTION|HIDDEN TESTS) ")
_MAX_FILE_BYTES = 5_000_000  # a larger file is assumed to be data


def find_leaks(context: PoolContext, exercise: Exercise) -> Iterator[str]:
    """Yield an error message for each public file, of any exercise, that contains a secret of `exercise`."""
    for path in list_files(exercise.exercise_directory):
        if path.name in (HIDDEN_SUITE, "exercise.toml"):
            yield f"{path} is a secret file in a public directory. Move it to {exercise.solution_directory}."
    secrets = _list_secrets(exercise)
    # A removed answer may be so short that another exercise has the same text by chance.
    own_secrets = secrets | _list_removed_answers(exercise)
    for path, text in context.get_resource(_read_public_texts, exercise.course_directory).items():
        is_own_file = path.is_relative_to(exercise.exercise_directory)
        descriptions = (found for secret, found in (own_secrets if is_own_file else secrets).items() if secret in text)
        if description := next(descriptions, None):
            yield f"{path} gives away {description}. Remove or reword that part."
        elif is_own_file and _REGION_TOKENS.search(text):
            yield f"{path} has a solution region, but `grader build` removes those only from the solution. Remove it."


def _list_removed_answers(exercise: Exercise) -> dict[str, str]:
    """Map the normalized code of each solution region and blanked variable to its description."""
    solution, stubs = exercise.solution, get_configured_stubs(exercise)
    public_code, offsets = _normalize_tokens(apply_bugs(solution, stubs)), SourceOffsets(solution)
    top_level_statements, answers = ast.parse(solution).body, {}
    for stub in stubs:
        codes = [re.sub(r"(?m)#.*", "", solution[stub.start : stub.end])]
        for statement in top_level_statements:
            start, end = offsets.get_span(statement)
            if stub.start <= start and end <= stub.end and isinstance(statement, ast.Assign | ast.AnnAssign):
                codes.append(solution[start:end])
        for code in map(_normalize_tokens, codes):
            is_long_enough = len(code.split()) >= (_MIN_LINE_TOKENS if stub.function else _MIN_ASSIGNMENT_TOKENS)
            if is_long_enough and code not in public_code and not _GENERIC_ASSIGNMENT.fullmatch(code):
                answers[code] = f"the answer at {exercise.format_location(stub.line)}"
    return answers


def _list_secrets(exercise: Exercise) -> dict[str, str]:
    """Map each normalized text that must stay secret to its description: the suite, then functions, then lines."""
    solution, name = exercise.solution, exercise.name
    lines, handout = solution.split("\n"), _normalize_tokens(build_handout_script(exercise))
    hidden_suite = (exercise.solution_directory / HIDDEN_SUITE).read_bytes().decode(errors="replace")
    secrets = {_normalize_tokens(hidden_suite): f"the hidden suite of `{name}`"}
    for function, node in parse_definitions(solution).items():
        source = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        secrets[_normalize_tokens(source)] = f"the repaired `{name}.{function}`"
    # The fix of an "update" bug is a current API, which any file may use.
    bugs = get_handout_bugs(exercise)
    mutant = _normalize_tokens(apply_bugs(solution, [bug for bug in bugs if bug.kind != "update"])) if bugs else handout
    for line_number, line in enumerate(map(_normalize_tokens, lines), 1):
        if len(line.split()) >= _MIN_LINE_TOKENS and line not in mutant:
            secrets[line] = f"the fix for {exercise.format_location(line_number)}"
    return {secret: description for secret, description in secrets.items() if secret.strip() and secret not in handout}


def _read_public_texts(course_directory: Path) -> dict[Path, str]:
    texts = {}
    for path in list_files(course_directory / "exercises"):
        if path.stat().st_size <= _MAX_FILE_BYTES:
            text = path.read_bytes().decode(errors="replace")
            if path.suffix in (".ipynb", ".json"):
                with suppress(ValueError, RecursionError):
                    text = "\n".join(_iter_json_strings(json.loads(text)))
            texts[path] = _normalize_tokens(text)
    return texts


def _iter_json_strings(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for element in value.values() if isinstance(value, dict) else value:
            yield from _iter_json_strings(element)
    elif isinstance(value, str):
        yield value


def _normalize_tokens(text: str) -> str:
    """Return the tokens of `text` with one space around each, so that formatting cannot hide a match."""
    return " ".join(["", *re.findall(r"\w+|\S", text), ""])
