"""Find the question in a story.

People explain their situation before they ask: a city, an amount, what happened last week. The story says what the
question is about, but only the part that asks says what the documents must speak of.
"""

from collections.abc import Callable, Sequence

from openbook._document.sentences import prose_sentences
from openbook._question.kinds import OPENERS
from openbook._question.words import (
    AUXILIARIES,
    FIRST_PERSON,
    PREPOSITIONS,
    QUESTION_WORDS,
    find,
    keys_of,
    phrases,
    skipping,
)

TOLD_CHARACTERS = 240  # Of a story, what models read. Each token is paid for with every passage, and dilutes the rest.
SIGN_OFF_WORDS = 2  # "Hi all" and "Thanks, Sam" tell nothing.

_WONDERING = phrases("wondering, wonder, to know, tell me, let me know, my question, advise, not sure")


def sentences_of(text: str, language: str) -> list[str]:
    lines = (line for line in text.split("\n\n") if line.strip())
    return [line[start:end] for line in lines for start, end in prose_sentences(line, 0, len(line), language)]


def asking_part(text: str, language: str) -> str:
    """The sentence that asks, from the clause where it begins to. All of the text, if none stands out."""
    sentences = sentences_of(text, language)
    sentence = _asking_sentence(sentences)
    if sentence is None:
        return text
    clauses = sentence.split(", ")
    # "In 2024, what was the revenue?" asks about 2024, but "bought a mouse in Lisbon, do I ..." not about Lisbon.
    first = next((at for at, clause in enumerate(clauses) if _opens_a_question(clause)), None)
    if first is None:  # "My laptop broke, still under warranty?"
        first = -1 if not FIRST_PERSON.isdisjoint(keys_of(clauses[0])[:1]) and sentence.endswith("?") else 0
    is_setting = (keys := keys_of(clauses[0])) and (keys[0] in PREPOSITIONS or keys[0] == "according")
    return sentence if is_setting else ", ".join(clauses[first:])


def shortened(text: str, language: str, worth: Callable[[str], float]) -> str:
    """The sentence that asks, after as much of the story as fits, choosing the sentences of most `worth`."""
    sentences = sentences_of(text, language)
    asking = _asking_sentence(sentences)
    if asking is None or (len(text) <= TOLD_CHARACTERS and asking == sentences[-1]):
        return text
    told = [sentence for sentence in sentences if sentence != asking and len(sentence.split()) > SIGN_OFF_WORDS]
    kept: set[str] = set()
    for sentence in sorted(told, key=worth, reverse=True):
        if not kept or len(sentence) + len(asking) + sum(map(len, kept)) <= TOLD_CHARACTERS:
            kept.add(sentence)
    return " ".join([*(sentence for sentence in told if sentence in kept), asking])


def _asking_sentence(sentences: Sequence[str]) -> str | None:
    """The last that asks something of its own. "Can you help?" and "Any ideas?" only follow the real question."""

    def asks(sentence: str) -> tuple[bool, ...]:
        keys, opens = keys_of(sentence), any(map(_opens_a_question, sentence.split(", ")))
        is_marked = sentence.rstrip("\"')”").endswith(("?", "？"))
        is_question = is_marked or opens or bool(find(keys, _WONDERING))
        return is_question, is_question and not find(keys[:6], ("you help", "anyone help", "any", "are you")), is_marked

    best = max(reversed(sentences), key=asks, default=None)
    return best if best and asks(best)[0] else None


def _opens_a_question(clause: str) -> bool:
    """Its verb comes before its subject: "when can I", but not "when I got there"."""
    keys = keys_of(clause)
    first, second, *_ = [*keys[skipping(keys, OPENERS) :], "", ""]
    if first in QUESTION_WORDS:
        return second not in ("i", "we", "my", "our", "he", "she", "they", "it", "the") and first != "which"
    return first in AUXILIARIES
