"""The audit log: who did what to which documents, and when. It holds ids, never a document or a question."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from openbook._catalog import facts
from openbook._catalog.store import Transaction
from openbook._scope import DAY, iso_time
from openbook._types import AuditEvent


class Entry(NamedTuple):
    time: int
    who: str
    action: str
    documents: Sequence[str]
    detail: str  # A trace's id, a key's or a setting's name, or the readers that a step named.


def entry(who: str, action: str, documents: Iterable[str] = (), detail: str = "") -> Entry:
    return Entry(time.time_ns() // 1000, who, action, tuple(dict.fromkeys(documents)), detail)


def note(db: Transaction, who: str, action: str, documents: Iterable[str] = (), detail: str = "") -> None:
    """A change is logged in its own transaction, so there is never one without the other."""
    insert(db, [entry(who, action, documents, detail)], keep=facts.settings(db).audit_keep)


def insert(db: Transaction, entries: Sequence[Entry], *, keep: int) -> None:
    """`keep` is in days. With 0 nothing is logged, and what was logged before stays."""
    if not keep or not entries:
        return
    db.many(
        "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)",
        [(one.time, os.urandom(4).hex(), one.who, one.action, _spelled(one.documents), one.detail) for one in entries],
    )
    db.run("DELETE FROM audit WHERE time < ?", time.time_ns() // 1000 - keep * DAY)


def events(
    db: Transaction, *, who: str | None, action: str | None, document: str | None, since: int, until: int | None
) -> Iterator[AuditEvent]:
    """Newest first. `document` also stands for the ids that continue it, as a folder or an archive does."""
    folder = document and document.rstrip("/")
    # LIKE only narrows the rows that are decoded. A character that it would misread matches anything.
    like = folder and "%" + _spelled([folder])[1:-2].replace("\\", "_") + "%"
    tests = {"time >= ?": since, "time <= ?": until, "who = ?": who, "action = ?": action, "documents LIKE ?": like}
    given = {test: wanted for test, wanted in tests.items() if wanted is not None}
    rows = f"FROM audit WHERE {' AND '.join(given)} ORDER BY time DESC, id DESC"
    sql = f"SELECT time, who, action, documents, detail {rows}"
    for moment, actor, done, stored, detail in db.stream(sql, *given.values()):
        documents = tuple(json.loads(stored))
        if not folder or any(f"{name}/".startswith(f"{folder}/") for name in documents):
            yield AuditEvent(time=iso_time(moment), who=actor, action=done, documents=documents, detail=detail)


def _spelled(documents: Sequence[str]) -> str:
    return json.dumps(list(documents), ensure_ascii=False)
