"""Describes a class, so that the runner can create a proxy with the same special methods."""

import dataclasses
from collections.abc import Callable

from grader.engine.rpc.class_description import ClassDescription, ClassName
from grader.engine.rpc.operators import OPERATORS
from grader.engine.worker.conversion import find_converter, find_data_base

IsSubmissionClass = Callable[[type], bool]


def list_library_classes(cls: type, is_submission_class: IsSubmissionClass) -> list[ClassName]:
    return [(str(base.__module__), base.__qualname__) for base in cls.__mro__[:-1] if not is_submission_class(base)]


def describe_class(
    cls: type, is_submission_class: IsSubmissionClass, register_class: Callable[[type], int]
) -> ClassDescription:
    members = {name: value for base in reversed(cls.__mro__[:-1]) for name, value in vars(base).items()}
    data_base = find_data_base(cls)
    return ClassDescription(
        name=cls.__name__,
        module=str(cls.__module__),
        base_ids=tuple(register_class(base) for base in cls.__bases__ if is_submission_class(base)),
        library_bases=tuple(list_library_classes(cls, is_submission_class)),
        operators=tuple(name for name in OPERATORS if members.get(name) is not None),
        is_hashable=cls.__hash__ is not None,
        is_iterable_class=hasattr(type(cls), "__iter__"),
        is_convertible=find_converter(cls) is not None,
        has_builtin_equality=data_base is not None and cls.__eq__ is data_base.__eq__,
        dataclass_fields=tuple(field.name for field in dataclasses.fields(cls))
        if dataclasses.is_dataclass(cls)
        else None,
    )
