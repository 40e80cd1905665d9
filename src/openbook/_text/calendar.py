"""Read dates as people write them, in the main European languages and in Chinese, Japanese and Korean."""

import re
from collections.abc import Iterator
from datetime import date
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
_NAME = r"(?<![^\W\d_])(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<mark>[-/._])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",  # Those who write dots put the day first.
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
        rf"{_DAY}[ -](?:(?:day )?of |de )?{_NAME},?[ -](?:de )?{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
        rf"{_NAME},?[ _-](?:de )?{_YEAR}",
        rf"(?P<month>\d\d)/{_YEAR}",
    )
]


class Written(NamedTuple):
    start: int
    end: int
    day: str | None  # YYYY-MM-DD, the first if only a month is given; None if it is ambiguous or no real day.
    whole_month: bool


def dates(text: str) -> list[Written]:
    """The dates in a short text, in order."""
    found: list[Written] = []
    for candidate in _candidates(text):
        if not any(candidate.start < other.end and other.start < candidate.end for other in found):
            found.append(candidate)
    return sorted(found)


def _candidates(text: str) -> Iterator[Written]:
    if not re.search(r"(?:19|20)\d\d", text):
        return
    for form in _FORMS:
        for match in form.finditer(text):
            fields = match.groupdict()
            if "name" not in fields or fields["name"].lower() in MONTHS:
                yield Written(*match.span(), _day(fields), not (fields.get("day") or fields.get("first")))


def _day(fields: dict[str, str]) -> str | None:
    if "first" in fields:
        month, day = sorted((int(fields["first"]), int(fields["second"])))
        if month != day <= 12:
            return None
    else:
        month = MONTHS[fields["name"].lower()] if "name" in fields else int(fields["month"])
        day = int(fields.get("day") or 1)
    try:
        return date(int(fields["year"]), month, day).isoformat()
    except ValueError:
        return None
