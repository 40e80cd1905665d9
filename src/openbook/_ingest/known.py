"""What the last sync saw of a source, small enough to hold for millions of items."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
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
        self._numbers = array("q")
        for row in rows:
            self._numbers.extend(row)
        self._keys = self._numbers[0::_COLUMNS]
        self._seen = bytearray(len(self._keys))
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

    def unseen(self) -> list[int]:
        return [self._numbers[at * _COLUMNS + 4] for at, seen in enumerate(self._seen) if not seen]
