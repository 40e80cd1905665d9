"""The sources that a book remembers."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from openbook._catalog import access, facts, path_rules
from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import CORRECTED, VERSIONS
from openbook._catalog.store import Row, Transaction, column, value
from openbook._errors import UsageError
from openbook._scope import Rules
from openbook._types import Problem

PATH = "path"  # The kind of a file or a folder on this machine.
OWN = "own"  # The kind of a user's own `Source`, which only their program can open.
DIRECT = "direct"  # The kind, and with "@" the name, of the source that holds documents added one by one.

_SELECT = (
    "SELECT id, name, kind, address, audience, metadata, exclusions, synced, nearby, removed, "
    "link, connection FROM sources"
)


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
    nearby: str | None  # Its path from the book's folder, by which it is found when both have moved.
    removed: bool
    link: str | None  # The base address of a folder's files, for readers.
    connection: Mapping[str, Any] | None  # The settings of a source that was connected from the page.

    def key_of(self, document: str) -> str:
        return document.removeprefix(self.name).removeprefix("/")

    def document_id(self, key: str) -> str:
        if self.kind == DIRECT:
            return key
        return f"{self.name}/{key}" if key else self.name


def every(db: Transaction, *, removed: bool = False) -> list[SourceRow]:
    """With `removed`, those too, each name's latest last."""
    test = "1 = 1" if removed else "removed IS NULL"
    return [_source(db, row) for row in db.rows(f"{_SELECT} WHERE {test} ORDER BY name, id")]


def by_id(db: Transaction, source: int) -> SourceRow:
    return _source(db, db.rows(f"{_SELECT} WHERE id = ?", source)[0])


def is_live(db: Transaction, source: int) -> bool:
    return bool(value(db, "SELECT 1 FROM sources WHERE id = ? AND removed IS NULL", source))


def create(db: Transaction, *, name: str, kind: str, address: str, rules: Rules) -> SourceRow:
    _require_free(db, name)
    return _insert(db, name, kind, address, rules, None)


def create_removed(db: Transaction, like: SourceRow) -> SourceRow:
    return _insert(db, like.name, like.kind, like.address, like.rules, facts.tick(db))


def create_hidden(db: Transaction, name: str) -> int:
    """The source of corrections."""
    return _insert(db, name, CORRECTED, "", (), facts.tick(db)).id


def _insert(db: Transaction, name: str, kind: str, address: str, rules: Rules, removed: int | None) -> SourceRow:
    source = facts.new_ids(db, "sources")
    columns = "id, name, kind, address, audience, metadata, exclusions, state, removed"
    sql = f"INSERT INTO sources ({columns}) VALUES (?, ?, ?, ?, ?, '{{}}', '[]', '{{}}', ?)"
    db.run(sql, source, name, kind, address, Audiences(db).of(rules), removed)
    return by_id(db, source)


def revive(db: Transaction, old: SourceRow, *, name: str, kind: str, address: str) -> SourceRow:
    """A source that comes back has the readers, exclusions, removals and rules that it had, under its new name."""
    _require_free(db, name)
    sql = "UPDATE sources SET name = ?, kind = ?, address = ?, metadata = '{}', synced = NULL, removed = NULL"
    afresh = "schedule = NULL, tried = NULL, failures = 0, wanted = NULL, progress = NULL"
    db.run(f"{sql}, {afresh}, link = NULL, connection = NULL, weight = 1 WHERE id = ?", name, kind, address, old.id)
    if name != old.name:
        sql = "UPDATE removals SET document = ? || substr(document, CAST(? AS INTEGER)) WHERE source = ?"
        db.run(sql, name, len(old.name) + 1, old.id)
        for rule in path_rules.load(db).every:
            if rule.path.partition("/")[0] == old.name:
                path_rules.tighten(db, rule._replace(path=name + rule.path.removeprefix(old.name)))
    return by_id(db, old.id)


def _require_free(db: Transaction, name: str) -> None:
    if address := db.rows("SELECT address FROM sources WHERE name = ? AND removed IS NULL", name):
        raise UsageError(
            f"The book already has a source named {name!r}, at {address[0][0]}. "
            "Give this one another name with --name, or remove that one first.",
            code="name_in_use",
        )
    if value(db, f"SELECT 1 FROM {VERSIONS} WHERE d.name = ? AND v.until IS NULL", name):
        message = f"The book already has a document with the id {name!r}. Give this source another name with --name."
        raise UsageError(message, code="name_in_use")


def set_readers(db: Transaction, source: int, rules: Rules) -> list[int]:
    """Returns the documents that gained readers."""
    sql = "UPDATE sources SET audience = ? WHERE id = ? AND audience <> ? RETURNING id"
    audience = Audiences(db).of(rules)
    return access.settle(db, "source = ?", source) if db.rows(sql, audience, source, audience) else []


