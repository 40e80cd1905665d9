"""The book as one asker sees it. Each call reads one snapshot, with indexes that have caught up to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from openbook._catalog import excerpts, log, reading, scoping
from openbook._catalog.store import Store
from openbook._indexes.following import Indexes
from openbook._indexes.keywords import KeywordView
from openbook._indexes.terms_index import IndexDamaged
from openbook._models.embedders import Encoder
from openbook._protocols import Reranker
from openbook._question.question import Question
from openbook._question.understanding import understand
from openbook._scope import Condition, Scope
from openbook._search.copies import Verdicts, current_first
from openbook._search.following import Chain, followed
from openbook._search.fusion import in_turns
from openbook._search.lexicon import Lexicon
from openbook._search.ranking import Ranking
from openbook._search.visible import AllowedCache, Visible
from openbook._search.vocabulary import BookVocabulary
from openbook._settings import Settings
from openbook._trace import Trace
from openbook._types import Citation, Hit, Listing, Message, Mode, Problem, SearchResult, StoredDocument

if TYPE_CHECKING:
    from openbook._tables.tables import TableCache, Tables

T = TypeVar("T")

_TRIES = 3
PART_HITS = 2  # What each part of a question adds to the hits of the whole.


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
    mode: Mode = "hybrid"
    k: int | None = None  # If set, it binds every search, whatever its caller asks for.

    def search(
        self, query: str, *, k: int, history: Sequence[Message] = (), rerank: bool = True, trace: Trace
    ) -> SearchResult:
        def run(book: Snapshot) -> SearchResult:
            question = book.understand(query, history)
            each = (*question.parts, *question.sides, question) if self.mode == "hybrid" else (question,)
            *of_parts, whole = (book.search(one, k=k, rerank=rerank, trace=trace).result for one in each)
            hits = in_turns([whole.hits, *(part.hits[:PART_HITS] for part in of_parts)])[: self.k or k]
            return replace(whole, hits=hits)

        return self.in_snapshot(run)

    def in_snapshot(self, run: Callable[["Snapshot"], T]) -> T:
        """`run` may be called again, if the keyword index turns out to be damaged."""
        for tries_left in reversed(range(_TRIES)):
            with self.store.reading() as db:
                keywords = self.indexes.keywords_to_search(db)
                if (
                    tries_left
                    and keywords.position > log.head(db, "keywords")
                    and self._has_dropped_since(log.head(db, "drop"))
                ):
                    continue  # The index has already lost chunks that this snapshot still holds.
                try:
                    return run(Snapshot(self, Visible(db, self.scope, self.allowed), keywords))
                except IndexDamaged:
                    if not tries_left:
                        raise
                    self.indexes.repair_keywords()
        raise AssertionError("The last try returns or raises.")

    def _has_dropped_since(self, position: int) -> bool:
        with self.store.reading() as latest:
            return log.head(latest, "drop") > position


class Found(NamedTuple):
    result: SearchResult
    editions: Mapping[str, str]  # For each document that is the edition asked for, the words that asked for it.
    chains: tuple[tuple[tuple[Hit, str], ...], ...] = ()  # Each hit with the name that led to it. The best first.


class Snapshot:
    """One scope at one moment. Every step of a question reads the same one."""

    def __init__(self, searcher: Searcher, visible: Visible, keywords: KeywordView) -> None:
        self._searcher, self._visible, self._keywords = searcher, visible, keywords
        self._read: dict[tuple[str, int | None], StoredDocument] = {}

    def understand(self, typed: str, history: Sequence[Message]) -> Question:
        return understand(typed, history, self._vocabulary(), mend=self._searcher.mode == "hybrid")

    def named(self, words: str) -> Sequence[str]:
        """The documents with one of these words in their id or title."""
        return self._vocabulary().named(words)

    def search(
        self, question: Question, *, k: int, documents: Sequence[str] = (), rerank: bool = True, trace: Trace
    ) -> Found:
        """The best chunks; with `documents`, only theirs."""
        searcher, keywords, visible, k = self._searcher, self._keywords, self._visible, self._searcher.k or k
        if documents:
            only = Condition(key="document", operator="in", values=tuple(documents))
            scope = replace(visible.scope, conditions=(*visible.scope.conditions, only))
            visible = Visible(visible.db, scope, searcher.allowed)
        ranking = Ranking(
            visible=visible,
            keywords=keywords,
            indexes=searcher.indexes,
            settings=searcher.settings,
            embedder=searcher.embedder,
            trace=trace,
            for_answers=searcher.for_answers,
        )
        best = ranking.rank(question, k=k, mode=searcher.mode, reranker=searcher.reranker if rerank else None)
        chains: list[Chain] = []
        # A search without reranking is meant to be quick.
        if best and rerank and searcher.mode == "hybrid" and not documents and not (question.parts or question.sides):
            # A long report shares names and headings with every other. When it is asked for, only a link leads away.
            is_named = visible.rows[best[0][0]].version_id in ranking.named_long
            asked = replace(question, is_indirect=False) if is_named else question
            best, chains = followed(asked, best, Lexicon(visible, keywords.chunks, keywords.language), keywords, trace)
        best, of_copies, editions = current_first(
            visible, keywords, best, question.of_edition, searcher.copies, k=k, drop_older=searcher.for_answers
        )
        hits = reading.hits_of(visible.db, [(visible.rows[chunk], score) for chunk, score in best[:k]])
        warnings = (*self._unknown_keys(), *rewording(question), *ranking.warnings, *of_copies, *self._full_disk())
        hit_of = {chunk: hit for (chunk, _), hit in zip(best, hits, strict=False)}
        whole = (chain for chain in chains if all(hop.chunk in hit_of for hop in chain))
        linked = tuple(tuple((hit_of[hop.chunk], hop.name) for hop in chain) for chain in whole)
        return Found(SearchResult(hits=hits, warnings=warnings), editions, linked)

    def show(self, document: str, version: int | None = None) -> StoredDocument:
        if (document, version) not in self._read:
            source = reading.stored_document(self._visible.db, self._visible.scope, document, version)
            self._read[document, version] = self._read.setdefault((document, source.version), source)
        return self._read[document, version]

    def cite(self, document: str, version: int, start: int, end: int) -> Citation:
        return excerpts.cited(self._visible.db, self._visible.scope, document, version, start, end)

    def tables(self, cache: "TableCache") -> "Tables":
        from openbook._tables.tables import Tables

        return Tables(self._visible.db, self._visible.scope, cache)

    def listing(self, limit: int, *, under: str = "") -> Listing:
        scope = self._visible.scope
        inside = (Condition(key="document", operator="prefix", values=(under,)),) if under else ()
        return reading.listing(self._visible.db, replace(scope, conditions=(*scope.conditions, *inside)), limit, 0)

    def _vocabulary(self) -> BookVocabulary:
        lexicon = Lexicon(self._visible, self._keywords.chunks, self._keywords.language)
        return BookVocabulary(lexicon, self._keywords, self._searcher.embedder)

    def _full_disk(self) -> list[Problem]:
        if self._searcher.indexes.is_full:
            effect = "so its indexes can't be updated, and a search may miss the latest changes"
        elif self._searcher.store.is_full:
            effect = "so nothing can be added or recorded"
        else:
            return []
        return [Problem(code="disk_full", message=f"The book's disk is full, {effect}. Free some space.")]

    def _unknown_keys(self) -> list[Problem]:
        db, scope = self._visible.db, self._visible.scope
        causes = [
            *(f"No document has the metadata {key!r}." for key in scoping.unknown_keys(db, scope)),
            *(f"No source is named {name!r}, so none was left out." for name in scoping.unknown_sources(db, scope)),
        ]
        return [Problem(code="unknown_key", message=f"{cause} Check the filter's spelling.") for cause in causes]


def rewording(question: Question) -> list[Problem]:
    is_reworded = question.text != question.typed
    return [Problem(code="searched_for", message=f'Searched for "{question.text}".')] if is_reworded else []
