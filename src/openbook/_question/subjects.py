"""Whether a turn has a subject of its own.

Wording can't tell "And the deposit?" from "And the gym?", so the book is asked whether it speaks of both together.
"""

from itertools import pairwise

from openbook._question.question import Vocabulary
from openbook._question.words import (
    Word,
    content_words,
    find,
    keys_of,
    phrases,
    sought_terms,
    word_set,
    words_of,
)
from openbook._text.terms import terms
from openbook._text.wordlist import per_million

FEW_WORDS = 3  # A longer fragment is a subject in any case.
GENERIC = 40.0  # Uses in a million words. "Ask" and "ahead" are above it, "gym" and "payday" below.
CHUNKS_READ = 5  # To see whether the book speaks of two things together.

_BEFORE_VERBS = word_set("i we you to who how")
_OF_PEOPLE = phrases("get, receive, earn, accrue, may, must, can, should, who, work, have, are entitled, are eligible")
_OF_TIME = word_set("minutes hours days weeks months years back ahead advance long usually up")


def has_own_subject(turn: str, book: Vocabulary) -> bool:
    """As "When is the gym open?" has. "How long do I have to ask?" has no noun, and a verb that fits any subject."""
    before = {word: other.key for other, word in pairwise(words_of(turn))}
    return book.language != "en" or any(
        _is_specific(word, book) or not (before.get(word) in _BEFORE_VERBS or word.key in _OF_TIME)
        for word in content_words(turn, book.language)
    )


def _is_specific(word: Word, book: Vocabulary) -> bool:
    return book.language == "en" and (per_million(word.key) < GENERIC or is_a_heading(word.text, book))


def is_a_heading(words: str, book: Vocabulary) -> bool:
    own = sought_terms(words, book.language)
    headings = (set(terms(name, book.language)) for name in book.headings(own, CHUNKS_READ))
    return any(set(own) <= heading and len(heading) <= len(own) + 1 for heading in headings)


def is_written_as_a_name(word: str, book: Vocabulary) -> bool:
    """Whether the book gives it a capital wherever it stands."""
    written = {
        other.text
        for passage in book.passages(terms(word, book.language)[:1], CHUNKS_READ)
        for before, other in pairwise(words_of(passage))
        if other.key == word.casefold() and before.text.islower() and passage[before.end : other.start] == " "
    }
    return bool(written) and not any(map(str.islower, written))


def is_new_subject(fragment: str, earlier_question: str, book: Vocabulary) -> bool:
    """A gym is one. "Interns" are not, if the book speaks of them as people: the last question is asked for them."""
    if not fragment.isascii() or book.language != "en":
        return False
    if len(content_words(fragment, "en")) <= FEW_WORDS and shares_a_passage(fragment, earlier_question, book):
        return False
    keys = keys_of(fragment)
    if keys[0] in ("the", "my", "our") or len(keys) > 2 or not keys[-1].endswith("s") or is_a_heading(fragment, book):
        return True
    passages = [keys_of(passage) for passage in book.passages(terms(keys[-1]), CHUNKS_READ)]
    as_people = [f"for {keys[-1]}", *(f"{keys[-1]} {verb}" for verb in _OF_PEOPLE)]
    return bool(passages) and not any(find(passage, as_people) for passage in passages)


def shares_a_passage(turn: str, earlier_question: str, book: Vocabulary) -> bool:
    """Whether some chunk holds both the rarest word of this turn and most of what was asked before."""

    def rarities(text: str) -> dict[str, float]:
        found = {term: book.rarity(term) for term in sought_terms(text, book.language)}
        return {term: rarity for term, rarity in found.items() if rarity < float("inf")}

    own, earlier = rarities(turn), rarities(earlier_question)
    if not own or not earlier or own.keys() & earlier.keys():
        return bool(own) and bool(earlier)
    passages = book.passages([max(own, key=own.__getitem__)], CHUNKS_READ, helping=list(earlier))
    shared = (earlier.keys() & terms(passage, book.language) for passage in passages)
    return any(sum(earlier[term] for term in both) >= sum(earlier.values()) / 2 for both in shared)
