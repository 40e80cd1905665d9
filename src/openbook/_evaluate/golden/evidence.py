"""Tie a golden set's evidence to stretches of the book's text.

Evidence names text and never chunks, so it survives a change of chunking. Once it is a stretch, whether a stage
still had it is a matter of overlapping offsets.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from openbook._catalog import holdings, sources
from openbook._catalog.holdings import Holding
from openbook._catalog.store import Transaction
from openbook._evaluate.golden.quotes import Searchable, words
from openbook._evaluate.golden.sets import Evidence
from openbook._evaluate.results import LostAt
from openbook._ingest.parsers.kinds import keeps_every_word
from openbook._trace import Candidate
from openbook._types import Problem

_WHOLE_DOCUMENT = (0, 2**31 - 1)


class Place(NamedTuple):
    holding: Holding
    start: int
    end: int

    def overlap(self, candidate: Candidate) -> tuple[int, int] | None:
        start, end = max(self.start, candidate.start), min(self.end, candidate.end)
        same = (candidate.document, candidate.version) == (self.holding.document, self.holding.version)
        return (start, end) if same and start < end else None


class Absence(NamedTuple):
    """Why evidence is not in the book. A cause that is not `certain` is only the likeliest."""

    stage: LostAt
    advice: str
    document: str | None = None
    certain: bool = True


@dataclass(frozen=True)
class Located:
    """Evidence, and every place that holds it. Any one of them will do."""

    evidence: Evidence
    places: tuple[Place, ...]
    absence: Absence | None = None

    @property
    def documents(self) -> frozenset[str]:
        return frozenset(place.holding.document for place in self.places)

    def is_in(self, candidate: Candidate) -> bool:
        """It lies in the evidence's document or page, or shares half of the quote, or half of itself with it."""
        for place in self.places:
            if shared := place.overlap(candidate):
                shorter = min(place.end - place.start, candidate.end - candidate.start)
                if not self.evidence.quote or 2 * (shared[1] - shared[0]) >= shorter:
                    return True
        return False

    def share_in(self, candidates: Sequence[Candidate]) -> float:
        """How much of the quote these hold between them. Without a quote, it is all or nothing."""
        if not self.evidence.quote:
            return float(any(map(self.is_in, candidates)))
        return max((_covered(place, candidates) for place in self.places), default=0.0)


def locate(db: Transaction, evidence: Iterable[Evidence], *, at: int | None) -> dict[Evidence, Located]:
    """Look in today's documents, and in those of the time `at`, whoever may see them."""
    items = list(dict.fromkeys(evidence))
    if not items:
        return {}
    present, past = list[Holding](), list[Holding]()
    for held in holdings.every(db):
        in_time = held.until is None or (at is not None and held.since <= at < held.until)
        (present if in_time else past).append(held)
    now = _Stock(present)
    found = now.places(db, items)
    earlier = _Stock(past).places(db, [item for item in items if not found[item]])
    problems = [problem for row in sources.every(db) for _, _, problem in sources.problems(db, row.id)]
    return {
        item: Located(item, tuple(found[item]), None if found[item] else _absence(item, now, earlier[item], problems))
        for item in items
    }


def is_named(document: str, source: str) -> bool:
    """A source matches the end of an id, from a slash."""
    return f"/{plain_name(document)}".endswith(f"/{plain_name(source)}")


def never_said(document: str) -> Absence:
    advice = (
        f"{document} is in the book, but does not say this. Correct the expected text, or put it in the document "
        "and sync. `openbook show` prints what it says."
    )
    return Absence("source", advice, document, certain=False)


