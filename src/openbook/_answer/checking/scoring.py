"""Turn what is known about a claim into one score.

Doubt is counted in the entailment model's own unit, log odds. That model calls many faithful retellings "neutral",
so its word alone is seldom enough to reject: it takes words that the context lacks as well. The weights are round
numbers from the middle of a wide plateau on the practice parts of RAGTruth and WiCE.
"""

import math
from typing import NamedTuple

DOUBT_LIMIT = 8.5  # At this much doubt the score is 0.5.
SPREAD = 2.0  # So much less doubt makes it 0.73.
PER_NEW_WORD = 0.5
PER_NEW_SHARE = 7.0  # One new word is much of a short claim.
PER_NEW_NAME = 2.5
FOR_CONTRADICTION = 2.5
MOST_FROM_MODEL = 7.0  # Under the limit, since the model can't read tables, code or headings.
MOST_FOR_MODEL = 4.0  # However sure it is, a claim made mostly of new words is not believed.

# On a claim that is short, or close to its line, the model is reliable: past these probabilities it is believed.
CONTRADICTED = 0.95
SWAP_ENTAILED = 0.3
ADDITION_ENTAILED = 0.02

LEAST_SHARE = 0.7  # With no model: how much of a claim its evidence must hold. Set by hand, on no data.


class Features(NamedTuple):
    """Counts of a claim's distinct words that carry facts.

    New ones are nowhere in the context; held ones are in the lines that bear on the claim. A near copy is its
    line with a word or two swapped, and a plain addition has new words in a short claim or in a retold line.
    """

    words: int
    new_words: int
    new_names: int
    held: int
    near_copy: bool
    plain_addition: bool


def score_with_model(features: Features, entails: float, contradicts: float) -> float:
    contradicted = contradicts > CONTRADICTED
    if (
        (contradicted and not features.new_words)
        or (features.near_copy and entails < SWAP_ENTAILED)
        or (features.plain_addition and entails < ADDITION_ENTAILED)
    ):
        return entails
    odds = math.log((1 - entails + 1e-6) / (entails + 1e-6))
    doubt = (
        min(MOST_FROM_MODEL, max(-MOST_FOR_MODEL, odds))
        + PER_NEW_WORD * features.new_words
        + PER_NEW_SHARE * features.new_words / (features.words + 1)
        + PER_NEW_NAME * features.new_names
        + FOR_CONTRADICTION * contradicted
    )
    return (1 - math.tanh((doubt - DOUBT_LIMIT) / SPREAD / 2)) / 2


def score_by_words(features: Features) -> float:
    """For a language that the model doesn't know."""
    share = (features.held - features.new_names) / max(1, features.words)
    return max(0.0, 0.5 + 0.45 * (share - LEAST_SHARE) / (1 - LEAST_SHARE))
