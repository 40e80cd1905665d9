"""Cut a question, a cell and a column's name alike, so that one can be held against another."""

import re
from functools import lru_cache
from typing import NamedTuple

from openbook._question.words import AUXILIARIES, DETERMINERS, PREPOSITIONS, QUESTION_WORDS, phrases, word_set
from openbook._text.folding import without_accents
from openbook._text.terms import terms

_TOKEN = re.compile(
    r"(?P<figure>\d+(?:,\d{3}(?!\d))*(?:\.\d+)?)(?:(?:st|nd|rd|th)\b)?|[^\W\d_]+(?:['’][^\W\d_]+)?|[<>]=?|[&+%]", re.I
)
_LONGEST_NUMBER = 38  # The engine's decimals hold no more digits. A longer run is only a code.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

MONTHS = phrases("january, february, march, april, may, june, july, august, september, october, november, december")
_CARDINALS = phrases("zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve")
ORDINALS = phrases("zeroth, first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth")
_STEMS = (
    {word: str(number) for words in (_CARDINALS, ORDINALS) for number, word in enumerate(words)}
    | {"nil": "0", "fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50"}
    | {form: month for month in MONTHS for form in (month, month[:3])}
    | {"sept": "september"}
)
FUNCTION_WORDS = (
    AUXILIARIES
    | DETERMINERS
    | PREPOSITIONS
    | QUESTION_WORDS
    | word_set(
        "and or but as than then so if it its they them their he she his her him we us i me you there here be been "
        "being had having any all some both also ever just still yet only over across out up off please weve ive"
    )
)


class Token(NamedTuple):
    key: (
        str  # In lower case, with no accents or apostrophes. A code that looks like a function word keeps its capitals.
    )
    stem: str  # A number's is its figures, however it was written.
    start: int
    end: int
    is_joined: bool  # To the one before, as the parts of KX-4410 are.

    @property
    def is_number(self) -> bool:
        return self.stem[0].isdecimal()

    @property
    def is_content(self) -> bool:
        return self.key not in FUNCTION_WORDS


def tokens_of(text: str) -> list[Token]:
    found: list[Token] = []
    for match in _TOKEN.finditer(text):
        key, stem = _read(match["figure"] or match[0])
        has_figure = bool(found) and (key[0].isdecimal() or found[-1].key[0].isdecimal())
        is_joined = has_figure and key[0].isalnum() and text[found[-1].end : match.start()] in ("", *"-–/._:")
        is_a_code = match[0].isupper() and (match[0] == text or not text.isupper())
        if (
            len(key) == 2
            and key in FUNCTION_WORDS
            and (is_a_code or (key in ("us", "it") and found and found[-1].key == "the"))
        ):
            key = key.upper()  # The US, and the state IN.
        found.append(Token(key, stem, *match.span(), is_joined))
    return found


def name_tokens(name: str) -> list[Token]:
    """Of a column or a table, whose words may be run together as in ShipCountry."""
    return tokens_of(_HUMP.sub(" ", name.replace("#", " number ")))


def stems_of(text: str) -> tuple[str, ...]:
    """Those that tell a value from others. One made only of function words, as the code IN is, keeps them."""
    tokens = tokens_of(text)
    return tuple(token.stem for token in [one for one in tokens if one.is_content] or tokens)


@lru_cache(50_000)
def _read(written: str) -> tuple[str, str]:
    key = without_accents(written.casefold()).replace("’", "'").removesuffix("'s").replace("'", "").replace(",", "")
    key = "and" if key == "&" else key or written
    if key[0].isdecimal():
        whole, _, fraction = key.partition(".")
        figures = f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")
        return key, figures if len(key) <= _LONGEST_NUMBER else f"#{figures}"
    stem = (terms(key) or [key])[0]
    return key, _STEMS.get(key) or (key if stem[0].isdecimal() else stem)  # ½ is not the 1 that search finds in it.
