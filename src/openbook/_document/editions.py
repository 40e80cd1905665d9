"""Put the copies of one document in order, and choose the one that a question is about.

File times come last: copying, unzipping and checking out all reset them.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from openbook._document.dates import edge_lines, stated_date
from openbook._text.calendar import dates


@dataclass(frozen=True)
class Edition:
    """One copy. `stated` is the date that it gives itself and `modified` its file's time, both in ISO 8601."""

    document: str
    title: str | None
    text: str
    stated: str | None
    modified: str | None


class Marks(NamedTuple):
    """What a copy says of its own age. Each is empty where it says nothing, and a greater one is newer."""

    date: str
    version: tuple[int, ...]
    named_date: str
    named_version: tuple[int, ...]


YEAR = re.compile(r"(?<![\d.,$€£#])(?:19[89]\d|20\d\d)(?![.,]?\d)")
VERSION = re.compile(
    r"(?<![a-z])(?:v|ver|version|versión|rev|revision|edition|fassung)[ .:_|-]{0,3}v?(\d{1,3}(?:\.\d+)*)(?!\d)",
    re.IGNORECASE,
)
COMPACT_DATE = re.compile(r"(?<!\d)(20\d\d)[-_]?(0[1-9]|1[0-2])(?:[-_]?([0-2]\d|3[01]))?(?!\d)")
_OWN_VERSION = re.compile(
    r"(?:^|[|·•;(] ?|[.,] | [-–—] |(?:document|policy|this is) )" + VERSION.pattern, re.IGNORECASE
)
_EDITION_YEAR = re.compile(
    r"\b(?:edition|version|revised|updated|effective|valid|stand)\b[a-z :]{0,9}((?:19|20)\d\d)\b"
    r"|\b((?:19|20)\d\d) (?:edition|version)",
    re.IGNORECASE,
)
_EFFECTIVE_BEFORE = re.compile(
    r"(?:effective|valid|in force|appl(?:y|ies)|as of)(?: from| on| as of| since)? $", re.IGNORECASE
)
_RETIRED = re.compile(
    r"(?<![a-z])(?:old|older|archived?|superseded|obsolete|outdated|deprecated|backup|bak|draft)(?![a-z])"
)
_ASKS_FOR_EARLIER = re.compile(
    r"\b(?:previous|prior|old|older|earlier|former) (?:version|edition|copy|revision|policy)\b"
)
_ASKS_FOR_CURRENT = re.compile(r"\b(?:current|currently|latest|now|today)\b")
_AMOUNT_AFTER = re.compile(r" ?(?:[%€$£]|(?:euros?|dollars?|pounds?|eur|usd|gbp|nok|km|miles|kg|hours|words|units)\b)")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")


def newest_first(editions: Sequence[Edition]) -> list[Edition]:
    """By the date or version in the text, then by those in the name, then by file time."""
    known = {edition.document: marks(edition) for edition in editions}
    measures: list[Callable[[Marks], str | tuple[int, ...]]] = [
        lambda mark: mark.date,
        lambda mark: mark.version,
        lambda mark: mark.date or mark.named_date,
        lambda mark: mark.version or mark.named_version,
        lambda mark: mark.named_date,
        lambda mark: mark.named_version,
    ]
    # What all the copies state is compared first: one that gives no date is not older for that.
    measures.sort(key=lambda measure: not all(map(measure, known.values())))

    def age(edition: Edition) -> tuple[object, ...]:
        is_retired = bool(_RETIRED.search(edition.document.lower()))
        stated = (measure(known[edition.document]) for measure in measures)
        return (*stated, not is_retired, edition.modified or "", -len(edition.document), edition.document)

    return sorted(editions, key=age, reverse=True)


