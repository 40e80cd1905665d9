"""Vectors to store, and the right answers to compare with."""

import numpy as np
import pytest

METRICS = ("cosine", "dot", "euclidean")


def only(*labels):
    """Run a test on these places alone."""
    return pytest.mark.parametrize("place", labels, indirect=True)


def ids_of(*numbers):
    return np.array(numbers, dtype=np.int64)


def sample(count, dimensions=16, seed=0):
    """Ids from 1, and vectors of many lengths, so that the three metrics disagree."""
    random = np.random.default_rng(seed)
    vectors = random.standard_normal((count, dimensions)) * random.uniform(0.5, 2, (count, 1))
    return np.arange(1, count + 1), vectors.astype(np.float32)


def true_nearest(ids, vectors, query, metric, k):
    scores = -np.linalg.norm(vectors - query, axis=1) if metric == "euclidean" else vectors @ query
    if metric == "cosine":
        scores = scores / np.linalg.norm(vectors, axis=1)
    return ids[np.argsort(-scores)[:k]].tolist()


def filled(index, ids, vectors, position=1):
    index.upsert(ids, vectors)
    index.commit(position)
    return index
