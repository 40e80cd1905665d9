"""Evidence that BM25 can't see, because it takes a chunk for a bag of words: the question's phrases.

It is read from the text of the leading chunks. Asking the index for phrases would cost in proportion to the book.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from openbook._search.fusion import Scores
from openbook._search.lexicon import Lexicon


def in_phrases(words: Sequence[str], leaders: Mapping[int, Sequence[str]], lexicon: Lexicon) -> Scores:
    """How many neighbours in the question are neighbours in the chunk, against the chunk with most."""
    rarity = {word: lexicon.rarity(word) for word in set(words)}
    pairs = {pair: min(rarity[pair[0]], rarity[pair[1]]) for pair in pairwise(words)}
    found = {}
    for chunk, text in leaders.items():
        held = set(pairwise([*lexicon.terms(lexicon.visible.rows[chunk].lead), *text]))
        found[chunk] = sum(weight for pair, weight in pairs.items() if pair in held)
    best = max(found.values(), default=0.0)
    return {chunk: score / best for chunk, score in found.items()} if best else {}
