"""A few hundred bits for each vector, from which its score can be guessed far faster than computed.

Each bit says on which side of a random plane a vector lies, and the share of bits in which two
vectors differ tells the angle between them (Charikar, STOC 2002). Embeddings crowd into a cone,
where most bits would agree, so angles are taken from the centre c of a block of rows:

    q . x  =  q . c  +  c . (x - c)  +  |q - c| |x - c| cos(angle)

Only the angle is a guess. A block is sketched once, when it is full, and with its own centre.
So nothing is trained, nothing is rebuilt as the book grows, and a change of subject does no harm.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from openbook._indexes.vectors.builtin.codes import Encoded
from openbook._models.cores import cores, on_all_cores, using_cores
from openbook._protocols import Vectors

BITS = 384
WORDS = BITS // 64
BLOCK_ROWS = 16_384  # Few enough to stay in the processor's cache, and to be sketched in a tenth of a second.
_ROWS_FOR_A_CENTRE = 1000  # The mean of a handful of vectors would give them away after they are deleted.
_MOST_THREADS = 4  # Each needs the interpreter's lock between numpy's calls, so more would mostly wait.
_COSINES = np.cos(np.pi * np.arange(BITS + 1) / BITS).astype(np.float32)


def block_type(dimensions: int) -> np.dtype[Any]:
    """The bits lie word by word, not row by row, because numpy is fastest on long runs."""
    return np.dtype(
        [
            ("words", "<u8", (WORDS, BLOCK_ROWS)),
            ("radii", "<f4", (BLOCK_ROWS,)),  # |x - c|
            ("known", "<f4", (BLOCK_ROWS,)),  # c . (x - c), and the metric's offset
            ("centre", "<f4", (dimensions,)),
        ],
        align=True,
    )


def random_planes(dimensions: int) -> Vectors:
    """Planes at right angles to each other, as far as the dimensions allow: they repeat each other least."""
    normals, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((max(dimensions, BITS), BITS)))
    return np.ascontiguousarray(normals[:dimensions], dtype=np.float32)


def sketch(rows: Encoded, planes: Vectors) -> NDArray[Any]:
    """One block. Rows that were already destroyed stay out of its centre."""
    vectors = rows.codes * rows.scales[:, None]
    present = np.count_nonzero(rows.scales)
    centre = vectors.sum(axis=0) / int(present) if present >= _ROWS_FOR_A_CENTRE else np.zeros_like(vectors[0])
    vectors -= centre
    block = np.zeros(1, block_type(len(centre)))
    block["words"] = _sides(vectors @ planes).T
    block["radii"] = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    block["known"] = vectors @ centre + rows.offsets
    block["centre"] = centre
    return block


class Guesser:
    def __init__(self, blocks: NDArray[Any], planes: Vectors) -> None:
        self._planes, self._centres = planes, blocks["centre"]
        self._words, self._radii, self._known = blocks["words"], blocks["radii"], blocks["known"]
        # einsum keeps these small products away from BLAS, whose threads would then spin beside the scan.
        self._centre_heights = np.einsum("bd,dp->bp", self._centres, planes)

    def guess(self, query: Vectors, out: Vectors) -> None:
        """Write a guess at each row's score to the start of `out`."""
        query_words = _sides(np.einsum("d,dp->p", query, self._planes) - self._centre_heights)
        # For each block and each number of differing bits: |q - c| cos(angle).
        projections = np.linalg.norm(query - self._centres, axis=1, keepdims=True) * _COSINES
        shared = np.einsum("bd,d->b", self._centres, query)

        def scan(numbers: range) -> None:
            differences, counts = np.empty((WORDS, BLOCK_ROWS), np.uint64), np.empty((WORDS, BLOCK_ROWS), np.uint8)
            for number in numbers:
                np.bitwise_xor(self._words[number], query_words[number, :, None], out=differences)
                np.bitwise_count(differences, out=counts)
                scores = out[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS]
                projections[number].take(counts.sum(axis=0, dtype=np.uint16), out=scores, mode="clip")
                scores *= self._radii[number]
                scores += self._known[number]
                scores += shared[number]

        blocks = range(len(self._words))
        with using_cores() as idle:
            if idle:
                threads = min(cores(), _MOST_THREADS)
                on_all_cores(scan, (blocks[first::threads] for first in range(threads)))
            else:
                scan(blocks)


def _sides(heights: Vectors) -> NDArray[np.uint64]:
    return np.packbits(heights > 0, axis=1).view("<u8")
