"""Pass over a folder in which nothing has changed, without comparing its files one by one.

When a sync finds every file of a folder as it was, it keeps one hash: of the folder's listing, of the catalog's marks
for it, and of the rules. That says only that these fit together, which stays true whatever happens next. So nothing
has to undo it: after any change on either side, or a kill, the hash is simply another.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from openbook._catalog import facts, items
from openbook._catalog.sources import PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._ingest.known import KnownItems
from openbook._ingest.left_out import LeftOut
from openbook._ingest.parsers import reader_stamp
from openbook._ingest.preparing import mark
from openbook._ingest.sources.items import Folder


class Passed(NamedTuple):
    items: int
    documents: int


class QuietFolders:
    """One sync's. `again` are the items that it reads though they are unchanged."""

    def __init__(
        self, db: Transaction, row: SourceRow, left_out: LeftOut, again: Collection[int | None], *, is_whole: bool
    ) -> None:
        self._fact = f"quiet folders of {row.id}"
        self._stored = items.by_folder(db, row.id) if is_whole and row.kind == PATH else {}
        self._before = set(facts.get(db, self._fact, [])) if self._stored else set()
        self._now: set[int] = set()
        self._passed: set[str] = set()
        self.items = sum(count for count, _, _ in self._stored.values())
        self._rules = mark(row.name, json.dumps(row.metadata, sort_keys=True), reader_stamp("file"), left_out.rules)
        failed = [key for _, key, _ in items.holdings(db, [item for item in again if item])]
        self._watched = set(map(_folder_of, [*failed, *map(row.key_of, left_out.names())]))

    @property
    def are_all(self) -> bool:
        """Whether every item of the source has been passed over."""
        return 0 < len(self._passed) == len(self._stored)

    def passed_over(self, folder: Folder) -> Passed | None:
        if folder.prefix in self._watched or folder.prefix in self._passed or self._mark(folder) not in self._before:
            return None
        self._now.add(self._mark(folder))
        self._passed.add(folder.prefix)
        return Passed(*self._stored[folder.prefix][:2])

    def note(self, folder: Folder, as_before: Sequence[bool]) -> None:
        if as_before and all(as_before) and len(as_before) == self._stored.get(folder.prefix, (0,))[0]:
            self._now.add(self._mark(folder))

    def outside(self, db: Transaction, known: KnownItems) -> list[int]:
        """The items that were neither seen nor passed over."""
        unseen = known.unseen()
        if not self._passed:
            return unseen
        if (len(known), len(unseen)) == (self.items, sum(self._stored[folder][0] for folder in self._passed)):
            return []
        return [item for item, key, _ in items.holdings(db, unseen) if _folder_of(key) not in self._passed]

    def save(self, db: Transaction) -> None:
        if self._now != self._before:
            facts.put(db, self._fact, sorted(self._now))

    def _mark(self, folder: Folder) -> int:
        return mark(folder.prefix, folder.stamp, self._stored.get(folder.prefix), self._rules)


def _folder_of(key: str) -> str:
    return key[: key.rfind("/") + 1]
