"""The `__dict__` of a module proxy. `monkeypatch` and `mock.patch` read it to decide how to undo a patch."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


class ModuleNamespace(dict[str, Any]):
    """A real dict, as `eval` requires, that holds the proxy's own attributes and fetches the submission's on use."""

    def __init__(
        self, own_attributes: Mapping[str, Any], list_names: Callable[[], list[str]], get_global: Callable[[str], Any]
    ) -> None:
        super().__init__(own_attributes)
        self._list_names, self._get_global = list_names, get_global

    def __missing__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._list_names():
            raise KeyError(name)
        return self._get_global(name)

    def __iter__(self) -> Iterator[str]:
        return iter([*super().__iter__(), *self._list_names()])

    def __len__(self) -> int:
        return super().__len__() + len(self._list_names())

    # These are defined in terms of the methods above.
    __contains__ = Mapping.__contains__
    get = Mapping.get  # type: ignore[assignment]
    keys = Mapping.keys  # type: ignore[assignment]
    items = Mapping.items  # type: ignore[assignment]
    values = Mapping.values  # type: ignore[assignment]
