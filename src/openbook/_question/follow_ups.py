"""Read a turn of a conversation together with the turns before it.

Each turn is folded into a `Thread`, so a chain keeps every step: "Hotel cap for grade A in Oslo?", "And grade C?" and
"And in Berlin?" come to "Hotel cap for grade C in Berlin?". A turn that changes the subject starts a new thread.
Wording can't tell "And the deposit?" from "And the gym?", so the book is asked whether it speaks of both together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from openbook._question.kinds import OPENERS, words_between
from openbook._question.mentions import is_hasty_name, mentions_in
from openbook._question.question import Mention, NamedDocument, Vocabulary
from openbook._question.words import (
    AUXILIARIES,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
    Word,
    content_words,
    find,
    keys_of,
    phrases,
    skipping,
    sought_terms,
    without_phrase,
    word_set,
    words_of,
)
from openbook._text.terms import terms
from openbook._text.wordlist import per_million

# How much the history counts in search. These were set on follow-ups from MTRAG.
LEANS, MAY_LEAN, STANDS_ALONE = 1.0, 0.6, 0.3
FEW_TERMS = 3
GENERIC = 40.0  # Uses in a million words. "Ask" and "ahead" are above it, "gym" and "payday" below.
MANY_TERMS = 8  # In a longer question, "it" and "that" mostly point at its own words.
SUBJECT_WORDS = 10
CHUNKS_READ = 5  # To see whether the book speaks of two things together.

_ELLIPSES = phrases("what about, how about, same for, what of, and, und, et, y, e, en, og, och, а, и")
_CONTINUING = phrases("and if, and then, but if, what if, i mean, or")
_PRONOUNS = word_set(
    "it its they theyd theyll theyre them their he him his she her this that these those one ones same else there"
)
_EMPTY_IT = word_set("possible ok okay allowed true necessary safe legal fine")  # As in "Is it possible to park?".
_BEFORE_VERBS = word_set("i we you to who how")
_OF_PEOPLE = phrases("get, receive, earn, accrue, may, must, can, should, who, work, have, are entitled, are eligible")
_NOW = word_set("now today currently nowadays")
_OF_TIME = word_set("minutes hours days weeks months years back ahead advance long usually up")
_UNSPACED_ENDINGS = ("呢", "は")


@dataclass(frozen=True, kw_only=True, slots=True)
class Thread:
    """What a conversation is asking, after some turn."""

    question: str  # The last whole question, with the parts that later turns have replaced.
    subject: tuple[str, ...] = ()  # The words that it takes from the questions before it.
    focus: str = ""
    leaning: float = 0.0
    mentions: tuple[Mention, ...] = ()  # Those of earlier questions that still hold.
    named: tuple[NamedDocument, ...] = ()

    @property
    def standalone(self) -> str:
        return self.with_subject(self.question)

    def with_subject(self, text: str) -> str:
        return f"{' '.join(self.subject)}: {text}" if self.subject else text


def followed(thread: Thread | None, turn: str, book: Vocabulary) -> Thread:
    """The thread after one more turn."""
    if thread is None:
        return Thread(question=turn)
    if words_of(fragment := _fragment(turn)):
        return _with_fragment(thread, fragment, book)
    language = book.language
    own = set(sought_terms(turn, language))
    if not own or (len(own) < MANY_TERMS and _points_back(turn, book)):
        return _carried_into(turn, thread, language, LEANS)
    if not _has_own_subject(turn, book):
        return _carried_into(turn, thread, language, MAY_LEAN)
    is_a_topic = any(_is_a_heading(word.text, book) for word in content_words(turn, language)[:MANY_TERMS])
    if is_a_topic and len(own) < MANY_TERMS and not _shares_a_passage(turn, thread, book):
        return Thread(question=turn)
    return Thread(question=turn, leaning=MAY_LEAN if len(own) < FEW_TERMS else STANDS_ALONE)


def _fragment(turn: str) -> str:
    """The new part of an elliptical question. "And when is the gym open?" is whole, and has none."""
    bare = turn.strip().rstrip("?？。 ")
    if bare.endswith(_UNSPACED_ENDINGS) and len(bare) < 16:
        return bare[:-1].removeprefix("那么").removeprefix("那")
    words = words_of(turn)
    keys = [word.key for word in words]
    opened = skipping(keys, OPENERS)
    for start in reversed(range(opened + 1)):
        if (found := find(keys[start:], _ELLIPSES)) and found.start == 0:
            rest = words[start + found.stop :]
            break
    else:  # "In Berlin?"
        rest = words[opened:] if keys[opened:] and keys[opened] in PREPOSITIONS and len(keys) <= 4 else []
    is_whole = bool(rest) and rest[0].key in QUESTION_WORDS | AUXILIARIES | {"if", "then"}
    is_whole |= "about" not in keys[:4] and any(word.key in QUESTION_WORDS | AUXILIARIES for word in rest)
    return "" if is_whole or (rest and rest[-1].key in _PRONOUNS) else words_between(turn, rest)


def _points_back(turn: str, book: Vocabulary) -> bool:
    words = words_of(turn)
    keys = [word.key for word in words]
    is_content = [bool(terms(word.text, book.language)) for word in words] + [False]
    for at, word in enumerate(words):
        if word.key in ("my", "a", "an", "our") and "," in turn[word.end :]:
            break  # In "I lost my badge, how do I replace it?", the pronoun has what it needs.
        is_empty = word.key == "it" and not _EMPTY_IT.isdisjoint(keys[at + 1 : at + 3])
        is_existential = word.key == "there" and not AUXILIARIES.isdisjoint(keys[max(at - 1, 0) : at + 2])
        is_relative = word.key == "that" and is_content[at - 1] and at + 1 < len(words)
        is_number = word.key == "one" and is_content[at + 1]
        if word.key in _PRONOUNS and not (word.text == "IT" or is_empty or is_existential or is_relative or is_number):
            return True
    opening = find(keys, _CONTINUING)
    return opening is not None and opening.start == 0


def _has_own_subject(turn: str, book: Vocabulary) -> bool:
    """As "When is the gym open?" has. "How long do I have to ask?" has no noun, and a verb that fits any subject."""
    before = {word: other.key for other, word in pairwise(words_of(turn))}
    return book.language != "en" or any(
        _is_specific(word, book) or not (before.get(word) in _BEFORE_VERBS or word.key in _OF_TIME)
        for word in content_words(turn, book.language)
    )


def _is_specific(word: Word, book: Vocabulary) -> bool:
    return book.language == "en" and (per_million(word.key) < GENERIC or _is_a_heading(word.text, book))


def _is_a_heading(words: str, book: Vocabulary) -> bool:
    own = sought_terms(words, book.language)
    headings = (set(terms(name, book.language)) for name in book.headings(own, CHUNKS_READ))
    return any(set(own) <= heading and len(heading) <= len(own) + 1 for heading in headings)


def _carried_into(turn: str, thread: Thread, language: str, leaning: float) -> Thread:
    """A whole question that leaves out its subject."""
    own = mentions_in(turn, language)
    earlier = (*thread.mentions, *mentions_in(thread.question, language))
    replaced = [old for old in earlier if any(_same_kind(old, new) for new in own)]
    gone = {*keys_of(turn), *(key for old in replaced for key in keys_of(old.text))}
    words = [*thread.subject, *(word.text for word in content_words(thread.question, language))]
    subject = [word for word in dict.fromkeys(words) if keys_of(word)[0] not in gone]
    return Thread(
        question=turn,
        subject=tuple(subject[:SUBJECT_WORDS]),
        leaning=leaning,
        mentions=tuple(old for old in earlier if old not in replaced),
        named=thread.named,
    )


def _with_fragment(thread: Thread, fragment: str, book: Vocabulary) -> Thread:
    """The last question again, with one part changed; or else a new subject."""
    language, question = book.language, thread.question
    new, olds = (
        mentions_in(text, language, lambda word: is_hasty_name(word, book) or _is_written_as_a_name(word, book))
        for text in (f"and {fragment}", question)
    )
    changed = replace(thread, focus=fragment, leaning=LEANS)
    if _NOW.issuperset(keys_of(fragment)):
        for old in olds:
            question = without_phrase(question, old.text) if old.kind in ("year", "date") else question
        return replace(changed, question=question, focus="")
    if swapped := _with_mentions(question, olds, fragment, new, language) or _with_value(question, fragment):
        return replace(changed, question=swapped)
    opening = keys_of(fragment)[0]
    is_condition = bool(new) or opening in PREPOSITIONS
    if not is_condition and _is_new_subject(fragment, thread, book):
        return Thread(question=fragment, named=thread.named)
    about = content_words(question, language)
    is_plural = opening not in DETERMINERS and fragment.endswith("s")
    if not is_condition and not is_plural and len(about) == 1 and language == "en":
        # After "What is the rent?", nothing of that question is left in "And the deposit?".
        bare = words_between(fragment, content_words(fragment, language))
        return replace(changed, question=question[: about[0].start] + bare + question[about[0].end :])
    kept = tuple(old for old in thread.mentions if not any(_same_kind(old, one) for one in new))
    gone = {key for old in thread.mentions if old not in kept for key in keys_of(old.text)}
    subject = tuple(word for word in thread.subject if keys_of(word)[0] not in gone)
    if not is_condition and set(terms(fragment, language)).intersection(terms(" ".join(subject), language)):
        # "Study leave: is it paid?", and then "And adoption leave?".
        return replace(changed, subject=tuple(word.text for word in content_words(fragment, language)), mentions=())
    question = _with_phrase(question, fragment, thread.focus, language)
    return replace(changed, question=question, mentions=kept, subject=subject)


def _with_mentions(question: str, olds: Sequence[Mention], fragment: str, new: Sequence[Mention], language: str) -> str:
    """Each name, label or date of the fragment in the place of its like. Empty if one has no like."""
    swaps = {old: one.text for one in new if (old := _counterpart(one, olds))}
    if len(swaps) == 1 and len(words := content_words(fragment, language)) <= 3 and new[0].kind == "name":
        swaps = dict.fromkeys(swaps, words_between(fragment, words))  # A name may have several words.
    elif len(swaps) < len(new):
        return ""
    for old, text in sorted(swaps.items(), key=lambda swap: -swap[0].start):
        question = question[: old.start] + text + question[old.end :]
    return question if swaps and set(sought_terms(fragment, language)) <= set(terms(question, language)) else ""


def _with_value(question: str, fragment: str) -> str:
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


def _with_phrase(question: str, fragment: str, last_focus: str, language: str) -> str:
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
    alike = [old for old in olds if _same_kind(old, new)]
    return max(reversed(alike), key=lambda old: old.after[-1:] == new.after[-1:], default=None)


def _same_kind(one: Mention, other: Mention) -> bool:
    return one.kind == other.kind and (one.kind != "label" or one.after[-1] == other.after[-1])


def _is_written_as_a_name(word: str, book: Vocabulary) -> bool:
    """Whether the book gives it a capital wherever it stands."""
    written = {
        other.text
        for passage in book.passages(terms(word, book.language)[:1], CHUNKS_READ)
        for before, other in pairwise(words_of(passage))
        if other.key == word.casefold() and before.text.islower() and passage[before.end : other.start] == " "
    }
    return bool(written) and not any(map(str.islower, written))


def _is_new_subject(fragment: str, thread: Thread, book: Vocabulary) -> bool:
    """A gym is one. "Interns" are not, if the book speaks of them as people: the last question is asked for them."""
    if not fragment.isascii() or book.language != "en":
        return False
    if len(content_words(fragment, "en")) <= FEW_TERMS and _shares_a_passage(fragment, thread, book):
        return False
    keys = keys_of(fragment)
    if keys[0] in ("the", "my", "our") or len(keys) > 2 or not keys[-1].endswith("s") or _is_a_heading(fragment, book):
        return True
    passages = [keys_of(passage) for passage in book.passages(terms(keys[-1]), CHUNKS_READ)]
    as_people = [f"for {keys[-1]}", *(f"{keys[-1]} {verb}" for verb in _OF_PEOPLE)]
    return bool(passages) and not any(find(passage, as_people) for passage in passages)


def _shares_a_passage(turn: str, thread: Thread, book: Vocabulary) -> bool:
    """Whether some chunk holds both the rarest word of this turn and most of what the thread is about."""

    def rarities(text: str) -> dict[str, float]:
        found = {term: book.rarity(term) for term in sought_terms(text, book.language)}
        return {term: rarity for term, rarity in found.items() if rarity < float("inf")}

    own, earlier = rarities(turn), rarities(thread.standalone)
    if not own or not earlier or own.keys() & earlier.keys():
        return bool(own) and bool(earlier)
    passages = book.passages([max(own, key=own.__getitem__)], CHUNKS_READ, helping=list(earlier))
    shared = (earlier.keys() & terms(passage, book.language) for passage in passages)
    return any(sum(earlier[term] for term in both) >= sum(earlier.values()) / 2 for both in shared)
