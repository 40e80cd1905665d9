"""An embedder for books too large to embed here. It hands out the vectors that vector_index.py has grown."""

import re

import numpy as np

_ROW = re.compile(r"row(\d+)")


class Synthetic:
    """A chunk that says "row17" gets the 17th stored vector. A question gets its real embedding."""

    name = "synthetic"

    def __init__(self, work, questions=()):
        self._file = work / "vectors.npy"
        self._asked = dict(zip(questions, np.load(work / "real.npz")["queries"], strict=False))

    def embed(self, texts, *, query=False):
        if query:
            return [self._asked[text] for text in texts]
        return np.load(self._file, mmap_mode="r")[[int(_ROW.findall(text)[-1]) for text in texts]]
