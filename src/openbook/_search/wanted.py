"""A question as the indexes take it: weighted terms, and weighted texts to embed.

The history never replaces the question. It chooses among the chunks that the question finds.
"""

from openbook._indexes.terms_index import Wanted
from openbook._question.question import Question
from openbook._text.terms import terms

TURN_TERMS = 8  # A longer turn shares out the weight of this many terms.


def own_terms(question: Question) -> list[Wanted]:
    return [Wanted("text", term) for term in dict.fromkeys(question.terms)]


def helping_terms(question: Question, language: str) -> list[Wanted]:
    weights: dict[str, float] = {}
    for turn in question.helping_words:
        words = dict.fromkeys(terms(turn.text, language))
        for word in words:
            weights[word] = weights.get(word, 0.0) + turn.weight * min(1.0, TURN_TERMS / len(words))
    return [Wanted("text", word, weight) for word, weight in weights.items()]


def to_embed(question: Question) -> dict[str, float]:
    """Texts whose vectors, so weighted, add up to the question's."""
    return {turn.text: turn.weight for turn in question.helping_meaning} | {question.text: 1.0}
