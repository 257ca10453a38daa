"""Executes a submission's modules one statement at a time, and restricts its imports to an allowlist."""

import inspect
import marshal
import re
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, FrameType, ModuleType, TracebackType

from grader.core.loader_messages import OVERWRITTEN_FUNCTION_MESSAGE, REFUSED_IMPORT_MESSAGE
from grader.engine.worker.notebook_runtime import STUBBED_PACKAGES, Namespace, NotebookRuntime, populate_stub_module

# The index and the marshalled code of each statement. The code's file name is "<cell N>".
Statements = Sequence[tuple[int, bytes]]
_CELL_FILENAME = re.compile(r"<cell (\d+)>")
_STUB_ORIGIN = "stub"

# Newer NumPy and Python releases raise where older ones give these warnings. A score must not depend on the release.
_FATAL_DEPRECATION_WARNINGS = "|".join(
    (
        r"`(trapz|in1d|row_stack)`",
        r"Conversion of an array with ndim > 0 to a scalar",
        r"Calling np\.sum\(generator\)",
        r"The truth value of an empty array",
        r"the `interpolation=` argument",
        r"`newshape` keyword",
        r"loadtxt\(\): Parsing an integer via a float",
        r"non-integer arguments to randrange",
    )
)


def reset_warning_filters() -> None:
    """Report every warning and raise the fatal ones, even if the submission has silenced warnings."""
    warnings.resetwarnings()
    warnings.simplefilter("always")
    add_fatal_warning_filter()


def add_fatal_warning_filter(module_names: Collection[str] = ()) -> None:
    """Raise the fatal warnings that code in `module_names` causes, or that any code causes if that is empty."""
    module_pattern = "|".join(map(re.escape, module_names))
    warnings.filterwarnings("error", _FATAL_DEPRECATION_WARNINGS, DeprecationWarning, module_pattern)


def is_submission_frame(frame: FrameType) -> bool:
    return bool(_CELL_FILENAME.fullmatch(frame.f_code.co_filename))


def find_innermost_line(traceback: TracebackType | None) -> tuple[int, int]:
    """Return the cell index and line number of the innermost frame in the submission, or (-1, 0)."""
    location = (-1, 0)
    while traceback:
        if match := _CELL_FILENAME.fullmatch(traceback.tb_frame.f_code.co_filename):
            location = (int(match[1]), traceback.tb_lineno or 0)
        traceback = traceback.tb_next
    return location


class SubmissionImporter:
    """A meta path finder and loader that provides the submission's modules and rejects other third-party packages."""

    def __init__(
        self,
        modules: dict[str, Statements],
        allowed_packages: Collection[str],
        on_statement_start: Callable[[int], None],
        on_statement_error: Callable[[int, BaseException], None],
    ) -> None:
        self._modules, self._allowed_packages = modules, allowed_packages
        self._on_statement_start, self._on_statement_error = on_statement_start, on_statement_error
        self._main_module: ModuleType | None = None

    def load_submission(self, name: str, function_names: Collection[str] = ()) -> ModuleType:
        """Execute the module `name`. Each of `function_names` keeps its last callable value."""
        sys.meta_path.insert(0, self)
        NotebookRuntime(self._execute_file).install_builtins()
        module = self._main_module = sys.modules[name] = module_from_spec(self._create_spec(name))
        module.__file__ = f"{name}.py"
        namespace = vars(module)
        last_functions: Namespace = {}
        overwriting_indexes: dict[str, int] = {}
        for statement_index, code in self._modules.get(name, ()):
            self._execute_statement(statement_index, code, namespace)
            for function_name in function_names:
                # An instance that overwrites its own class may be callable too.
                if callable(value := namespace.get(function_name)) and type(value) is not last_functions.get(
                    function_name
                ):
                    last_functions[function_name] = value
                    overwriting_indexes.pop(function_name, None)
                elif function_name in last_functions:
                    overwriting_indexes.setdefault(function_name, statement_index)
        for function_name, statement_index in overwriting_indexes.items():
            namespace[function_name] = last_functions[function_name]
            self._on_statement_error(statement_index, UserWarning(OVERWRITTEN_FUNCTION_MESSAGE.format(function_name)))
        return module

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names or package.startswith("_sysconfigdata"):
            return None
        if name in self._modules or self._is_package(name):
            return self._create_spec(name)
        if package in self._allowed_packages:
            return None
        if package in STUBBED_PACKAGES:
            return ModuleSpec(name, self, origin=_STUB_ORIGIN, is_package=True)  # type: ignore[arg-type]
        raise ModuleNotFoundError(REFUSED_IMPORT_MESSAGE.format(name), name=name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.origin == _STUB_ORIGIN:
            populate_stub_module(module)
            return
        if module is self._main_module:  # a notebook reloads the script with which it shares this module
            return
        module.__file__ = f"{module.__name__}.py"
        for statement_index, code in self._modules.get(module.__name__, ()):
            self._execute_statement(statement_index, code, vars(module))

    def _is_package(self, name: str) -> bool:
        return any(module_name.startswith(f"{name}.") for module_name in self._modules)

    def _create_spec(self, name: str) -> ModuleSpec:
        return ModuleSpec(name, self, is_package=self._is_package(name))  # type: ignore[arg-type]

    def _execute_file(self, path: str, namespace: Namespace) -> None:
        """Execute the submitted file that `%run` names, or else a script in the working directory."""
        if (statements := self._modules.get(f"%run {path}")) is None:
            script_path = Path(path if path.endswith((".py", ".ipynb")) else f"{path}.py")
            exec(compile(script_path.read_bytes(), path, "exec", dont_inherit=True), namespace)
        for statement_index, code in statements or ():
            self._execute_statement(statement_index, code, namespace)

    def _execute_statement(self, statement_index: int, marshaled_code: bytes, namespace: Namespace) -> None:
        self._on_statement_start(statement_index)
        try:
            code: CodeType = marshal.loads(marshaled_code)
            if code.co_flags & inspect.CO_COROUTINE:  # it has a top-level `await`
                import asyncio

                asyncio.run(eval(code, namespace))
            else:
                exec(code, namespace)
        except BaseException as error:
            self._on_statement_error(statement_index, error)
