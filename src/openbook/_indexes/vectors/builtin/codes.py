"""Vectors as one byte a dimension: a quarter of the memory, and a scan three times as fast.

A vector is its code times its own scale, so long and short vectors are equally precise. All three
metrics become `query . vector + offset`: cosine has unit vectors, and the nearest by Euclidean
distance is the highest when the offset is minus half the squared length.
"""

from typing import NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from openbook._protocols import Vectors


class Encoded(NamedTuple):
    codes: NDArray[np.int8]
    scales: Vectors
    offsets: Vectors

    def pick(self, rows: slice | NDArray[np.int64]) -> "Encoded":
        if isinstance(rows, slice):
            return Encoded(self.codes[rows], self.scales[rows], self.offsets[rows])
        return Encoded(self.codes.take(rows, axis=0), self.scales.take(rows), self.offsets.take(rows))

    def scores(self, query: "Encoded") -> Vectors:
        products = np.asarray(numkong.dot(self.codes, query.codes[0]), dtype=np.float32).reshape(-1)
        return np.asarray(products * self.scales * query.scales[0] + self.offsets)


def encode(vectors: Vectors, metric: str) -> Encoded:
    peaks = np.abs(vectors).max(axis=1)
    scales = peaks / np.float32(127)
    rounded = np.rint(vectors / np.where(scales > 0, scales, 1)[:, None])
    # Lengths are those of the rounded vectors, so that rounding moves a vector but never favours it.
    squares = np.einsum("ij,ij->i", rounded, rounded)
    if metric == "cosine":
        scales = 1 / np.sqrt(np.maximum(squares, 1))
    offsets = -squares * scales**2 / 2 if metric == "euclidean" else np.zeros_like(scales)
    return Encoded(rounded.astype(np.int8), scales, offsets)
