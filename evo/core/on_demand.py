"""Columns that cost nothing until they are read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any, cast

from evo.core import Array, Columns


def on_demand(names: Iterable[str], compute: Callable[[str], Array]) -> Columns:
    """Stands in for `{name: compute(name) for name in names}`, computing each when first read."""
    return cast(Columns, _OnDemand(dict.fromkeys(names), compute))


class _OnDemand(MutableMapping[str, Array]):
    def __init__(self, entries: dict[str, Array | None], compute: Callable[[str], Array]) -> None:
        self._entries, self._compute = entries, compute

    def __getitem__(self, name: str) -> Array:
        if (values := self._entries[name]) is None:
            values = self._entries[name] = self._compute(name)
        return values

    def __setitem__(self, name: str, values: Array) -> None:
        self._entries[name] = values

    def __delitem__(self, name: str) -> None:
        del self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __or__(self, others: Mapping[str, Array]) -> _OnDemand:
        return _OnDemand({**self._entries, **others}, self._compute)

    def __ror__(self, others: Mapping[str, Array]) -> _OnDemand:
        return _OnDemand({**others, **self._entries}, self._compute)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a copy or a pickle is a plain dictionary

    def copy(self) -> _OnDemand:
        return self | {}
