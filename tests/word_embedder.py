"""A user's own embedder, for tests of what is embedded and when. It hashes words, so like texts get like vectors."""

import re
import zlib

import numpy as np


class WordEmbedder:
    def __init__(self, name="words", width=64):
        self.name, self.width = name, width
        self.embedded = []

    def embed(self, texts, *, query=False):
        if not query:
            self.embedded += texts
        vectors = np.full((len(texts), self.width), 0.01, np.float32)
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.lower()):
                vectors[row, zlib.crc32(f"{self.name} {word}".encode()) % self.width] += 1
        return vectors