def edition_for(question: str, editions: Sequence[Edition]) -> Edition:
    """The copy that the question names, or that was in force at the time that it names; else the current one."""
    ordered = newest_first(editions)
    question = question.lower()
    if named := _named(question, ordered):
        return named
    known = [(edition, marks(edition)) for edition in ordered]
    for asked in VERSION.finditer(question):
        for stated in (lambda mark: mark.version, lambda mark: mark.named_version):
            for edition, mark in known:
                if stated(mark) == _number(asked[1]):
                    return edition
    if (day := _day_asked(question)) and not _ASKS_FOR_CURRENT.search(question):
        # File times count only when no copy has a date of its own.
        days = [mark.date or mark.named_date for _, mark in known]
        days = days if any(days) else [(edition.modified or "")[:10] for edition in ordered]
        for edition, since in zip(ordered, days, strict=True):
            if since and since <= day:
                return edition
    return ordered[1] if len(ordered) > 1 and _ASKS_FOR_EARLIER.search(question) else ordered[0]


def marks(edition: Edition) -> Marks:
    top, foot = edge_lines(edition.text)
    title = heading(edition)
    own_versions = (_OWN_VERSION.search(line) for line in (*top, *foot))
    version = VERSION.search(title) or next(filter(None, own_versions), None)
    named_version = VERSION.search(stem(edition.document)) or VERSION.search(edition.document)
    return Marks(
        date=(edition.stated or "")[:10] or stated_date(edition.text) or _date_in(title) or _loosely_stated(top),
        version=_number(version[1]) if version else (),
        named_date=_date_in(stem(edition.document)) or _date_in(edition.document),
        named_version=_number(named_version[1]) if named_version else (),
    )


def heading(edition: Edition) -> str:
    """Its title, or else a first line that looks like one."""
    if edition.title:
        return edition.title
    top, _ = edge_lines(edition.text[:500])
    return top[0] if top and len(top[0]) <= 100 and not top[0].endswith((".", "。", "|")) and ". " not in top[0] else ""


def stem(document: str) -> str:
    return _EXTENSION.sub("", document.rsplit("/", 1)[-1])


def _number(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.sub(r"(?:\.0+)+$", "", version[:50].rstrip(".")).split(".")))


def _date_in(name: str) -> str:
    if days := [written.day for written in dates(name) if written.day]:
        return max(days)
    if compact := COMPACT_DATE.search(name):
        return f"{compact[1]}-{compact[2]}-{compact[3] or '01'}"
    years = YEAR.findall(name)
    return f"{max(years)}-01-01" if years else ""


def _loosely_stated(top: list[str]) -> str:
    """A date too doubtful to be a document's own still tells two copies apart: "2023 edition"."""
    for line in top:
        for written in dates(line):
            if _EFFECTIVE_BEFORE.search(line[: written.start]):
                return written.day or _date_in(line[written.start : written.end])
        if year := _EDITION_YEAR.search(line):
            return f"{year[1] or year[2]}-01-01"
    return ""


def _named(question: str, ordered: list[Edition]) -> Edition | None:
    """The copy with the longest path or name in the question. The name that all copies build on names none."""
    best: tuple[int, Edition | None] = (0, None)
    for edition in ordered:
        folders = edition.document.lower().split("/")
        names = ["/".join(folders[first:]) for first in range(len(folders))]
        bare = stem(edition.document).lower()
        if not bare.isalnum() and not all(bare in other.document.lower() for other in ordered):
            names.append(bare)
        for name in names:
            is_plain_word = name.isalnum()
            if (
                len(name) > best[0]
                and not is_plain_word
                and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", question)
            ):
                best = (len(name), edition)
    return best[1]


def _day_asked(question: str) -> str:
    """The last day of the time that the question names, or the eve of it after "before"."""
    spans = [
        (written.start, written.day, written.day[:8] + "31" if written.whole_month else written.day)
        for written in dates(question)
        if written.day
    ] or [
        (year.start(), f"{year[0]}-01-01", f"{year[0]}-12-31")
        for year in YEAR.finditer(question)
        if not _AMOUNT_AFTER.match(question, year.end()) and not re.search(r"[a-z]-$", question[: year.start()])
    ]
    if not spans:
        return ""
    position, first, last = max(spans, key=lambda span: span[2])
    if re.search(r"\b(?:before|prior to) $", question[:position]):
        return f"{first[:8]}{int(first[8:]) - 1:02}"  # Day 00 sorts after the whole month before it.
    return last
