"""What a notebook expects of its kernel: `display`, the magics that have an effect, and inert notebook packages."""

import builtins
import copy
import inspect
import io
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TextIO

# These only display output or run checks, so a stub replaces each one that the exercise does not allow.
STUBBED_PACKAGES = ("IPython", "otter")

Namespace = dict[str, Any]


class InertObject:
    """Accepts any call and any attribute, and does nothing."""

    def __call__(self, *args: object, **kwargs: object) -> "InertObject":
        return self

    def __getattr__(self, name: str) -> "InertObject":
        if name.startswith("_"):
            raise AttributeError(name)
        return self


def display(*objects: object, **options: object) -> InertObject | None:
    """Discard `objects`. A kernel sends them to the browser and not to standard output."""
    return InertObject() if options.get("display_id") else None


def populate_stub_module(module: ModuleType) -> None:
    def get_attribute(name: str) -> InertObject:
        if name.startswith("_"):
            raise AttributeError(name)
        return InertObject()

    # matplotlib reads `get_ipython` and `version_info` of any module that is named IPython.
    vars(module).update(__getattr__=get_attribute, get_ipython=lambda: None, version_info=(9, 0, 0))
    if module.__name__.endswith(".display"):
        exported_names = ["display", "clear_output", "HTML", "Image", "Latex", "Markdown", "Math"]
        vars(module).update(display=display, __all__=exported_names)


def _is_definition(value: object) -> bool:
    return inspect.isfunction(value) or inspect.isclass(value)


def _copy_value(value: object) -> object:
    package = type(value).__module__.partition(".")[0]
    if package in ("matplotlib", "seaborn"):  # the copy of a figure would become pyplot's current one
        return value
    try:
        return copy.copy(value) if package in ("numpy", "pandas") else copy.deepcopy(value)
    except Exception:  # such as a generator or an open file
        return value


class NotebookRuntime:
    """The object `__notebook__`, which the output of `submission.magics` calls."""

    def __init__(self, execute_file: Callable[[str, Namespace], None]) -> None:
        self._execute_file = execute_file
        self._replaced_streams: list[tuple[TextIO, TextIO, io.StringIO, io.StringIO]] = []

    def install_builtins(self) -> None:
        vars(builtins).update(__notebook__=self, display=display, get_ipython=InertObject)

    def write_file(self, path: str, content: str, appends: bool) -> None:
        with Path(path).open("a" if appends else "w", encoding="utf-8") as file:
            file.write(content)

    def run_file(self, path: str, options: Sequence[str], arguments: Sequence[str], namespace: Namespace) -> None:
        """Implement `%run`. A script runs in its own namespace, which is then copied to `namespace`."""
        original_argv, sys.argv = sys.argv, [path, *arguments]
        try:
            if "-i" in options or path.endswith(".ipynb"):
                module_name, namespace["__name__"] = namespace["__name__"], "__main__"
                try:
                    self._execute_file(path, namespace)
                finally:
                    namespace["__name__"] = module_name
            else:
                script_namespace = {"__name__": Path(path).stem if "-n" in options else "__main__", "__file__": path}
                self._execute_file(path, script_namespace)
                namespace.update({name: value for name, value in script_namespace.items() if name[:2] != "__"})
        finally:
            sys.argv = original_argv

    def save_variables(self, namespace: Namespace, saved_names: Mapping[str, str]) -> None:
        """Copy each variable to its saved name, so that later cells cannot change what a test reads."""
        for name, saved_name in saved_names.items():
            namespace.pop(saved_name, None)
            if name in namespace:
                namespace[saved_name] = _copy_value(namespace[name])

    def save_globals(self, namespace: Namespace, restore_function_name: str) -> None:
        """Define a function that restores the current bindings of `namespace`.

        It updates `namespace` in place, so methods and decorated functions are affected, and tests can patch a global.
        """
        bindings = dict(namespace)

        def restore_globals() -> None:
            for name, value in bindings.items():
                # The loader has restored a function or a class that its own result overwrote.
                if _is_definition(value) or not _is_definition(namespace.get(name)):
                    namespace[name] = value

        namespace[restore_function_name] = restore_globals

    def set_seed(self, seed: int) -> None:
        import numpy as np

        random.seed(seed)
        np.random.seed(seed)

    def start_capture(self) -> None:
        stdout, stderr = io.StringIO(), io.StringIO()
        self._replaced_streams.append((sys.stdout, sys.stderr, stdout, stderr))
        sys.stdout, sys.stderr = stdout, stderr

    def stop_capture(self) -> SimpleNamespace:
        sys.stdout, sys.stderr, stdout, stderr = self._replaced_streams.pop()
        return SimpleNamespace(stdout=stdout.getvalue(), stderr=stderr.getvalue(), outputs=[], show=InertObject())
