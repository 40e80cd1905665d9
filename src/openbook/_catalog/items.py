"""Store what a sync found.

An item is one thing that a source lists: a file, a row, a page. It holds one document or, as an archive
does, many. Its marks are short hashes that let the next sync see what changed without reading anything.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from openbook._catalog import audiences, facts, sources, versions
from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Transaction, column
from openbook._catalog.versions import NewVersion
from openbook._errors import OpenbookError
from openbook._scope import Rules
from openbook._types import Problem


class Marks(NamedTuple):
    key: int
    stamp: int
    content: int
    allow: int


@dataclass(kw_only=True)
class ItemChange:
    key: str
    marks: Marks
    rules: Rules | None  # None keeps each document's permissions.
    versions: Sequence[NewVersion] | None = None  # None keeps the documents that it has.
    unread: Sequence[str] = ()  # Members that failed this time, and keep their last good version.
    problems: list[tuple[str, Problem]] | None = None  # None keeps those that it has.


class _Document(NamedTuple):
    id: int
    name: str
    source: int
    item: int | None
    audience: int
    last_version: int
    digest: str | None  # Of the current version, if there is one.


_DOCUMENTS = (
    "SELECT d.id, d.name, d.source, d.item, d.audience, d.last_version, v.digest FROM documents d "
    "LEFT JOIN versions v ON v.document = d.id AND v.until IS NULL"
)


def known(db: Transaction, source: int, keys: Collection[str] | None) -> Iterator[tuple[int, ...]]:
    """Each item's four marks, id and count of documents, in the order of the key's mark; or only these items'."""
    select = "SELECT key_mark, stamp_mark, content_mark, allow_mark, id, documents FROM items"
    if keys is None:
        return db.stream(f"{select} WHERE source = ? ORDER BY key_mark", source)
    return db.stream(f"{select} WHERE source = ? AND key IN ? ORDER BY key_mark", source, list(keys))


def last_id(db: Transaction) -> int:
    return int(facts.get(db, "last id of items", 0))


def ids_of(db: Transaction, source: int, keys: list[str]) -> dict[str, int]:
    return dict(db.rows("SELECT key, id FROM items WHERE source = ? AND key IN ?", source, keys))


def remove(db: Transaction, items: list[int]) -> int:
    """Forget items that are gone, and count their documents, which stay as history."""
    if not items:
        return 0
    documents = column(db, "UPDATE documents SET item = NULL WHERE item IN ? RETURNING id", items)
    db.run("DELETE FROM items WHERE id IN ?", items)
    db.run("DELETE FROM problems WHERE item IN ?", items)
    return versions.close(db, documents, facts.tick(db))


def store(db: Transaction, source: SourceRow, changes: Sequence[ItemChange]) -> Counter[str]:
    """Apply changes to distinct items, and count the documents added, updated, unchanged and removed.

    A document whose id is taken is not stored, and becomes one of its change's problems.
    """
    if not sources.is_live(db, source.id):
        raise OpenbookError(f"{source.name} was removed while it was being read.", code="not_found")
    ids = ids_of(db, source.id, [change.key for change in changes])
    fresh = [change.key for change in changes if change.key not in ids]
    held = defaultdict(list)
    for row in db.rows(f"{_DOCUMENTS} WHERE d.item IN ?", list(ids.values())):
        held[row[3]].append(_Document(*row))
    ids |= {key: item for item, key in enumerate(fresh, facts.new_ids(db, "items", len(fresh)))}
    plan = _Plan(db, source, changes)
    for change in changes:
        plan.take(ids[change.key], change, held[ids[change.key]])
    plan.write()
    return plan.counts


@dataclass
class _Rows:
    items: list[tuple[object, ...]] = field(default_factory=list)
    documents: list[tuple[object, ...]] = field(default_factory=list)
    versions: list[tuple[int, int, NewVersion]] = field(default_factory=list)
    closed: list[int] = field(default_factory=list)
    taken_over: list[int] = field(default_factory=list)
    problems: dict[int, list[tuple[str, Problem]]] = field(default_factory=dict)


