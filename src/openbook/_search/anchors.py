"""Evidence from a date or a clause number that the question gives.

To an embedder and a reranker, 8 March is much like 18 March, and a chunk that mentions clause 2.1 is a better match
than the clause itself. So the chunks that hold the very key get evidence of their own.
"""

from collections import Counter

from openbook._indexes.terms_index import Wanted
from openbook._search.fusion import Scores
from openbook._search.lexicon import Lexicon
from openbook._text.keys import question_keys, without_keys

MOST_ANCHORED = 30  # Chunks for each key.
FEW_CHUNKS = 3  # A date in more of one document's chunks, such as a report's year end, picks out none of them.
FEW_TERMS = 3  # With more besides, the key may be the asker's own detail, and the words can find the place.
WITHOUT_YEAR = 0.5  # What the same day counts for in another year, or in none.


def anchored(question: str, lexicon: Lexicon) -> Scores:
    """From 0 to 1 for each chunk in scope that holds one of the question's keys."""
    keys = question_keys(question)
    if not keys:
        return {}
    others = [Wanted("text", term) for term in dict.fromkeys(lexicon.terms(without_keys(question)))]
    strength = FEW_TERMS / max(FEW_TERMS, len(others))
    has_year = any(key.startswith("@") and not key.startswith("@-") for key in keys)
    scores: dict[int, float] = {}
    for key in keys:
        found = lexicon.best([Wanted("text", key)], MOST_ANCHORED, helping=others)
        version_of = {chunk: lexicon.visible.rows[chunk].version_id for chunk, _ in found}
        counts = Counter(version_of.values())
        weight = strength * (WITHOUT_YEAR if has_year and key.startswith("@-") else 1.0)
        for chunk, version in version_of.items():
            scores[chunk] = max(scores.get(chunk, 0.0), weight * min(1.0, FEW_CHUNKS / counts[version]))
    return scores
