"""Turn what is known about a claim into one score.

Doubt is counted in the entailment model's own unit, log odds. That model calls most faithful retellings "neutral",
so its word alone is not enough to reject: it takes words that the context lacks as well. The weights were set by
hand, and the threshold on the practice halves of RAGTruth and WiCE, where anything from 6.5 to 7.5 does about as well.
"""

import math
from typing import NamedTuple

DOUBT_LIMIT = 7.0  # At this much doubt the score is 0.5.
PER_NEW_WORD = 0.6
PER_NEW_SHARE = 4.0  # One new word is much of a short claim.
PER_NEW_NAME = 2.5
MOST_FROM_MODEL = 6.5  # Under the limit, since the model can't read tables, code or headings.
MOST_FOR_MODEL = 4.0  # However sure it is, a claim that is mostly new words is not believed.
CONTRADICTED = 0.95
NEAR_COPY_ENTAILED = 0.3  # On a sentence with one word swapped the model is reliable, so it is simply believed.
LEAST_SHARE = 0.7  # With no model: how much of a claim its evidence must hold.
SPREAD = 2.0  # Of doubt, for the score to go from 0.5 to 0.73.


class Signs(NamedTuple):
    """Counts of a claim's distinct words that carry facts. New ones are nowhere in the context."""

    words: int
    new_words: int
    new_names: int
    held: int
    near_copy: bool


def score_with_model(signs: Signs, entails: float, contradicts: float) -> float:
    if contradicts > CONTRADICTED or (signs.near_copy and entails < NEAR_COPY_ENTAILED):
        return entails
    odds = math.log((1 - entails + 1e-6) / (entails + 1e-6))
    doubt = (
        min(MOST_FROM_MODEL, max(-MOST_FOR_MODEL, odds))
        + PER_NEW_WORD * signs.new_words
        + PER_NEW_SHARE * signs.new_words / (signs.words + 1)
        + PER_NEW_NAME * signs.new_names
    )
    return (1 - math.tanh((doubt - DOUBT_LIMIT) / SPREAD / 2)) / 2


def score_by_words(signs: Signs) -> float:
    """For a language that the model doesn't know."""
    share = (signs.held - signs.new_names) / max(1, signs.words)
    return max(0.0, 0.5 + 0.45 * (share - LEAST_SHARE) / (1 - LEAST_SHARE))
