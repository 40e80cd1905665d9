"""Keep a paragraph that many documents repeat, such as a disclaimer, from filling the first page.

Chunks are repeats when they have the same search terms in the same order, so case, punctuation and markup may
differ. Chunks that differ in one number are not: that number may be the answer.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from openbook._catalog import reading
from openbook._search.fusion import Scores, ranked
from openbook._search.lexicon import Lexicon

READ_CLOSELY = 30  # Leaders whose text is read at a time.
DISTINCT = 10  # A first page. Reading goes on until this many different texts are seen.
KEPT = 2  # A second place shows that the text stands in more than one document.
MARKED_DOWN = 0.2  # What a further repeat keeps of its score. It is still returned.


def leaders_of(scores: Scores, lexicon: Lexicon) -> dict[int, tuple[str, ...]]:
    """The search terms of each leading chunk's text."""
    rows = [lexicon.visible.rows[chunk] for chunk, _ in ranked(scores)]
    leaders: dict[int, tuple[str, ...]] = {}
    while len(leaders) < len(rows) and len(set(leaders.values())) < DISTINCT:
        batch = rows[len(leaders) :][:READ_CLOSELY]
        for row, text in zip(batch, reading.texts_of(lexicon.visible.db, batch), strict=True):
            leaders[row.id] = tuple(lexicon.terms(text))
    return leaders


def thinned(scores: Scores, leaders: Mapping[int, Sequence[str]]) -> Scores:
    seen: Counter[Sequence[str]] = Counter()
    result = dict(scores)
    for chunk, _ in ranked({chunk: scores[chunk] for chunk in leaders}):
        seen[leaders[chunk]] += 1
        if seen[leaders[chunk]] > KEPT:
            result[chunk] *= MARKED_DOWN
    return result
