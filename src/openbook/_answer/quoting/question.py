"""What a question asks for: its form, how much each of its terms weighs, and whether it leans on an earlier turn."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from openbook._answer.shelf import Shelf
from openbook._text.terms import terms
from openbook._types import Message

# A reader that was trained on SQuAD knows only the first form, and takes the others for unanswerable.
Form = Literal["fact", "yes_no", "how_to", "several", "topic"]

RAREST = 6.0  # The rarity of a term in one chunk of 400. A typo must not outweigh the rest of the question.
COMMONEST = 1.0  # In a book of three chunks, a term that is in all three still counts.
UNKNOWN = 1.25  # A term that the book lacks weighs this many times the rarest one that it has.
FRAGMENT_TERMS = 2  # With more terms than this, a question that says "it" probably stands alone.

_OPENING = r"(?:^|[,.:;?] )\W*(?:(?:and|but|so|also|please) )?"
_QUESTION_WORD = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how)\b", re.I)
_YES_NO = re.compile(
    rf"{_OPENING}(?:is|are|am|was|were|do|does|did|can|could|may|must|should|shall|will|would|has|have)(?:n['’]t)? ",
    re.I,
)
_HOW_TO = re.compile(
    r"\bhow (?:to|(?:do|can|should|would|could|does) (?:I|we|you|one))\b|\b(?:steps|procedure|instructions)\b"
    r"|\bwhat (?:do|should|must) (?:I|we) do\b|\bwalk me\b"
    r"|\bwie (?:kann|\w+e) (?:ich|man)\b|^\W*(?:comment|cómo|come|como|hoe) |如何|怎么|怎样|手順|方法",
    re.I,
)
_SEVERAL = re.compile(
    r"\b(?i:what|which|who) are\b|^\W*(?i:list|name)\b|\b(?i:what|which) (?:\w+ )?[a-z]{2,}[^aeisu\W]e?s\b(?<!does)"
)
_QUOTATION = re.compile(r"\bwhat (?:does|do)\b.*\b(?:say|state|cover)\b|^\W*(?:explain|describe|tell me about)\b", re.I)
_ELLIPSIS = re.compile(
    r"^\W*(?:(?:ok|okay|thanks|and|but|so)\W+)*(?:(?:what|how) about|and|same for|what if|und|et|y|e|en|og|och|а)\s+"
    r"(?P<after>.+?)\W*$|^(?:那么?)?(?P<before>.{1,12}?)(?:呢|は)\W*$",
    re.I | re.S,
)
# Words of the request itself, which no answer repeats.
_ASKING = re.compile(
    r"^\W*(?:list|name|explain|describe|show|give)\b|\b(?:tell me|what time|says?|means?|gets?|need|want)\b"
    r"|(?<=\bI )(?:bring|find|take|make|use)\b|\b(?:policy|rules?)(?= (?:on|for|about)\b|\W*$)"
    r"|\bhow (?:long|often|far|soon|big|large|old)\b|\b(?:clause|section|article|paragraph)(?= \d)"
    # "How long" as a noun, at the end of a question: "six months' notice" is the notice period.
    r"|(?<=\w )(?:periods?|length|duration|require)(?=\W*$)"
    r"|\bwie (?:lange|oft|hoch|groß|weit|alt|heißt)\b|\bcombien de temps\b"
    r"|为什么|什么|多少|哪[个些里一年种]?|如何|怎么|怎样|[谁吗呢几何]|ですか|ますか",
    re.I,
)
_PAIR = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2}")
# Not the "it" of "Is it possible to park?", which points at nothing.
_PRONOUN = re.compile(r"\b(?:it(?!(?: \w+)? to \w)|its|they|them|their|that|this|those|these|he|she|his|her|him)\b")


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """`text` stands alone, and is what models are shown. `exact` is the part whose names and numbers still hold.

    `subject` is what an answer must speak of, "interns" in "And interns?", and `focus` holds its terms.
    """

    text: str
    exact: str
    form: Form
    weights: Mapping[str, float]
    subject: str = ""
    focus: frozenset[str] = frozenset()

    def coverage(self, present: frozenset[str]) -> float:
        """The share of the question's weight that these terms hold."""
        found = sum(weight for term, weight in self.weights.items() if term in present)
        return found / sum(self.weights.values()) if self.weights else 0.0


