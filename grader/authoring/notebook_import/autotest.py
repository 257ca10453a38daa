"""Expands nbgrader's `### AUTOTEST expression` lines to assertions against the solution's own values.

As in nbgrader, the values come from a plain run of the author's notebook. This module is also that run's program.
"""

import contextlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from grader.authoring.notebook_import.assignment import Assignment
from grader.authoring.notebook_import.namespace_history import NamespaceHistory
from grader.core.deterministic_environment import DETERMINISTIC_ENVIRONMENT
from grader.core.file_io import write_file_tree
from grader.core.progress import Deadline

DESCRIBE_VALUE = '''def describe_value(value):
    """Return what nbgrader's sample AUTOTEST templates compare: the type and the text, with a float to 2 decimals."""
    text = value
    if type(value) is float:
        text = round(value, 2)
    elif isinstance(value, dict | set):
        text = sorted(map(str, value.items() if isinstance(value, dict) else value))
    elif type(value).__name__ == "DataFrame":
        text = value.reindex(sorted(value.columns), axis=1)
    return f"{type(value).__name__}: {text}"'''

_VALUES_FILENAME = ".autotest-values.json"
_DIRECTIVE = re.compile(r"(?m)^([ \t]*)#+[ \t]*(HASHED[ \t]+)?AUTOTEST[ \t]+(.*)$")
_PENDING_ASSERTION = re.compile(r"assert (describe_value\(.*\)) == AUTOTEST_VALUE")


def expand_directives(source: str, *, is_public: bool) -> str:
    """Replace each directive with assertions that `fill_expected_values` completes. A hashed one is not public."""

    def expand_directive(match: re.Match[str]) -> str:
        expressions = [] if is_public and match[2] else filter(None, map(str.strip, match[3].split(";")))
        return "\n".join(f"{match[1]}assert describe_value({text}) == AUTOTEST_VALUE" for text in expressions)

    return _DIRECTIVE.sub(expand_directive, source)


def fill_expected_values(assignment: Assignment, files: Mapping[str, bytes], deadline: Deadline) -> None:
    """`files` are the notebook's data. If a value cannot be computed, the solution fails its assertion."""
    if not any(_PENDING_ASSERTION.search(test.code) for test in assignment.tests):
        return
    statements = NamespaceHistory(assignment, is_public=False).statements
    sources = [(statement.test.cell_number if statement.test else 0, statement.source) for statement in statements]
    values: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as directory, contextlib.suppress(subprocess.TimeoutExpired, FileNotFoundError):
        write_file_tree(Path(directory), files)
        subprocess.run(
            [sys.executable, "-m", __name__],
            input=json.dumps(sources).encode(),
            capture_output=True,
            cwd=directory,
            env=os.environ | DETERMINISTIC_ENVIRONMENT | {"MPLBACKEND": "agg"},
            timeout=None if math.isinf(deadline.budget_seconds) else deadline.budget_seconds,
        )
        values = json.loads(Path(directory, _VALUES_FILENAME).read_bytes())
    for test in assignment.tests:
        test.code, test.public_code = (
            _insert_values(code, test.cell_number, values) for code in (test.code, test.public_code)
        )


def _insert_values(code: str, cell_number: int, values: Mapping[str, list[str]]) -> str:
    """An expression that occurs several times in a cell takes its recorded values in order."""
    remaining_values = {key: iter(texts) for key, texts in values.items()}

    def complete_assertion(match: re.Match[str]) -> str:
        value = next(remaining_values.get(f"{cell_number} {match[1]}", iter(())), None)
        return f"assert {match[1]} == {value!r}"

    return _PENDING_ASSERTION.sub(complete_assertion, code)


def _record_values(sources: list[tuple[int, str]]) -> None:
    output_path, values = Path(_VALUES_FILENAME).resolve(), defaultdict[str, list[str]](list)
    namespace = {"__name__": "__main__", "display": print, "_recorded_values": values}
    for cell_number, source in [(0, DESCRIBE_VALUE), *sources]:
        for expression in _PENDING_ASSERTION.findall(source):
            recording = f"_recorded_values[{f'{cell_number} {expression}'!r}].append({expression})"
            source = source.replace(f"assert {expression} == AUTOTEST_VALUE", recording)
        with contextlib.suppress(Exception):  # the later run in the sandbox reports it
            exec(source, namespace)
    output_path.write_text(json.dumps(values))


if __name__ == "__main__":
    _record_values(json.load(sys.stdin))
