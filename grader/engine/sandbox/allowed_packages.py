"""Resolves an exercise's `imports` to the packages that a submission may import and the paths that it may read."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# Submissions often import these, or NumPy imports them lazily. Preloading them saves that time in every worker.
_COMMON_MODULES = ("numpy.ma", "numpy.random", "numpy.typing", "copy", "csv", "heapq", "statistics")
_PYTEST_PACKAGES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


def preload_packages(imports: Collection[str], submodules: Collection[str]) -> set[str]:
    """Import `imports` and `submodules`. Return the packages that a submission may import."""
    initial_modules = set(sys.modules)
    for module_name in (*_COMMON_MODULES, *imports):
        importlib.import_module(module_name)
    packages = {"numpy", *(module_name.partition(".")[0] for module_name in imports)}
    packages |= _find_dependencies(packages - {"numpy"}) if imports else set()
    for module_name in submodules:
        if module_name.partition(".")[0] in packages:
            with suppress(Exception):  # the code that imports it gets the same error, with its own line number
                importlib.import_module(module_name)
    # An optional dependency that a package has imported, as pandas does pyarrow, must be able to load its submodules.
    optional_packages = {
        name
        for name in sys.modules.keys() - initial_modules - sys.stdlib_module_names
        if name.isidentifier()
        and getattr(sys.modules[name], "__spec__", None)
        and hasattr(sys.modules[name], "__path__")
    }
    return {*packages, *optional_packages, "tzdata"}  # `zoneinfo` needs tzdata where the system has no time zones


def preload_suite_packages(module_names: Collection[str], allowed_packages: Collection[str]) -> set[str]:
    """Import the installed modules that a suite uses. Return their packages, which the submission may not import."""
    packages = {name.partition(".")[0] for name in module_names} - {*allowed_packages, *_PYTEST_PACKAGES, "grader"}
    installed_packages = {name for name in packages - sys.stdlib_module_names if importlib.util.find_spec(name)}
    for module_name in module_names:
        with suppress(Exception):  # the suite gets the same error
            importlib.import_module(module_name)
    # Mendlab's own package contains the bundled solutions.
    return preload_packages(installed_packages, ()) - {"grader"}


def find_pytest_paths() -> list[Path]:
    """Return what a worker must read to import pytest and the code that drives it."""
    engine_directory = Path(__file__).parents[1]
    return [*_locate_packages(_PYTEST_PACKAGES), engine_directory, engine_directory.with_name("core")]


def _locate_packages(packages: Collection[str]) -> list[Path]:
    paths = []
    for spec in filter(None, map(importlib.util.find_spec, packages)):
        for location in spec.submodule_search_locations or filter(None, [spec.origin]):
            # A wheel installs its shared libraries beside the package.
            paths += [Path(location), Path(f"{location}.libs")]
    return paths


def find_package_paths(packages: Collection[str]) -> list[Path]:
    paths = _locate_packages(packages)
    if len(packages) > len(("numpy", "tzdata")):  # for `importlib.metadata.version`, which some packages call
        paths += [path for parent in {path.parent for path in paths} for path in parent.glob("*.dist-info")]
    return paths


def _find_dependencies(packages: set[str]) -> set[str]:
    """Return the packages of the distributions that provide `packages` and of their requirements, without extras."""
    from importlib import metadata

    distributions_by_package = {
        package: set(map(_normalize_distribution_name, distributions))
        for package, distributions in metadata.packages_distributions().items()
    }
    installed = set().union(*distributions_by_package.values())
    pending = [distribution for package in packages for distribution in distributions_by_package.get(package, ())]
    required: set[str] = set()
    while pending:
        if (distribution := pending.pop()) in installed - required:
            required.add(distribution)
            for requirement in metadata.requires(distribution) or ():
                if "extra" not in requirement.partition(";")[2]:
                    pending.append(_normalize_distribution_name(re.split(r"[^\w.-]", requirement)[0]))
    return {
        package
        for package, distributions in distributions_by_package.items()
        if distributions & required and package.isidentifier() and package != "__pycache__"
    }


def _normalize_distribution_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
