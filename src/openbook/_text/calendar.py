"""Read dates as people write them, in the main European languages and in Chinese, Japanese and Korean.

A date's key is the same however it is written: `@2026-03-08`, or `@2026-03` for a month, or `@--03-08` with no year.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

# English, German, French, Spanish, Italian, Portuguese, Dutch, the Nordic languages, and Russian's "of March".
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero gennaio janeiro januari января",
    "february feb februar février févr febrero febbraio fevereiro februari февраля",
    "march mar märz mär mrz mars marzo março maart marts марта",
    "april apr avril avr abril aprile апреля",
    "may mai mayo maggio maio mei maj мая",
    "june jun juni juin junio giugno junho июня",
    "july jul juli juillet juil julio luglio julho июля",
    "august aug août agosto augustus augusti августа",
    "september sep sept septembre septiembre settembre setembro сентября",
    "october oct oktober okt octobre octubre ottobre outubro октября",
    "november nov novembre noviembre novembro ноября",
    "december dec dezember dez décembre déc diciembre dicembre dezembro desember декабря",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?P<year>\d\d)"
_NAME = r"(?<![^\W\d_])(?P<name>[^\W\d_]{3,10})\.?"
_DOT = r"\\?\."  # Stored Markdown escapes it.
_DAY = rf"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|{_DOT})?"
_OF = r"(?:(?:day )?of |de )?"
_FULL = (
    rf"{_YEAR}(?P<mark>[-/._])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?",
    rf"(?P<day>\d\d?){_DOT} ?(?P<month>\d\d?){_DOT} ?{_YEAR}",  # Those who write dots put the day first.
    rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
    rf"{_DAY}[\s-]{_OF}{_NAME},?[\s-](?:de )?{_YEAR}",
    rf"{_NAME}\s{_DAY},?\s{_YEAR}",
)
_MONTH_ONLY = (rf"{_NAME},?[\s_-](?:de )?{_YEAR}", rf"(?P<month>\d\d)/{_YEAR}")
# Good enough to search by, but too easily something else to give a document its date.
_ALONE = r"(?<![\w./-])"
_ENDS = r"(?![\w%]|[-/.:,]\d)"
_LOOSE = (
    rf"{_DAY}[/.]?{_NAME}/?{_YEAR}",
    rf"{_YEAR}[ /-]{_NAME}[ /-](?P<day>\d\d?){_ENDS}",
    rf"{_NAME}(?: the |[-/ ]){_DAY}[-/, ] ?{_YEAR}",
    rf"{_ALONE}(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_SHORT_YEAR}{_ENDS}",
    rf"{_ALONE}(?P<day>\d\d){_DOT}(?P<month>\d\d){_DOT}{_SHORT_YEAR}{_ENDS}",
    rf"{_DAY}(?P<mark>[-/]?){_NAME}(?P=mark){_SHORT_YEAR}{_ENDS}",
    # In "on 8 March 26 people came" the last number is no year.
    rf"{_DAY} {_NAME} (?:['’]|(?=\d\d(?! [^\W\d_]))|(?<= \w\w\w )){_SHORT_YEAR}{_ENDS}",
    rf"{_NAME} {_DAY},? ['’]{_SHORT_YEAR}{_ENDS}",
)
_NO_YEAR = (
    rf"{_ALONE}{_DAY}[\s-]{_OF}(?!(?-i:may) [a-z]){_NAME}(?<!\.)(?![^\W\d_])",
    rf"{_NAME}\s(?:the )?{_DAY}(?<!\.){_ENDS}",
    r"(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_CENTURIES = (re.compile(r"20\d\d"), re.compile(r"19\d\d"))  # Apart, since a fixed opening is found many times quicker.
_DIGITS = re.compile(r"\d(?:.{0,28}\d)?", re.DOTALL)
_REACH = 20  # Characters of a date before its first digit or after its last: "8th day of September".
_CENTURY_TURNS = 69  # POSIX reads a year of two digits from here on as 19xx.
_LEAP_YEAR = 2000


class Written(NamedTuple):
    start: int
    end: int
    day: str | None  # YYYY-MM-DD, the first if only a month is given; None if it is ambiguous or has no year.
    whole_month: bool


def may_hold_a_year(text: str) -> bool:
    return any(pattern.search(text) for pattern in _CENTURIES)


def dates(text: str) -> list[Written]:
    """The dates in a short text that give their year in full, in order."""
    if not may_hold_a_year(text):
        return []
    return [written for written, _ in _read(text, _FULL + _MONTH_ONLY, [(0, len(text))])]


def date_keys(text: str) -> list[tuple[Written, frozenset[str]]]:
    """Every date in order, with a key for each way to read it: 3/8/2026 has two."""
    found = _read(text, _FULL + _LOOSE + _MONTH_ONLY + _NO_YEAR, _near_digits(text))
    return [(written, keys) for written, keys in found if keys]


def wider_keys(key: str) -> tuple[str, ...]:
    """What else a day is found by: its month, and itself with no year."""
    return (key[:8], f"@-{key[5:]}") if len(key) == len("@2026-03-08") else ()


def fits(asked: frozenset[str], found: frozenset[str]) -> bool:
    """Whether a date in a text may be the one asked for: that day, a day of that month, or either without its year."""
    return any(
        one == other or one in wider_keys(other) or other in wider_keys(one)[1:] for one in asked for other in found
    )


def _near_digits(text: str) -> list[tuple[int, int]]:
    """The patterns are slow, and most of a text is far from any digit."""
    spans: list[tuple[int, int]] = []
    for digits in _DIGITS.finditer(text):
        start = spans.pop()[0] if spans and digits.start() - _REACH <= spans[-1][1] else digits.start() - _REACH
        spans.append((max(start, 0), digits.end() + _REACH))
    return spans


def _read(text: str, forms: tuple[str, ...], spans: list[tuple[int, int]]) -> list[tuple[Written, frozenset[str]]]:
    """Where two forms overlap, the earlier form wins."""
    found, taken = [], bytearray(len(text))
    for match in _matches(text, forms, spans):
        fields, (start, end) = match.groupdict(), match.span()
        if 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            days, whole_month = _days(fields), not (fields.get("day") or fields.get("first"))
            day = days[0] if len(days) == 1 and "year" in fields else None
            keys = (day[:7] if whole_month else day if "year" in fields else f"-{day[4:]}" for day in days)
            found.append((Written(start, end, day, whole_month), frozenset(f"@{key}" for key in keys)))
    return sorted(found, key=lambda pair: pair[0].start)


def _matches(text: str, forms: tuple[str, ...], spans: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    named = [span for span in spans if not MONTHS.keys().isdisjoint(_WORD.findall(text[slice(*span)].lower()))]
    for form in forms:
        for start, end in named if "<name>" in form else spans:
            while match := _compiled(form).search(text, start, end):
                is_date = "<name>" not in form or match["name"].lower() in MONTHS
                start = match.end() if is_date else match.start() + 1
                if is_date:
                    yield match


@cache  # Compiling them all would slow the start of a search that holds no date.
def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)


def _days(fields: dict[str, str]) -> list[str]:
    """The real days that these fields may mean."""
    year = int(fields.get("year") or _LEAP_YEAR)
    if year < 100:
        year += 1900 if year >= _CENTURY_TURNS else 2000
    if "first" in fields:
        first, second = int(fields["first"]), int(fields["second"])
        readings = {(first, second), (second, first)}
    else:
        month = MONTHS[fields["name"].lower()] if "name" in fields else int(fields["month"])
        readings = {(month, int(fields.get("day") or 1))}
    days = []
    for month, day in sorted(readings):
        with suppress(ValueError):
            days.append(date(year, month, day).isoformat())
    return days
