"""Search one document as if the book had cut it in another way.

The searcher is the book's own, over a copy of that one version in memory. So nothing is written anywhere, and not
even a kill leaves text behind for an erasure to miss.

A word counts by how rare it is in the whole book, as it would after a sync. One thing differs: BM25 compares a chunk's
length with the mean of the new chunks, where the book would take the mean of all.
"""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from openbook._cancelling import stop_if_cancelled
from openbook._catalog import holdings, reading, schema, vectors, versions
from openbook._catalog.sqlite import SqliteTransaction
from openbook._catalog.store import Store, Transaction
from openbook._catalog.versions import NewChunk
from openbook._indexes.following import Indexes
from openbook._indexes.keywords import KeywordIndex, KeywordView
from openbook._indexes.terms_index import TermsView, Wanted
from openbook._protocols import Ids, Vectors
from openbook._search.searcher import Searcher
from openbook._search.visible import AllowedCache

_BATCH = 16  # About half a second of embedding, after which the work can stop.


@contextmanager
def recut(book: Searcher, document: str, version: int, chunks: Sequence[NewChunk]) -> Iterator[Searcher]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.execute("PRAGMA temp_store = MEMORY")
        db = SqliteTransaction(connection)
        store = cast(Store, _Memory(db))
        schema.migrate(store)
        with book.store.reading() as source:
            copied = reading.version_id(source, book.scope, document, version)
            holdings.copy_versions(source, db, [copied])
            of_book = book.indexes.keywords_to_search(source)
        old = _chunk_ids(db, copied)
        versions.replace_chunks(db, {copied: chunks}, "lab")
        new = _chunk_ids(db, copied)
        _embed(db, book, new)
        index = KeywordIndex(Path(), of_book.language, in_memory=True)
        index.catch_up(db)
        own = index.view()
        assert own
        keywords = replace(of_book, chunks=_InPlaceOf(own.chunks, of_book.chunks, old))
        indexes = cast(Indexes, _Indexes(book.indexes.space, keywords, _AllNear(new)))
        yield replace(book, store=store, indexes=indexes, allowed=AllowedCache(), copies={})


def _chunk_ids(db: Transaction, version: int) -> Ids:
    held = holdings.one(db, version)
    return np.arange(held.first_chunk, held.first_chunk + held.chunks, dtype=np.int64)


def _embed(db: Transaction, book: Searcher, chunks: Ids) -> None:
    """A chunk that the book already has keeps its vector."""
    space = book.indexes.space
    missing = vectors.unembedded(db, space, chunks.tolist())
    for first in range(0, len(missing), _BATCH):
        batch = missing[first : first + _BATCH]
        made = book.embedder.embed(vectors.passages(db, batch))
        vectors.put(db, space, {chunk.hash: vector for chunk, vector in zip(batch, made, strict=True)})
        stop_if_cancelled()
    vectors.mark_embedded(db, space, reading.runs_in(db, book.scope))


@dataclass(frozen=True)
class _Memory:
    """As much of a `Store` as a migration and a search use."""

    db: Transaction
    location = "memory"
    is_full = False

    def exists(self) -> bool:
        return False

    def reading(self) -> AbstractContextManager[Transaction]:
        return nullcontext(self.db)

    writing = reading


@dataclass(frozen=True)
class _AllNear:
    """A vector index only proposes chunks, and the stored vectors score them. With so few, it proposes all."""

    chunks: Ids

    def position(self) -> int:
        return 1

    def search(self, vector: Vectors, k: int, among: Ids | None = None) -> Ids:
        return self.chunks


@dataclass(frozen=True)
class _Indexes:
    """As much of `Indexes` as a search uses."""

    space: str
    keywords: KeywordView
    vectors: _AllNear
    is_full = False

    def keywords_to_search(self, db: Transaction) -> KeywordView:
        return self.keywords

    def vectors_to_search(self, db: Transaction) -> _AllNear:
        return self.vectors


class _InPlaceOf(TermsView):
    """The `new` chunks, with the counts that the `book` would have if they stood in place of the `old`."""

    def __init__(self, new: TermsView, book: TermsView, old: Ids) -> None:
        self._new, self._book, self._old = new, book, old
        self.position, self.size = new.position, book.size - len(old) + new.size

    def frequency(self, field: str, term: str) -> int:
        replaced = self._book.search([Wanted(field, term)], len(self._old), self._old)
        return self._book.frequency(field, term) - len(replaced) + self._new.frequency(field, term)

    def search(
        self, wanted: Sequence[Wanted], k: int, among: Ids | None = None, *, helping: Sequence[Wanted] = ()
    ) -> list[tuple[int, float]]:
        return self._new.search(self._weighed(wanted), k, among, helping=self._weighed(helping))

    def holders(self, wanted: Wanted, k: int, among: Ids | None = None) -> list[tuple[int, float]]:
        return self._new.holders(wanted, k, among)

    def _weighed(self, wanted: Sequence[Wanted]) -> list[Wanted]:
        def idf(index: TermsView, one: Wanted) -> float:
            """As tantivy has it, which counts the entry that holds the position too."""
            return math.log((index.size + 2) / (min(index.frequency(one.field, one.term), index.size) + 0.5))

        return [
            one if one.edits else one._replace(weight=one.weight * (idf(self, one) / idf(self._new, one)))
            for one in wanted
        ]
