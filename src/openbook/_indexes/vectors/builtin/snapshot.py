"""One commit of the built-in index, and how it is searched.

Few candidates are all scored. Of many, the sketches pick a shortlist, and only that is scored.
"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from openbook._indexes.vectors.arrays import best_first
from openbook._indexes.vectors.builtin.codes import Encoded, encode
from openbook._indexes.vectors.builtin.files import Head, mapped
from openbook._indexes.vectors.builtin.sketches import BLOCK_ROWS, guess
from openbook._protocols import Ids, Vectors

EXACT_ROWS = 100_000  # A scan of this many vectors of 384 dimensions takes about 5 ms.
SHORTLIST_SHARE = 0.01  # With SHORTLIST_LEAST, set by the recall that benchmarks/vector_index.py reports.
SHORTLIST_LEAST = 5000
_SCATTERED_COST = 4  # Scoring rows from here and there costs this many times as much as scoring a run of them.
_GATHER_ROWS = 1024  # A copy of this many stays in the processor's cache.
_TABLE_SPARSEST = 64  # Ids that are spread wider than this many to a row are not worth a table.


class Snapshot:
    def __init__(self, folder: Path, head: Head) -> None:
        self.head = head
        self.ids: Ids = mapped(folder, head, "ids")
        self.rows = Encoded(*(mapped(folder, head, name) for name in Encoded._fields))
        self.dead: Ids = mapped(folder, head, "dead")
        self.planes: Vectors = mapped(folder, head, "planes")
        self._sketches = mapped(folder, head, "sketches")

    @cached_property
    def live_rows(self) -> Ids:
        return self._live_of(np.ones(self.head.rows, dtype=bool))

    def rows_of(self, ids: Ids) -> Ids:
        """The live rows that hold these ids, in order of row."""
        highest = self.head.highest_id
        if not len(ids) or ids.min() > highest:
            return np.zeros(0, dtype=np.int64)
        if highest > _TABLE_SPARSEST * self.head.rows:
            ids = np.sort(ids)
            return self._live_of(ids.take(np.searchsorted(ids, self.ids), mode="clip") == self.ids)
        wanted = np.zeros(highest + 2, dtype=bool)
        wanted.put(ids, True, mode="clip")  # Ids out of range land on either end, where no row looks.
        return self._live_of(wanted.take(self.ids, mode="clip"))

    def search(self, vector: Vectors, k: int, among: Ids | None) -> list[int]:
        query, total = encode(vector[None], self.head.metric), self.head.rows
        rows = self.rows_of(among) if among is not None else self.live_rows if self.head.dead else None
        count = total if rows is None else len(rows)
        shortlist = max(SHORTLIST_LEAST, int(count * SHORTLIST_SHARE), 2 * k)
        if total > EXACT_ROWS and count > _SCATTERED_COST * shortlist:
            rows = self._shortlist(vector, query, rows, shortlist)
        if rows is None:
            return best_first(self.ids, self.rows.scores(query), k)
        if len(rows) * _SCATTERED_COST > total:
            return best_first(self.ids[rows], self.rows.scores(query)[rows], k)
        scores = np.empty(len(rows), dtype=np.float32)
        for start in range(0, len(rows), _GATHER_ROWS):
            scores[start : start + _GATHER_ROWS] = self.rows.pick(rows[start : start + _GATHER_ROWS]).scores(query)
        return best_first(self.ids[rows], scores, k)

    def _shortlist(self, vector: Vectors, query: Encoded, rows: Ids | None, length: int) -> Ids:
        guesses, sketched = np.empty(self.head.rows, dtype=np.float32), self.head.blocks * BLOCK_ROWS
        guess(self._sketches, self.planes, vector, out=guesses)
        if sketched < self.head.rows:
            guesses[sketched:] = self.rows.pick(slice(sketched, None)).scores(query)
        if rows is not None:
            guesses = guesses.take(rows)
        best = np.flatnonzero(guesses >= np.partition(guesses, -length)[-length])
        return best if rows is None else rows[best]

    def _live_of(self, chosen: NDArray[np.bool_]) -> Ids:
        chosen.put(self.dead, False, mode="clip")
        return np.flatnonzero(chosen)
