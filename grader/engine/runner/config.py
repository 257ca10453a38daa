"""The suites and limits of one test runner. Importing this module imports neither NumPy nor pytest."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from grader.core.errors import GraderError
from grader.course.config import ResourceLimits
from grader.course.exercise import HIDDEN_SUITE, PUBLIC_SUITE, Exercise, list_data_files, list_files
from grader.engine.sandbox.policy import Confinement, SandboxPolicy
from grader.engine.sandbox.submodule_detection import find_used_submodules


class SuiteLocation(NamedTuple):
    file: Path
    root_directory: Path  # the highest directory whose conftest.py applies
    is_public: bool


@dataclass(frozen=True)
class RunnerConfig:
    name: str  # of the exercise and of the module that its suites import
    exercise_directory: Path
    limits: ResourceLimits
    imports: tuple[str, ...] = ()
    solution_directory: Path | None = None  # None in a student's workspace
    data_names: tuple[str, ...] | None = None  # in a workspace, the entries that are data and not the student's
    allow_in_process: bool = False
    preloaded_modules: tuple[str, ...] = ()

    @classmethod
    def from_exercise(cls, exercise: Exercise) -> Self:
        config = exercise.config
        return cls(
            exercise.name,
            exercise.exercise_directory,
            config.limits,
            config.imports,
            exercise.solution_directory,
            allow_in_process=config.allow_in_process,
            preloaded_modules=find_used_submodules(exercise.solution, config.imports),
        )

    @cached_property
    def helper_import_paths(self) -> list[str]:
        """The directories of a hidden suite's helper modules: its own, and the course's root."""
        directory = self.solution_directory
        return [str(directory), str(directory.parent.parent)] if directory else []

    def list_hidden_data(self) -> set[str]:
        """Return the data files beside the hidden suite, whose paths it may pass to the submission."""
        paths = list_files(self.solution_directory) if self.solution_directory else []
        return {str(path) for path in paths if path.suffix not in (".py", ".ipynb", ".toml")}

    def list_suites(self) -> list[SuiteLocation]:
        suites = []
        if (public_file := self.exercise_directory / PUBLIC_SUITE).exists():
            suites.append(SuiteLocation(public_file, self.exercise_directory, is_public=True))
        if self.solution_directory:
            if not (hidden_file := self.solution_directory / HIDDEN_SUITE).exists():
                raise GraderError(f"{hidden_file} does not exist. Put the exercise's pytest suite there.")
            suites.append(SuiteLocation(hidden_file, self.solution_directory.parent.parent, is_public=False))
        return suites

    def list_public_data(self) -> list[Path]:
        paths = list_data_files(self.exercise_directory, self.name)
        return [path for path in paths if self.data_names is None or path.name in self.data_names]

    def create_policy(self, confinement: Confinement) -> SandboxPolicy:
        data_paths = tuple(str(path.resolve()) for path in self.list_public_data())
        return SandboxPolicy(confinement, self.limits.memory_mb, self.imports, data_paths, self.preloaded_modules)
