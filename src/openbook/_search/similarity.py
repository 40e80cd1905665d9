"""Vector search. The index proposes chunks and the stored vectors score them, so every index ranks alike."""

from __future__ import annotations

import numpy as np

from openbook._catalog import vectors
from openbook._errors import OpenbookError
from openbook._protocols import Ids, VectorIndex, Vectors
from openbook._search.visible import Scored, Visible


class Similarity:
    """How near chunks are to one question."""

    def __init__(self, visible: Visible, space: str, metric: str, question: Vectors) -> None:
        self._visible, self._space, self._metric, self._question = visible, space, metric, question

    def nearest(self, index: VectorIndex, k: int, *, size: int, among: Ids | None = None) -> dict[int, float]:
        """Higher is nearer. `among` narrows the search to ids that are known to be in scope."""

        def find(count: int, allowed: Ids | None) -> Scored:
            if allowed is None:  # A large index is approximate, but a narrow scope can afford to be exact.
                allowed = self._visible.few_chunks()
            near = index.search(self._question, count, allowed if among is None else among)
            return [(int(chunk), 0.0) for chunk in near]

        found = self._visible.best_chunks(find, k, size=size)
        stored = vectors.by_chunk(self._visible.db, self._space, (chunk for chunk, _ in found))
        return dict(zip(stored, self._measure(list(stored.values())).tolist(), strict=True)) if stored else {}

    def _measure(self, stored: list[Vectors]) -> Vectors:
        if {len(vector) for vector in stored} != {len(self._question)}:
            raise OpenbookError(
                "The embedder now gives vectors of another width than those in the book. "
                "Give the new model a new name, and run `openbook sync`.",
                code="bad_vectors",
            )
        matrix = np.stack(stored)
        if self._metric == "euclidean":
            return np.asarray(-np.linalg.norm(matrix - self._question, axis=1), np.float32)
        products: Vectors = (matrix * self._question).sum(axis=1)  # Unlike @, it rounds alike in any batch.
        if self._metric == "cosine":
            products /= np.maximum(np.linalg.norm(matrix, axis=1) * np.linalg.norm(self._question), 1e-30)
        return products
