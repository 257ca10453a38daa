"""The module that a suite imports instead of the submission."""

import importlib
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

from grader.engine.proxy.module_namespace import ModuleNamespace
from grader.engine.proxy.proxies import Connection, FunctionProxy, is_forwarded_name
from grader.engine.rpc.module_interface import ModuleInterface


class ModuleProxy:
    """A function is represented by its name, so that a suite that imports only functions is collected once."""

    def __init__(self, name: str, interface: ModuleInterface, connection: Connection) -> None:
        self.interface = interface
        self.accessed_missing_name = ""  # the last one since it was reset
        self.has_placeholders = False  # True once a suite has imported something in place of a class or a variable
        self._name, self._connection = name, connection
        self._missing_names: set[str] = set()
        self._defined_names: set[str] = set()
        self._replaced_names: set[str] = set()  # the test has set or deleted them
        self._function_names = set(interface.functions)
        self._functions = {
            member: FunctionProxy(connection, None, member, member.rpartition(".")[2]) for member in interface.names
        }
        self._imported_modules = dict(interface.modules)
        qualifiers = {member.rpartition(".")[0] for member in (*interface.names, *self._imported_modules)}
        # By import name. A solution that is a package has more than one.
        self.modules = {
            ".".join(filter(None, (name, qualifier))): self._create_module(qualifier) for qualifier in {"", *qualifiers}
        }

    def bind_submission(self, defined_names: Collection[str]) -> None:
        self._defined_names, self._replaced_names = set(defined_names), set()
        self._missing_names = self._functions.keys() - self._defined_names

    def find_function(self, name: str) -> FunctionProxy | None:
        return self._functions[name] if name in self._function_names else None

    def find_missing_name(self, values: Iterator[object], *, include_functions: bool) -> str:
        """Return the name of the first of `values` that stands in for something that the submission lacks."""
        names = self._missing_names if include_functions else self._missing_names - self._function_names
        for value in values if names else ():
            if type(value) is FunctionProxy and value._proxy_target is None and value._proxy_name in names:
                return value._proxy_name
        return ""

    def _get_global(self, name: str) -> Any:
        short_name, is_collecting = name.rpartition(".")[2], self._connection.is_collecting
        if name in self._replaced_names:
            return self._connection.send_request("get", None, name, short_name)
        if (
            name in self._missing_names and not is_collecting
        ):  # importing it succeeds, so only the tests that use it fail
            self.accessed_missing_name = name
            raise AttributeError(f"module {self._name!r} has no attribute {name!r}")
        if name in self._function_names or name in self._missing_names:
            self.has_placeholders |= name not in self._function_names
            return self._functions[name]
        if name in self._imported_modules:
            return importlib.import_module(self._imported_modules[name])
        if name not in self._functions and (is_collecting or not is_forwarded_name(short_name)):
            raise AttributeError(f"the solution `{self._name}` has no `{name}`", name=name)
        return self._connection.send_request("get", None, name, short_name)

    def _set_global(self, name: str, value: object) -> None:
        is_original_module = isinstance(value, ModuleType) and self._imported_modules.get(name) == value.__name__
        if (
            is_original_module and name not in self._replaced_names
        ):  # the import system binds a submodule in its package
            return
        self._connection.send_request("set", None, name, name, value)
        self._replaced_names.add(name)
        self._defined_names.add(name)
        if value is self._functions.get(name, self):
            self._replaced_names.discard(name)

    def _delete_global(self, name: str) -> None:
        self._connection.send_request("delete", None, name, name)
        self._replaced_names.add(name)
        self._defined_names.discard(name)

    def _create_module(self, qualifier: str) -> ModuleType:
        prefix = f"{qualifier}." if qualifier else ""

        def list_names(names: Collection[str]) -> list[str]:
            return [name.removeprefix(prefix) for name in names if name.rpartition(".")[0] == qualifier]

        members = {
            "__getattr__": lambda _, name: self._get_global(prefix + name),
            "__setattr__": lambda _, name, value: self._set_global(prefix + name, value),
            "__delattr__": lambda _, name: self._delete_global(prefix + name),
            "__dir__": lambda _: list_names(self._defined_names),
            "__dict__": property(
                lambda module: ModuleNamespace(
                    vars(ModuleType)["__dict__"].__get__(module),
                    lambda: list_names(self._defined_names),
                    lambda name: self._get_global(prefix + name),
                )
            ),
            "__doc__": property(lambda _: self._connection.send_request("get", None, f"{prefix}__doc__", "__doc__")),
        }
        module: ModuleType = type("ProxyModule", (ModuleType,), members)(f"{self._name}.{qualifier}".rstrip("."))
        public_names = list_names([*self._functions, *self._imported_modules])
        ModuleType.__setattr__(module, "__all__", [name for name in public_names if not name.startswith("_")])
        return module
