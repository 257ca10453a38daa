"""Computes the distributions that an autograder installs. Names come from installed metadata and are never guessed."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.source_analysis import find_imports
from grader.course.exercise import Course


def compute_requirements(course: Course, exercise_name: str) -> tuple[list[str], list[str]]:
    """Return the requirements of Mendlab and student code, and those of only the test suites and their libraries."""
    exercise = course.get_exercise(exercise_name)
    distributions_by_package = metadata.packages_distributions()
    grading_paths = course.list_grading_files(exercise_name)
    provided_packages = {"grader", "reference", "numpy", "pytest", "_pytest", *sys.stdlib_module_names}
    provided_packages |= {
        part.removesuffix(".py") for path in grading_paths for part in path.relative_to(course.directory).parts
    }

    student_packages = {module.partition(".")[0] for module in exercise.config.imports} - provided_packages
    if missing_packages := sorted(student_packages - distributions_by_package.keys()):
        raise GraderError(
            f"{exercise.config_path} lists `{missing_packages[0]}` under `imports`, "
            "and it is not installed. Install it in this environment first."
        )
    suite_paths = (path for path in grading_paths if path.suffix == ".py" and path.stem not in course.exercise_names)
    suite_packages = {package for path in suite_paths for package in _iter_imported_packages(path)}
    suite_packages -= provided_packages | student_packages

    grader_requirements = [line for line in metadata.requires("mendlab") or () if "extra ==" not in line]
    student_requirements = _require_index_distributions(
        name for package in student_packages for name in distributions_by_package[package]
    )
    suite_requirements = _require_index_distributions(
        name for package in suite_packages for name in distributions_by_package.get(package, ())
    )
    return grader_requirements + student_requirements, suite_requirements


def _iter_imported_packages(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # a file that does not parse cannot be imported either
        tree = ast.parse(path.read_bytes())
        yield from (imported.package for imported in find_imports(tree.body) if not imported.is_relative)
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(attr="importorskip"), [ast.Constant(str(module)), *_]):
                    yield module.partition(".")[0]


def _require_index_distributions(distribution_names: Iterable[str]) -> list[str]:
    """Return the sorted, unique names. Raise `GraderError` for a distribution not installed from a package index."""
    sorted_names = sorted(set(distribution_names))
    for name in sorted_names:
        distribution = metadata.distribution(name)
        # Installing a private package by name risks dependency confusion: a third party may own that name on the index.
        # Conda is exempt, because it writes direct_url.json for all its packages.
        if distribution.read_text("direct_url.json") and "conda" not in (distribution.read_text("INSTALLER") or ""):
            raise GraderError(
                f"The exercise needs {name}, which was installed from a directory, a file or a URL, so Gradescope "
                "cannot install it by name. Install it from the package index, or copy its package into the course "
                "directory."
            )
    return sorted_names
