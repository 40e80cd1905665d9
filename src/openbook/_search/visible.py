"""Search an index that knows nothing of scopes, and come back with only what is in scope.

For a broad scope it is cheapest to fetch extra and check. When that comes up short, the scope's ids are
listed, kept until the book changes, and searched among. Either way, k results come back whenever k exist.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from openbook._catalog import census, facts, reading
from openbook._catalog.reading import ChunkRow
from openbook._catalog.store import Transaction
from openbook._protocols import Ids
from openbook._scope import Scope

Scored: TypeAlias = list[tuple[int, float]]
Find: TypeAlias = "Callable[[int, Ids | None], Scored]"  # The best k, maybe only among these ids.

_EXTRA = 1.5  # How much more to fetch than the share in scope suggests.
_MOST_EXTRA = 2500  # Past this many results, searching among the allowed ids is cheaper.
_FEW_CHUNKS = 20_000  # Scanning these costs less than an approximate search of a large book.
_REMEMBERED_IDS = 8_000_000  # 64 MB, for all scopes together.
_REMEMBERED_SCOPES = 256


@dataclass(frozen=True)
class Allowed:
    versions: Ids
    chunks: Ids


class AllowedCache:
    """The ids of the scopes that were used last, and the sizes of the sources, for one revision of the book."""

    def __init__(self) -> None:
        self._held: OrderedDict[tuple[int, Scope, str], Allowed] = OrderedDict()
        self._lock = threading.Lock()
        self.sizes: tuple[int, dict[int, int]] | None = None

    def get(self, revision: int, scope: Scope) -> Allowed | None:
        key = self._key(revision, scope)
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
            return self._held.get(key)

    def put(self, revision: int, scope: Scope, allowed: Allowed) -> None:
        with self._lock:
            self._held = OrderedDict((key, held) for key, held in self._held.items() if key[0] >= revision)
            size = sum(len(held.chunks) + len(held.versions) for held in self._held.values())
            while self._held and (size > _REMEMBERED_IDS or len(self._held) >= _REMEMBERED_SCOPES):
                _, oldest = self._held.popitem(last=False)
                size -= len(oldest.chunks) + len(oldest.versions)
            self._held[self._key(revision, scope)] = allowed

    @staticmethod
    def _key(revision: int, scope: Scope) -> tuple[int, Scope, str]:
        # Python finds 1 and True equal, and a typed "1" and an untyped one. Filters don't.
        kinds = " ".join(type(value).__name__ for condition in scope.conditions for value in condition.values)
        return revision, scope, kinds


class Visible:
    """One scope, in one snapshot. `rows` holds every chunk that it has returned."""

    def __init__(self, db: Transaction, scope: Scope, cache: AllowedCache) -> None:
        self.db, self.scope = db, scope
        self.rows: dict[int, ChunkRow] = {}
        self._cache, self._revision = cache, facts.revision(db)
        self._allowed = cache.get(self._revision, scope)

    def best_chunks(self, find: Find, k: int, *, size: int) -> Scored:
        """`size` is how many entries the index holds."""
        best = self._best(find, k, size, self._check_chunks, lambda allowed: allowed.chunks)
        self._check_chunks([chunk for chunk, _ in best])
        return [pair for pair in best if pair[0] in self.rows]

    def few_chunks(self) -> Ids | None:
        """The scope's chunks, if they are listed already and few enough to search one by one."""
        return self._allowed.chunks if self._allowed and len(self._allowed.chunks) <= _FEW_CHUNKS else None

    def best_versions(self, find: Find, k: int, *, size: int) -> Scored:
        def check(ids: Sequence[int]) -> set[int]:
            return set(reading.names_in(self.db, self.scope, ids))

        return self._best(find, k, size, check, lambda allowed: allowed.versions)

    def allowed(self) -> Allowed:
        if self._allowed is None:
            runs = np.array(reading.runs_in(self.db, self.scope), dtype=np.int64).reshape(-1, 3)
            versions, firsts, counts = runs[np.argsort(runs[:, 1])].T
            chunks = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
            self._allowed = Allowed(np.sort(versions), chunks)
            self._cache.put(self._revision, self.scope, self._allowed)
        return self._allowed

    def source_sizes(self) -> dict[int, int]:
        """In chunks. As a word's rarity is, they are of the whole book: counting for each scope would be too slow."""
        if not (known := self._cache.sizes) or known[0] != self._revision:
            known = self._cache.sizes = self._revision, census.count(self.db).chunks
        return known[1]

    def _check_chunks(self, ids: Sequence[int]) -> set[int]:
        if unknown := [chunk for chunk in ids if chunk not in self.rows]:
            self.rows |= reading.chunks_in(self.db, self.scope, unknown)
        return self.rows.keys() & ids

    def _best(
        self, find: Find, k: int, size: int, check: Callable[[Sequence[int]], set[int]], ids: Callable[[Allowed], Ids]
    ) -> Scored:
        if self._allowed is None:
            asked = int(k * _EXTRA) + 1
            found = find(asked, None)
            passed = check([entry for entry, _ in found[:k]])
            if len(passed) < k:
                passed |= check([entry for entry, _ in found[k:]])
            if len(passed) >= k or len(found) < asked:
                return [pair for pair in found if pair[0] in passed][:k]
        among = ids(self.allowed())
        if not len(among):
            return []
        asked = int(k * _EXTRA * max(1.0, size / len(among))) + 1
        if asked <= max(_MOST_EXTRA, 2 * k) and asked < len(among):
            found = find(asked, None)
            entries = np.array([entry for entry, _ in found], dtype=np.int64)
            inside = among[np.minimum(np.searchsorted(among, entries), len(among) - 1)] == entries
            if inside.sum() >= k or len(found) < asked:
                return [pair for pair, keep in zip(found, inside, strict=True) if keep][:k]
        return find(k, among)
