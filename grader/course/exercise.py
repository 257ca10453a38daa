"""`Course` and `Exercise`: the paths, configuration and content digests of a course on disk."""

import difflib
import keyword
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.file_io import compute_digest, decode_text
from grader.core.source_analysis import scan_top_level_names
from grader.core.variable_scanner import find_tested_variables
from grader.course.config import CourseConfig, ExerciseConfig, read_config
from grader.course.declared_bugs import Bug, locate_declared_bugs
from grader.course.notebook_script import is_notebook_script, locate_cell_line
from grader.course.package_source import is_package_source, join_source_files, locate_file_line
from grader.course.question_text import remove_answer_blocks
from grader.course.solution_notebook import read_solution_notebook

PUBLIC_SUITE = "test_public.py"
HIDDEN_SUITE = "test_hidden.py"
MANIFEST = "manifest.json"
HANDOUT_HISTORY = "handouts.json"

_IGNORED_PREFIXES = (".", "__pycache__")


def list_data_files(exercise_directory: Path, exercise_name: str) -> list[Path]:
    """Return the files and directories in `exercise_directory` that the student's code may open or import."""
    code_names = {f"{exercise_name}.py", f"{exercise_name}.ipynb"}
    if _is_package_directory(exercise_directory / exercise_name):
        code_names.add(exercise_name)
    excluded_names = {*code_names, PUBLIC_SUITE, MANIFEST, "README.md", "conftest.py", "pytest.ini"}
    paths = sorted(exercise_directory.iterdir()) if exercise_directory.is_dir() else []
    return [path for path in paths if path.name not in excluded_names and not path.name.startswith(_IGNORED_PREFIXES)]


def list_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, except dotfiles and bytecode caches, in a platform-independent order."""
    paths_by_parts = {path.relative_to(directory).parts: path for path in directory.rglob("*") if path.is_file()}
    return [
        paths_by_parts[parts]
        for parts in sorted(paths_by_parts)
        if not any(part.startswith(_IGNORED_PREFIXES) for part in parts)
    ]


def read_source(path: Path, suggestion: str) -> str:
    """Return the text of `path` with LF line endings. If the file is missing, the error ends with `suggestion`."""
    if not path.is_file():
        raise GraderError(f"{path} does not exist. {suggestion}")
    return decode_text(path.read_bytes()).replace("\r\n", "\n")


def read_package_source(directory: Path) -> str:
    """Return the modules of the package in `directory` as one text."""
    files = {"__init__.py": ""}
    for path in list_files(directory):
        if path.suffix == ".py":
            if not all(map(str.isidentifier, path.relative_to(directory).with_suffix("").parts)):
                raise GraderError(f"{path} cannot be imported. Rename it, or move it out of the package.")
            files[path.relative_to(directory).as_posix()] = read_source(path, "")
    return join_source_files({f"{directory.name}/{path}": text for path, text in files.items()})


def _is_package_directory(path: Path) -> bool:
    return (path / "__init__.py").is_file()


@dataclass(frozen=True)
class Exercise:
    course_directory: Path
    name: str

    @property
    def exercise_directory(self) -> Path:
        return self.course_directory / "exercises" / self.name

    @property
    def solution_directory(self) -> Path:
        return self.course_directory / "solutions" / self.name

    @cached_property
    def solution_path(self) -> Path:
        """The script, or else the package's directory, or else the notebook."""
        script_path, package_path = self.solution_directory / f"{self.name}.py", self.solution_directory / self.name
        notebook_path = script_path.with_suffix(".ipynb")
        if script_path.exists():
            return script_path
        if _is_package_directory(package_path):
            return package_path
        return notebook_path if notebook_path.exists() else script_path

    @property
    def handout_path(self) -> Path:
        """The handout's script, or its directory if the solution is a package."""
        return self.exercise_directory / (self.name if self.solution_path.is_dir() else f"{self.name}.py")

    @property
    def config_path(self) -> Path:
        return self.solution_directory / "exercise.toml"

    @property
    def title(self) -> str:
        return self.config.title or self.name

    @cached_property
    def config(self) -> ExerciseConfig:
        return read_config(self.config_path, ExerciseConfig)

    @cached_property
    def solution(self) -> str:
        """The solution as one text of Python source, whether it is a script, a notebook or a package."""
        if self.solution_path.is_dir():
            return read_package_source(self.solution_path)
        if self.solution_path.suffix == ".ipynb":
            answer_cell_ids = {task.cell.id for task in self.config.manual_tasks if task.cell}
            return read_solution_notebook(self.solution_path, answer_cell_ids)
        return read_source(self.solution_path, "Create it with the exercise's solution.")

    @cached_property
    def handout(self) -> str:
        if self.handout_path.is_dir():
            return remove_answer_blocks(read_package_source(self.handout_path))
        suggestion = "Run `grader build`, or create it with the handout's code."
        return remove_answer_blocks(read_source(self.handout_path, suggestion))

    def format_location(self, line_number: int) -> str:
        """Return the position in the author's own file of a line of `solution`, relative to `solution_directory`."""
        if is_package_source(self.solution):
            return "{}, line {}".format(*locate_file_line(self.solution, line_number))
        if self.solution_path.suffix == ".ipynb" and is_notebook_script(self.solution):
            return "{}.ipynb, cell {}, line {}".format(self.name, *locate_cell_line(self.solution, line_number))
        return f"{self.name}.py, line {line_number}"

    @cached_property
    def digest(self) -> str:
        """A digest of every file that affects a verdict: the solution, the test suites, the configuration and the data.

        The value is stored, so the order and encoding of its inputs must not change.
        """
        exercise_files = [
            (directory, path)
            for directory in (self.solution_directory, self.exercise_directory)
            for path in list_files(directory)
        ]
        shared_modules = [
            (self.course_directory, path)
            for directory in (self.course_directory, self.solution_directory.parent)
            for path in sorted(directory.glob("*.py"))
        ]
        excluded_paths = {self.exercise_directory / name for name in ("README.md", MANIFEST, f"{self.name}.ipynb")}
        excluded_paths.add(self.solution_directory / HANDOUT_HISTORY)
        chunks = []
        for base_directory, path in (*exercise_files, *shared_modules):
            if path not in excluded_paths:
                chunks.append(path.relative_to(base_directory).as_posix().encode(errors="replace"))
                chunks.append(bytes.fromhex(compute_digest(path.read_bytes().replace(b"\r\n", b"\n"))))
        return compute_digest(*chunks, length=32)

    @cached_property
    def declared_bugs(self) -> list[Bug]:
        if not self.config.bugs:
            return []
        return locate_declared_bugs(self.config.bugs, self.solution, self.config_path)


