"""The one place that turns a book's settings into objects.

Settings are read again for every call, so another process's `config` counts at once. The objects are
kept, and none of them loads anything until it is used.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from openbook._catalog import facts, schema
from openbook._catalog.store import Store
from openbook._errors import OpenbookError
from openbook._protocols import LLM, Embedder, Reranker, Source, VectorIndex
from openbook._recorder import Recorder
from openbook._scope import Scope
from openbook._settings import Settings

if TYPE_CHECKING:
    from openbook._answer.correcting.matching import Matcher
    from openbook._answer.pipeline import Answerer
    from openbook._indexes.following import Indexes
    from openbook._models.embedders import Encoder
    from openbook._models.entailment import Entailment
    from openbook._models.reader import Reader
    from openbook._search.searcher import Searcher
    from openbook._tables.tables import TableCache

T = TypeVar("T")

OWN_EMBEDDER = "own:"  # The `embedder` setting starts so when a user's program made the vectors.
FOLDER_EMBEDDER = "folder embedder"  # A fact: the identity of the model in that folder, at the last sync.


@dataclass(frozen=True, kw_only=True)
class OwnParts:
    """What the user passed in place of a setting."""

    embedder: Embedder | None = None
    reranker: Reranker | None = None
    llm: LLM | str | None = None
    vector_index: VectorIndex | None = None


@dataclass(frozen=True)
class _AbsentEmbedder:
    """Stands in for an embedder that is not at hand, so that nothing replaces its vectors by accident."""

    name: str
    cause: str

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NoReturn:
        raise OpenbookError(
            f"{self.cause}, or choose another with `openbook config embedder NAME` and sync.",
            code="embedder_missing",
        )


class Wiring:
    def __init__(self, store: Store, own: OwnParts, *, create: bool) -> None:
        self.unopened = store
        self.own = own
        self.own_sources: dict[str, Source] = {}
        self.recorder = Recorder(store)
        self._create = create
        self._opened = False
        self._kept: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    @property
    def store(self) -> Store:
        """The catalog, created or migrated if need be."""
        if not self._opened:
            if not self._create and not self.unopened.exists():
                raise OpenbookError(
                    f"There is no book at {self.unopened.location}. Make one with `openbook add FOLDER`, "
                    "or name another with --book.",
                    code="no_book",
                )
            schema.migrate(self.unopened)
            self._opened = True
        return self.unopened

    def settings(self) -> Settings:
        with self.store.reading() as db:
            stored = facts.settings(db)
        return replace(stored, llm=self.own.llm) if isinstance(self.own.llm, str) else stored

    def embedder(self, settings: Settings) -> Encoder:
        from openbook._models.embedders import adopt_embedder, load_embedder

        spec, url = settings.embedder, settings.embedder_base_url
        if (own := self.own.embedder) is not None:
            return self._keep("own embedder", lambda: adopt_embedder(own))
        if spec.startswith(OWN_EMBEDDER):
            name = spec.removeprefix(OWN_EMBEDDER)
            cause = f"This book's vectors come from your own embedder, {name!r}. Pass it as Book(embedder=...)"
            return adopt_embedder(_AbsentEmbedder(name, cause))
        if Path(spec).is_absolute() and not Path(spec).exists():
            with self.store.reading() as db:
                name = facts.get(db, FOLDER_EMBEDDER, {}).get(spec, spec)
            return adopt_embedder(_AbsentEmbedder(name, f"The embedder's folder {spec} is missing. Put it back"))
        return self._keep(("embedder", spec, url), lambda: load_embedder(spec, url))

    def reranker(self, settings: Settings) -> Reranker | None:
        from openbook._models.rerankers import load_reranker

        spec, url = settings.reranker, settings.reranker_base_url
        if self.own.reranker is not None:
            return self.own.reranker
        return self._keep(("reranker", spec, url), lambda: load_reranker(spec, url))

    def llm(self, settings: Settings) -> LLM | None:
        if not isinstance(self.own.llm, str | None):
            return self.own.llm
        if (spec := settings.llm) in (None, "none"):
            return None
        from openbook._models.llms import load_llm

        return self._keep(
            ("llm", spec, settings.llm_base_url, settings.llm_timeout, settings.llm_max_tokens),
            lambda: load_llm(str(spec), settings),
        )

    def reader(self) -> Reader:
        from openbook._models.reader import Reader

        return self._keep("reader", Reader)

    def entailment(self) -> Entailment:
        from openbook._models.entailment import Entailment

        return self._keep("entailment", Entailment)

    def tables(self) -> TableCache:
        from openbook._tables.tables import TableCache

        return self._keep("tables", TableCache)

    def indexes(self, settings: Settings) -> Indexes:
        from openbook._catalog.vectors import space_of
        from openbook._indexes.following import Indexes

        space = space_of(self.embedder(settings).name)
        with self.store.reading() as db:
            book = facts.get(db, "book")  # A restore gives the book a new id.
        key = (book, space, settings.language, settings.vectors_index, settings.vectors_url, settings.vectors_metric)
        return self._keep(key, lambda: Indexes(self.store, book, settings, space, self.own.vector_index))

    def searcher(self, settings: Settings, scope: Scope, *, for_answers: bool = False) -> Searcher:
        from openbook._search.searcher import Searcher
        from openbook._search.visible import AllowedCache

        indexes = self.indexes(settings)
        return Searcher(
            store=self.store,
            scope=scope,
            settings=settings,
            indexes=indexes,
            embedder=self.embedder(settings),
            reranker=self.reranker(settings),
            allowed=self._keep("allowed", AllowedCache),
            copies=self._keep(("copies", indexes), dict),
            for_answers=for_answers,
        )

    def matcher(self, settings: Settings) -> Matcher:
        from openbook._answer.correcting.matching import Matcher

        embedder = self.embedder(settings)
        key = ("matcher", embedder.name, settings.embedder_base_url)
        return self._keep(key, lambda: Matcher(embedder, self.reader(), self.entailment()))

    def answerer(self, settings: Settings) -> Answerer:
        from openbook._answer.computing.meaning import Meaning
        from openbook._answer.computing.planner import Planner
        from openbook._answer.llm.drafter import LLMDrafter
        from openbook._answer.pipeline import Answerer
        from openbook._answer.quoting.drafter import QuotingDrafter
        from openbook._search.reranking import is_built_in

        embedder, reranker = self.embedder(settings), self.reranker(settings)
        has_ranker = reranker is not None and is_built_in(reranker)
        meaning = self._keep(("meaning", embedder.name, settings.embedder_base_url), lambda: Meaning(embedder))
        return Answerer(
            matcher=self.matcher(settings),
            planner=Planner(cache=self.tables(), meaning=meaning),
            quoting=QuotingDrafter(reader=self.reader(), embedder=embedder, has_ranker=has_ranker),
            writing=LLMDrafter(
                llm=self.llm(settings),
                settings=settings,
                entailment=self.entailment(),
                embedder=embedder,
                tables=self.tables(),
            ),
        )

    def close(self) -> None:
        """Let go of files and connections. A later call opens them again."""
        self.recorder.flush()
        with self._lock:
            kept, self._kept, self._opened = self._kept, {}, False
        for part in kept.values():
            getattr(part, "close", lambda: None)()
        self.unopened.close()

    def _keep(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = make()
            return cast(T, self._kept[key])
