"""What the runner needs to know about one of the worker's classes to create its proxy."""

from grader.core.models import FrozenStruct

ClassName = tuple[str, str]  # the module's name and the qualified name


class ClassDescription(FrozenStruct, frozen=True):
    name: str
    module: str
    base_ids: tuple[int, ...]  # of the direct base classes that the submission defines
    library_bases: tuple[ClassName, ...]  # the other classes of the method resolution order, except `object`
    operators: tuple[str, ...]  # the special methods that `object` does not provide
    is_hashable: bool
    is_iterable_class: bool  # as an enum is
    is_convertible: bool  # instances can be converted to plain data
    has_builtin_equality: bool  # `==` compares what that conversion gives
    dataclass_fields: tuple[str, ...] | None
