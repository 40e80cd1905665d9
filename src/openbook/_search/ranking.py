"""Rank the chunks in scope for one question, stage by stage.

keyword and vector   each find their best hundred chunks or more, and the best of any document that the question names
fuse                 adds their scores to evidence from the whole document, its name and phrases
rerank               lets a cross-encoder reorder the leaders
"""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from openbook._catalog import reading
from openbook._errors import OpenbookError
from openbook._indexes.following import Indexes
from openbook._indexes.keywords import KeywordView
from openbook._models.embedders import Encoder
from openbook._protocols import Ids, Reranker
from openbook._question.question import Question
from openbook._search.anchors import anchored
from openbook._search.documents import DocumentEvidence, Documents
from openbook._search.fusion import Scores, ranked, reciprocal_ranks, scaled, weighted_sum
from openbook._search.lexicon import Lexicon
from openbook._search.phrases import in_phrases
from openbook._search.repeats import leaders_of, thinned
from openbook._search.reranking import is_built_in, reranked
from openbook._search.similarity import Similarity
from openbook._search.visible import Scored, Visible
from openbook._search.wanted import helping_terms, own_terms, to_embed
from openbook._search.weights import weighted, weights_of
from openbook._settings import ENGLISH_EMBEDDER, Settings
from openbook._trace import Candidate, Stage, Trace
from openbook._types import Mode, Problem

DEPTH = 100  # Chunks from each index. The last of them marks the zero of its scale.
CHUNKS_PER_CANDIDATE, MOST_DEPTH = 250, 400  # Among look-alikes, 400 paid at 100,000 chunks and not at 10,000.
NAMED_DEPTH = 40  # More from the documents that the question names.
UNWEIGHTED = 3  # The best chunks by their own merit, which the reranker reads whatever their source weighs.
TIED_MEANING = 0.05  # On the practice sets, the best cosine leads the hundredth by more than this share.
LEAST_WORDS = 0.6  # What is left of the words' say for a question in other words than the book's.
SHORT_QUESTION = 8  # Terms. No chunk has all of a longer one, however it is worded.
FOREIGN_MEANING = 0.1  # What is left of an English embedder's say on text in another language.

# Each kind of evidence runs from 0 to 1. The weights are round numbers that did well on every practice set at once;
# benchmarks/ablation.py shows what each is worth.
WEIGHTS = {
    "words": 1.0,
    "meaning": 1.3,
    "document words": 0.5,
    "document meaning": 0.7,
    "name": 2.5,
    "phrases": 0.4,
    "anchors": 4.0,  # More than all that a chunk can gain by only mentioning the clause that is asked for.
}


