"""Finds a codec by type or by tag. A library's codecs are imported when one of its values first appears."""

import importlib
from collections.abc import Iterable

from grader.engine.rpc.codecs import containers, numpy_values, standard_library
from grader.engine.rpc.codecs.codec import Codec, Mutability

LEAF_TYPES = frozenset({type(None), bool, int, float, str, bytes})

_unloaded_modules = {"pandas": "pandas_values", "scipy": "scipy_values"}  # by package
_codecs_by_type: dict[type, Codec] = {}
_codecs_by_tag: dict[str, Codec] = {}
# The encoder handles these built-in containers itself, without a codec.
MUTABILITIES: dict[type, Mutability] = {
    list: containers.SEQUENCE,
    dict: containers.MAPPING,
    set: containers.COLLECTION,
    bytearray: containers.COLLECTION,
}


def load_library_codecs(package: str) -> None:
    """Register the codecs of `package`, if it has any."""
    if module_name := _unloaded_modules.get(package):
        _register_codecs(importlib.import_module(f"{__package__}.{module_name}").CODECS)
        del _unloaded_modules[package]


def find_codec(value_type: type) -> Codec | None:
    if value_type not in _codecs_by_type:
        load_library_codecs(str(value_type.__module__).partition(".")[0])
    return _codecs_by_type.get(value_type)


def get_codec(tag: str) -> Codec:
    if tag not in _codecs_by_tag:
        load_library_codecs(tag.partition(".")[0])
    return _codecs_by_tag[tag]


def _register_codecs(codecs: Iterable[Codec]) -> None:
    for codec in codecs:
        _codecs_by_tag[codec.tag] = codec
        _codecs_by_type.update(dict.fromkeys(codec.value_types, codec))
        if codec.mutability:
            MUTABILITIES.update(dict.fromkeys(codec.value_types, codec.mutability))


_register_codecs((*containers.CODECS, *standard_library.CODECS, *numpy_values.CODECS))
