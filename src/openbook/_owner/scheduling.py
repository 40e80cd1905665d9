"""Sync each source when its turn comes, or when an admin has asked for it.

What is due is read from the book, so a new source or schedule counts at once, and a restart loses nothing.
Any number of processes may do this for one book: whoever gets a source's lock looks again whether it is still due.
"""

import platform
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from openbook._cancelling import Cancelled
from openbook._catalog import schedules, sources
from openbook._catalog.schedules import Wanted
from openbook._catalog.sources import OWN, SourceRow
from openbook._errors import OpenbookError
from openbook._owner import adding, site
from openbook._scope import THE_OWNER
from openbook._types import OnProgress, Problem, Progress, SyncReport
from openbook._wiring import Wiring

_AT_ONCE = 4  # Most of a sync is waiting for a service, and one slow site must not hold up the others.
_LOOK_SECONDS = 1.0
_PAUSE_SECONDS = 30.0  # After a failure that the book may not have recorded, so that the source is still due.


class Scheduler:
    """It runs from the moment that it is made. `progress` raises `Cancelled` to stop a sync."""

    def __init__(self, wiring: Wiring, name: str | None, progress: OnProgress) -> None:
        self._wiring, self._name, self._progress = wiring, name, progress
        self._reports: SimpleQueue[SyncReport] = SimpleQueue()
        self._closed = threading.Event()
        self._threads = ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="openbook-sync")
        self._looking = threading.Thread(target=self._look, name="openbook-schedule", daemon=True)
        self._looking.start()

    def reports(self) -> Iterator[SyncReport]:
        """Those of the syncs that have ended since the last call."""
        while not self._reports.empty():
            yield self._reports.get()

    def close(self) -> None:
        self._closed.set()
        self._looking.join()
        self._threads.shutdown(cancel_futures=True)

    def _look(self) -> None:
        running: dict[int, Future[None]] = {}
        while not self._closed.wait(_LOOK_SECONDS):
            running = {source: turn for source, turn in running.items() if not turn.done()}
            with suppress(OpenbookError):  # An outage of the database ends, and sources that it delays are overdue.
                for row in self._due():
                    if row.id not in running:
                        running[row.id] = self._threads.submit(self._take_turn, row)

    def _due(self) -> list[SourceRow]:
        if not self._wiring.store.writable:
            return []
        with self._wiring.store.reading() as db:
            due = [sources.by_id(db, source) for source, schedule in schedules.every(db).items() if schedule.is_due()]
        mine = [row for row in due if self._name in (None, row.name)]
        return [row for row in mine if row.kind != OWN or row.name in self._wiring.own_sources]

    def _take_turn(self, row: SourceRow) -> None:
        store = self._wiring.store
        try:
            with store.lock(f"turn-{row.id}", wait=False) as held:
                with store.reading() as db:
                    schedule = schedules.every(db).get(row.id)
                if held and schedule and schedule.is_due():
                    self._reports.put(self._sync(row, schedule.wanted))
        except Cancelled:
            pass  # It stays due, for the next process.
        except Exception as error:
            self._reports.put(SyncReport(failed=(_problem(row, error),)))
            self._closed.wait(_PAUSE_SECONDS)

    def _sync(self, row: SourceRow, wanted: Wanted | None) -> SyncReport:
        store, told = self._wiring.store, -_LOOK_SECONDS

        def tell(progress: Progress) -> None:
            nonlocal told
            self._progress(progress)
            if time.monotonic() - told >= _LOOK_SECONDS:
                with store.writing() as db:  # The page may be talking to another server.
                    schedules.set_progress(db, row.id, progress)
                told = time.monotonic()

        tell(Progress(stage="listing", done=0))
        failure = None
        try:
            who = wanted.who if wanted else THE_OWNER
            with site.job(self._wiring, vectors=False, dask=None, progress=tell, who=who) as job:
                adding.sync_one(self._wiring, job, row, force=bool(wanted and wanted.force), retry=bool(wanted))
                report = job.finish()
        except Cancelled:
            raise
        except Exception as error:  # Such as a model that can't be fetched. It belongs beside the source.
            report = SyncReport(failed=(failure := _problem(row, error),))
        with store.writing() as db:
            if failure and sources.is_live(db, row.id):
                sources.note_problems(db, row.id, [("failed", failure)])
                schedules.note_try(db, row.id, failed=True, machine=platform.node())
            schedules.end_turn(db, row.id, wanted)
        return report


def _problem(row: SourceRow, error: Exception) -> Problem:
    if isinstance(error, OpenbookError):
        return Problem(document=row.name, code=error.code, message=error.message)
    return Problem(document=row.name, code="source_failed", message=f"{type(error).__name__}: {error}.")