class Course:
    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        solutions_directory = self.directory / "solutions"
        if not solutions_directory.is_dir():
            raise GraderError(
                f"{directory} is not a course: it has no solutions/ directory. Run `grader new NAME` to create one."
            )
        self.exercise_names = sorted(
            path.name
            for path in solutions_directory.iterdir()
            if path.is_dir() and ((path / HIDDEN_SUITE).exists() or self._get_solution_path(path.name).exists())
        )

    @cached_property
    def config(self) -> CourseConfig:
        return read_config(self.directory / "course.toml", CourseConfig)

    @cached_property
    def defined_names(self) -> dict[str, set[str]]:
        """The function and class names of each exercise, which identify a submitted file that was renamed."""
        return {name: scan_top_level_names(self._read_solution_code(name)) for name in self.exercise_names}

    @cached_property
    def answer_variables(self) -> dict[str, set[str]]:
        """The top-level variables of each exercise that its hidden suite names."""
        variables = {}
        for name in self.exercise_names:
            suite_path = Exercise(self.directory, name).solution_directory / HIDDEN_SUITE
            suite_source = suite_path.read_bytes() if suite_path.is_file() else b""
            variables[name] = find_tested_variables(self._read_solution_code(name), suite_source, name)
        return variables

    @property
    def library_directories(self) -> list[Path]:
        """The Python packages in the course directory, which hidden test suites can import."""
        return [path.parent for path in sorted(self.directory.glob("*/__init__.py")) if path.parent.name != "grader"]

    def list_grading_files(self, exercise_name: str) -> list[Path]:
        """Return every file needed to grade `exercise_name` on a machine that does not have the course."""
        exercise = self.get_exercise(exercise_name)
        paths = [
            path
            for directory in (exercise.exercise_directory, exercise.solution_directory, *self.library_directories)
            for path in list_files(directory)
        ]
        paths += [*self.directory.glob("*.py"), *self.directory.glob("solutions/*.py")]
        # `defined_names` reads the solutions of the other exercises too.
        other_names = (name for name in self.exercise_names if name != exercise_name)
        return paths + [path for name in other_names for path in self._list_solution_files(name)]

    @property
    def exercises(self) -> list[Exercise]:
        """All exercises, sorted by the `order` in their exercise.toml."""
        return sorted(map(self.get_exercise, self.exercise_names), key=lambda exercise: exercise.config.order)

    def get_exercise(self, name: str) -> Exercise:
        if name not in self.exercise_names:
            if similar_names := difflib.get_close_matches(name.lower(), self.exercise_names, n=1):
                suggestion = f"Did you mean `{similar_names[0]}`?"
            else:
                suggestion = f"Available exercises: {', '.join(self.exercise_names) or 'none'}."
            raise GraderError(f"The course in {self.directory} has no exercise `{name}`. {suggestion}")
        if not name.isidentifier() or keyword.iskeyword(name):
            raise GraderError(
                f"{self.directory / 'solutions' / name}: `{name}` cannot be imported. "
                "Rename the exercise to a Python identifier that is not a keyword, such as `my_topic`."
            )
        return Exercise(self.directory, name)

    def _list_solution_files(self, exercise_name: str) -> list[Path]:
        path = self._get_solution_path(exercise_name)
        return list_files(path) if path.is_dir() else [path] if path.exists() else []

    def _read_solution_code(self, exercise_name: str) -> bytes:
        """Return nothing for an invalid solution, so that one exercise cannot stop the grading of another."""
        exercise = Exercise(self.directory, exercise_name)
        try:
            return (
                exercise.solution_path.read_bytes()
                if exercise.solution_path.suffix == ".py"
                else exercise.solution.encode()
            )
        except (GraderError, FileNotFoundError):
            return b""

    def _get_solution_path(self, exercise_name: str) -> Path:
        return Exercise(self.directory, exercise_name).solution_path
