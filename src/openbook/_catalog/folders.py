"""See whether a source's folder is still there, without hanging on a network drive that is not.

A call into a dead mount can't be timed out, so a thread makes it. Callers share the look that is under way, and their
patience counts from its start: a dead mount costs one thread and one wait, however many questions come.
"""

import os
import shlex
import threading
import time
from pathlib import Path

from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Store
from openbook._forking import PerProcess
from openbook._types import Problem

MISSING, EMPTY = "source_missing", "source_empty"
DEAD_SECONDS = 10.0  # Enough for a disk to spin up, or a share to be mounted on demand.

Fault = tuple[str, str]  # A code, and what was seen.


class _Look:
    def __init__(self) -> None:
        self.started, self.done = time.monotonic(), threading.Event()
        self.fault: Fault | None = None

    def take(self, store: Store, row: SourceRow) -> None:
        try:
            self.fault = _fault_at(Path(address_now(store, row)[0]))
        finally:
            self.done.set()


_looks = PerProcess(lambda: (threading.Lock(), dict[tuple[str | None, ...], _Look]()))


def address_now(store: Store, row: SourceRow) -> tuple[str, str | None]:
    """Its address, and its path from the book's folder. A project's folder may have moved, with both inside."""
    if store.url or not Path(row.address).is_absolute():
        return row.address, row.nearby
    if not is_missing(row.address):
        home = Path(store.location).parent
        return row.address, os.path.relpath(row.address, store.location) if Path(row.address).is_relative_to(
            home.parent
        ) else None
    beside = row.nearby and os.path.normpath(Path(store.location, row.nearby))
    return beside if beside and not is_missing(beside) else row.address, row.nearby


def is_missing(address: str) -> bool:
    return Path(address).is_absolute() and not os.path.lexists(address)


def fault(store: Store, row: SourceRow, *, patience: float) -> Problem | None:
    """None if it is there, if the source is no folder or file, or if it is too soon to tell."""
    if not Path(row.address).is_absolute():
        return None
    look = _look_at(store, row)
    if look.done.wait(look.started + patience - time.monotonic()):
        found = look.fault
    else:
        is_dead = max(patience, time.monotonic() - look.started) >= DEAD_SECONDS
        found = (MISSING, f"{row.address} does not respond.") if is_dead else None
    advice = f"Put it back, add it at its new path, or run `openbook remove {shlex.quote(row.name)}`."
    return found and Problem(document=row.name, code=found[0], message=f"{found[1]} {advice}")


def _look_at(store: Store, row: SourceRow) -> _Look:
    lock, looks = _looks()
    places = row.address, store.location, row.nearby
    with lock:
        if places not in looks or looks[places].done.is_set():
            look = _Look()
            threading.Thread(target=look.take, args=(store, row), name="openbook-look", daemon=True).start()
            looks[places] = look
        return looks[places]


def _fault_at(path: Path) -> Fault | None:
    try:
        path.stat()
        if path.is_dir():
            with os.scandir(path) as children:
                if next(children, None) is None:
                    return EMPTY, f"{path} is empty now."
    except PermissionError:  # Whoever syncs it may have more rights than this process.
        return None
    except OSError as error:
        return MISSING, f"Can't find {path}: {error.strerror}."
    return None
