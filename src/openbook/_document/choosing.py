"""Choose among the editions of a document: the one that a question asks for, or else the one in force."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from openbook._document.editions import Edition, Marks, marks, newest_first, version_number
from openbook._document.naming import VERSION, YEAR, is_amount, stem
from openbook._document.standing import State
from openbook._text.calendar import dates

_KIND = r"(?:versions?|edition|copy|revision|polic(?:y|ies)|rules|terms|handbook|procedure|guidelines?|contract|one)"
_ASKS_FOR: tuple[tuple[re.Pattern[str], tuple[State, ...]], ...] = (
    (
        re.compile(
            r"\b(?:(?<=the )|(?<=this )|(?<=that )|(?<=in )|(?<=latest )|(?<=current )|(?<=new ))(?:draft|proposal)\b"
            rf"|\bdraft(?= (?:\w+ ){{0,2}}{_KIND}\b)(?! (?:an?|the|my|our) )|\b(?:proposed|unapproved)\b"
        ),
        ("draft", "upcoming"),
    ),
    (
        re.compile(
            rf"\bupcoming\b|\b(?:new|future|next|coming|planned)(?= (?:\w+ ){{0,2}}{_KIND}\b)|\bin (?:the )?future\b"
        ),
        ("upcoming", "draft"),
    ),
    (re.compile(rf"\b(?:superseded|withdrawn|obsolete|retired)(?= (?:\w+ ){{0,2}}{_KIND}\b)"), ("retired",)),
)
_ASKS_FOR_EARLIER = re.compile(rf"\b(?:previous|prior|old|older|earlier|former)(?= (?:\w+ )?{_KIND}\b)")
_ASKS_FOR_CURRENT = re.compile(r"\b(?:current|currently|latest|now|today)\b")
# Leave that is carried "into next year" or "from last year" is carried under today's rules.
_YEAR_FROM_NOW = re.compile(r"(?<!to )(?<!until )(?<!the )\b(?:next|(?<!from )last) year\b")
_PREFERRED: tuple[State, ...] = ("in force", "upcoming", "draft", "retired")


class Choice(NamedTuple):
    edition: Edition
    asked: str = ""  # The question's words that chose it, in lower case. Empty if it is just the current one.


class _Known(NamedTuple):
    edition: Edition
    marks: Marks
    state: State


class _Time(NamedTuple):
    words: str
    day: str  # Its last day, or the eve of it after "before".
    year: str = ""  # If it is a whole year.


def edition_for(question: str, editions: Sequence[Edition], today: str) -> Choice:
    """`today` is the day that counts as now, as YYYY-MM-DD."""
    ordered, question = newest_first(editions), question.lower()
    known = [
        _Known(edition, mark, mark.standing.on(today, since=mark.date or mark.named_date))
        for edition, mark in zip(ordered, map(marks, ordered), strict=True)
    ]
    best = [one for one in known if one.state == min((one.state for one in known), key=_PREFERRED.index)]
    current = best[-1] if best[0].state == "upcoming" else best[0]
    return (
        _by_name(question, ordered)
        or _by_version(question, known)
        or _by_state(question, known, current)
        or _by_time(question, known, today)
        or _before(question, known, current)
        or Choice(current.edition)
    )


def words_for(question: str, edition: Edition, today: str) -> str:
    """The question's words that ask for a document which has no other edition: its version, state or year of effect.

    A year in its name does not count: a report of 2024 may give only the figures of 2023.
    """
    mark, question = marks(edition), question.lower()
    known = [_Known(edition, mark, mark.standing.on(today))]
    if choice := _by_version(question, known) or _by_state(question, known, None):
        return choice.asked
    time = _time_asked(question, today)
    return time.words if time and time.year and mark.standing.effective.startswith(time.year) else ""


def _by_name(question: str, ordered: list[Edition]) -> Choice | None:
    """The copy with the longest path or name in the question. The name that all copies build on names none."""
    found = []
    for edition in ordered:
        folders = edition.document.lower().split("/")
        paths = ["/".join(folders[first:]) for first in range(len(folders))]
        names = [path for path in paths if not all(f"/{e.document.lower()}".endswith(f"/{path}") for e in ordered)]
        bare = stem(edition.document).lower()
        if not all(bare in other.document.lower() for other in ordered):
            names.append(bare)
        found += [
            Choice(edition, name)
            for name in names
            if not name.isalnum() and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", question)
        ]
    return max(found, key=lambda choice: len(choice.asked), default=None)


def _by_version(question: str, known: list[_Known]) -> Choice | None:
    for asked in VERSION.finditer(question):
        number = version_number(asked[1])
        having = [one for one in known if one.marks.version == number]
        if having := having or [one for one in known if one.marks.named_version == number]:
            return Choice(min(having, key=lambda one: one.state == "draft").edition, asked[0])
    return None


def _by_state(question: str, known: list[_Known], current: _Known | None) -> Choice | None:
    for pattern, states in _ASKS_FOR:
        for asked in pattern.finditer(question):
            having = [one for state in states for one in known if one.state == state]
            if having and not (current and _is_topic(asked, current.edition)):
                return Choice(having[0].edition, asked[0])
    return None


def _before(question: str, known: list[_Known], current: _Known) -> Choice | None:
    asked = _ASKS_FOR_EARLIER.search(question)
    if not asked or _is_topic(asked, current.edition):
        return None
    earlier = [one for one in known[known.index(current) + 1 :] if one.state in ("in force", "retired")]
    return Choice(earlier[0].edition, asked[0]) if earlier else None


def _is_topic(asked: re.Match[str], current: Edition) -> bool:
    """In "the new starter policy" and "the draft beer", the word belongs to the subject, as the text itself shows."""
    following = re.match(rf" (?!{_KIND}\b)\w{{4,}}", asked.string[asked.end() :])
    return bool(following and asked[0] + following[0] in f"{current.title} {current.text}".lower())


def _by_time(question: str, known: list[_Known], today: str) -> Choice | None:
    time = _time_asked(question, today)
    if not time or _ASKS_FOR_CURRENT.search(question):
        return None
    approved = [one for one in known if one.state != "draft"]
    days = [one.marks.date or one.marks.named_date for one in approved]
    # File times count only when no copy has a date of its own.
    days = days if any(days) else [(one.edition.modified or "")[:10] for one in approved]
    then = [one for one, since in zip(approved, days, strict=True) if since and since <= time.day][:1]
    # The edition for a year is often written the year before, or touched the year after. A draft was never in force.
    of_year = [
        one
        for one in (*approved, *(known if time.year > today[:4] else ()))
        if time.year and (one.marks.standing.effective or one.marks.named_date or one.marks.date).startswith(time.year)
    ]
    chosen = [one for one in then if one in of_year] or of_year or then
    return Choice(chosen[0].edition, time.words) if chosen else None


def _time_asked(question: str, today: str) -> _Time | None:
    """The latest time that the question names."""
    spans = [
        (written.start, written.end, written.day, written.day[:8] + "31" if written.whole_month else written.day)
        for written in dates(question)
        if written.day
    ]
    years = [
        (year, int(year[0]))
        for year in YEAR.finditer(question)
        if not is_amount(question, *year.span()) and not re.search(r"[a-z]-$", question[: year.start()])
    ]
    this_year = date.fromisoformat(today).year
    years += [(near, this_year + (1 if "next" in near[0] else -1)) for near in _YEAR_FROM_NOW.finditer(question)]
    found = spans or [(*words.span(), f"{year}-01-01", f"{year}-12-31") for words, year in years]
    if not found:
        return None
    start, end, first, last = max(found, key=lambda span: span[3])
    if re.search(r"\b(?:before|prior to) $", question[:start]):
        return _Time(question[start:end], f"{first[:8]}{int(first[8:]) - 1:02}")  # Day 00 follows the month before.
    return _Time(question[start:end], last, "" if spans else last[:4])