class _Stock:
    def __init__(self, held: list[Holding]) -> None:
        self._held = held
        self._by_last_part = defaultdict(list)
        for holding in held:
            self._by_last_part[plain_name(holding.document).rpartition("/")[2]].append(holding)

    def named(self, source: str) -> list[Holding]:
        alike = self._by_last_part.get(plain_name(source).rpartition("/")[2], [])
        return [holding for holding in alike if is_named(holding.document, source)]

    def nearest(self, source: str) -> str | None:
        """The document that is meant if only the letter case, the ending or the folder is wrong."""
        return self._by_stem.get(_stem(source))

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        return {_stem(holding.document): holding.document for holding in self._held}

    def places(self, db: Transaction, items: Sequence[Evidence]) -> dict[Evidence, list[Place]]:
        quoted = self._quoted(db, [item for item in items if item.quote])
        return {item: quoted[item] if item.quote else self._unquoted(db, item) for item in items}

    def _unquoted(self, db: Transaction, item: Evidence) -> list[Place]:
        places = []
        for holding in self.named(item.source or ""):
            pages = holdings.pages(db, holding.id) if item.page else {}
            start, end = pages.get(item.page or 0, (0, 0)) if pages else _WHOLE_DOCUMENT
            places += [Place(holding, start, end)] if start < end else []
        return places

    def _quoted(self, db: Transaction, items: Sequence[Evidence]) -> dict[Evidence, list[Place]]:
        """Each text is read once, for all the quotes that it may hold."""
        anywhere, sought = [item for item in items if not item.source], defaultdict(list)
        for item in items:
            for holding in self.named(item.source) if item.source else ():
                sought[holding].append(item)
        quotes = {item: words(item.quote or "") for item in items}
        exact: dict[Evidence, list[Place]] = defaultdict(list)
        near: dict[Evidence, list[Place]] = defaultdict(list)
        for holding, text in holdings.with_texts(db, self._held if anywhere else list(sought)):
            searchable = Searchable(text)
            for item in (*anywhere, *sought.get(holding, ())):
                exact[item] += [Place(holding, *span) for span in searchable.exactly(quotes[item])]
                if not exact[item]:
                    near[item] += [Place(holding, *span) for span in searchable.nearly(quotes[item])]
        return {item: exact[item] or near[item] for item in items}


def _absence(item: Evidence, now: _Stock, earlier: Sequence[Place], problems: Sequence[Problem]) -> Absence:
    if earlier:
        old = earlier[-1].holding
        advice = (
            f"Version {old.version} of {old.document} held it, but that has been replaced or removed. Put the text "
            "back, or correct the label; --at reads the book as it was."
        )
        return Absence("source", advice, old.document)
    if not item.source:
        advice = "No document holds these words. Add the source that has them, or check their wording and --exclude."
        return Absence("source", advice, certain=False)
    problem = next((one for one in problems if one.document and is_named(one.document, item.source)), None)
    if named := now.named(item.source):
        document = named[0].document
        if item.quote and not problem and keeps_every_word(document):
            return never_said(document)
        lack = "these words are not in its text" if item.quote else f"it has no text on page {item.page}"
        cause = f" Reading it gave this problem: {problem.message}" if problem else ""
        advice = (
            f"{document} is in the book, but {lack}.{cause} `openbook show` prints what was read. If the file does "
            "hold it, save the file in another format; if not, correct the label."
        )
        return Absence("parse", advice, document, certain=False)
    if problem:
        stage: LostAt = "source" if problem.code == "removed" else "parse"
        return Absence(stage, f"{problem.document} was not read: {problem.message}", problem.document)
    step = "Add or sync its source, and check the name and --exclude."
    if nearest := now.nearest(item.source):
        step = f"Did you mean {nearest}? If not, add or sync its source."
    return Absence("source", f"No document's id ends in {item.source!r}. {step}")


def _covered(place: Place, candidates: Sequence[Candidate]) -> float:
    covered, reached = 0, place.start
    for start, end in sorted(filter(None, map(place.overlap, candidates))):
        covered += max(0, end - max(start, reached))
        reached = max(reached, end)
    return covered / (place.end - place.start)


def _stem(name: str) -> str:
    return PurePosixPath(plain_name(name)).stem.casefold()


def plain_name(name: str) -> str:
    """Windows writes backslashes, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")
