"""The numbers and dates in a question, each with the words that bound it: "over 10k", "in q1 97", "1 to 15 june"."""

from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from openbook._answer.computing.tokens import MONTHS, ORDINALS, Token
from openbook._question.words import phrases, word_set
from openbook._text.calendar import date_keys

NO_YEAR = 4  # A leap year that stands for any, in "on 15 march".
YEARS = range(1000, 2200)
CENTURY_TURNS = 50  # "In 49" is 2049, and "in 50" is 1950.

Sign = Literal["=", ">", ">=", "<", "<="]

_BEFORE: dict[Sign, str] = {
    ">=": "at least, no less than, no fewer than, not less than, since, minimum of, >=, on or after, starting",
    "<=": "at most, no more than, not more than, up to, until, till, through, maximum of, <=, on or before, within",
    ">": "over, above, after, exceeding, exceed, exceeds, exceeded, beyond, past, >",
    "<": "under, below, before, prior to, pre, <",
}
_AFTER: dict[Sign, str] = {
    ">=": "+, plus, or more, or above, or over, or higher, or later, or after, or greater, and up, and above, "
    "and over, and later, onwards, onward",
    "<=": "or less, or fewer, or below, or under, or lower, or earlier, or before, and under, and below, and earlier",
}
_LESSER = word_set("less fewer lower smaller cheaper shorter earlier lighter younger faster")
_SCALES = {"k": 10**3, "thousand": 10**3, "hundred": 100, "m": 10**6, "mn": 10**6, "mil": 10**6, "million": 10**6}
_SCALES |= {"bn": 10**9, "billion": 10**9}
_BEFORE_YEARS = word_set("in of for fy during since before after until and or to from between year")
_PARTS = {"quarter": 3, "q": 3, "half": 6, "h": 6}  # In months.


class Stretch(NamedTuple):
    """Both ends belong to it. A number is a stretch of no length, and a year one of 365 days."""

    low: Decimal | date
    high: Decimal | date


class Range(NamedTuple):
    """One reading of some words. With another `sign` than "=", it is what lies beyond the stretch."""

    span: range
    stretch: Stretch
    sign: Sign = "="


def ranges_in(text: str, tokens: Sequence[Token], today: date) -> list[Range]:
    points = _points(text, tokens, today)
    joined = [both for one in points for other in points if (both := _between(text, tokens, one, other))]
    lone = [one for one in points if not any(one.span.start in both.span for both in joined)]
    return [*joined, *(_bounded(tokens, one) for one in lone)]


def sign_before(tokens: Sequence[Token], at: int) -> tuple[Sign, int]:
    """The comparison that ends at this place, and where it starts."""
    keys = [token.key for token in tokens[:at]]
    while keys[-1:] and keys[-1] in ("the", "a", "their", "its", "year"):
        keys.pop()
    for sign, listed in _BEFORE.items():
        for words in map(str.split, phrases(listed)):
            if keys[-len(words) :] == words:
                return sign, len(keys) - len(words)
    if keys[-1:] == ["than"] and keys[-2:-1] != ["other"]:
        degree = next((key for key in keys[:-5:-1] if key in _LESSER or key == "more" or key.endswith("er")), "")
        if degree:
            return "<" if degree in _LESSER else ">", len(keys) - 1 - (keys[-2] == degree)
    return "=", at


def _bounded(tokens: Sequence[Token], point: Range) -> Range:
    if point.sign != "=":
        return point
    sign, start = sign_before(tokens, point.span.start)
    if isinstance(point.stretch.low, date) and sign != "=" and tokens[start].key in ("older", "younger"):
        sign = "<" if sign == ">" else ">"
    keys = [token.key for token in tokens[point.span.stop :]]
    for after, listed in _AFTER.items() if sign == "=" else ():
        for words in map(str.split, phrases(listed)):
            for unit in (0, 1):  # "5 years or more"
                if keys[unit : unit + len(words)] == words:
                    return Range(range(start, point.span.stop + unit + len(words)), point.stretch, after)
    return Range(range(start, point.span.stop), point.stretch, sign)


def _between(text: str, tokens: Sequence[Token], one: Range, other: Range) -> Range | None:
    if other.span.start < one.span.stop:
        return None
    joint = [token.key for token in tokens[one.span.stop : other.span.start] if token.key != "the"]
    opening = [token.key for token in tokens[: one.span.start] if token.key not in ("the", "years")][-1:]
    is_dashed = not joint and text[tokens[one.span.stop - 1].end : tokens[other.span.start].start].strip() in ("-", "–")
    if not (joint in (["to"], ["through"], ["until"]) or is_dashed or (joint == ["and"] and opening == ["between"])):
        return None
    low, high = one.stretch.low, other.stretch.high
    span = range(one.span.start, other.span.stop)
    with suppress(ValueError, OverflowError):
        if isinstance(high, date) and isinstance(low, Decimal) and other.stretch.low == high:  # "1 to 15 june"
            low = high.replace(day=int(low))
        if isinstance(high, date) and isinstance(low, date) and low.year == NO_YEAR:
            low = low.replace(year=high.year)
    is_ordered = type(low) is type(high) and low < high  # type: ignore[operator]
    return Range(span, Stretch(low, high)) if is_ordered else None


