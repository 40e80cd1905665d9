"""Ids and vectors in the one form that every index expects."""

import numpy as np

from openbook._errors import OpenbookError
from openbook._protocols import Ids, Vectors


def prepared(vectors: Vectors, metric: str) -> Vectors:
    """Float32, and of unit length for cosine, which then ranks as the dot product does. Zero stays zero."""
    vectors = np.ascontiguousarray(vectors, dtype=np.float32)
    if not np.isfinite(vectors).all():
        raise OpenbookError("A vector holds NaN or infinity. Check the embedder.", code="bad_vectors")
    if metric != "cosine":
        return vectors
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)


def distinct_rows(ids: Ids, vectors: Vectors, metric: str) -> tuple[Ids, Vectors]:
    """The rows of an upsert, prepared and sorted by id. Of an id that is given twice, the last vector counts."""
    ids, vectors = np.asarray(ids, dtype=np.int64), prepared(vectors, metric)
    if vectors.ndim != 2 or len(vectors) != len(ids):
        raise OpenbookError(
            f"{len(ids)} ids came with vectors of shape {vectors.shape}. Give one vector for each id.",
            code="bad_vectors",
        )
    last = last_of_each(ids)
    return ids[last], vectors[last]


def last_of_each(ids: Ids) -> Ids:
    """Where each id occurs for the last time, in order of id."""
    _, from_the_end = np.unique(ids[::-1], return_index=True)
    return np.asarray(len(ids) - 1 - from_the_end, dtype=np.int64)


def check_width(given: int, held: int) -> None:
    if given != held:
        raise OpenbookError(
            f"The vector index holds vectors of {held} dimensions, and was given {given}. "
            "An embedder whose vectors change needs a new name.",
            code="bad_vectors",
        )


def best_first(ids: Ids, scores: Vectors, k: int) -> list[int]:
    """The k ids of highest score. The lower id wins a tie, so the order of writing never shows."""
    if k < len(ids):
        contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        ids, scores = ids[contenders], scores[contenders]
    best: list[int] = ids[np.lexsort((ids, -scores))[:k]].tolist()
    return best