def set_metadata(db: Transaction, source: int, metadata: Mapping[str, Any]) -> None:
    db.run("UPDATE sources SET metadata = ? WHERE id = ?", json.dumps(metadata), source)


def set_weight(db: Transaction, source: int, weight: float) -> None:
    db.run("UPDATE sources SET weight = ? WHERE id = ?", weight, source)


def weights(db: Transaction) -> dict[int, float]:
    """By source, where it is not 1."""
    return dict(db.rows("SELECT id, weight FROM sources WHERE weight <> 1"))


def are_several(db: Transaction) -> bool:
    return bool(db.rows("SELECT 1 FROM sources LIMIT 1 OFFSET 1"))


def of_versions(db: Transaction, versions: Iterable[int]) -> dict[int, int]:
    return dict(db.rows(f"SELECT v.id, d.source FROM {VERSIONS} WHERE v.id IN ?", list(versions)))


def set_exclusions(db: Transaction, source: int, exclude: Sequence[str]) -> None:
    db.run("UPDATE sources SET exclusions = ? WHERE id = ?", json.dumps(list(exclude)), source)


def set_place(db: Transaction, source: int, address: str, nearby: str | None) -> None:
    db.run("UPDATE sources SET address = ?, nearby = ? WHERE id = ?", address, nearby, source)


def set_connection(db: Transaction, source: int, settings: Mapping[str, Any] | None) -> None:
    db.run("UPDATE sources SET connection = ? WHERE id = ?", settings and json.dumps(settings), source)


def read_again(db: Transaction, source: int, keys: Iterable[str] | None = None) -> None:
    """Have the next sync read all its files, or those that hold these documents."""
    sql = "UPDATE items SET stamp_mark = 0, content_mark = 0 WHERE source = ?"
    if keys is None:
        db.run(sql, source)
    else:
        db.run(f"{sql} AND key IN ?", source, list(holders(keys)))


def holders(keys: Iterable[str]) -> set[str]:
    """The keys of the items that may hold these documents, as an archive does its members."""
    return {"/".join(key.split("/")[:depth]) for key in keys for depth in range(key.count("/") + 2)}


def documents(db: Transaction, source: int) -> list[tuple[int, str]]:
    """All that it has or had."""
    return db.rows("SELECT id, name FROM documents WHERE source = ?", source)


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


class Failures(NamedTuple):
    first: Problem | None  # Those of the listing come before those of its items.
    documents: int
    is_everything: bool


def failures(db: Transaction, source: int) -> Failures:
    failed = "FROM problems WHERE source = ? AND kind = 'failed'"
    sql = f"SELECT document, code, message {failed} ORDER BY COALESCE(item, 0), code = 'duplicate_id', document LIMIT 1"
    for document, code, message in db.rows(sql, source):
        count = value(db, f"SELECT COUNT(*) {failed} AND item IS NOT NULL", source)
        sound = "SELECT 1 FROM items i WHERE source = ? AND (documents > 1 OR NOT EXISTS (SELECT 1 FROM problems p "
        is_everything = count and not value(db, f"{sound}WHERE p.item = i.id AND p.kind = 'failed')) LIMIT 1", source)
        return Failures(Problem(document=document, code=code, message=message), count, bool(is_everything))
    return Failures(None, 0, False)


def removals(db: Transaction, source: int) -> set[str]:
    """The documents that the owner removed, which a sync must not bring back."""
    return set(column(db, "SELECT document FROM removals WHERE source = ?", source))


def removed_texts(db: Transaction, source: int) -> dict[str, str]:
    """The ids of removed documents, by the hash of their last text."""
    return dict(db.rows("SELECT text_mark, document FROM removals WHERE source = ? AND text_mark IS NOT NULL", source))


def lift_removals(db: Transaction, source: int, documents: list[str]) -> None:
    db.run("DELETE FROM removals WHERE source = ? AND document IN ?", source, documents)


def forgive(db: Transaction, source: SourceRow, documents: list[str]) -> None:
    """Let these removed documents come back, and have the next sync read their files again."""
    lift_removals(db, source.id, documents)
    read_again(db, source.id, map(source.key_of, documents))


def _source(db: Transaction, row: Row) -> SourceRow:
    source, name, kind, address, audience, metadata, exclude, synced, nearby, removed, link, connection = row
    return SourceRow(
        id=source,
        name=name,
        kind=kind,
        address=address,
        rules=Audiences(db).rules(audience),
        metadata=json.loads(metadata),
        exclude=json.loads(exclude),
        synced=synced,
        nearby=nearby,
        removed=removed is not None,
        link=link,
        connection=connection and json.loads(connection),
    )
