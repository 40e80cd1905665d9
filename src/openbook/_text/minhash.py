"""Find near-duplicates without comparing every pair (Broder's MinHash, banded as in Mining of Massive Datasets, ch. 3).

A text is the set of its pairs of neighbouring words. Numbers and months are left out first, since those are what
editions change: two short notices that differ in a date and a figure then have the very same set.
"""

from __future__ import annotations

import hashlib
import string
import zlib
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING

from openbook._text.calendar import MONTHS

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Texts whose sets overlap by a share s have a key in common with probability 1 - (1 - s**ROWS)**BANDS:
# 0.99 at 0.7, 0.95 at 0.6, 0.80 at 0.5, and 0.0001 at the 0.02 of unrelated prose.
BANDS = 12
ROWS = 3
SIGNED_CHARACTERS = 4000  # The opening page or two are enough to propose a pair, and the cost stays flat.

_NOT_WORDS = (string.punctuation + string.digits).encode()
_TO_SPACES = bytes.maketrans(_NOT_WORDS, b" " * len(_NOT_WORDS))
_MONTHS = frozenset(name.encode() for name in MONTHS)
_UNSPACED_WORD_BYTES = 24  # A longer "word", on average, means a script that is written without spaces.


def signature(text: str) -> tuple[int, ...]:
    """Keys below 2**63, the same in every process. Near-duplicates very likely share one. No words give none."""
    pairs = _word_pairs(text[:SIGNED_CHARACTERS])
    if not len(pairs):
        return ()
    multipliers, mixers = _constants()
    return tuple((mixers.dot((multipliers * pairs).min(axis=1)) >> 1).tolist())


def resemblance(first: str, second: str) -> float:
    """The share of their word pairs that two texts have in common, from 0 to 1."""
    these, those = set(_word_pairs(first).tolist()), set(_word_pairs(second).tolist())
    return len(these & those) / max(len(these | those), 1)


def _word_pairs(text: str) -> NDArray[np.uint64]:
    import numpy as np

    encoded = text.lower().encode(errors="replace").translate(_TO_SPACES)
    words = encoded.split()
    if words and len(encoded) > _UNSPACED_WORD_BYTES * len(words) and not encoded.isascii():
        hashes = np.frombuffer(b"".join(words).decode().encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    else:
        hashes = np.fromiter(map(zlib.crc32, filterfalse(_MONTHS.__contains__, words)), dtype=np.uint64)
    pairs: NDArray[np.uint64] = hashes if len(hashes) < 2 else hashes[:-1] << np.uint64(32) | hashes[1:]
    return pairs


@cache
def _constants() -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Odd multipliers, each a different shuffle of 64-bit numbers. Stored keys depend on them: never change them."""
    import numpy as np

    stream = hashlib.shake_128(b"openbook minhash").digest(2 * 8 * BANDS * ROWS)
    multipliers, mixers = (np.frombuffer(stream, dtype="<u8") | np.uint64(1)).reshape(2, -1)
    in_band = np.eye(BANDS, dtype=np.uint64).repeat(ROWS, axis=1)
    return multipliers[:, None], in_band * mixers  # A product with the latter sums each band's mixed rows.
