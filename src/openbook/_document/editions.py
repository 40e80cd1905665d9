"""Put the copies of one document in order.

File times come last: copying, unzipping and checking out all reset them.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from openbook._document.dates import Line, edge_lines, stated_date
from openbook._document.naming import COMPACT_DATE, VERSION, YEAR, stem
from openbook._document.standing import STARTS, Standing, days_after, standing
from openbook._text.calendar import dates
from openbook._types import Metadata


@dataclass(frozen=True)
class Edition:
    """One copy. `stated` is the date that it gives itself and `modified` its file's time, both in ISO 8601."""

    document: str
    title: str | None
    text: str
    stated: str | None
    modified: str | None
    metadata: Metadata = field(default_factory=dict)


class Marks(NamedTuple):
    """What a copy says of its own age. Each is empty where it says nothing, and a greater one is newer."""

    date: str
    version: tuple[int, ...]
    named_date: str
    named_version: tuple[int, ...]
    standing: Standing
    text_tells_age: bool


_OWN_VERSION = re.compile(
    r"(?:^|[|·•;(] ?|[.,] | [-–—] |(?:document|policy|this is|draft|proposed) )" + VERSION.pattern, re.IGNORECASE
)
_EDITION_YEAR = re.compile(
    r"\b(?:edition|version|revised|updated|effective|valid|stand)\b[a-z :]{0,9}((?:19|20)\d\d)\b"
    r"|\b((?:19|20)\d\d) (?:edition|version)",
    re.IGNORECASE,
)
_STARTS = re.compile(rf"{STARTS}|(?:^|\. )(?:as of|from|starting(?: on| in| from)?) $", re.IGNORECASE)
_RETIRED = re.compile(
    r"(?<![a-z])(?:old|older|archived?|superseded|obsolete|outdated|deprecated|backup|bak|draft)(?![a-z])"
)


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
    if all(map(_since, known.values())):  # An old edition may have been corrected or saved since.
        measures.insert(0, _since)

    def age(edition: Edition) -> tuple[object, ...]:
        is_retired = bool(_RETIRED.search(edition.document.lower()))
        stated = (measure(known[edition.document]) for measure in measures)
        return (*stated, not is_retired, edition.modified or "", -len(edition.document), edition.document)

    return sorted(editions, key=age, reverse=True)


def marks(edition: Edition) -> Marks:
    top, foot = edge_lines(edition.text)
    title = heading(edition)
    own_versions = (_OWN_VERSION.search(line.text) for line in (*top, *foot))
    version = VERSION.search(title) or next(filter(None, own_versions), None)
    numbered = re.fullmatch(r"v?(\d{1,3}(?:\.\d+)*)", str(edition.metadata.get("version")))
    version = version or numbered
    named_version = VERSION.search(stem(edition.document)) or VERSION.search(edition.document)
    written = stated_date(edition.text) or _date_in(title) or _loosely_stated(top)
    force = standing(edition.document, edition.title, edition.text, edition.metadata)
    return Marks(
        date=max((edition.stated or "")[:10] or written, force.effective),
        version=version_number(version[1]) if version else (),
        named_date=_date_in(stem(edition.document)) or _date_in(edition.document),
        named_version=version_number(named_version[1]) if named_version else (),
        standing=force,
        text_tells_age=bool(written or version),
    )


def heading(edition: Edition) -> str:
    """Its title, or else a first line that looks like one."""
    if edition.title:
        return edition.title
    for line, kind in edge_lines(edition.text[:500])[0][:1]:
        if kind not in ("header", "row") and len(line) <= 100 and not line.endswith((".", "。")) and ". " not in line:
            return line
    return ""


def version_number(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.sub(r"(?:\.0+)+$", "", version[:50].rstrip(".")).split(".")))


def _since(mark: Marks) -> str:
    return mark.standing.effective or ("" if mark.text_tells_age else mark.named_date)


def _date_in(name: str) -> str:
    if days := [written.day for written in dates(name) if written.day]:
        return max(days)
    if compact := COMPACT_DATE.search(name):
        return f"{compact[1]}-{compact[2]}-{compact[3] or '01'}"
    years = YEAR.findall(name)
    return f"{max(years)}-01-01" if years else ""


def _loosely_stated(top: list[Line]) -> str:
    """A date too doubtful to be a document's own still tells two copies apart: "2023 edition"."""
    for line, _ in top:
        if day := next(days_after(_STARTS, line), ""):
            return day
        if year := _EDITION_YEAR.search(line):
            return f"{year[1] or year[2]}-01-01"
    return ""
