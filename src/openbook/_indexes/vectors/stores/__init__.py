"""Vector databases as indexes.

A `Store` speaks one product's API and states that product's limits. `StoreIndex` does what they
all need: it checks input, cuts requests to size, merges the answers, and translates errors.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from openbook._errors import OpenbookError
from openbook._indexes.vectors.arrays import best_first, distinct_rows, prepared
from openbook._protocols import Ids, Vectors

TIMEOUT_SECONDS = 10  # For one request. A question waits this long for a silent service, then goes on without it.
SETTLE_SECONDS = 120  # For a service to show what it has accepted, or to create a collection.
POSITION_ID = 0  # No chunk has this id, so its record can hold the position.
_REQUEST_BYTES = 2_000_000  # Pinecone's limit, the lowest.
_JSON_BYTES_A_NUMBER = 25
_OVERFETCH = 4  # Enough for a scope that holds a third of the book.


@dataclass(frozen=True, kw_only=True)
class Profile:
    title: str  # The product and where it is, for messages.
    secret: str | None = None  # Kept out of messages.
    write_rows: int = 1000
    results: int = 10_000
    filter_ids: int = 10_000


class Store(Protocol):
    """Never given an empty list, an id twice, or more than its profile allows. A missing collection is empty."""

    @property
    def profile(self) -> Profile: ...

    def position(self) -> int: ...

    def create(self, dimensions: int) -> None:
        """Make the collection, unless it is there."""

    def upsert(self, ids: Ids, vectors: Vectors) -> None: ...

    def delete(self, ids: Ids) -> None: ...

    def commit(self, position: int) -> bool:
        """False if there is no collection to keep the position in."""

    def clear(self) -> None: ...

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        """Ids with scores, where higher is closer."""

    def close(self) -> None: ...


class StoreIndex:
    def __init__(self, store: Store, metric: str) -> None:
        self._store, self._metric = store, metric
        self._last_seen = 0
        # A collection can't be made before the first vector gives its width. Until then there is nothing to lose.
        self._empty_until = 0

    def position(self) -> int:
        with self._errors():
            self._last_seen = self._store.position()
        if self._last_seen:
            self._empty_until = 0
        return self._last_seen or self._empty_until

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        if not len(ids):
            return
        ids, vectors = distinct_rows(ids, vectors, self._metric)
        vectors, width = _never_zero(vectors), vectors.shape[1]
        with self._errors():
            self._store.create(width)
            fitting = _REQUEST_BYTES // (_JSON_BYTES_A_NUMBER * width + 200)
            for part in _parts(len(ids), min(self._store.profile.write_rows, fitting)):
                self._store.upsert(ids[part], vectors[part])

    def delete(self, ids: Ids) -> None:
        ids = np.unique(np.asarray(ids, dtype=np.int64))
        with self._errors():
            for part in _parts(len(ids), self._store.profile.write_rows):
                self._store.delete(ids[part])

    def commit(self, position: int) -> None:
        with self._errors():
            # These writes build on a position. If that has gone, so have the vectors that came before it.
            if self._last_seen and not self._store.position():
                self._last_seen = 0
                raise RuntimeError("it was emptied during a write")
            kept = self._store.commit(position)
        self._last_seen, self._empty_until = (position, 0) if kept else (0, position)

    def clear(self) -> None:
        with self._errors():
            self._store.clear()
        self._last_seen = self._empty_until = 0

    def search(self, vector: Vectors, k: int, among: Ids | None = None) -> list[int]:
        if k < 1:
            return []
        vector = _never_zero(prepared(vector, self._metric).reshape(1, -1))[0]
        if among is None:
            return self._best(vector, k, [None])
        among, limit = np.asarray(among, dtype=np.int64), self._store.profile.filter_ids
        if len(among) > limit:
            # Such a scope takes many requests to spell out, and probably holds many of the nearest anyway.
            nearest = np.array(self._best(vector, _OVERFETCH * k, [None]), dtype=np.int64)
            allowed: list[int] = nearest[np.isin(nearest, among)].tolist()
            if len(allowed) >= k:
                return allowed[:k]
        return self._best(vector, k, [among[part] for part in _parts(len(among), limit)])

    def close(self) -> None:
        self._store.close()

    def _best(self, vector: Vectors, k: int, groups: list[Ids | None]) -> list[int]:
        with self._errors():
            count = min(k, self._store.profile.results)
            found = dict(hit for group in groups for hit in self._store.nearest(vector, count, group))
        return best_first(np.array(list(found), dtype=np.int64), np.array(list(found.values()), dtype=np.float32), k)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The clients share no base class, and some raise a bare Exception.
            profile = self._store.profile
            cause = str(error).replace(profile.secret, "***") if profile.secret else str(error)
            cause = " ".join(cause.split())[:300].rstrip(".") or type(error).__name__
            # Not chained: a client's error may quote the key.
            raise OpenbookError(
                f"{profile.title} can't be used: {cause}. When that is put right, run `openbook sync`.",
                code="vectors_unavailable",
            ) from None


def wait_until(done: Callable[[], bool], waiting_for: str) -> None:
    deadline, pause = time.monotonic() + SETTLE_SECONDS, 0.02
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{SETTLE_SECONDS} seconds were not enough for {waiting_for}")
        time.sleep(pause)
        pause = min(2 * pause, 1)


def _parts(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def _never_zero(vectors: Vectors) -> Vectors:
    """A zero vector has no angle, so services refuse it or never return it. A trace of one dimension will do."""
    vectors = vectors.copy()
    vectors[~vectors.any(axis=1), 0] = 1e-3
    return vectors
