"""When each source is to be synced, and how its last syncs went. It is in the book, so every process agrees on it."""

import json
import time
from dataclasses import asdict, dataclass

from openbook._catalog.store import Transaction
from openbook._types import Progress

_SECOND = 1_000_000
_FIRST_RETRY_SECONDS = 300  # It doubles with each failure, so that a short outage does not cost a daily source a day.
_LEAST_GRACE_SECONDS = 60

_SELECT = "SELECT id, schedule, tried, failures, machine, wanted, progress FROM sources WHERE removed IS NULL"


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """A sync that an admin asked for, and the next watching process runs."""

    who: str
    time: int
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class Schedule:
    every: int | None  # Seconds.
    tried: int | None  # When the last sync ended, well or not.
    failures: int  # Syncs in a row that did not list it to its end.
    machine: str | None  # Where the last sync ran.
    wanted: Wanted | None
    progress: Progress | None  # A kill leaves it behind, so it counts only while the source is due.

    def next_sync(self) -> int | None:
        if self.every is None or self.tried is None:
            return None
        wait = min(self.every, _FIRST_RETRY_SECONDS << min(self.failures - 1, 20)) if self.failures else self.every
        return self.tried + wait * _SECOND

    def is_due(self) -> bool:
        return self.wanted is not None or ((moment := self.next_sync()) is not None and moment <= now())

    def is_overdue(self) -> bool:
        """A whole turn was missed. One turn's grace leaves a sync the time to run."""
        if self.every is None or self.tried is None:
            return False
        return now() > self.tried + (self.every + max(self.every, _LEAST_GRACE_SECONDS)) * _SECOND


def now() -> int:
    return time.time_ns() // 1000


def every(db: Transaction) -> dict[int, Schedule]:
    """By source."""
    return {
        source: Schedule(
            every=seconds,
            tried=tried,
            failures=failures,
            machine=machine,
            wanted=wanted and Wanted(**json.loads(wanted)),
            progress=progress and Progress(**json.loads(progress)),
        )
        for source, seconds, tried, failures, machine, wanted, progress in db.rows(_SELECT)
    }


def set_every(db: Transaction, source: int, seconds: int) -> None:
    """0 takes the schedule away. A source that was never tried can be overdue too, counted from now."""
    db.run("UPDATE sources SET schedule = ?, tried = COALESCE(tried, ?) WHERE id = ?", seconds or None, now(), source)


def set_wanted(db: Transaction, source: int, wanted: Wanted) -> None:
    db.run("UPDATE sources SET wanted = ? WHERE id = ?", json.dumps(asdict(wanted)), source)


def set_progress(db: Transaction, source: int, progress: Progress) -> None:
    db.run("UPDATE sources SET progress = ? WHERE id = ?", json.dumps(asdict(progress)), source)


def end_turn(db: Transaction, source: int, served: Wanted | None) -> None:
    """A sync that was asked for meanwhile is still wanted."""
    db.run("UPDATE sources SET progress = NULL WHERE id = ?", source)
    if served:
        db.run("UPDATE sources SET wanted = NULL WHERE id = ? AND wanted = ?", source, json.dumps(asdict(served)))


def note_try(db: Transaction, source: int, *, failed: bool, machine: str) -> None:
    sql = f"UPDATE sources SET tried = ?, machine = ?, failures = {'failures + 1' if failed else 0} WHERE id = ?"
    db.run(sql, now(), machine, source)
