"""What to search for: the question, mended if need be, and as much of the conversation as it leans on.

"And for interns?" means nothing alone, and "When is the gym open?" needs nothing more. Wording tells them apart
only roughly, so the history never replaces the question: it chooses among the chunks that the question finds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from openbook._indexes.terms_index import Wanted
from openbook._text.keys import question_keys
from openbook._text.terms import terms
from openbook._types import Message

# How far a question leans on its history. These and the turns' weights were set on follow-ups from MTRAG.
POINTS_BACK, SHORT, STANDS_ALONE = 1.0, 0.6, 0.3
FEW_TERMS = 3
MANY_TERMS = 8  # In a longer question, "it" and "that" mostly point at its own words.
TURN_TERMS = 8  # A longer turn shares out the weight of this many terms.
TURN_CHARACTERS = 600  # An answer says what it is about early, and the rest would only cost time.

_POINTER = re.compile(
    r"\b(?:it(?!(?: is)? (?:possible|ok|okay|allowed|true|necessary|safe|legal)\b)|its|they|them|their|he|him|his|she|"
    r"her|this|that|these|those|ones?|same|else|other|also|too|more)\b|"
    r"^\W*(?:and|or|but|so|what about|how about|i mean|und|et|y|en|och|а|и)\b|呢\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    language: str
    terms: Sequence[str]
    asked_before: Sequence[str] = ()  # The last two questions, oldest first.
    last_answer: str = ""
    leaning: float = 0.0

    @property
    def standalone(self) -> str:
        """The question as a model should read it that sees no history."""
        return " ".join([*self.asked_before[-1:], self.text]) if self.leaning == POINTS_BACK else self.text

    def own_terms(self, field: str = "text") -> list[Wanted]:
        return [Wanted(field, term) for term in dict.fromkeys(self.terms)]

    def history_terms(self) -> list[Wanted]:
        weights: dict[str, float] = {}
        turns = [*zip(reversed(self.asked_before), (0.5, 0.25), strict=False), (self.last_answer, 0.5)]
        for turn, weight in turns:
            words = dict.fromkeys(terms(turn, self.language))
            for word in words:
                weights[word] = weights.get(word, 0.0) + self.leaning * weight * min(1.0, TURN_TERMS / len(words))
        return [Wanted("text", word, weight) for word, weight in weights.items()]

    def to_embed(self) -> dict[str, float]:
        """Texts whose vectors, so weighted, add up to the query's."""
        context = {self.last_answer: 0.5 * self.leaning} if self.last_answer else {}
        if self.asked_before:
            context[" ".join([*self.asked_before, self.text])] = 1.3 * self.leaning
        return context | {self.text: 1.0}


def read_query(text: str, history: Sequence[Message], language: str) -> Query:
    words = terms(text, language)
    asked = [turn["content"][:TURN_CHARACTERS] for turn in history if turn["role"] == "user"]
    answers = [turn["content"][:TURN_CHARACTERS] for turn in history if turn["role"] == "assistant"]
    return Query(
        text=text,
        language=language,
        terms=[*words, *question_keys(text)],
        asked_before=asked[-2:],
        last_answer="".join(answers[-1:]),
        leaning=_leaning(text, len(set(words))) if history else 0.0,
    )


def _leaning(text: str, distinct_terms: int) -> float:
    pointers = [word for word in _POINTER.findall(text) if word != "IT"]
    if not distinct_terms or (pointers and distinct_terms < MANY_TERMS):
        return POINTS_BACK
    return SHORT if distinct_terms < FEW_TERMS else STANDS_ALONE
