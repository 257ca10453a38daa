"""Starts test runners. The fork server starts first, so that it imports NumPy while this process imports pytest."""

import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from grader.core.errors import GraderError
from grader.course.exercise import Exercise
from grader.engine.runner.config import RunnerConfig
from grader.engine.sandbox.launcher import Sandbox
from grader.engine.sandbox.policy import Confinement

if TYPE_CHECKING:
    from grader.engine.runner.results import Baseline
    from grader.engine.runner.test_runner import TestRunner

_RUNNER_MEMORY_MB = 4096


def start_test_runner(
    config: RunnerConfig, confinement: Confinement, load_solution: Callable[[], "str | Baseline"]
) -> "TestRunner":
    """Start a runner. `load_solution` returns the solution's source, or the baseline from a manifest."""
    sandbox = Sandbox(config.create_policy(confinement))
    with ExitStack() as cleanup:
        cleanup.callback(sandbox.close)
        from grader.engine.runner.test_runner import TestRunner

        solution = load_solution()
        cleanup.pop_all()  # the runner now owns the sandbox
    return TestRunner(config, sandbox, solution)


def start_exercise_runner(exercise: Exercise, confinement: Confinement = "best") -> "TestRunner":
    try:
        return start_test_runner(RunnerConfig.from_exercise(exercise), confinement, lambda: exercise.solution)
    except GraderError as error:
        if exercise.solution_path.suffix != ".ipynb":
            raise
        # The runner knows only the script that the notebook was converted to.
        script_location = rf"\b{exercise.name}\.py, line (\d+)"
        raise GraderError(
            re.sub(script_location, lambda match: exercise.format_location(int(match[1])), str(error))
        ) from None


def limit_runner_memory(exercise: Exercise) -> None:
    """Limit this process's memory, so that a result that makes a test allocate without bound fails only that test."""
    if sys.platform == "linux":
        import resource

        limit = (_RUNNER_MEMORY_MB + 2 * exercise.config.limits.memory_mb) * 2**20
        hard_limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard_limit < 0 else min(limit, hard_limit), hard_limit))
