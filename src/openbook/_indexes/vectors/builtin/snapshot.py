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
from openbook._indexes.vectors.builtin.sketches import BLOCK_ROWS, Guesser
from openbook._protocols import Ids, Vectors

EXACT_ROWS = 100_000  # A scan of this many vectors of 384 dimensions takes about 5 ms.
SHORTLIST_SHARE = 0.01  # With SHORTLIST_LEAST, set by the recall that benchmarks/vector_index.py reports.
SHORTLIST_LEAST = 5000
_SCATTERED_COST = 4  # Scoring rows from here and there costs this many times as much as scoring a run of them.
_GATHER_ROWS = 1024  # A copy of this many stays in the processor's cache.
_BROAD_SHARE = 0.2  # From here on, checking the best rows against a scope is cheaper than marking all its rows.
_SAMPLE_STEP = 13  # A prime, so that it keeps no time with the chunks of a document.
_TABLE_SPARSEST = 64  # Ids that are spread wider than this many to a row are not worth a table.


class Snapshot:
    def __init__(self, folder: Path, head: Head) -> None:
        self.head = head
        self.ids: Ids = mapped(folder, head, "ids")
        self.rows = Encoded(*(mapped(folder, head, name) for name in Encoded._fields))
        self.dead: Ids = mapped(folder, head, "dead")
        self._sketches, self._planes = mapped(folder, head, "sketches"), mapped(folder, head, "planes")

    @cached_property
    def live_rows(self) -> Ids:
        return self._live_of(np.ones(self.head.rows, dtype=bool))

    def rows_of(self, ids: Ids) -> Ids:
        """The live rows that hold these sorted ids, in order of row."""
        highest = self.head.highest_id
        ids = ids[np.searchsorted(ids, 0) : np.searchsorted(ids, highest, side="right")]
        if not len(ids):
            return ids
        if highest > _TABLE_SPARSEST * self.head.rows:
            return self._live_of(_are_in(self.ids, ids))
        wanted = np.zeros(highest + 1, dtype=bool)
        wanted[ids] = True
        return self._live_of(wanted.take(self.ids, mode="clip"))

    def search(self, vector: Vectors, k: int, among: Ids | None) -> list[int]:
        query, total = encode(vector[None], self.head.metric), self.head.rows
        count = min(total - self.head.dead, total if among is None else len(among))
        length = max(SHORTLIST_LEAST, int(count * SHORTLIST_SHARE), 2 * k)
        if total > EXACT_ROWS and count > _SCATTERED_COST * length:
            rows = self._shortlist(self._guesses(vector, query), among, length)
        else:
            rows = self.live_rows if among is None else self.rows_of(among)
        return best_first(self.ids.take(rows), self._scores(query, rows), k)

    def _scores(self, query: Encoded, rows: Ids) -> Vectors:
        if len(rows) * _SCATTERED_COST > self.head.rows:
            return self.rows.scores(query).take(rows)
        scores = np.empty(len(rows), dtype=np.float32)
        for start in range(0, len(rows), _GATHER_ROWS):
            scores[start : start + _GATHER_ROWS] = self.rows.pick(rows[start : start + _GATHER_ROWS]).scores(query)
        return scores

    def _guesses(self, vector: Vectors, query: Encoded) -> Vectors:
        guesses, sketched = np.empty(self.head.rows, dtype=np.float32), self.head.blocks * BLOCK_ROWS
        self._guesser.guess(vector, out=guesses)
        if sketched < self.head.rows:
            guesses[sketched:] = self.rows.pick(slice(sketched, None)).scores(query)
        guesses.put(self.dead, -np.inf, mode="clip")
        return guesses

    def _shortlist(self, guesses: Vectors, among: Ids | None, length: int) -> Ids:
        if among is None:
            return _highest(guesses, length)
        if len(among) > _BROAD_SHARE * len(guesses):
            rows = _highest(guesses, length * max(len(guesses), len(among)) // len(among))
            rows = rows[_are_in(self.ids.take(rows), among)]
            if len(rows) >= length // 2:  # Otherwise the scope lies away from the query.
                return rows
        rows = self.rows_of(among)
        return rows[_highest(guesses.take(rows), length)]

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self._sketches, self._planes)

    def _live_of(self, chosen: NDArray[np.bool_]) -> Ids:
        chosen.put(self.dead, False, mode="clip")
        return np.flatnonzero(chosen)


def _highest(values: Vectors, count: int) -> Ids:
    """Where the highest values are: about `count`, and at least half as many. A sample finds the bar far sooner."""
    for step in (_SAMPLE_STEP, 1):
        sample, rank = values[::step], count // step + 1
        bar = np.partition(sample, -rank)[-rank] if rank < len(sample) else -np.inf
        places = np.flatnonzero(values >= max(bar, np.finfo(np.float32).min))  # Dead rows are below even that.
        if len(places) >= count // 2:
            break
    return places


def _are_in(ids: Ids, sorted_ids: Ids) -> NDArray[np.bool_]:
    return np.asarray(sorted_ids.take(np.searchsorted(sorted_ids, ids), mode="clip") == ids)