def _points(text: str, tokens: Sequence[Token], today: date) -> list[Range]:
    found = []
    for written, keys in date_keys(text):
        inside = [at for at, token in enumerate(tokens) if written.start <= token.start < written.end]
        for key in sorted(keys) if inside else ():
            year, month, *day = map(int, key[1:].replace("--", f"{NO_YEAR}-").split("-"))
            stretch = Stretch(*[date(year, month, day[0])] * 2) if day else _months(year, month)
            found.append(Range(range(inside[0], inside[-1] + 1), stretch))
            if year == NO_YEAR and day and tokens[inside[-1]].is_number and len(inside) == 2:  # "March 21"
                found.append(Range(found[-1].span, _months(_year(day[0]), month)))
    taken = {place for one in found for place in one.span}
    for at in range(len(tokens)):
        if at not in taken and not (tokens[at].is_joined and not tokens[at - 1].is_number):
            more = _period(tokens, at, today) or _number(text, tokens, at)
            found += more
            taken.update(place for one in more for place in one.span)
    return found


def _period(tokens: Sequence[Token], at: int, today: date) -> list[Range]:
    """A month, a quarter, a half, a fiscal year, or a time counted from today."""
    keys = [*(token.key for token in tokens[at : at + 2]), ""]
    before = tokens[at - 1].key if at else ""
    stems = [*(token.stem for token in tokens[at : at + 2]), ""]
    if keys[0] in ("this", "last", "next") and before != "the" and keys[1] in ("year", "quarter", "month"):
        length = {"year": 12, "quarter": 3, "month": 1}[keys[1]]
        months = (today.year * 12 + today.month - 1) // length + {"this": 0, "last": -1, "next": 1}[keys[0]]
        year, month = divmod(months * length, 12)
        return [Range(range(at, at + 2), _months(year, month + 1, length))]
    if keys[0] in ("this", "last", "next") and before != "the" and keys[1] == "week":
        monday = today - timedelta(today.weekday() - 7 * {"this": 0, "last": -1, "next": 1}[keys[0]])
        return [Range(range(at, at + 2), Stretch(monday, monday + timedelta(6)))]
    if keys[0] in ("today", "yesterday"):
        return [Range(range(at, at + 1), Stretch(*[today - timedelta(keys[0] == "yesterday")] * 2))]
    if keys[0] == "fy" and len(keys[1]) in (2, 4) and keys[1].isdecimal():
        return [Range(range(at, at + 2), _months(_year(int(keys[1])), 1, 12))]
    if stems[0] in MONTHS and (keys[0] != "may" or before in _BEFORE_YEARS):
        month, length, stop = MONTHS.index(stems[0]) + 1, 1, at + 1
    elif keys[0] in _PARTS and stems[1] in ("1", "2", "3", "4"):
        month, length, stop = (int(stems[1]) - 1) * _PARTS[keys[0]] + 1, _PARTS[keys[0]], at + 2
    elif keys[1] in ("quarter", "half") and stems[0] in ("1", "2", "3", "4", "last"):
        length, stop = _PARTS[keys[1]], at + 2
        month = 13 - length if stems[0] == "last" else (int(stems[0]) - 1) * length + 1
    else:
        return []
    year = NO_YEAR
    for place in (stop, stop + 1):
        figures = tokens[place].key if place < len(tokens) else ""
        if _may_be_a_year(figures):
            year, stop = _year(int(figures)), place + 1
        if figures not in ("of", "in"):
            break
    return [Range(range(at, stop), _months(year, month, length))] if month <= 12 else []


def _number(text: str, tokens: Sequence[Token], at: int) -> list[Range]:
    token, before = tokens[at], tokens[at - 1].key if at else ""
    if token.key in ("negative", "positive"):
        return [Range(range(at, at + 1), Stretch(Decimal(0), Decimal(0)), "<" if token.key == "negative" else ">")]
    is_pronoun = token.key == "one" and before in ("the", "only", "which", "that", "this", "each", "any", "other")
    if not token.is_number or is_pronoun or _is_in_a_code(tokens, at):
        return []
    following = tokens[at + 1] if at + 1 < len(tokens) else token
    number, span = Decimal(token.stem), range(at, at + 1)
    if text[: token.start].endswith(("-", "−")) and not token.is_joined and not text[: token.start - 1][-1:].isalpha():
        number = -number
    # "5m" is millions, but "5 m" is metres.
    if following.key in _SCALES and (following.is_joined or following.key != "m"):
        scaled = Range(range(at, at + 2), Stretch(*[number * _SCALES[following.key]] * 2))
        return [scaled, *([Range(scaled.span, Stretch(number, number))] if following.key == "m" else [])]
    written = text[token.start : token.end]
    is_year = _may_be_a_year(written)
    if is_year and following.key == "s" and following.is_joined:
        return [Range(range(at, at + 2), _months(_year(int(written)), 1, 120))]
    found = [Range(span, Stretch(number, number))]
    is_year = is_year and (len(written) == 4 or following.stem not in MONTHS)
    if is_year and (len(written) == 4 or before in _BEFORE_YEARS or text[: token.start].endswith(("'", "’"))):
        found.append(Range(span, _months(_year(int(written)), 1, 12)))
    return found


def _is_in_a_code(tokens: Sequence[Token], at: int) -> bool:
    """As 2024 is in CL-2024-0016."""
    while tokens[at].is_joined:
        at -= 1
    return not tokens[at].is_number


def is_ordinal(text: str, token: Token) -> bool:
    return token.key in ORDINALS or (token.is_number and text[token.end - 1].isalpha() and token.key[0].isdecimal())


def _may_be_a_year(written: str) -> bool:
    return written.isdecimal() and (len(written) == 2 or (len(written) == 4 and int(written) in YEARS))


def _year(figures: int) -> int:
    return figures if figures >= 100 else figures + (1900 if figures >= CENTURY_TURNS else 2000)


def _months(year: int, month: int, length: int = 1) -> Stretch:
    last_year, last_month = divmod(year * 12 + month + length - 2, 12)
    return Stretch(date(year, month, 1), date(last_year, last_month + 1, monthrange(last_year, last_month + 1)[1]))
