"""The interface of a solution: the names that its proxy offers."""

import inspect
import sys
from collections.abc import Callable, Iterator
from types import ModuleType

from msgspec import field

from grader.core.models import FrozenStruct


class ClassInterface(FrozenStruct, frozen=True):
    name: str = field(name="name")


class ModuleInterface(FrozenStruct, frozen=True):
    functions: tuple[str, ...] = field(name="functions", default=())
    constants: tuple[str, ...] = field(name="constants", default=())  # variables, and imported classes
    classes: tuple[ClassInterface, ...] = field(name="classes", default=())
    # The alias and the name of each imported module, for suites that use `import *`.
    modules: tuple[tuple[str, str], ...] = field(name="modules", default=())

    @property
    def names(self) -> tuple[str, ...]:
        """The names that a submission is expected to define."""
        return *self.functions, *self.constants, *(cls.name for cls in self.classes)


def iter_members(module: ModuleType) -> Iterator[tuple[str, object]]:
    """Yield the global variables of `module` and, named `SUBMODULE.NAME`, those of its imported submodules."""
    prefix = f"{module.__name__}."
    namespaces = {"": module}
    if "__path__" in vars(module):
        namespaces |= {f"{name[len(prefix) :]}.": sys.modules[name] for name in sys.modules if name.startswith(prefix)}
    for qualifier, namespace in namespaces.items():
        for name, value in list(vars(namespace).items()):
            if not name.startswith("__"):
                yield qualifier + name, value


def describe_module(module: ModuleType) -> ModuleInterface:
    functions, constants, classes, modules = [], [], [], []
    for name, value in iter_members(module):
        if isinstance(value, ModuleType):
            modules.append((name, value.__name__))
        elif isinstance(value, type) and value.__module__.partition(".")[0] == module.__name__:
            classes.append(ClassInterface(name))
        elif inspect.isroutine(value):
            functions.append(name)
        else:
            constants.append(name)
    return ModuleInterface(tuple(functions), tuple(constants), tuple(classes), tuple(modules))


def describe_signature(function: Callable[..., object]) -> tuple[object, object]:
    """Return the arguments of `inspect.Signature` as plain data."""

    def select_fields(owner: object, *names: str) -> dict[str, object]:
        return {name: value for name in names if (value := getattr(owner, name)) is not inspect.Signature.empty}

    signature = inspect.signature(function)
    parameters = tuple(
        (parameter.name, int(parameter.kind), select_fields(parameter, "default", "annotation"))
        for parameter in signature.parameters.values()
    )
    return parameters, select_fields(signature, "return_annotation")
