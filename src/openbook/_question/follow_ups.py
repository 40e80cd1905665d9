"""Read a turn of a conversation together with the turns before it.

Each turn is folded into a `Thread`, so a chain keeps every step: "Hotel cap for grade A in Oslo?", "And grade C?" and
"And in Berlin?" come to "Hotel cap for grade C in Berlin?". A turn that changes the subject starts a new thread.
"""

from dataclasses import dataclass, replace

from openbook._question.kinds import OPENERS, words_between
from openbook._question.mentions import is_hasty_name, mentions_in
from openbook._question.question import Mention, NamedDocument, Vocabulary
from openbook._question.subjects import (
    has_own_subject,
    is_a_heading,
    is_new_subject,
    is_written_as_a_name,
    shares_a_passage,
)
from openbook._question.substitution import same_kind, with_mentions, with_phrase, with_value
from openbook._question.words import (
    AUXILIARIES,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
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

# How much the history counts in search. These were set on follow-ups from MTRAG.
LEANS, MAY_LEAN, STANDS_ALONE = 1.0, 0.6, 0.3
FEW_TERMS = 3
MANY_TERMS = 8  # In a longer question, "it" and "that" mostly point at its own words.
SUBJECT_WORDS = 10

_ELLIPSES = phrases("what about, how about, same for, what of, and, und, et, y, e, en, og, och, а, и")
_CONTINUING = phrases("and if, and then, but if, what if, i mean, or")
_PRONOUNS = word_set(
    "it its they theyd theyll theyre them their he him his she her this that these those one ones same else there"
)
_EMPTY_IT = word_set("possible ok okay allowed true necessary safe legal fine")  # As in "Is it possible to park?".
_PERSONS = word_set("he him his she her")
_NOW = word_set("now today currently nowadays")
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
    if not has_own_subject(turn, book):
        return _carried_into(turn, thread, language, MAY_LEAN)
    is_a_topic = any(is_a_heading(word.text, book) for word in content_words(turn, language)[:MANY_TERMS])
    if is_a_topic and len(own) < MANY_TERMS and not shares_a_passage(turn, thread.standalone, book):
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


def _carried_into(turn: str, thread: Thread, language: str, leaning: float) -> Thread:
    """A whole question that leaves out its subject."""
    own = mentions_in(turn, language)
    earlier = (*thread.mentions, *mentions_in(thread.question, language))
    replaced = [old for old in earlier if any(same_kind(old, new) for new in own)]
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
        mentions_in(text, language, lambda word: is_hasty_name(word, book) or is_written_as_a_name(word, book))
        for text in (f"and {fragment}", question)
    )
    changed = replace(thread, focus=fragment, leaning=LEANS)
    if _NOW.issuperset(keys_of(fragment)):
        for old in olds:
            question = without_phrase(question, old.text) if old.kind in ("year", "date") else question
        return replace(changed, question=question, focus="")
    if swapped := with_mentions(question, olds, fragment, new, language) or with_value(question, fragment):
        return replace(changed, question=swapped)
    person = next((word for word in words_of(question) if word.key in _PERSONS), None)
    if person and any(one.kind == "name" for one in new):  # "Her extension?", and then "And Mark's?".
        question = question[: person.start] + fragment + question[person.end :]
        return replace(changed, question=question, subject=(), mentions=())
    opening = keys_of(fragment)[0]
    is_condition = bool(new) or opening in PREPOSITIONS
    if not is_condition and is_new_subject(fragment, thread.standalone, book):
        return Thread(question=fragment, named=thread.named)
    about = content_words(question, language)
    is_plural = opening not in DETERMINERS and fragment.endswith("s")
    if not is_condition and not is_plural and len(about) == 1 and not thread.subject and language == "en":
        # After "What is the rent?", nothing of that question is left in "And the deposit?".
        bare = words_between(fragment, content_words(fragment, language))
        return replace(changed, question=question[: about[0].start] + bare + question[about[0].end :])
    kept = tuple(old for old in thread.mentions if not any(same_kind(old, one) for one in new))
    gone = {key for old in thread.mentions if old not in kept for key in keys_of(old.text)}
    subject = tuple(word for word in thread.subject if keys_of(word)[0] not in gone)
    if len(kept) < len(thread.mentions):  # "KX-4410: how do I fix it?", and then "And KX-5520?".
        return replace(changed, subject=(*subject, *(one.text for one in new)), mentions=(*kept, *new))
    if not is_condition and set(terms(fragment, language)).intersection(terms(" ".join(subject), language)):
        # "Study leave: is it paid?", and then "And adoption leave?".
        return replace(changed, subject=tuple(word.text for word in content_words(fragment, language)), mentions=())
    question = with_phrase(question, fragment, thread.focus, language)
    return replace(changed, question=question, mentions=kept, subject=subject)
