"""Executes each operation that the runner can request."""

import copy
import importlib
import linecache
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import BuiltinMethodType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any, assert_never

import msgspec

from grader.engine.rpc.in_process_messages import MountedSuite
from grader.engine.rpc.messages import ExceptionInfo, MessageType, Operation, Response, get_builtin_base_name
from grader.engine.rpc.module_interface import describe_module, describe_signature, iter_members
from grader.engine.rpc.operators import OPERATORS
from grader.engine.worker.class_inspection import describe_class, list_library_classes
from grader.engine.worker.conversion import find_converter
from grader.engine.worker.expression_evaluator import evaluate_expressions
from grader.engine.worker.import_policy import ImportPolicy
from grader.engine.worker.module_loader import (
    Statements,
    SubmissionImporter,
    add_fatal_warning_filter,
    find_innermost_line,
)
from grader.engine.worker.object_table import ObjectTable
from grader.engine.worker.output_capture import format_untrusted_value
from grader.engine.worker.program_runner import run_as_program

if TYPE_CHECKING:
    from grader.engine.worker.in_process_run import InProcessRun


class ResponseWithoutValue(BaseException):
    """Ends an operation with a response of `message_type`."""

    def __init__(self, message_type: MessageType) -> None:
        self.message_type = message_type


class Operations:
    def __init__(
        self, object_table: ObjectTable, allowed_packages: Collection[str], send_progress: Callable[[Response], None]
    ) -> None:
        self._object_table, self._send_progress = object_table, send_progress
        self._import_policy = ImportPolicy(allowed_packages)
        self._modules: dict[str, Statements] = {}
        self._in_process_run: InProcessRun | None = None

    def prepare_in_process_run(self, mounted_suite: MountedSuite) -> "InProcessRun":
        from grader.engine.worker.in_process_run import InProcessRun  # imports pytest

        self._in_process_run = self._in_process_run or InProcessRun(mounted_suite, self._run_program)
        return self._in_process_run

    def execute_operation(
        self, operation: Operation, target: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Apply `operation` to the member `name` of `target`. If `target` is None, `name` is a global variable."""
        match operation:
            case "call" if target is None:
                try:
                    function = self._object_table.get_global(name)
                except AttributeError:
                    raise ResponseWithoutValue("missing") from None
                return function(*args, **kwargs)
            case "call":
                return getattr(target, name)(*args, **kwargs)
            case "operator":
                return OPERATORS[name](target, *args, **kwargs)
            case "get" if target is None:
                return getattr(*self._object_table.locate_global(name))
            case "get":
                value = getattr(target, name)
                if type(value) in (MethodType, BuiltinMethodType) and value.__self__ is target:
                    raise ResponseWithoutValue("method")
                return value
            case "set" | "delete":
                if target is None:
                    self._object_table.preserve_global(name)
                    target, name = self._object_table.locate_global(name)
                return setattr(target, name, *args) if operation == "set" else delattr(target, name)
            case "convert":
                return (find_converter(type(target)) or _reject_conversion)(target)
            case "copy":
                return getattr(copy, name)(target)
            case "signature":
                return describe_signature(target)
            case "synchronize":
                return None
            case "describe_class":
                description = describe_class(target, self.is_submission_class, self._object_table.register_class)
                return msgspec.json.encode(description)
            case "describe":
                return msgspec.json.encode(describe_module(self._object_table.module))
            case "load":
                return self._load_submission(name, *args)
            case "evaluate":
                return evaluate_expressions(self._object_table.module, *args)
            case "run_program":
                return self._run_program(*args)
            case "list_tests":
                return self._start_in_process_run(*args).list_tests(self._object_table.module)
            case "run_tests":
                return self._run_tests(*args)
        assert_never(operation)

    def is_submission_class(self, cls: type) -> bool:
        package = str(cls.__module__).partition(".")[0]
        is_library = package in sys.stdlib_module_names or package in self._import_policy.allowed_packages
        return not is_library or package in self._modules

    def describe_exception(self, error: BaseException) -> ExceptionInfo:
        return ExceptionInfo(
            get_builtin_base_name(type(error)),
            format_untrusted_value(type(error).__name__),
            format_untrusted_value(error),
            *find_innermost_line(error.__traceback__),
            get_builtin_base_name(type(error.__cause__)) if error.__cause__ else "",
            list_library_classes(type(error), self.is_submission_class),
        )

    def _load_submission(
        self, name: str, modules: dict[str, Statements], excluded_indexes: set[int], function_names: Collection[str]
    ) -> list[str]:
        """Execute all statements but those at `excluded_indexes`, and return the names that they define."""

        def report_start(statement_index: int) -> None:
            self._send_progress(Response("starting", statement_index))

        def report_error(statement_index: int, error: BaseException) -> None:
            self._send_progress(Response("skipped", statement_index, exception=self.describe_exception(error)))

        self._modules = modules
        if excluded_indexes:
            modules = {key: [item for item in modules[key] if item[0] not in excluded_indexes] for key in modules}
        self._importer = SubmissionImporter(modules, self._import_policy, report_start, report_error)
        if self._in_process_run:  # the suite's packages are already imported
            self._import_policy.open_for_suite(self._importer.find_spec)
        self._object_table.module = module = self._importer.load_submission(name, function_names)
        for module_name in modules:
            if module_name.startswith(f"{name}.") and not module_name.endswith(".__main__"):
                importlib.import_module(module_name)
        return [member_name for member_name, _ in iter_members(module)]

    def _run_program(self, input_text: str, arguments: list[str]) -> tuple[str, str, int]:
        name = self._object_table.module.__name__
        statements = self._modules.get(f"{name}.__main__") or self._modules.get(name, ())
        return run_as_program(name, statements, input_text, arguments)

    def _start_in_process_run(self, mounted_suite: MountedSuite, cell_texts: list[str]) -> "InProcessRun":
        self._import_policy.open_for_suite(self._importer.find_spec)
        _register_sources(self._object_table.module, cell_texts)
        return self.prepare_in_process_run(mounted_suite)

    def _run_tests(
        self,
        mounted_suite: MountedSuite,
        cell_texts: list[str],
        keys: list[str],
        expected_names: list[str],
        shows_failures: bool,
    ) -> None:
        self._start_in_process_run(mounted_suite, cell_texts).run_tests(
            self._object_table.module,
            keys,
            expected_names,
            partial(add_fatal_warning_filter, module_names=self._modules),
            lambda message_type, body: self._send_progress(Response(message_type, body)),
            shows_failures,
        )


def _reject_conversion(value: object) -> None:
    raise TypeError(f"a {type(value).__name__} object is not plain data")


def _register_sources(module: ModuleType, cell_texts: list[str]) -> None:
    """Let `open(module.__file__)` and `inspect.getsource` find the submission's functions, classes and module."""
    sources = {f"<cell {index}>": text for index, text in enumerate(cell_texts)}
    sources[str(module.__file__)] = "\n".join(cell_texts)
    with suppress(OSError):  # the submission may have changed the working directory
        Path(str(module.__file__)).write_text(sources[str(module.__file__)], encoding="utf-8", errors="replace")
    for filename, text in sources.items():
        linecache.cache[filename] = (len(text), None, [f"{line}\n" for line in text.splitlines()], filename)
