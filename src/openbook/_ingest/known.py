"""What the last sync saw of a source, small enough to hold for millions of items."""

from array import array
from bisect import bisect_left
from collections.abc import Container, Iterable
from itertools import chain
from typing import NamedTuple

_COLUMNS = 6


class KnownItem(NamedTuple):
    key: int
    stamp: int
    content: int
    allow: int
    id: int
    documents: int


class KnownItems:
    """Rows of numbers in the order of their key's mark: about 50 bytes an item, where a dict takes 400."""

    def __init__(self, rows: Iterable[tuple[int, ...]]) -> None:
        self._numbers = array("q", chain.from_iterable(rows))
        self._keys = self._numbers[0::_COLUMNS]
        self._seen = bytearray(len(self._keys))
        self.is_empty = not self._keys
        self.documents = sum(self._numbers[5::_COLUMNS])

    def __len__(self) -> int:
        return len(self._keys)

    def see(self, key: int) -> tuple[KnownItem | None, bool]:
        """The item with this key's mark, and whether this listing has shown it before."""
        at = bisect_left(self._keys, key)
        if at == len(self._keys) or self._keys[at] != key:
            return None, False
        before, self._seen[at] = self._seen[at], 1
        return KnownItem._make(self._numbers[at * _COLUMNS : (at + 1) * _COLUMNS]), bool(before)

    def see_unchanged(self, key: int, stamp: int, allow: int, doubted: Container[int | None]) -> int | None:
        """How many documents the item with all these marks has. Any other, or one seen before, is left to `see`."""
        at = bisect_left(self._keys, key)
        if at == len(self._seen) or self._seen[at]:
            return None
        found, old_stamp, _, old_allow, item, documents = self._numbers[at * _COLUMNS : (at + 1) * _COLUMNS]
        if found != key or old_stamp != stamp or old_allow != allow or item in doubted:
            return None
        self._seen[at] = 1
        return documents

    def unseen(self) -> list[int]:
        if 0 not in self._seen:
            return []
        return [self._numbers[at * _COLUMNS + 4] for at, seen in enumerate(self._seen) if not seen]
