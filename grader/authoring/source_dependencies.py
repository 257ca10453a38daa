"""Finds the local files and the installed packages that an author's existing code needs."""

import ast
import re
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from grader.core.errors import GraderError
from grader.core.file_io import decode_text
from grader.core.source_analysis import find_imports
from grader.course.exercise import list_files
from grader.engine.worker.notebook_runtime import STUBBED_PACKAGES

RESERVED_MODULE_NAMES = ("numpy", "pytest", "grader", "reference", "conftest", "test_hidden", "test_public")
MAX_COPIED_BYTES = 500 * 2**20

_PATH_LITERAL = re.compile(r"""(?=["']([\w.][^"'\n]{0,200})["'])""")
_PROSE_LINK = re.compile(r"""(?:\]\(|(?:src|href)=["']?)([^\s"')>]{1,200})""")
# Packages that pandas imports only when a feature is used, with a pattern for that use.
_IMPLICIT_PACKAGES = {
    "matplotlib": r"\.(plot|hist|boxplot)\b|%matplotlib",
    "scipy": r"\b(kendall|spearman|kde|density)\b|\.interpolate\(",
    "openpyxl": r"\b(read|to)_excel\(",
    "pyarrow": r"\b(read|to)_(parquet|feather)\(",
    "jinja2": r"(?<!plt)\.style\b",
}
_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "skimage": "scikit-image", "cv2": "opencv-python", "PIL": "pillow"}


def list_imported_packages(source: str, path: Path) -> set[str]:
    try:
        imports = find_imports(ast.parse(source).body)
    except (SyntaxError, ValueError) as error:
        raise GraderError(f"{path} is not valid Python: {error}. Fix the syntax error.") from None
    return {imported.package for imported in imports if not imported.is_relative}


def find_dependencies(
    directory: Path, sources: Iterable[str], prose: Iterable[str] = (), excluded_paths: Collection[Path] = ()
) -> list[str]:
    """Return the modules and data files under `directory` that `sources` use, transitively, or that `prose` links."""
    excluded = [path.resolve() for path in excluded_paths]
    links = [unquote(link) for text in prose for link in _PROSE_LINK.findall(text)]
    paths = dict.fromkeys(collect_listed_files(directory, [link for link in links if not link.endswith(".py")]))
    pending = [(source, directory) for source in sources]
    while pending:
        source, source_path = pending.pop()
        packages = sorted(list_imported_packages(source, source_path))
        # A formatted or globbed name stands for the directory before its first placeholder.
        literals = [re.sub(r"/[^/]*[{*%].*", "", literal) for literal in _PATH_LITERAL.findall(source)]
        data_paths = [path for path in collect_listed_files(directory, literals) if not path.endswith(".py")]
        module_paths = collect_listed_files(directory, [*packages, *(f"{package}.py" for package in packages)])
        for relative_path in (*module_paths, *data_paths):
            path = directory / relative_path
            if relative_path not in paths and not any(map(path.resolve().is_relative_to, excluded)):
                paths[relative_path] = None
                pending += [(decode_text(path.read_bytes()), path)] if path.suffix == ".py" else []
    return list(paths)


def collect_listed_files(directory: Path, names: Iterable[str]) -> list[str]:
    """Return the files that `names` denote, by path relative to `directory`. Notebooks and dotfiles are left out."""
    sizes: dict[str, int] = {}
    for name in dict.fromkeys(names):
        parts = Path(name).parts
        if not parts or Path(name).anchor or any(part.startswith((".", "__pycache__")) for part in parts):
            continue
        with suppress(OSError, ValueError):  # any text may be a candidate
            entry = directory / name
            for path in list_files(entry) if entry.is_dir() else [entry]:
                if path.is_file() and path.suffix != ".ipynb":
                    sizes[path.relative_to(directory).as_posix()] = path.stat().st_size
        if sum(sizes.values()) > MAX_COPIED_BYTES:
            raise GraderError(
                f"{directory / name} brings the data files to over {MAX_COPIED_BYTES >> 20} MB. Use a sample of it."
            )
    return list(sizes)


def list_third_party_packages(
    sources: Collection[str], local_paths: Iterable[str], path: Path
) -> tuple[list[str], list[str]]:
    """Return the installed and the missing packages that `sources`, from the file `path`, need under `imports`."""
    local_names = {relative_path.partition("/")[0].removesuffix(".py") for relative_path in local_paths}
    packages = {package for source in sources for package in list_imported_packages(source, path)}
    packages -= {*sys.stdlib_module_names, *RESERVED_MODULE_NAMES, *STUBBED_PACKAGES, *local_names}
    missing_packages = {package for package in packages if not find_spec(package)}
    if "pandas" in packages:
        text = "\n".join(sources)
        packages |= {
            name for name, pattern in _IMPLICIT_PACKAGES.items() if re.search(pattern, text) and find_spec(name)
        }
    return sorted(packages - missing_packages), sorted(missing_packages)


def format_install_command(packages: Iterable[str]) -> str:
    return f"`pip install {' '.join(_DISTRIBUTION_NAMES.get(package, package) for package in packages)}`"