def depth_for(chunks: int, *, reranking: bool) -> int:
    """A larger book has more near misses to look past. That doubles a search's time, unless a reranker dwarfs it."""
    return min(max(DEPTH, chunks // CHUNKS_PER_CANDIDATE), MOST_DEPTH) if reranking else DEPTH


@dataclass(kw_only=True)
class Ranking:
    """One search. It is used once."""

    visible: Visible
    keywords: KeywordView
    indexes: Indexes
    settings: Settings
    embedder: Encoder
    trace: Trace
    for_answers: bool
    warnings: list[Problem] = field(default_factory=list)
    named_long: Set[int] = frozenset()  # Once it has ranked: the long documents that the question names.

    def __post_init__(self) -> None:
        self._lexicon = Lexicon(self.visible, self.keywords.chunks, self.settings.language or "en")

    def rank(self, question: Question, *, k: int, mode: Mode, reranker: Reranker | None) -> Scored:
        """At least k chunks, if k exist, best first."""
        depth = max(depth_for(self._lexicon.size, reranking=reranker is not None), k, self.settings.search_candidates)
        documents = DocumentEvidence()
        by_words: Scores = {}
        by_meaning: Scores = {}
        if mode != "vector":
            with self.trace.stage("keyword") as stage:
                documents = self._documents(question, depth)
                self.named_long = documents.named_long
                by_words = self._by_words(question, depth, documents.named_chunks, strict=mode == "keyword")
                self._noted(stage, by_words)
        if mode != "keyword":
            search = partial(self._by_meaning, question, depth, documents.named_chunks)
            by_meaning = self._may_fail("vector", search, needed=mode == "vector")
        with self.trace.stage("fuse") as stage:
            stage.details["query"] = question.text
            plain = by_meaning if mode == "vector" else self._fused(question, by_words, by_meaning, documents)
            weights = weights_of(plain, self.visible)
            # An unrelated text has a high cosine too, so in vectors alone only a lead over the last counts.
            first = weighted(plain, weights, floor=min(plain.values(), default=0.0) if mode == "vector" else 0.0)
            self._noted(stage, first)
        if reranker is None or len(first) < 2 or (is_built_in(reranker) and _is_other_script(question.text)):
            return ranked(first)

        def second(stage: Stage) -> Scores:
            # A light source may still be the only one that answers.
            also = [chunk for chunk, _ in ranked(plain)[:UNWEIGHTED]] if weights else []
            return reranked(
                question.standalone,
                first,
                self.visible,
                reranker,
                documents.labels,
                most=self.settings.search_candidates,
                also=also,
                weights=weights,
                for_answers=self.for_answers,
                stage=stage,
            )

        return ranked(self._may_fail("rerank", second) or first)

    def _documents(self, question: Question, depth: int) -> DocumentEvidence:
        if self.settings.search_fusion == "rrf":
            return DocumentEvidence()
        index = self.keywords.documents
        chunks_each = self._lexicon.size / max(1, index.size)
        return Documents(self.visible, index, question, self._lexicon.language, chunks_each=chunks_each).evidence(depth)

    def _by_words(self, question: Question, depth: int, named: Ids | None, *, strict: bool) -> Scores:
        own, history = own_terms(question), helping_terms(question, self._lexicon.language)
        if not own and not strict:  # As in "Why?".
            own, history = history, []
        found = dict(self._lexicon.best(own, depth, helping=history))
        is_all = len(found) < depth
        if named is not None and not is_all:
            found |= self._lexicon.best(own, NAMED_DEPTH, helping=history, among=named)
        return scaled(found, floor=0.0 if is_all else min(found.values()))

    def _by_meaning(self, question: Question, depth: int, named: Ids | None, stage: Stage) -> Scores:
        db, space = self.visible.db, self.indexes.space
        if reading.lacks_vectors(db, self.visible.scope, space):
            message = "Some documents have no vectors yet, so only keywords find them. `openbook sync` embeds the rest."
            self.warnings.append(Problem(code="vectors_missing", message=message))
        index = self.indexes.vectors_to_search(db)
        if index is None or not index.position():
            return {}
        texts = to_embed(question)
        vector = np.array(list(texts.values()), np.float32) @ self.embedder.embed(list(texts), query=True)
        stage.input_tokens = sum(map(self.embedder.tokenizer.count, texts))
        stage.cost = self.embedder.cost(stage.input_tokens)
        similarity = Similarity(self.visible, space, self.settings.vectors_metric, vector / sum(texts.values()))
        found = similarity.nearest(index, depth, size=self._lexicon.size)
        if named is not None and len(found) == depth:
            found |= similarity.nearest(index, NAMED_DEPTH, size=self._lexicon.size, among=named)
        return found

    def _fused(self, question: Question, by_words: Scores, by_meaning: Scores, documents: DocumentEvidence) -> Scores:
        is_foreign = question.language != "en" or _is_other_script(question.text)
        trust = FOREIGN_MEANING if is_foreign and self.embedder.name.startswith(ENGLISH_EMBEDDER) else 1.0
        if self.settings.search_fusion == "rrf":
            return weighted_sum([(1.0, reciprocal_ranks(by_words)), (trust, reciprocal_ranks(by_meaning))])
        floor = min(by_meaning.values(), default=0.0)
        meaning = weighted_sum([(trust, scaled(by_meaning, floor=floor, tied_within=TIED_MEANING))])
        version_of = {chunk: self.visible.rows[chunk].version_id for chunk in (*by_words, *meaning)}
        best_meaning = {version_of[chunk]: score for chunk, score in reversed(ranked(meaning))}

        def of_chunks(by_version: Scores) -> Scores:
            return {chunk: by_version.get(version, 0.0) for chunk, version in version_of.items()}

        evidence = {
            "words": by_words,
            "meaning": meaning,
            "document words": of_chunks(documents.by_text),
            "document meaning": of_chunks(best_meaning),
            "name": of_chunks(documents.by_name),
            "anchors": anchored(question.text, self._lexicon),
        }
        leaders = leaders_of(_weighed(evidence), self._lexicon)
        evidence["phrases"] = in_phrases(question.terms, leaders, self._lexicon)
        # When no chunk has the question's words, it was asked in others, and the few that do match mislead.
        fit = max((question.coverage(set(words)) for words in leaders.values()), default=1.0)
        for kind in ("words", "document words", "phrases") if len(question.weights) <= SHORT_QUESTION else ():
            evidence[kind] = weighted_sum([(max(fit, LEAST_WORDS), evidence[kind])])
        return thinned(_weighed(evidence), leaders)

    def _may_fail(self, name: str, run: Callable[[Stage], Scores], *, needed: bool = False) -> Scores:
        """A stage that relies on a model or a service. Without it a search is worse, but still worth having."""
        with self.trace.stage(name) as stage:
            try:
                return self._noted(stage, run(stage))
            except OpenbookError as error:
                stage.error = error.code
                if needed and error.code != "vectors_unavailable":
                    raise
                message = f"{error.message} This search went without its {name} stage."
                self.warnings.append(Problem(code=error.code, message=message))
                return {}

    def _noted(self, stage: Stage, scores: Scores) -> Scores:
        rows = [(self.visible.rows[chunk], score) for chunk, score in ranked(scores)]
        stage.candidates = [Candidate(row.document, row.version, row.start, row.end, score) for row, score in rows]
        return scores


def _weighed(evidence: dict[str, Scores]) -> Scores:
    return weighted_sum([(WEIGHTS[kind], scores) for kind, scores in evidence.items()])


def _is_other_script(text: str) -> bool:
    """Whether most letters lie past the Latin alphabets, where an English model sees only unknown tokens."""
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(letter >= "\u0250" for letter in letters) > len(letters)
