"""Put a question to the book as a user would, but keep the whole trace and record nothing."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from openbook._answer.planning import HITS
from openbook._evaluate.golden.sets import Golden
from openbook._evaluate.runs.remembering import RememberingEmbedder, RememberingReranker
from openbook._scope import Scope
from openbook._search.copies import NOT_IN_FORCE, OLDER_COPIES
from openbook._search.searcher import Searcher
from openbook._settings import Settings
from openbook._trace import Candidate, Trace
from openbook._types import Answer, Citation, Hit, Problem, SearchResult
from openbook._wiring import Wiring

DEPTH = 100  # Chunks, so that there are ten distinct documents to score even when a few long ones fill the top.
STAGES = ("keyword", "vector", "fuse", "rerank")
_OF_ONE_QUESTION = ("searched_for", OLDER_COPIES, NOT_IN_FORCE)  # Warnings that say nothing of a run as a whole.


@dataclass(frozen=True, kw_only=True)
class Run:
    """`hits` are those that search handed on. `reranked` counts the chunks that the reranker read."""

    trace: Trace
    hits: list[Candidate]
    reranked: int
    answer: Answer | None = None
    seconds: float
    warnings: tuple[Problem, ...]

    def rankings(self, stage: str) -> list[list[Candidate]]:
        """There are several when answering searched more than once, as it does for a comparison."""
        return [one.candidates for one in self.trace.stages if one.name == stage]

    @property
    def context(self) -> list[Candidate]:
        return [passage for passages in self.rankings("context") for passage in passages]

    @property
    def documents(self) -> set[str]:
        """All that reached the asker, or an LLM."""
        stages = (one for name in ("context", "step", "query") for found in self.rankings(name) for one in found)
        seen = {one.document for one in (*self.hits, *stages)}
        if answer := self.answer:
            seen.update(one.document for one in answer.citations + answer.nearest)
            seen.update(query.document for query in answer.queries)
        return seen

    def as_first_page(self) -> "Run":
        """A deep search, cut to what a user or a drafter would get."""
        return replace(self, hits=self.hits[:HITS])


class Runner:
    def __init__(self, wiring: Wiring, scope: Scope, *, embedder: RememberingEmbedder | None = None) -> None:
        self.wiring = wiring
        self.settings: Settings = wiring.settings()
        self.embedder = embedder or RememberingEmbedder(wiring.embedder(self.settings), wiring.store)
        reranker = wiring.reranker(self.settings)
        self.reranker = None if reranker is None else RememberingReranker(reranker)
        self.warnings: dict[Problem, None] = {}  # Each that a search gave, in order.
        self._scope = scope

    def scope(self, golden: Golden) -> Scope:
        names = self._scope.names if golden.names is None else frozenset(golden.names)
        return replace(self._scope, names=names, conditions=(*self._scope.conditions, *golden.conditions))

    def search(self, golden: Golden) -> Run:
        trace, searcher, started = (
            Trace(question=golden.question),
            self._searcher(golden, for_answers=False),
            self._clock(),
        )
        result = searcher.search(golden.question, k=DEPTH, history=golden.history, trace=trace)
        self.warnings |= dict.fromkeys(one for one in result.warnings if one.code not in _OF_ONE_QUESTION)
        return self._finished(trace, started, result.hits, result.warnings)

    def ask(self, golden: Golden) -> Run:
        trace, searcher, started = (
            Trace(question=golden.question),
            self._searcher(golden, for_answers=True),
            self._clock(),
        )
        answerer = self.wiring.answerer(self.settings)
        found, *_, answer = answerer.stream(golden.question, searcher=searcher, history=golden.history, trace=trace)
        assert isinstance(found, SearchResult) and isinstance(answer, Answer)
        return replace(self._finished(trace, started, found.hits, found.warnings), answer=answer)

    def prompt(self, golden: Golden) -> Run:
        """As far as the context that an LLM would get."""
        trace, searcher, started = (
            Trace(question=golden.question),
            self._searcher(golden, for_answers=True),
            self._clock(),
        )
        self.wiring.answerer(self.settings).prompt(
            golden.question, searcher=searcher, history=golden.history, trace=trace
        )
        return self._finished(trace, started, (), ())

    def _searcher(self, golden: Golden, *, for_answers: bool) -> Searcher:
        searcher = self.wiring.searcher(self.settings, self.scope(golden), for_answers=for_answers)
        return replace(searcher, embedder=self.embedder.encoder, reranker=self.reranker)

    def _finished(self, trace: Trace, started: float, hits: Iterable[Hit], warnings: tuple[Problem, ...]) -> Run:
        reranked = next((stage.details.get("read", 0) for stage in reversed(trace.stages) if stage.name == "rerank"), 0)
        return Run(
            trace=trace, hits=stretches(hits), reranked=reranked, seconds=self._clock() - started, warnings=warnings
        )

    def _clock(self) -> float:
        """Runs as if nothing were remembered."""
        return time.perf_counter() + self.embedder.seconds_saved + (self.reranker.seconds_saved if self.reranker else 0)


def stretches(found: Iterable[Hit | Citation]) -> list[Candidate]:
    return [Candidate(one.document, one.version, one.start, one.end, getattr(one, "score", 0.0)) for one in found]