class _Plan:
    """Works out a whole batch first, so that each table is written in one go."""

    def __init__(self, db: Transaction, source: SourceRow, changes: Sequence[ItemChange]) -> None:
        self.counts: Counter[str] = Counter()
        self._db, self._source, self._rows = db, source, _Rows()
        self._audience = cache(partial(audiences.audience_of, db))
        names = [version.document for change in changes for version in change.versions or ()]
        self._named = {row[1]: _Document(*row) for row in db.rows(f"{_DOCUMENTS} WHERE d.name IN ?", names)}
        self._removed = set(
            column(db, "SELECT document FROM removals WHERE source = ? AND document IN ?", source.id, names)
        )
        self._next_id = facts.new_ids(db, "documents", len(names))
        # `remove` takes the name of a source or of a document, so no name may stand for both.
        sql = "SELECT name FROM sources WHERE name IN ? AND id <> ? AND removed IS NULL"
        self._taken = set(column(db, sql, names, source.id))

    def take(self, item: int, change: ItemChange, held: list[_Document]) -> None:
        stored = {version.document for version in change.versions or () if self._put(item, change, version)}
        count = len(stored)
        for document in held:
            if document.name in stored:
                continue
            # History follows today's permissions too, so they are set whether or not the document stays.
            audience = document.audience if change.rules is None else self._audience(change.rules)
            if audience != document.audience:
                self._rows.documents.append(document._replace(audience=audience)[:-1])
            if document.digest is None:
                continue
            if change.versions is None or any(f"{document.name}/".startswith(f"{name}/") for name in change.unread):
                count += 1
                self.counts["unchanged" if audience == document.audience else "updated"] += 1
            else:
                self._rows.closed.append(document.id)
                self.counts["removed"] += 1
        self._rows.items.append((item, self._source.id, change.key, *change.marks, count))
        if change.problems is not None:
            self._rows.problems[item] = change.problems

    def _put(self, item: int, change: ItemChange, version: NewVersion) -> bool:
        name = version.document
        if name in self._removed:
            return False
        old = self._named.get(name)
        if name in self._taken or (old and old.digest and old.item != item):
            message = "Another document or a source already has this id. Rename one of them, or remove the other first."
            problem = Problem(document=name, code="id_in_use", message=message)
            change.problems = [*(change.problems or ()), ("failed", problem)]
            return False
        self._taken.add(name)
        if old is None:
            old = _Document(self._next_id, name, self._source.id, item, self._audience(()), 0, None)
            self._next_id += 1
        elif old.source != self._source.id:
            self._rows.taken_over.append(old.id)
        audience = old.audience if change.rules is None else self._audience(change.rules)
        number = old.last_version + (old.digest != version.digest)
        self._rows.documents.append((old.id, name, self._source.id, item, audience, number))
        if old.digest == version.digest:
            self.counts["unchanged" if audience == old.audience else "updated"] += 1
            return True
        self.counts["updated" if old.digest else "added"] += 1
        self._rows.versions.append((old.id, number, version))
        if old.digest:
            self._rows.closed.append(old.id)
        return True

    def write(self) -> None:
        db, rows, now = self._db, self._rows, facts.tick(self._db)
        versions.bequeath(db, rows.taken_over)
        db.many(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "stamp_mark = excluded.stamp_mark, content_mark = excluded.content_mark, "
            "allow_mark = excluded.allow_mark, documents = excluded.documents",
            rows.items,
        )
        db.many(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, NULL) ON CONFLICT (id) DO UPDATE SET "
            "source = excluded.source, item = excluded.item, "
            "audience = excluded.audience, last_version = excluded.last_version",
            rows.documents,
        )
        versions.close(db, rows.closed, now)
        versions.insert(db, rows.versions, now)
        db.run("DELETE FROM problems WHERE item IN ?", list(rows.problems))
        db.many(
            "INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?)",
            [
                (self._source.id, item, kind, problem.document, problem.code, problem.message)
                for item, problems in rows.problems.items()
                for kind, problem in problems
                # Nothing tries such a document again, and the id that it wanted is another's to remove.
                if (self._source.kind, problem.code) != (sources.DIRECT, "id_in_use")
            ],
        )
