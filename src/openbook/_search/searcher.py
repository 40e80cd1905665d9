"""The book as one asker sees it. Each call reads one snapshot, with indexes that have caught up to it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from openbook._catalog import log, reading, scoping
from openbook._catalog.store import Store
from openbook._indexes.following import Indexes
from openbook._indexes.keywords import KeywordView
from openbook._indexes.terms_index import IndexDamaged, Wanted
from openbook._models.embedders import Encoder
from openbook._protocols import Reranker
from openbook._scope import Condition, Scope
from openbook._search.copies import Verdicts, current_first
from openbook._search.lexicon import Lexicon
from openbook._search.ranking import Ranking
from openbook._search.visible import AllowedCache, Visible
from openbook._settings import Settings
from openbook._text.terms import terms
from openbook._trace import Trace
from openbook._types import Message, Mode, Problem, SearchResult, StoredDocument

T = TypeVar("T")

_TRIES = 3


@dataclass(frozen=True, kw_only=True)
class Searcher:
    store: Store
    scope: Scope
    settings: Settings
    indexes: Indexes
    embedder: Encoder
    reranker: Reranker | None
    allowed: AllowedCache
    copies: Verdicts
    for_answers: bool  # An answer must not quote an older copy. A search still lists it.

    def search(
        self,
        query: str,
        *,
        k: int,
        history: Sequence[Message] = (),
        documents: Sequence[str] | None = None,
        mode: Mode = "hybrid",
        rerank: bool = True,
        trace: Trace,
    ) -> SearchResult:
        if documents is not None:
            only = Condition(key="document", operator="in", values=tuple(documents))
            narrowed = replace(self, scope=replace(self.scope, conditions=(*self.scope.conditions, only)))
            return narrowed.search(query, k=k, history=history, mode=mode, rerank=rerank, trace=trace)

        def run(visible: Visible, keywords: KeywordView) -> SearchResult:
            ranking = Ranking(
                visible=visible,
                keywords=keywords,
                indexes=self.indexes,
                settings=self.settings,
                embedder=self.embedder,
                trace=trace,
            )
            best = ranking.rank(query, k=k, mode=mode, history=history, reranker=self.reranker if rerank else None)
            best, copied, _ = current_first(
                visible, keywords, best, query, self.copies, k=k, drop_older=self.for_answers
            )
            hits = reading.hits_of(visible.db, [(visible.rows[chunk], score) for chunk, score in best[:k]])
            return SearchResult(hits=hits, warnings=(*self._unknown_keys(visible), *ranking.warnings, *copied))

        return self._in_snapshot(run)

    def show(self, document: str, version: int | None = None) -> StoredDocument:
        with self.store.reading() as db:
            return reading.stored_document(db, self.scope, document, version)

    def count(self) -> int:
        with self.store.reading() as db:
            return len(Visible(db, self.scope, self.allowed).allowed().versions)

    def names(self, words: str, limit: int) -> list[str]:
        wanted = [Wanted("name", term) for term in dict.fromkeys(terms(words, self.settings.language or "en"))]

        def run(visible: Visible, keywords: KeywordView) -> list[str]:
            index = keywords.documents
            best = visible.best_versions(lambda k, among: index.search(wanted, k, among), limit, size=index.size)
            names = reading.names_in(visible.db, self.scope, (version for version, _ in best))
            return [names[version] for version, _ in best]

        return self._in_snapshot(run)

    def rarity(self, terms: Sequence[str]) -> list[float]:
        def run(visible: Visible, keywords: KeywordView) -> list[float]:
            lexicon = Lexicon(visible, keywords.chunks, self.settings.language or "en")
            return [lexicon.rarity(term) if lexicon.holds(term) else math.inf for term in terms]

        return self._in_snapshot(run)

    def _in_snapshot(self, run: Callable[[Visible, KeywordView], T]) -> T:
        for tries_left in reversed(range(_TRIES)):
            with self.store.reading() as db:
                keywords = self.indexes.keywords(db)
                if (
                    tries_left
                    and keywords.position > log.head(db, "keywords")
                    and self._has_dropped_since(log.head(db, "drop"))
                ):
                    continue  # The index has already lost chunks that this snapshot still holds.
                try:
                    return run(Visible(db, self.scope, self.allowed), keywords)
                except IndexDamaged:
                    if not tries_left:
                        raise
                    self.indexes.repair_keywords()
        raise AssertionError("The last try returns or raises.")

    def _has_dropped_since(self, position: int) -> bool:
        with self.store.reading() as latest:
            return log.head(latest, "drop") > position

    def _unknown_keys(self, visible: Visible) -> list[Problem]:
        return [
            Problem(code="unknown_key", message=f"No document has the metadata {key!r}. Check the filter's spelling.")
            for key in scoping.unknown_keys(visible.db, self.scope)
        ]
