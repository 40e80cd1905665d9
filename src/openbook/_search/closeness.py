"""Evidence that BM25 can't see, because it takes a chunk for a bag of words: phrases, and where a word stands.

It is read from the text of the leading chunks. Asking the index for phrases would cost in proportion to the book.
"""

from collections.abc import Sequence
from itertools import pairwise

from openbook._catalog.reading import ChunkRow
from openbook._search.fusion import Scores
from openbook._search.lexicon import Lexicon


def in_phrases(words: Sequence[str], rows: Sequence[ChunkRow], texts: Sequence[str], lexicon: Lexicon) -> Scores:
    """How many neighbours in the question are neighbours in the chunk, against the chunk with most."""
    rarity = {word: lexicon.rarity(word) for word in set(words)}
    pairs = {pair: min(rarity[pair[0]], rarity[pair[1]]) for pair in pairwise(words)}
    found = {}
    for row, text in zip(rows, texts, strict=True):
        held = set(pairwise(lexicon.terms(row.lead + text)))
        found[row.id] = sum(weight for pair, weight in pairs.items() if pair in held)
    best = max(found.values(), default=0.0)
    return {chunk: score / best for chunk, score in found.items()} if best else {}


def in_headings(words: Sequence[str], rows: Sequence[ChunkRow], lexicon: Lexicon) -> Scores:
    """The share of the question that the headings above each chunk hold."""
    rarity = {word: lexicon.rarity(word) for word in words}
    whole = sum(rarity.values())
    shares = {}
    for section in {row.section for row in rows} if whole else ():
        held = set(lexicon.terms(section))
        shares[section] = sum(weight for word, weight in rarity.items() if word in held) / whole
    return {row.id: shares.get(row.section, 0.0) for row in rows}
