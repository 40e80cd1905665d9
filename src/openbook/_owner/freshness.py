"""How fresh each source is. `status`, the page and the metrics all read this, so they agree.

A source is failing if its last sync could not list it to its end, if not one of its files could be read, or if its
folder has vanished since. One unreadable file among others is no failure of the source: most shared drives have one,
and a check that is always red is ignored. A source is overdue if it has a schedule and has missed a whole turn.
"""

import platform

from openbook._catalog import census, folders, schedules, sources, vectors
from openbook._catalog.schedules import Schedule
from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Store
from openbook._scope import iso_time, readers_shown
from openbook._text.durations import in_words
from openbook._types import Problem, SourceStatus
from openbook._wiring import Wiring


def of_sources(wiring: Wiring) -> tuple[SourceStatus, ...]:
    store, space = wiring.store, wiring.indexes(wiring.settings()).space
    with store.reading() as db:
        rows, by_source, documents = sources.every(db), schedules.every(db), census.count(db).documents
        backlog, weights = vectors.waiting_by_source(db, space), sources.weights(db)
        failures = {row.id: sources.failures(db, row.id) for row in rows}
    found = []
    for row in rows:  # Outside the transaction, since a look at a network drive can take seconds.
        schedule, failed = by_source[row.id], failures[row.id]
        is_failing = row.kind != sources.DIRECT and (schedule.failures or failed.is_everything)
        failure = (is_failing and failed.first) or _vanished(store, row, schedule, documents.get(row.id, 0))
        overdue = _overdue(row, schedule)
        next_sync = schedule.next_sync()
        found.append(
            SourceStatus(
                name=row.name,
                kind=row.kind,
                location=row.address,
                allow=readers_shown(row.rules),
                exclude=tuple(row.exclude),
                documents=documents.get(row.id, 0),
                last_sync=None if row.synced is None else iso_time(row.synced),
                weight=weights.get(row.id, 1.0),
                link=row.link,
                every=schedule.every,
                next_sync=None if next_sync is None else iso_time(next_sync),
                health="failing" if failure else "overdue" if overdue else "ok",
                reason=failure or overdue,
                failures=schedule.failures,
                failed_documents=failed.documents,
                unembedded=backlog.get(row.id, 0),
                due=schedule.is_due(),
                progress=schedule.progress if schedule.is_due() else None,
            )
        )
    return tuple(found)


def _vanished(store: Store, row: SourceRow, schedule: Schedule, documents: int) -> Problem | None:
    if store.url and schedule.machine != platform.node():  # Of several machines, one may have the folder.
        return None
    found = folders.fault(store, row, patience=folders.DEAD_SECONDS)
    return None if found and found.code == folders.EMPTY and not documents else found


def _overdue(row: SourceRow, schedule: Schedule) -> Problem | None:
    if not (schedule.every and schedule.is_overdue()):
        return None
    message = (
        f"It is to be synced every {in_words(schedule.every)}, and has missed a turn. Check that `openbook serve` or "
        "`openbook sync --watch` is running, and that a sync takes less time than that."
    )
    return Problem(document=row.name, code="source_overdue", message=message)
