"""Models that never do the same work twice, since measuring asks each question many times over.

What is recalled would have taken time in real use. That time is added up, so that latencies stay true.
"""

import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from openbook._catalog import vectors
from openbook._catalog.store import Store
from openbook._models.embedders import Encoder
from openbook._protocols import Reranker, Vectors


class RememberingReranker:
    def __init__(self, reranker: Reranker) -> None:
        self.seconds_saved = 0.0
        self._reranker = reranker
        self._known: dict[str, tuple[float, float]] = {}  # The score, and the seconds that it took.

    def __getattr__(self, name: str) -> Any:
        """Search asks a reranker for its name, and treats the built-in one differently."""
        return getattr(self._reranker, name)

    def rerank(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        keys = [vectors.hash_of(f"{query}\0{text}") for text in texts]
        self.seconds_saved += sum(self._known[key][1] for key in keys if key in self._known)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}:
            started = time.perf_counter()
            scores = list(self._reranker.rerank(query, list(new.values())))
            if len(scores) != len(new):
                return []  # The searcher reports a wrong count.
            each = (time.perf_counter() - started) / len(new)
            self._known |= {key: (score, each) for key, score in zip(new, scores, strict=True)}
        return [self._known[key][0] for key in keys]


class RememberingEmbedder:
    """Questions are kept in memory. Passages are looked up in the `book`, and new ones are kept in `spare`."""

    def __init__(self, encoder: Encoder, book: Store, spare: Store | None = None) -> None:
        self.seconds_saved = 0.0
        self.tokens = 0
        self.encoder = Encoder(self, encoder.tokenizer, encoder.cost)
        self._real, self._book, self._spare = encoder, book, spare
        self._questions: dict[str, tuple[Vectors, float]] = {}
        self._lock = threading.Lock()  # A sync cuts and embeds in several threads, which may meet the same text.

    @property
    def name(self) -> str:
        return self._real.name

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        with self._lock:
            return self._embed_questions(texts) if query else self._embed_passages(texts)

    def _embed_questions(self, texts: Sequence[str]) -> Vectors:
        self.seconds_saved += sum(self._questions[text][1] for text in texts if text in self._questions)
        if new := [text for text in dict.fromkeys(texts) if text not in self._questions]:
            started = time.perf_counter()
            made = self._made(new, query=True)
            each = (time.perf_counter() - started) / len(new)
            self._questions |= {text: (vector, each) for text, vector in zip(new, made, strict=True)}
        return np.stack([self._questions[text][0] for text in texts])

    def _embed_passages(self, texts: Sequence[str]) -> Vectors:
        space, keys = vectors.space_of(self.name), [vectors.hash_of(text) for text in texts]
        known: dict[str, Vectors] = {}
        for store in filter(None, (self._book, self._spare)):
            with store.reading() as db:
                known |= vectors.by_hash(db, space, keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            made = dict(zip(new, self._made(list(new.values()), query=False), strict=True))
            known |= made
            if self._spare:
                with self._spare.writing() as db:
                    vectors.put(db, space, made)
        return np.stack([known[key] for key in keys])

    def _made(self, texts: Sequence[str], *, query: bool) -> Vectors:
        self.tokens += sum(map(self._real.tokenizer.count, texts))
        return self._real.embed(texts, query=query)
