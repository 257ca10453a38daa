"""Joins the modules of a package into one source text, so that bugs and stubs apply to it as to a script."""

import re
from collections.abc import Callable, Mapping

_MARKER_PREFIX = "# %% file: "
_FILE_MARKER = re.compile(rf"^{_MARKER_PREFIX}((?:\w+/)+\w+\.py)\n", re.MULTILINE)


def is_package_source(source: str) -> bool:
    return bool(_FILE_MARKER.match(source))


def join_source_files(files: Mapping[str, str]) -> str:
    """Return one text for `files`, which are keyed by POSIX paths that start with the package's directory."""
    return "".join(
        f"{_MARKER_PREFIX}{path}\n{text}" + ("\n" if text and not text.endswith("\n") else "")
        for path, text in files.items()
    )


def split_source_files(name: str, source: str) -> dict[str, str]:
    """Return the files of the exercise `name`, by path: those of a package, or else the one script."""
    if not is_package_source(source):
        return {f"{name}.py": source}
    _, *parts = _FILE_MARKER.split(source)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def encode_source_files(name: str, source: str) -> dict[str, bytes]:
    return {path: text.encode() for path, text in split_source_files(name, source).items()}


def map_source_files(source: str, transform: Callable[[str], str]) -> str:
    """Apply `transform` to a script, or to each file of a package."""
    if not is_package_source(source):
        return transform(source)
    return join_source_files({path: transform(text) for path, text in split_source_files("", source).items()})


def get_module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def locate_file_line(source: str, line_number: int) -> tuple[str, int]:
    """Return the file, and the line number in that file, of a line of a package's `source`."""
    preceding_text = "\n".join(source.split("\n")[:line_number]) + "\n"
    path, text = split_source_files("", preceding_text).popitem()
    return path, text.count("\n")