def understood(typed: str, *, history: Sequence[Message], shelf: Shelf, language: str) -> Question:
    opening = last_alone(history, language)
    if not opening or not leans(typed, language):
        return standalone(typed, shelf=shelf, language=language)
    text = f"{opening} {typed}"
    fragment = _fragment(typed)
    if re.fullmatch("the [a-z]+", fragment) and len(_sought(opening, language)) == 1:
        # After "What is the rent?", nothing of that question is left in "And the deposit?".
        return standalone(fragment, shelf=shelf, language=language)
    new = terms(_ASKING.sub(" ", fragment or typed), language)
    # The earlier turn's terms count half: the follow-up may well replace one of them.
    weights = {term: weight / 2 for term, weight in _weights(_sought(opening, language), shelf).items()}
    form = _form(typed, language)
    names_its_own = fragment or re.search(r"\d| [A-Z]\w", typed)
    return Question(
        text=text,
        exact=typed if names_its_own else text,
        form="topic" if fragment or form == "fact" else form,
        weights=weights | _weights(new, shelf),
        subject=fragment
        or " ".join(word for word in re.findall(r"\w+", typed) if set(terms(word, language)) & set(new)),
        focus=frozenset(new),
    )


def last_alone(history: Sequence[Message], language: str) -> str:
    """In a run of follow-ups, the subject is in the last turn that stood alone."""
    earlier = [turn["content"] for turn in history if turn["role"] == "user"]
    return next((turn for turn in reversed(earlier) if not leans(turn, language)), earlier[0] if earlier else "")


def standalone(text: str, *, shelf: Shelf, language: str) -> Question:
    return Question(text=text, exact=text, form=_form(text, language), weights=_weights(_sought(text, language), shelf))


def _weights(asked: Sequence[str], shelf: Shelf) -> dict[str, float]:
    distinct = list(dict.fromkeys(asked))
    rarities = dict(zip(distinct, shelf.rarity(distinct), strict=True))
    unknown = UNKNOWN * max((rarity for rarity in rarities.values() if rarity < math.inf), default=RAREST)
    return {
        term: min(max(min(rarity, unknown), COMMONEST), RAREST)
        for term, rarity in rarities.items()
        # Most pairs of Chinese characters straddle two words, so it means nothing that the book lacks one.
        if rarity < math.inf or not _PAIR.fullmatch(term)
    }


def _sought(text: str, language: str) -> list[str]:
    """The terms that an answer should hold."""
    return terms(_ASKING.sub(" ", text), language) or terms(text, language)


def _form(text: str, language: str) -> Form:
    if _HOW_TO.search(text):
        return "how_to"
    if language != "en":
        return "fact"
    if _YES_NO.match(text) or (_YES_NO.search(text) and not _QUESTION_WORD.search(text)):
        return "yes_no"
    if _SEVERAL.search(text):
        return "several"
    return "fact" if _QUESTION_WORD.search(text) and not _QUOTATION.search(text) else "topic"


def leans(text: str, language: str) -> bool:
    return bool(_fragment(text) or (_PRONOUN.search(text) and len(set(terms(text, language))) <= FRAGMENT_TERMS))


def _fragment(text: str) -> str:
    """The new part of an elliptical question. "And when is the gym open?" is whole, and has none."""
    found = _ELLIPSIS.match(text)
    rest = (found["after"] or found["before"]) if found else ""
    return "" if _QUESTION_WORD.match(rest) or _YES_NO.match(rest) else rest
