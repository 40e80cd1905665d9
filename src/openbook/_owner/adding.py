"""`add` and `sync`: remember sources, and run a job over them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from openbook import _limits
from openbook._catalog import access, facts, links, schedules, sources
from openbook._catalog.api_keys import GUARDED
from openbook._catalog.folders import address_now
from openbook._catalog.scoping import CORRECTIONS
from openbook._catalog.sources import DIRECT, OWN, PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._ingest.job import Job, Veto
from openbook._ingest.preparing import plain_metadata
from openbook._ingest.sources import Location, locate, open_source
from openbook._ingest.sources.ignoring import excluding
from openbook._ingest.sources.local import LocalSource
from openbook._ingest.sources.reach import Connection, open_connected
from openbook._limits import NAME_CHARACTERS
from openbook._owner import exclusions
from openbook._owner.erasing import as_id
from openbook._owner.placing import Placer, inside, leave_out
from openbook._protocols import Source
from openbook._scope import NOBODY, Rules, both, readers_in_words, rules_of, storable
from openbook._text.durations import Duration, in_words, seconds_of
from openbook._types import Allow, Document, FilePath, Metadata, Problem
from openbook._wiring import Wiring

Addable: TypeAlias = FilePath | Source | Document

_DIRECT_NAME = f"@{DIRECT}"


@dataclass(frozen=True, kw_only=True)
class Addition:
    """What one `add` was asked for, checked. Making one changes nothing."""

    sources: Sequence[tuple[Location, Source | None]]
    documents: Iterable[Document] | None
    returning: Sequence[tuple[SourceRow, str]]  # Removed documents that this add names.
    rules: Rules | None
    metadata: Metadata | None
    exclude: Sequence[str]
    include: Sequence[str]
    every: int | None  # Seconds; 0 takes a schedule away.
    weight: float | None
    link: str | None  # The empty text takes it away.
    renamed: bool
    for_a_question: bool  # Then nobody meant to share it.


def addition(
    wiring: Wiring,
    given: Addable | Iterable[Addable],
    *,
    name: str | None = None,
    allow: Allow | None = None,
    metadata: Metadata | None = None,
    exclude: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    every: Duration | None = None,
    weight: float | None = None,
    link: str | None = None,
    for_a_question: bool = False,
) -> Addition:
    if isinstance(exclude, str) or isinstance(include, str) or not isinstance(metadata, Mapping | None):
        raise UsageError("`exclude` and `include` are lists of patterns; `metadata` is a mapping.", code="bad_argument")
    things, documents = _split(given)
    if name is not None and len(things) != 1:
        raise UsageError("A name is for one source. Documents carry their whole id themselves.", code="bad_argument")
    found: list[tuple[Location, Source | None]] = []
    returning: list[tuple[SourceRow, str]] = []
    remembered = _Remembered(wiring)
    for thing in things:
        if isinstance(thing, Source):
            chosen = checked_name(name or thing.name)
            found.append((Location(kind=OWN, address="your own program", name=chosen), thing))
        elif name is None and (removed := remembered.removed(os.fspath(thing))):
            returning += removed
        else:
            place = locate(thing)
            chosen = checked_name(name or place.name)
            found.append((Location(kind=place.kind, address=place.address, name=chosen), None))
    if returning and (allow, metadata, exclude, include) != (None, None, None, None):
        row, document = returning[0]
        raise UsageError(
            f"{document} comes back into the source {row.name}, under that source's options. "
            "Leave out --allow, --meta and --exclude. To restrict it, run `openbook allow` on its id first.",
            code="bad_argument",
        )
    if documents is not None and (exclude or include):
        raise UsageError("Patterns are for a source. Leave out the documents themselves.", code="bad_argument")
    if every is not None and not found:
        raise UsageError("A schedule is for a source, such as a folder or a URL.", code="bad_argument")
    if weight is not None and not found:
        raise UsageError("A weight is for a source, such as a folder or a URL.", code="bad_argument")
    if weight is not None and not (isinstance(weight, int | float) and 1 / _limits.WEIGHT <= weight <= _limits.WEIGHT):
        message = f"A weight is a number from {1 / _limits.WEIGHT} to {_limits.WEIGHT}, not {weight!r:.40}."
        raise UsageError(f"{message} To leave a source out, filter it or remove it.", code="bad_argument")
    if link is not None and {place.kind for place, _ in found} != {PATH}:
        raise UsageError("A link is for a folder or a file. A source file has its own `link`.", code="bad_argument")
    if link and len(found) > 1:
        raise UsageError("A link is the address of one folder. Add each with its own.", code="bad_argument")
    excluding(exclude or ())  # A bad pattern is refused before it is stored.
    return Addition(
        sources=found,
        documents=documents,
        returning=returning,
        rules=None if allow is None else rules_of(allow),
        metadata=None if metadata is None else plain_metadata(metadata),
        exclude=list(exclude or ()),
        include=list(include or ()),
        every=None if every is None else seconds_of(every),
        weight=weight,
        link=None if link is None else links.checked(link),
        renamed=name is not None,
        for_a_question=for_a_question,
    )


def add(wiring: Wiring, job: Job, asked: Addition, veto: Veto | None = None) -> None:
    with wiring.store.writing() as db:  # All of them or none: a refusal leaves the book untouched.
        for row in sources.every(db):
            sources.set_place(db, row.id, *address_now(wiring.store, row))
        rows = _remember(db, job, asked)
        for row, document in asked.returning:
            sources.forgive(db, row, [document])
        direct = None if asked.documents is None else _direct(db)
    wiring.own_sources |= {place.name: own for place, own in asked.sources if own is not None}
    for row in {row.id: row for row in rows + [row for row, _ in asked.returning]}.values():
        sync_one(wiring, job, row)
    for row in rows:
        if asked.rules is not None:
            job.let_in(row, asked.rules)  # Only now, so that what was deleted or redacted has ended before.
        if asked.exclude:
            with wiring.store.reading() as db:
                for problem in exclusions.unmatched(db, row, asked.exclude):
                    job.note("warnings", problem)
    if direct and asked.documents is not None:
        job.upsert(direct, asked.documents, asked.rules, asked.metadata or {}, veto)


def _remember(db: Transaction, job: Job, asked: Addition) -> list[SourceRow]:
    is_private = asked.for_a_question and (facts.get(db, GUARDED) or access.is_restricted(db))
    has_options = bool(asked.rules is not None or asked.metadata is not None or asked.exclude or asked.include)
    has_options |= (asked.every, asked.weight, asked.link) != (None, None, None)
    placer = Placer(db, asked.rules, has_options, newcomers=NOBODY if is_private else None)
    rows = [placer.source_for(place, renamed=asked.renamed) for place, _ in asked.sources]
    for row in (sources.by_id(db, row.id) for row in rows):
        if asked.rules is not None:
            sources.set_readers(db, row.id, both(row.rules, asked.rules))
        if asked.metadata is not None:
            sources.set_metadata(db, row.id, asked.metadata)
        sources.set_exclusions(db, row.id, exclusions.changed(row, asked.exclude, asked.include))
        named = [] if asked.rules is None else [f"allow {readers_in_words(asked.rules)}"]
        named += [f"exclude {one}" for one in asked.exclude] + [f"include {one}" for one in asked.include]
        if asked.every is not None:
            schedules.set_every(db, row.id, asked.every)
            named.append(f"every {in_words(asked.every)}" if asked.every else "no schedule")
        if asked.weight is not None:
            sources.set_weight(db, row.id, float(asked.weight))
            named.append(f"weight {asked.weight:g}")
        if asked.link is not None:
            links.set_base(db, row.id, asked.link)
            named.append(f"link {asked.link or 'off'}")
        if row.kind == PATH and any(place.address == row.address for place, _ in asked.sources):
            sources.set_connection(db, row.id, None)  # The owner has named it, so the page's bounds are off.
        job.log(db, [row.name], "; ".join(named))
    for notice in placer.notices:
        job.note("warnings", notice)
    job.named.update(name for names in asked.rules or () for name in names)
    return rows


def _direct(db: Transaction) -> SourceRow:
    for row in reversed(sources.every(db, removed=True)):
        if row.kind == DIRECT:
            return sources.revive(db, row, name=row.name, kind=DIRECT, address="") if row.removed else row
    return sources.create(db, name=_DIRECT_NAME, kind=DIRECT, address="", rules=())


def to_sync(wiring: Wiring, name: str | None) -> list[SourceRow]:
    with wiring.store.reading() as db:
        rows = [row for row in sources.every(db) if name is None or as_id(name) == row.name]
    if name is not None and not rows:
        raise OpenbookError(f"There is no source named {name!r}. `openbook status` lists them.", code="not_found")
    return [row for row in rows if row.kind != DIRECT]


def sync_one(wiring: Wiring, job: Job, row: SourceRow, *, force: bool = False, retry: bool = True) -> None:
    if row.kind != OWN:
        _find_its_place(wiring, job, row.id)
        job.sync(row, opened, force=force, retry=retry)
    elif row.name in wiring.own_sources:
        job.sync(row, lambda _: wiring.own_sources[row.name], force=force, retry=retry)
    else:
        message = "This source is your own code, so it was not synced. Pass it to Book.add again to sync it."
        job.note("warnings", Problem(document=row.name, code="own_source", message=message))


def opened(row: SourceRow, only: set[str] | None = None) -> Source:
    """With `only`, a folder lists just those files."""
    location = Location(kind=row.kind, address=row.address, name=row.name)
    if row.connection:
        return open_connected(Connection(location, row.connection), exclude=row.exclude, only=only)
    if only is not None:
        return LocalSource(Path(row.address), name=row.name, exclude=row.exclude, only=only)
    return open_source(location, name=row.name, exclude=row.exclude)


def _find_its_place(wiring: Wiring, job: Job, source: int) -> None:
    """Follow a folder that has moved with the book, and leave out the sources that lie inside it."""
    with wiring.store.reading() as db:
        row = sources.by_id(db, source)
        place = address_now(wiring.store, row)
        if place == (row.address, row.nearby) and not inside(row, sources.every(db)):
            return
    with wiring.store.writing() as db:
        sources.set_place(db, source, *place)
        for notice in leave_out(db, sources.by_id(db, source), sources.every(db)):
            job.note("warnings", notice)


def _split(given: Any) -> tuple[list[Any], Iterable[Document] | None]:
    """Sources, or documents. Documents may be a stream of any length, so only the first is looked at."""
    if isinstance(given, str | os.PathLike | Source | Document):
        given = [given]
    if isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        rest = iter(given)
        first = next(rest, None)
        if first is None or isinstance(first, Document):
            return [], chain([first] if first else [], rest)
        things = [first, *rest]
        if all(isinstance(thing, str | os.PathLike | Source) for thing in things):
            return things, None
    raise UsageError(
        "Give `add` a path, a URL, a Source, a list of those, or a list of Documents.", code="bad_argument"
    )


def checked_name(name: str) -> str:
    is_text = isinstance(name, str) and 0 < len(name) <= NAME_CHARACTERS and storable(name) == name
    if not is_text or "/" in name or name in (_DIRECT_NAME, CORRECTIONS):
        message = f"A source's name has 1 to {NAME_CHARACTERS} characters and no slash; got {name!r:.80}."
        raise UsageError(message, code="bad_name")
    return name


class _Remembered:
    """The book's sources and removed documents, read once for however many things are added."""

    def __init__(self, wiring: Wiring) -> None:
        self._addresses: set[str] = set()
        self._removed: list[tuple[SourceRow, set[str]]] = []
        if wiring.unopened.exists():
            with wiring.store.reading() as db:
                for row in sources.every(db):
                    self._addresses.add(row.address)
                    if row.kind != DIRECT and (removed := sources.removals(db, row.id)):
                        self._removed.append((row, removed))

    def removed(self, given: str) -> list[tuple[SourceRow, str]]:
        """The removed documents that this id or path names, or holds as a folder or an archive does."""
        path = Path(os.path.normpath(Path.cwd() / given))
        if str(path) in self._addresses:
            return []
        found = []
        for row, removed in self._removed:
            names = {as_id(given)} - {row.name}
            if row.kind == "path" and path.is_relative_to(row.address):
                names.add(row.document_id(path.relative_to(row.address).as_posix()))
            found += [(row, one) for one in removed if f"{one}/".startswith(tuple(f"{name}/" for name in names))]
        return found
