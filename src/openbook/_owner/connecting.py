"""What an admin does to sources from the page. Syncs are left to a scheduler, so they outlive the request."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from openbook._catalog import audit, links, path_rules, schedules, sources
from openbook._catalog.schedules import Wanted
from openbook._catalog.sources import DIRECT, OWN, PATH, SourceRow
from openbook._catalog.store import Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._ingest.sources.ignoring import excluding
from openbook._ingest.sources.items import Excluded, Records
from openbook._ingest.sources.reach import Connection, open_connected
from openbook._owner import site
from openbook._owner.adding import checked_name, sync_one
from openbook._owner.placing import Placer
from openbook._scope import Rules, both, readers_in_words, rules_of, storable
from openbook._text.durations import Duration, in_words, seconds_of
from openbook._types import Entry, Gap, Problem, SyncReport
from openbook._wiring import Wiring

_SAMPLE = 5
_SAMPLE_SECONDS = 10
_MOST_PROBLEMS = 5


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The first documents that a source lists. `failed` is why it lists none, or why they can't be fetched."""

    documents: tuple[str, ...]
    more: bool
    failed: tuple[Problem, ...]
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True)
class Connected:
    name: str
    warnings: tuple[Problem, ...]


def test(connection: Connection, exclude: Sequence[str] = ()) -> Trial:
    """List a few documents and fetch the first. Nothing is stored."""
    entries, problems, more = list[Entry](), list[Problem](), False
    deadline = time.monotonic() + _SAMPLE_SECONDS
    source, patterns = open_connected(connection, exclude=exclude), excluding(exclude)
    try:
        for item in source.list({}):
            if isinstance(item, Problem):
                problems.append(item)
            elif isinstance(item, Entry) and not isinstance(item, Excluded | Records):
                entries += [] if patterns and patterns.covers(item.id) else [item]
            if more := len(entries) > _SAMPLE or time.monotonic() > deadline:
                break
        if entries:
            _fetch(entries[0])
    except OpenbookError as error:
        problems.insert(0, Gap(code=error.code, message=error.message))
    return Trial(
        documents=tuple(storable(entry.id) or connection.location.name for entry in entries[:_SAMPLE]),
        more=more,
        failed=tuple(problem for problem in problems if isinstance(problem, Gap))[:_MOST_PROBLEMS],
        warnings=tuple(problem for problem in problems if not isinstance(problem, Gap))[:_MOST_PROBLEMS],
    )


def _fetch(entry: Entry) -> None:
    try:
        entry.fetch()
    except OpenbookError as error:
        if error.code not in ("unsupported", "too_large"):  # Those are the file's faults, and not the source's.
            raise


def connect(
    wiring: Wiring,
    who: str,
    connection: Connection,
    *,
    readers: Sequence[str],
    name: str | None = None,
    every: Duration = 0,
    link: str = "",
    exclude: Sequence[str] = (),
) -> Connected:
    """Remember a new source, and ask for its first sync. It never changes a source that the book has."""
    place = replace(connection.location, name=checked_name(name or connection.location.name))
    rules = _rules(readers)
    open_connected(replace(connection, location=place), exclude=exclude)  # Refuses wrong settings and patterns.
    with wiring.store.writing() as db:
        before = {row.id for row in sources.every(db)}
        if any(row.name == place.name for row in sources.every(db)):
            raise UsageError(f"There is a source named {place.name} already. Choose another name.", code="name_in_use")
        placer = Placer(db, rules, has_options=True)
        row = placer.source_for(place, renamed=False)
        if row.id in before:
            raise UsageError(f"This is in the book already, as the source {row.name}.", code="already_added")
        sources.set_connection(db, row.id, connection.settings)
        sources.set_readers(db, row.id, rules)
        sources.set_exclusions(db, row.id, list(dict.fromkeys([*row.exclude, *exclude])))
        said = [f"connect {place.address}", f"allow {readers_in_words(rules)}", *_set(db, row, every, link or None)]
        audit.note(db, who, "add", [row.name], "; ".join(said + [f"exclude {one}" for one in exclude]))
        schedules.set_wanted(db, row.id, Wanted(who=who, time=schedules.now()))
    return Connected(name=row.name, warnings=tuple(placer.notices))


def change(wiring: Wiring, who: str, name: str, *, every: Duration | None = None, link: str | None = None) -> None:
    with wiring.store.writing() as db:
        row = _named(db, name)
        if said := _set(db, row, every, link):
            audit.note(db, who, "add", [row.name], "; ".join(said))


def change_readers(wiring: Wiring, who: str, name: str, readers: Sequence[str]) -> SyncReport:
    """As in `add`, readers are shut out at once, and let in only after a sync has ended what was deleted."""
    rules = _rules(readers)
    with wiring.store.writing() as db:
        row = _named(db, name)
        sources.set_readers(db, row.id, both(row.rules, rules))
        audit.note(db, who, "add", [row.name], f"allow {readers_in_words(rules)}")
    with site.job(wiring, vectors=False, dask=None, progress=None, who=who, action="add") as job:
        job.named.update(readers)
        sync_one(wiring, job, row)
        job.let_in(row, rules)
        report = job.finish()
    if (report.added or report.updated) and row.kind != OWN:
        ask_for_sync(wiring, who, name)  # The scheduler embeds after each turn.
    return report


def ask_for_sync(wiring: Wiring, who: str, name: str, *, force: bool = False) -> None:
    with wiring.store.writing() as db:
        row = _named(db, name)
        if row.kind == OWN:
            raise UsageError(
                f"{name} is a program's own source, which only that program can sync.", code="bad_argument"
            )
        schedules.set_wanted(db, row.id, Wanted(who=who, time=schedules.now(), force=force))


def rule_counts(wiring: Wiring) -> dict[str, int]:
    """How many rules and holds lie on each source's paths."""
    with wiring.store.reading() as db:
        rules = path_rules.load(db).every
    return dict(Counter(rule.path.partition("/")[0] for rule in rules if rule.kind != "released"))


def problems(wiring: Wiring, name: str) -> list[tuple[str, Problem]]:
    with wiring.store.reading() as db:
        return [(kind, problem) for _, kind, problem in sources.problems(db, _named(db, name).id)]


def _rules(readers: Sequence[str]) -> Rules:
    if not readers:
        raise UsageError("Say who may read it: some names, or everyone.", code="readers_needed")
    return rules_of(readers)


def _set(db: Transaction, row: SourceRow, every: Duration | None, link: str | None) -> list[str]:
    """Says what it set, for the audit log."""
    said = []
    if every is not None:
        schedules.set_every(db, row.id, seconds := seconds_of(every))
        said.append(f"every {in_words(seconds)}" if seconds else "no schedule")
    if link is not None:
        if row.kind != PATH:
            raise UsageError("Only a folder takes a link. Other sources bring their own.", code="bad_argument")
        links.set_base(db, row.id, link := links.checked(link))
        said.append(f"link {link or 'off'}")
    return said


def _named(db: Transaction, name: str) -> SourceRow:
    for row in sources.every(db):
        if row.name == name and row.kind != DIRECT:
            return row
    raise OpenbookError(f"There is no source named {name!r:.80}. It may just have been removed.", code="not_found")
