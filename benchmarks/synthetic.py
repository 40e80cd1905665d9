"""An embedder for books too large to embed here. It hands out the vectors that vector_index.py has grown."""

import re
from functools import partial

import numpy as np

_ROW = re.compile(r"\brow(\d+)")


def _shared(one, other):
    return len(set(one.split()) & set(other.split()))


class Synthetic:
    """A chunk that says "row17" gets the 17th stored vector. A question gets its real embedding."""

    name = "synthetic"

    def __init__(self, work, questions=()):
        self._file = work / "vectors.npy"
        self._asked = dict(zip(questions, np.load(work / "real.npz")["queries"], strict=False))

    def embed(self, texts, *, query=False):
        if query:
            # Spelling help may have changed a word or two.
            known = (text if text in self._asked else max(self._asked, key=partial(_shared, text)) for text in texts)
            return [self._asked[text] for text in known]
        stored = np.load(self._file, mmap_mode="r")
        # The rare first half of a text that was cut in two names no row, and is put far from every question.
        return [stored[int(row[1])] if (row := _ROW.search(text)) else -stored[:100].mean(axis=0) for text in texts]
