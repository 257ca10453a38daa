"""Codecs of Python's containers, and the detection of changes to them."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from operator import is_, methodcaller
from typing import Any

from grader.engine.rpc.codecs.codec import Codec, Mutability, require_type


def flatten_items(mapping: Any) -> list[Any]:
    """Return the alternating keys and values of `mapping`."""
    return [element for item in mapping.items() for element in item]


def _restore_mapping(mapping: Any, keys_and_values: list[Any]) -> None:
    mapping.clear()
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        mapping[key] = value


def _restore_collection(collection: Any, elements: list[Any]) -> None:
    collection.clear()
    (collection.update if type(collection) is set else collection.extend)(require_type(elements, list))


def _create_mutability(
    copy_contents: Callable[[Any], list[Any]],
    restore_contents: Callable[[Any, Any], None],
    get_elements: Callable[[Any], Iterable[Any]],
) -> Mutability:
    def has_changed(value: Any, original_contents: list[Any]) -> bool:
        contents = copy_contents(value)
        return len(contents) != len(original_contents) or not all(map(is_, contents, original_contents))

    return Mutability(copy_contents, has_changed, restore_contents, len, get_elements)


MAPPING = _create_mutability(flatten_items, _restore_mapping, methodcaller("values"))
SEQUENCE = _create_mutability(list, _restore_collection, lambda sequence: sequence)
COLLECTION = _create_mutability(list, _restore_collection, lambda _: ())  # its elements are hashable

_EMPTY: dict[Any, Any] = {}
_EMPTY_ORDERED: dict[Any, Any] = OrderedDict()

CODECS = (
    Codec(
        "deque",
        (deque,),
        lambda value: (list(value), value.maxlen),
        lambda elements, maxlen: deque(require_type(elements, list), maxlen),
        SEQUENCE,
    ),
    Codec(
        "counter", (Counter,), lambda value: (dict(value),), lambda items: Counter(require_type(items, dict)), MAPPING
    ),
    Codec(
        "ordered",
        (OrderedDict,),
        lambda value: (dict(value),),
        lambda items: OrderedDict(require_type(items, dict)),
        MAPPING,
    ),
    Codec(
        "default",
        (defaultdict,),
        lambda value: (value.default_factory, dict(value)),
        lambda factory, items: defaultdict(factory, require_type(items, dict)),
        MAPPING,
    ),
    Codec(
        "keys",
        (type(_EMPTY.keys()), type(_EMPTY_ORDERED.keys())),
        lambda view: (list(view),),
        lambda keys: dict.fromkeys(require_type(keys, list)).keys(),
    ),
    Codec(
        "values",
        (type(_EMPTY.values()), type(_EMPTY_ORDERED.values())),
        lambda view: (list(view),),
        lambda values: dict(enumerate(require_type(values, list))).values(),
    ),
    Codec(
        "items",
        (type(_EMPTY.items()), type(_EMPTY_ORDERED.items())),
        lambda view: (dict(view),),
        lambda items: require_type(items, dict).items(),
    ),
)
