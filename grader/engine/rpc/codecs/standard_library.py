"""Codecs of the standard library's numbers, dates, paths and built-in types."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from grader.engine.rpc.codecs.codec import (
    Approximation,
    Codec,
    SerializationError,
    UnsupportedValueError,
    require_type,
)

_MAX_FRACTION_BITS = 1_000_000  # reducing a fraction takes time quadratic in its length
_PATH_TYPES = {cls.__name__: cls for cls in (type(Path()), PurePosixPath, PureWindowsPath)}
# The only classes that cross as themselves, for example as a `default_factory` or an annotation.
_BUILTIN_TYPES: list[type] = [
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    list,
    tuple,
    dict,
    set,
    frozenset,
    object,
    type(None),
]
_NUMPY_TYPES: list[type] = [np.ndarray, *np.sctypeDict.values()]
_TYPES_BY_NAME = {f"{cls.__module__}.{cls.__name__}": cls for cls in _BUILTIN_TYPES + _NUMPY_TYPES}
_NAMES_BY_TYPE = {cls: name for name, cls in _TYPES_BY_NAME.items()}
TIMEZONE_TYPES = (type(None), dt.timezone, ZoneInfo)


def encode_timezone(timezone: Any, offset: dt.timedelta | None = None) -> object:
    """Return `timezone`, or else the zone of the same name, or else a fixed `offset`."""
    if type(timezone) in TIMEZONE_TYPES and getattr(timezone, "key", "") is not None:
        return timezone
    zone_name = getattr(timezone, "zone", None)  # pytz
    return Approximation(ZoneInfo(zone_name) if zone_name else dt.timezone(offset or dt.timedelta()))


def _encode_time(value: dt.datetime | dt.time) -> tuple[str, object, int]:
    return value.replace(tzinfo=None).isoformat(), encode_timezone(value.tzinfo, value.utcoffset()), value.fold


def _create_time_codec(cls: type[dt.datetime | dt.time]) -> Codec:
    def decode_time(text: str, timezone: Any, fold: int) -> object:
        return cls.fromisoformat(text).replace(tzinfo=require_type(timezone, *TIMEZONE_TYPES), fold=fold)

    return Codec(cls.__name__, (cls,), _encode_time, decode_time)


def _decode_fraction(numerator: int, denominator: int) -> Fraction:
    """Accept only integers, because a short string such as "1e999999999" would take hours to expand."""
    if min(require_type(part, int).bit_length() for part in (numerator, denominator)) > _MAX_FRACTION_BITS:
        raise SerializationError
    return Fraction(numerator, denominator)


def _encode_type(cls: type) -> tuple[str]:
    if type(cls) is not type or cls not in _NAMES_BY_TYPE:
        raise UnsupportedValueError
    return (_NAMES_BY_TYPE[cls],)


CODECS = (
    Codec("complex", (complex,), lambda value: (value.real, value.imag), complex),
    Codec("fraction", (Fraction,), lambda value: (value.numerator, value.denominator), _decode_fraction),
    Codec("decimal", (Decimal,), lambda value: (str(value),), lambda text: Decimal(require_type(text, str))),
    Codec("range", (range,), lambda value: (value.start, value.stop, value.step), range),
    Codec("slice", (slice,), lambda value: (value.start, value.stop, value.step), slice),
    _create_time_codec(dt.datetime),
    _create_time_codec(dt.time),
    Codec("date", (dt.date,), lambda value: (value.isoformat(),), dt.date.fromisoformat),
    Codec("timedelta", (dt.timedelta,), lambda value: (value.days, value.seconds, value.microseconds), dt.timedelta),
    Codec("timezone", (dt.timezone,), lambda value: value.__getinitargs__(), dt.timezone),
    Codec("zone", (ZoneInfo,), lambda value: (value.key,), lambda key: ZoneInfo(require_type(key, str))),
    Codec(
        "path",
        tuple(_PATH_TYPES.values()),
        lambda value: (type(value).__name__, str(value)),
        lambda type_name, text: _PATH_TYPES[type_name](require_type(text, str)),
    ),
    Codec("type", (type,), _encode_type, _TYPES_BY_NAME.__getitem__),
)
