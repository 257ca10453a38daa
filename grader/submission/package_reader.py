"""Reads the submission for an exercise whose handout is a package."""

from collections.abc import Mapping
from posixpath import basename

from grader.core.errors import UngradableSubmissionError
from grader.course.package_source import encode_source_files, get_module_name
from grader.submission.compiler import Program, compile_program
from grader.submission.notebook_reader import read_document


def find_package_copies(files: Mapping[str, bytes], name: str, handout: str, selected_file: str) -> dict[str, str]:
    """Return the path prefix of each directory that could be the package, with one file that stands for it.

    The directory may have been renamed or flattened, so it is recognized by the handout's modules in it. The copy that
    contains `selected_file` takes precedence, then an edited one, then the most complete.
    """
    handout_files = {path.partition("/")[2]: content for path, content in encode_source_files(name, handout).items()}
    paths_by_prefix: dict[str, list[str]] = {}
    for path in sorted(files):
        for relative_path in handout_files:
            if path == relative_path or path.endswith(f"/{relative_path}"):
                paths_by_prefix.setdefault(path.removesuffix(relative_path), []).append(path)

    def get_rank(prefix: str) -> tuple[bool, bool, int]:
        paths = paths_by_prefix[prefix]
        is_selected = any(selected_file in (path, basename(path)) for path in paths)
        is_edited = any(files[path].split() != handout_files[path.removeprefix(prefix)].split() for path in paths)
        return is_selected, is_edited, len(paths)

    best_rank = max(map(get_rank, paths_by_prefix), default=None)
    prefixes_by_content = {
        tuple(files[path] for path in paths): prefix
        for prefix, paths in reversed(paths_by_prefix.items())
        if get_rank(prefix) == best_rank
    }
    if not prefixes_by_content:
        raise UngradableSubmissionError(
            "missing", f"There is no file of the package {name}. Submit its directory as a .zip file."
        )
    return {prefix: paths_by_prefix[prefix][-1] for prefix in prefixes_by_content.values()}


def compile_package(files: Mapping[str, bytes], name: str, handout: str, prefix: str) -> Program:
    """Compile the modules under `prefix`. A module that was not submitted is taken from the handout."""
    sources = {get_module_name(path): (path, content) for path, content in encode_source_files(name, handout).items()}
    data_files = {}
    data_prefix = prefix.removesuffix(f"{name}/")
    for path, content in files.items():
        if path.startswith(prefix) and path.endswith(".py"):
            module = get_module_name(f"{name}/{path.removeprefix(prefix)}")
            if all(map(str.isidentifier, module.split("."))):
                sources[module] = path, content
        elif content and path.startswith(data_prefix) and not path.endswith((".py", ".ipynb")):
            data_files[path.removeprefix(data_prefix)] = content
    return compile_program(name, {module: read_document(*source) for module, source in sources.items()}, data_files)
