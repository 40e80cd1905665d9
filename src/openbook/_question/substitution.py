"""Put the new part of a follow-up into the question before it, in the place of its like."""

from collections.abc import Sequence
from itertools import pairwise

from openbook._question.kinds import words_between
from openbook._question.question import Mention
from openbook._question.words import (
    DETERMINERS,
    PREPOSITIONS,
    Word,
    content_words,
    keys_of,
    skipping,
    sought_terms,
    words_of,
)
from openbook._text.terms import terms


def with_mentions(question: str, olds: Sequence[Mention], fragment: str, new: Sequence[Mention], language: str) -> str:
    """Each name, label or date of the fragment in the place of its like. Empty if one has no like."""
    swaps = {old: one.text for one in new if (old := _counterpart(one, olds))}
    if len(swaps) == 1 and len(words := content_words(fragment, language)) <= 3 and new[0].kind == "name":
        swaps = dict.fromkeys(swaps, words_between(fragment, words))  # A name may have several words.
    elif len(swaps) < len(new):
        return ""
    for old, text in sorted(swaps.items(), key=lambda swap: -swap[0].start):
        question = question[: old.start] + text + question[old.end :]
    return question if swaps and set(sought_terms(fragment, language)) <= set(terms(question, language)) else ""


def with_value(question: str, fragment: str) -> str:
    """A bare number or letter in the place of the last: "And for a 2?" after SEV-1, or "And C?" after grade A."""
    value = words_of(fragment)[-1].text
    if not all(key in PREPOSITIONS | DETERMINERS for key in keys_of(fragment)[:-1]):
        return ""
    for word in reversed(words_of(question)):
        if value.isdecimal() and word.text[-1].isdecimal():
            return question[: word.start] + word.text.rstrip("0123456789") + value + question[word.end :]
        if len(value) == len(word.text) == 1 and value.isalpha() and word.text.isupper() and word.text != "I":
            return question[: word.start] + value.upper() + question[word.end :]
    return ""


def with_phrase(question: str, fragment: str, last_focus: str, language: str) -> str:
    """Put the fragment where the like of it stood, or else at the end."""
    words, new = words_of(question), words_of(fragment)
    bare = words_between(fragment, new[skipping([word.key for word in new], PREPOSITIONS) :])
    if old := _phrase_after(words, new[0].key, language) or _people(words, new):
        return question[: old[0].start] + bare + question[old[-1].end :]
    if last_focus and last_focus in question and (keys_of(last_focus)[0] in PREPOSITIONS) == (bare != fragment):
        return question.replace(last_focus, fragment, 1)
    joint = "" if new[0].key in PREPOSITIONS or language != "en" else "for "
    return f"{question.rstrip('?？. ')} {joint}{fragment}?"


def _phrase_after(words: Sequence[Word], preposition: str, language: str) -> Sequence[Word]:
    """The noun phrase after this preposition."""
    places = [at for at, word in enumerate(words) if word.key == preposition and preposition in PREPOSITIONS - {"to"}]
    rest = words[places[-1] + 1 :] if places else []
    first = skipping([word.key for word in rest], DETERMINERS)
    length = next((at for at in range(first, len(rest)) if not terms(rest[at].text, language)), len(rest))
    return rest[:length] if length > first else []


def _people(words: Sequence[Word], fragment: Sequence[Word]) -> Sequence[Word]:
    """The "employees" of "How much do employees get?", if the fragment is a plural too."""
    if not fragment[-1].key.endswith("s"):
        return []
    subjects = (after for word, after in pairwise(words) if word.key in ("do", "can", "are"))
    return [word for word in subjects if word.key.endswith("s") or word.key in ("i", "we", "staff")][:1]


def _counterpart(new: Mention, olds: Sequence[Mention]) -> Mention | None:
    """The mention that a new one replaces: of its kind, and if possible after the same word."""
    alike = [old for old in olds if same_kind(old, new)]
    return max(reversed(alike), key=lambda old: old.after[-1:] == new.after[-1:], default=None)


def same_kind(one: Mention, other: Mention) -> bool:
    return one.kind == other.kind and (one.kind != "label" or one.after[-1] == other.after[-1])
