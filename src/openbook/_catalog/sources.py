"""The sources that a book remembers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from openbook._catalog import audiences, facts
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Row, Transaction, column, value
from openbook._errors import UsageError
from openbook._scope import Rules
from openbook._types import Problem

OWN = "own"  # The kind of a user's own `Source`, which only their program can open.
DIRECT = "direct"  # The kind, and with "@" the name, of the source that holds documents added one by one.

_SELECT = "SELECT id, name, kind, address, audience, metadata, exclusions, synced FROM sources WHERE removed IS NULL"


@dataclass(frozen=True, kw_only=True)
class SourceRow:
    id: int
    name: str
    kind: str
    address: str
    rules: Rules
    metadata: Mapping[str, Any]
    exclude: Sequence[str]
    synced: int | None

    def document_id(self, key: str) -> str:
        if self.kind == DIRECT:
            return key
        return f"{self.name}/{key}" if key else self.name


def every(db: Transaction) -> list[SourceRow]:
    return [_source(db, row) for row in db.rows(f"{_SELECT} ORDER BY name")]


def named(db: Transaction, name: str) -> SourceRow | None:
    rows = db.rows(f"{_SELECT} AND name = ?", name)
    return _source(db, rows[0]) if rows else None


def is_live(db: Transaction, source: int) -> bool:
    return bool(value(db, "SELECT 1 FROM sources WHERE id = ? AND removed IS NULL", source))


def remember(
    db: Transaction,
    *,
    name: str,
    kind: str,
    address: str,
    rules: Rules | None = None,
    metadata: Mapping[str, Any] | None = None,
    exclude: Sequence[str] | None = None,
) -> SourceRow:
    """Add a source, or update it. An option that is None stays as it was."""
    known = named(db, name)
    if known and (known.kind, known.address) != (kind, address):
        raise UsageError(
            f"The book already has a source named {name!r}, at {known.address}. "
            "Give this one another name with --name, or remove that one first.",
            code="name_in_use",
        )
    if not known and value(db, f"SELECT 1 FROM {VERSIONS} WHERE d.name = ? AND v.until IS NULL", name):
        message = f"The book already has a document with the id {name!r}. Give this source another name with --name."
        raise UsageError(message, code="name_in_use")
    source = known.id if known else facts.new_ids(db, "sources")
    if not known:
        _adopt_history(db, source, name, kind, address)
        everyone = audiences.audience_of(db, ())
        db.run(
            "INSERT INTO sources VALUES (?, ?, ?, ?, ?, '{}', '[]', '{}', NULL, NULL)",
            source,
            name,
            kind,
            address,
            everyone,
        )
    if rules is not None:
        db.run("UPDATE sources SET audience = ? WHERE id = ?", audiences.audience_of(db, rules), source)
        facts.tick(db)
    if metadata is not None:
        db.run("UPDATE sources SET metadata = ? WHERE id = ?", json.dumps(metadata), source)
    if exclude is not None:
        db.run("UPDATE sources SET exclusions = ? WHERE id = ?", json.dumps(list(exclude)), source)
    return _source(db, db.rows(f"{_SELECT} AND id = ?", source)[0])


def _adopt_history(db: Transaction, source: int, name: str, kind: str, address: str) -> None:
    """A removed source that is added again governs its history too, on top of the permissions that it had."""
    sql = (
        "SELECT DISTINCT s.id, s.audience, d.audience FROM sources s JOIN documents d ON d.source = s.id "
        "WHERE s.name = ? AND s.kind = ? AND s.address = ?"
    )
    for old, shared, own in db.rows(sql, name, kind, address):
        both = audiences.audience_of(
            db, tuple(sorted({*audiences.rules_for(db, shared), *audiences.rules_for(db, own)}))
        )
        db.run(
            "UPDATE documents SET source = ?, audience = ? WHERE source = ? AND audience = ?", source, both, old, own
        )
        facts.tick(db)


def state(db: Transaction, source: int) -> dict[str, Any]:
    return dict(json.loads(value(db, "SELECT state FROM sources WHERE id = ?", source) or "{}"))


def note_sync(db: Transaction, source: int, memory: Mapping[str, Any], now: int) -> None:
    db.run("UPDATE sources SET state = ?, synced = ? WHERE id = ?", json.dumps(memory), now, source)


def note_problems(db: Transaction, source: int, problems: Sequence[tuple[str, Problem]]) -> None:
    """Replace the (kind, problem) pairs that concern the listing, and not one of its items."""
    db.run("DELETE FROM problems WHERE source = ? AND item IS NULL", source)
    db.many(
        "INSERT INTO problems VALUES (?, NULL, ?, ?, ?, ?)",
        [(source, kind, problem.document, problem.code, problem.message) for kind, problem in problems],
    )


def problems(db: Transaction, source: int) -> list[tuple[int | None, str, Problem]]:
    """The item, kind ("failed", "skipped" or "warnings") and text of each standing problem."""
    sql = "SELECT item, kind, document, code, message FROM problems WHERE source = ? ORDER BY COALESCE(document, '')"
    return [
        (item, kind, Problem(document=document, code=code, message=message))
        for item, kind, document, code, message in db.rows(sql, source)
    ]


def removals(db: Transaction, source: int) -> set[str]:
    """The documents that the owner removed, which a sync must not bring back."""
    return set(column(db, "SELECT document FROM removals WHERE source = ?", source))


def lift_removals(db: Transaction, source: int, documents: list[str]) -> None:
    db.run("DELETE FROM removals WHERE source = ? AND document IN ?", source, documents)


def forgive(db: Transaction, source: SourceRow, documents: list[str]) -> None:
    """Let these removed documents come back, and have the next sync read their files again."""
    lift_removals(db, source.id, documents)
    keys = [document.removeprefix(source.name).removeprefix("/") for document in documents]
    holders = {"/".join(key.split("/")[:depth]) for key in keys for depth in range(key.count("/") + 2)}
    db.run("UPDATE items SET stamp_mark = 0, content_mark = 0 WHERE source = ? AND key IN ?", source.id, list(holders))


def _source(db: Transaction, row: Row) -> SourceRow:
    source, name, kind, address, audience, metadata, exclude, synced = row
    return SourceRow(
        id=source,
        name=name,
        kind=kind,
        address=address,
        rules=audiences.rules_for(db, audience),
        metadata=json.loads(metadata),
        exclude=json.loads(exclude),
        synced=synced,
    )
