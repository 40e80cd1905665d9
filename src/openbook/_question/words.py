"""A question's words, and the small classes of them that give it its shape.

These are function words and words of asking, never a subject's nouns. They are English unless they say otherwise.
"""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from openbook._text.terms import terms

_WORD = re.compile(r"\w+(?:[-./'’]\w+)*")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def phrases(listed: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in listed.split(","))


QUESTION_WORDS = word_set("what whats which who whos whom whose when where wheres why how hows")
AUXILIARIES = word_set(
    "is are am was were do does did can could may must should shall will would has have isnt arent dont doesnt "
    "didnt cant wont shouldnt"
)
PREPOSITIONS = word_set("in on at for to from with without of by under during after before about per between into")
DETERMINERS = word_set("the a an my our your this that these those")
FIRST_PERSON = word_set("i im ive id me my mine")
ANYONE = word_set("employees staff workers people members users")
_ENTITLING = word_set("get receive earn accrue")
# They make the request, and no answer repeats them.
REQUEST_WORDS = word_set(
    "list name explain describe show give tell say says mean means get gets got need want know anyone someone"
)
_NUMBER_WORDS = word_set(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen eighteen twenty "
    "thirty forty fifty sixty seventy eighty ninety hundred thousand million once twice half"
)
_MEASURES = phrases(
    "how long, how often, how far, how soon, how big, how old, what time, wie lange, wie oft, wie hoch, wie groß, "
    "wie weit, wie alt, wie heißt, combien de temps"
)
_UNSPACED_ASKING = phrases(
    "为什么, 什么, 多少, 哪个, 哪些, 哪里, 哪一, 哪年, 哪种, 哪, 如何, 怎么, 怎样, 谁, 吗, 呢, 几, 何, ですか, ますか"
)


class Word(NamedTuple):
    text: str
    start: int
    end: int
    key: str  # In lower case, and without an apostrophe, which people often leave out.


def words_of(text: str) -> list[Word]:
    return [Word(found[0], *found.span(), _key(found[0])) for found in _WORD.finditer(text)]


def keys_of(text: str) -> list[str]:
    return list(map(_key, _WORD.findall(text)))


def _key(word: str) -> str:
    return word.casefold().replace("'", "").replace("’", "")


def is_number(key: str) -> bool:
    """In figures or in words, as in "25", "$75", "sixteen" and "30-day"."""
    return key[0].isdecimal() or key.partition("-")[0] in _NUMBER_WORDS


def who_gets(text: str) -> list[str]:
    """The "interns" of "Interns get four weeks"."""
    pairs = pairwise(words_of(text))
    return [word.text for word, verb in pairs if verb.key in _ENTITLING and word.key.endswith("s") and terms(word.text)]


def find(keys: Sequence[str], wanted: Iterable[str]) -> range | None:
    """The places of the first of these phrases to occur."""
    held = set(keys)
    split = [one for one in map(str.split, wanted) if held.issuperset(one)]
    places = (range(at, at + len(one)) for at in range(len(keys)) for one in split if keys[at : at + len(one)] == one)
    return next(places, None)


def skipping(keys: Sequence[str], skipped: Container[str]) -> int:
    """The place of the first word that is not among `skipped`."""
    return next((at for at, key in enumerate(keys) if key not in skipped), len(keys))


def without(text: str, removed: Iterable[Word]) -> str:
    for word in sorted(set(removed), key=lambda word: -word.start):
        text = text[: word.start].rstrip(" ") + text[word.end :]
    return " ".join(text.split()).lstrip(",; ")


def without_phrase(text: str, phrase: str) -> str:
    """The text less these words, and less the "in the" before them."""
    words = words_of(text)
    keys = [word.key for word in words]
    found = find(keys, [" ".join(keys_of(phrase))]) if keys_of(phrase) else None
    if not found:
        return text
    leading = skipping(keys[: found.start][::-1], PREPOSITIONS | DETERMINERS)
    # In "under the new scheme", the noun goes with its adjective.
    has_noun = leading > 1 and keys[found.stop - 1].isalpha() and found.stop == len(words) - 1
    return without(text, words[found.start - leading : found.stop + has_noun])


def content_words(text: str, language: str) -> list[Word]:
    """Those that say what the question is about."""
    words = words_of(text)
    keys = [word.key for word in words]
    measure = find(keys, _MEASURES) or ()
    shaping = REQUEST_WORDS | QUESTION_WORDS | AUXILIARIES | FIRST_PERSON if language == "en" else frozenset()
    return [
        word
        for at, word in enumerate(words)
        if at not in measure and word.key not in shaping and terms(word.text, language)
    ]


def sought_terms(text: str, language: str) -> list[str]:
    """The terms that an answer should hold."""
    sought = " ".join(word.text for word in content_words(text, language))
    for phrase in () if sought.isascii() else _UNSPACED_ASKING:
        sought = sought.replace(phrase, " ")
    return terms(sought, language) or terms(text, language)
