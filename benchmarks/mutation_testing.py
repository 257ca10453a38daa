"""Benchmark of `grader verify` against mutmut on the same module and suite, and of 500 variants. Uses all cores."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import (
    GRADER_COMMAND,
    REPOSITORY_ROOT,
    Measurement,
    compare_to_minimum,
    install_environment,
    time_command,
    write_files,
)

EXERCISE_NAME = "metrics"
VARIANT_COUNT = 500
ROUND_COUNT = 5

_MUTMUT_CONFIG = f"""\
[tool.mutmut]
source_paths = ["{EXERCISE_NAME}.py"]
also_copy = ["reference", "test_hidden.py"]
pytest_add_cli_args_test_selection = ["test_hidden.py"]

[tool.pytest.ini_options]
markers = ["task"]
"""


def run_mutmut(project_directory: Path) -> tuple[int, float]:
    executable = install_environment("mutmut", "mutmut==3.10.0", "numpy", "pytest") / "mutmut"
    shutil.copytree(REPOSITORY_ROOT / "solutions" / EXERCISE_NAME, project_directory)
    shutil.copytree(REPOSITORY_ROOT / "reference", project_directory / "reference")
    write_files(project_directory, {"pyproject.toml": _MUTMUT_CONFIG})
    seconds = time_command(project_directory, executable, "run").seconds
    metadata_path = project_directory / "mutants" / f"{EXERCISE_NAME}.py.meta"
    exit_codes = json.loads(metadata_path.read_bytes())["exit_code_by_key"]
    return sum(exit_code is not None for exit_code in exit_codes.values()), seconds


def run_verify(directory: Path) -> tuple[int, float]:
    seconds, output = time_command(directory, *GRADER_COMMAND, "verify", EXERCISE_NAME)
    [mutant_count] = map(int, re.findall(r"of (\d+) injected", output))
    return mutant_count, seconds


def run_benchmark(directory: Path) -> Iterator[Measurement]:
    rounds = [(run_mutmut(directory / f"project-{index}"), run_verify(directory)) for index in range(ROUND_COUNT)]
    (mutmut_count, mutmut_seconds), (mutant_count, seconds) = map(median, zip(*rounds, strict=True))
    print(
        f"grader verify: {mutant_count} mutants in {seconds:.1f} s; "
        f"mutmut run: {mutmut_count} in {mutmut_seconds:.1f} s"
    )
    arguments = ("variants", EXERCISE_NAME, "--count", VARIANT_COUNT, "--bugs", 3, "--out", "variants")
    variants_result = time_command(directory, *GRADER_COMMAND, *arguments)
    print(f"{VARIANT_COUNT} validated variants of {EXERCISE_NAME}: {variants_result.seconds:.1f} s")
    speedup = (mutant_count / seconds) / (mutmut_count / mutmut_seconds)
    yield compare_to_minimum("Mutants evaluated per second, vs. mutmut", speedup, 3)
