"""Rank the chunks in scope for one question, stage by stage."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from openbook._catalog import reading
from openbook._errors import OpenbookError
from openbook._indexes.following import Indexes
from openbook._indexes.keywords import KeywordView
from openbook._indexes.terms_index import Wanted
from openbook._models.embedders import Encoder
from openbook._protocols import Reranker
from openbook._search.fusion import Scores, ranked, reciprocal_ranks, scaled, standardized, weighted_sum
from openbook._search.similarity import Similarity
from openbook._search.visible import Scored, Visible
from openbook._settings import Settings
from openbook._text.terms import terms
from openbook._trace import Candidate, Trace
from openbook._types import Message, Mode, Problem

DEPTH = 100
PAIR_WEIGHT = 0.4
HISTORY_WEIGHT = 0.3


@dataclass(kw_only=True)
class Ranking:
    visible: Visible
    keywords: KeywordView
    indexes: Indexes
    settings: Settings
    embedder: Encoder
    trace: Trace
    warnings: list[Problem] = field(default_factory=list)

    def rank(self, query: str, *, k: int, mode: Mode, history: Sequence[Message], reranker: Reranker | None) -> Scored:
        """At least k chunks, if k exist, best first."""
        depth = max(DEPTH, k, self.settings.search_candidates)
        turns = [(1.0, query), *((HISTORY_WEIGHT, turn["content"]) for turn in history if turn["role"] == "user")]
        turns = turns[:1] + turns[1:][-2:]
        by_words: Scores = {}
        by_meaning: Scores = {}
        if mode != "vector":
            by_words = self._stage("keyword", lambda: self._by_words(turns, depth))
        if mode != "keyword":
            by_meaning = self._stage("vector", lambda: self._by_meaning(turns, depth), optional=mode == "hybrid")
        scores = self._stage("fuse", lambda: self._fused(turns, by_words, by_meaning))
        if reranker and len(scores) > 1:
            first = scores
            scores = self._stage("rerank", lambda: self._reranked(query, first, reranker), optional=True) or first
        return ranked(scores)

    def _stage(self, name: str, run: Callable[[], Scores], *, optional: bool = False) -> Scores:
        with self.trace.stage(name) as stage:
            try:
                scores = run()
            except OpenbookError as error:
                if not optional and error.code != "vectors_unavailable":
                    raise
                message = f"{error.message} This search went without its {name} stage."
                self.warnings.append(Problem(code=error.code, message=message))
                return {}
            rows = [(self.visible.rows[chunk], score) for chunk, score in ranked(scores)]
            stage.candidates = [Candidate(r.document, r.version, r.start, r.end, score) for r, score in rows]
        return scores

    def _wanted(self, turns: Sequence[tuple[float, str]], *, pairs: bool) -> list[Wanted]:
        wanted = []
        for weight, text in turns:
            words = terms(text, self.settings.language or "en")
            wanted += [Wanted("text", (word,), weight) for word in dict.fromkeys(words)]
            if pairs:
                wanted += [Wanted("text", pair, weight * PAIR_WEIGHT) for pair in dict.fromkeys(pairwise(words))]
        return wanted

    def _by_words(self, turns: Sequence[tuple[float, str]], depth: int) -> Scores:
        wanted, index = self._wanted(turns, pairs=True), self.keywords.chunks
        found = self.visible.best_chunks(lambda k, among: index.search(wanted, k, among), depth, size=index.size)
        return scaled(dict(found), floor=found[-1][1] if len(found) == depth else 0.0)

    def _by_meaning(self, turns: Sequence[tuple[float, str]], depth: int) -> Scores:
        db, space = self.visible.db, self.indexes.space
        if reading.lacks_vectors(db, self.visible.scope, space):
            message = "Some documents have no vectors yet, so only keywords find them. `openbook sync` embeds the rest."
            self.warnings.append(Problem(code="vectors_missing", message=message))
        index = self.indexes.vectors(db)
        if not index.position():
            return {}
        embedded = self.embedder.embed([text for _, text in turns], query=True)
        question = np.array([weight for weight, _ in turns], np.float32) @ embedded
        similarity = Similarity(self.visible, space, self.settings.vectors_metric, question)
        return dict(similarity.nearest(index, depth, size=self.keywords.chunks.size))

    def _fused(self, turns: Sequence[tuple[float, str]], by_words: Scores, by_meaning: Scores) -> Scores:
        if not by_words:
            return by_meaning
        if self.settings.search_fusion == "rrf":
            return weighted_sum([(1, reciprocal_ranks(by_words)), (1, reciprocal_ranks(by_meaning))])
        rows = self.visible.rows
        chunks = by_words.keys() | by_meaning.keys()
        versions = np.unique([rows[chunk].version_id for chunk in chunks])
        found = dict(self.keywords.documents.search(self._wanted(turns, pairs=False), len(versions), versions))
        by_document = scaled(found, floor=0.0)
        return weighted_sum(
            [
                (1.0, by_words),
                (
                    1.0 if self.settings.language == "en" else 0.1,
                    scaled(by_meaning, floor=min(by_meaning.values(), default=0)),
                ),
                (1.0, {chunk: by_document.get(rows[chunk].version_id, 0.0) for chunk in chunks}),
            ]
        )

    def _reranked(self, query: str, first: Scores, reranker: Reranker) -> Scores:
        order = ranked(first)
        top, rest = dict(order[: self.settings.search_candidates]), order[self.settings.search_candidates :]
        rows = [self.visible.rows[chunk] for chunk in top]
        passages = [row.lead + text for row, text in zip(rows, reading.texts_of(self.visible.db, rows), strict=True)]
        judged = [float(score) for score in reranker.rerank(query, passages)]
        if len(judged) != len(passages) or not all(map(math.isfinite, judged)):
            raise OpenbookError("The reranker must give one finite score for each text.", code="bad_scores")
        blended = weighted_sum([(1, standardized(top)), (1, standardized(dict(zip(top, judged, strict=True))))])
        shift = min(blended.values()) - min(top.values()) - 1e-6  # The rest follow, in their first order.
        return blended | {chunk: score + shift for chunk, score in rest}
