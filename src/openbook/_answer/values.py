"""The values that a sentence gives, and which kinds of them a question asks for."""

import math
import re
from calendar import day_name, month_name
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from openbook._answer.checking.moments import Moment, moments, without_moments
from openbook._answer.checking.quantities import CURRENCIES, UNITS, Quantity, quantities
from openbook._answer.checking.words import words
from openbook._question.mentions import mentions_in
from openbook._question.question import Question
from openbook._question.words import find, keys_of, phrases, word_set

_OF_THE_CALENDAR = {
    "weekday": re.compile(rf"\b({'|'.join(day_name)})s?\b"),
    "month": re.compile(rf"(?<=\w )({'|'.join(month_name[1:])})\b"),
    "day": re.compile(r"\bthe (\d\d?)(?:st|nd|rd|th)\b"),
}
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<!\w)#[a-z][\w-]+")
_OUTDATED = re.compile(r"\b(?:from|was|were|previously|formerly|instead of|replac\w+|not)(?: [$€£¥])?$")
_CHANGED = re.compile(r"\b(?:rais|r[io]s|increas|lower|reduc|decreas|cut|chang|mov|extend|shorten|go(?:es|ne) up)\w*")
_ASKS_WHEN = phrases(
    "when, how long, how soon, how often, how quickly, how fast, how old, deadline, what day, what date, "
    "what month, which day, which month"
)
_ASKS_A_NAME = word_set("who whom whose where which")
_GIVEN_CHARACTERS = 300  # A longer sentence has a list pasted into it, and amounts are read pair by pair.

NAME, ADDRESS, MONEY = "name", "address", "money"
_TIMES = frozenset({"time", "date", "clock", "factor", *_OF_THE_CALENDAR})
_LENGTHS = frozenset({"length", *(word.key for word in words("characters digits words pages", "en"))})
_DIMENSIONS = word_set("long wide high tall deep thick")  # "12 characters long" counts characters.


@dataclass(frozen=True, slots=True)
class Value:
    kind: str
    held: Quantity | Moment | str

    def is_comparable(self, other: "Value") -> bool:
        """A rate for a day says nothing against one for a month, nor a floor against a ceiling."""
        one, two = self.held, other.held
        if self.kind != other.kind or not (isinstance(one, Quantity) and isinstance(two, Quantity)):
            return self.kind == other.kind
        has_other_period = one.per and two.per and one.per != two.per
        return not (has_other_period or (one.bound and two.bound and one.bound.side != two.bound.side))

    def agrees(self, other: "Value") -> bool:
        one, two = self.held, other.held
        if isinstance(one, Quantity) and isinstance(two, Quantity):
            return any(
                math.isclose(size, two.value) or two.value <= size <= (two.up_to or 0) for size in one.in_units_of(two)
            ) or any(one.value <= size <= (one.up_to or 0) for size in two.in_units_of(one))
        return one.fits(two) if isinstance(one, Moment) and isinstance(two, Moment) else one == two


def values_in(text: str, language: str) -> list[Value]:
    undated = without_moments(text)
    return [
        *_amounts(text, language),
        *(Value("clock" if one.is_clock else "date", one) for one in moments(text)),
        *(Value(kind, one) for kind, form in _OF_THE_CALENDAR.items() for one in form.findall(undated)),
        *(Value(ADDRESS, address.casefold()) for address in _ADDRESS.findall(text)),
        *(
            Value(NAME, one.text.casefold())
            for one in mentions_in(_ADDRESS.sub("", text), language)
            if one.kind in ("name", "identifier", "label")
        ),
    ]


def asks_for_a_value(question: Question) -> bool:
    return question.form not in ("how to", "list") and "why" not in keys_of(question.asking)


@lru_cache(maxsize=16)
def _given_in(asking: str, language: str) -> tuple[Value, ...]:
    """Every sentence of the hits is held against one question."""
    return tuple(values_in(asking[:_GIVEN_CHARACTERS], language))


def asked_of(question: Question, values: list[Value]) -> list[Value]:
    """Those of a sentence's values that may be what the question wants. What it says itself, it does not ask."""
    keys = keys_of(question.asking)
    given = _given_in(question.asking, question.language)
    new = [one for one in values if not any(one.kind == other.kind and one.agrees(other) for other in given)]
    measures = [one for one in new if one.kind not in (NAME, ADDRESS)]
    if find(keys, ("what time",)):
        return [one for one in measures if one.kind == "clock"]
    if find(keys, _ASKS_WHEN):
        lengths = [one for one in measures if one.kind in _LENGTHS and find(keys, ("how long",))]
        return [one for one in measures if one.kind in _TIMES] or lengths
    if not _ASKS_A_NAME.isdisjoint(keys[:2]):
        return [one for one in new if one not in measures] or measures
    if find(keys, ("how many",)):
        named = {UNITS[word.key].kind if word.key in UNITS else word.key for word in words(question.asking, "en")}
        return [one for one in measures if one.kind in named] or [one for one in measures if one.kind not in _TIMES]
    return [one for one in measures if one.kind in (MONEY, "percent")] or measures or new


def _amounts(text: str, language: str) -> Iterator[Value]:
    """Of "raised from 30 to 45" and "45 (was 30)", only the value that now holds."""
    for one in quantities(text, language):
        if one.up_to and _CHANGED.search(one.before):
            one = Quantity(value=one.up_to, unit=one.unit, nouns=one.nouns, per=one.per)
        elif _OUTDATED.search(one.before) and not one.up_to and re.search(rf"{_CHANGED.pattern}|now|\(", text):
            continue
        if one.unit:
            yield Value(MONEY if one.unit.kind in CURRENCIES else one.unit.kind, one)
        else:
            counted = [noun.key for noun in one.nouns if noun.key not in _DIMENSIONS]
            yield Value(counted[-1] if counted else "number", one)
