"""Store what a sync found.

An item is one thing that a source lists: a file, a row, a page. It holds one document or, as an archive
does, many. Its marks are short hashes that let the next sync see what changed without reading anything.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from openbook._catalog import access, facts, path_rules, sources, versions
from openbook._catalog.path_rules import PathRule
from openbook._catalog.scoping import is_correction
from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Transaction, column
from openbook._catalog.versions import NewVersion
from openbook._errors import OpenbookError
from openbook._scope import Rules, both, widens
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
    rules: Rules | None  # None keeps the item's permissions.
    silent: bool = False  # It could have named its readers, and did not.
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
    declared: int | None
    readers: int
    digest: str | None  # Of the current version, if there is one.


_DOCUMENTS = (
    "SELECT d.id, d.name, d.source, d.item, d.audience, d.last_version, d.declared, d.readers, v.digest "
    "FROM documents d LEFT JOIN versions v ON v.document = d.id AND v.until IS NULL"
)


def known(db: Transaction, source: int, keys: Collection[str] | None) -> Iterator[tuple[int, ...]]:
    """Each item's four marks, id and count of documents, in the order of the key's mark; or only these items'."""
    select = "SELECT key_mark, stamp_mark, content_mark, allow_mark, id, documents FROM items"
    if keys is None:
        return db.stream(f"{select} WHERE source = ? ORDER BY key_mark", source)
    return db.stream(f"{select} WHERE source = ? AND key IN ? ORDER BY key_mark", source, list(keys))


def by_folder(db: Transaction, source: int) -> dict[str, tuple[int, int, int]]:
    """For the items directly in each folder: their count, their documents' and a sum of their marks."""
    marks = " + ".join(f"({kind}_mark & 4294967295)" for kind in ("key", "stamp", "allow"))
    folder = "rtrim(key, replace(key, '/', ''))"  # Up to the last slash.
    sql = f"SELECT {folder}, COUNT(*), SUM(documents), SUM({marks}) FROM items WHERE source = ? GROUP BY 1"
    return {name: (count, int(held), int(total)) for name, count, held, total in db.rows(sql, source)}


def last_id(db: Transaction) -> int:
    return int(facts.get(db, "last id of items", 0))


def last_document(db: Transaction) -> int:
    return int(facts.get(db, "last id of documents", 0))


def keys(db: Transaction, source: int) -> list[tuple[int, str]]:
    return db.rows("SELECT id, key FROM items WHERE source = ?", source)


def count_again(db: Transaction, documents: list[int]) -> None:
    """These documents have ended, and their items stay."""
    db.run(
        "UPDATE items SET documents = (SELECT COUNT(*) FROM documents d JOIN versions v ON v.document = d.id "
        "WHERE d.item = items.id AND v.until IS NULL) WHERE id IN (SELECT item FROM documents WHERE id IN ?)",
        documents,
    )


def ids_of(db: Transaction, source: int, keys: list[str]) -> dict[str, int]:
    return dict(db.rows("SELECT key, id FROM items WHERE source = ? AND key IN ?", source, keys))


def holdings(db: Transaction, items: list[int]) -> list[tuple[int, str, int]]:
    """Each item's id, key and count of documents."""
    return db.rows("SELECT id, key, documents FROM items WHERE id IN ?", items)


def any_under(db: Transaction, source: int, folder: str) -> bool:
    test, *parameters = path_rules.under("key", folder)
    return bool(db.rows(f"SELECT 1 FROM items WHERE source = ? AND {test} LIMIT 1", source, *parameters))


def documents_of(db: Transaction, items: list[int]) -> list[int]:
    return column(db, "SELECT id FROM documents WHERE item IN ?", items)


def remove(db: Transaction, items: list[int]) -> int:
    """Forget items that are gone, and count their documents, which stay as history."""
    if not items:
        return 0
    documents = column(db, "UPDATE documents SET item = NULL WHERE item IN ? RETURNING id", items)
    db.run("DELETE FROM items WHERE id IN ?", items)
    db.run("DELETE FROM problems WHERE item IN ?", items)
    return access.end(db, documents, facts.tick(db))


class Regranted(NamedTuple):
    """A current document whose readers changed. `by_file` says that its own `allow` did."""

    document: str
    before: Rules
    after: Rules
    by_file: bool


@dataclass
class Stored:
    counts: Counter[str] = field(default_factory=Counter)  # Documents added, updated, unchanged and removed.
    changed: list[str] = field(default_factory=list)
    chunks: int = 0
    widened: dict[int, str] = field(default_factory=dict)  # Documents that were there, and gained readers.
    regranted: list[Regranted] = field(default_factory=list)


def store(db: Transaction, source: SourceRow, changes: Sequence[ItemChange]) -> Stored:
    """Apply changes to distinct items.

    A document whose id is taken is not stored, and becomes one of its change's problems.
    """
    if not sources.is_live(db, source.id):
        raise OpenbookError(f"{source.name} was removed while it was being read.", code="not_found")
    sql = "SELECT key, id, audience FROM items WHERE source = ? AND key IN ?"
    known = {key: rest for key, *rest in db.rows(sql, source.id, [change.key for change in changes])}
    held = defaultdict(list)
    for row in db.rows(f"{_DOCUMENTS} WHERE d.item IN ?", [item for item, _ in known.values()]):
        held[row[3]].append(_Document(*row))
    fresh = [change.key for change in changes if change.key not in known]
    known |= {key: [item, None] for item, key in enumerate(fresh, facts.new_ids(db, "items", len(fresh)))}
    plan = _Plan(db, source, changes)
    for change in changes:
        item, audience = known[change.key]
        plan.take(item, audience, change, held[item])
    plan.write()
    return plan.stored


@dataclass
class _Rows:
    items: list[tuple[object, ...]] = field(default_factory=list)
    documents: list[tuple[object, ...]] = field(default_factory=list)
    versions: list[tuple[int, int, NewVersion]] = field(default_factory=list)
    closed: list[int] = field(default_factory=list)
    readers: list[access.Change] = field(default_factory=list)
    current: set[int] = field(default_factory=set)  # Before and after.
    problems: dict[int, list[tuple[str, Problem]]] = field(default_factory=dict)


class _Plan:
    """Works out a whole batch first, so that each table is written in one go."""

    def __init__(self, db: Transaction, source: SourceRow, changes: Sequence[ItemChange]) -> None:
        self.stored = Stored()
        self._db, self._source, self._rows = db, source, _Rows()
        self._readers = access.Readers(db)
        self._audiences = self._readers.audiences
        names = [version.document for change in changes for version in change.versions or ()]
        self._named = {row[1]: _Document(*row) for row in db.rows(f"{_DOCUMENTS} WHERE d.name IN ?", names)}
        self._removed = set(
            column(db, "SELECT document FROM removals WHERE source = ? AND document IN ?", source.id, names)
        )
        self._next_id = facts.new_ids(db, "documents", len(names))
        # `remove` takes the name of a source or of a document, so no name may stand for both.
        sql = "SELECT name FROM sources WHERE name IN ? AND id <> ? AND removed IS NULL"
        self._taken = set(column(db, sql, names, source.id))

    def take(self, item: int, audience: int | None, change: ItemChange, held: list[_Document]) -> None:
        before = audience
        if change.rules is not None:
            audience = self._audiences.of(change.rules)
        elif audience is None:
            named = (self._named.get(version.document) for version in change.versions or ())
            audience = self._audiences.of_all(tuple({old.audience for old in (*held, *named) if old}))
        stored = {version.document for version in change.versions or () if self._put(item, audience, change, version)}
        count = len(stored)
        current = {old.name for old in held if old.digest}
        if stored and current and stored.isdisjoint(current) and before is not None:  # Each member is new.
            was, now = (self._readers.foreseen(change.key, self._source.id, one, None) for one in (before, audience))
            self._regrant(change.key, was, now, by_file=False)
        failed = change.versions is None and bool(change.problems)
        for old in held:
            if old.name in stored:
                continue
            unread = any(f"{old.name}/".startswith(f"{name}/") for name in change.unread)
            stays = old.digest is not None and (change.versions is None or unread)
            # New readers were named for the new text. The last good one, which stands in for it, only loses some.
            own = self._audiences.of_all((old.audience, audience)) if failed or unread else audience
            same = self._save(old, old._replace(audience=own), change, stays=stays)
            if stays:
                count += 1
                self._count(old.name, "unchanged" if same else "updated")
            elif old.digest:
                self._rows.closed.append(old.id)
                self._count(old.name, "removed")
        self._rows.items.append((item, self._source.id, change.key, *change.marks, count, audience))
        if change.problems is not None:
            self._rows.problems[item] = change.problems

    def _put(self, item: int, audience: int, change: ItemChange, version: NewVersion) -> bool:
        name = version.document
        if name in self._removed:
            return False
        old = self._named.get(name)
        if name in self._taken or is_correction(name) or (old and old.digest and old.item != item):
            message = "Another document or a source already has this id. Rename one of them, or remove the other first."
            problem = Problem(document=name, code="id_in_use", message=message)
            change.problems = [*(change.problems or ()), ("failed", problem)]
            return False
        self._taken.add(name)
        if old is None:
            old = _Document(self._next_id, name, self._source.id, item, audience, 0, None, 0, None)
            self._next_id += 1
        new = old._replace(
            source=self._source.id,
            item=item,
            audience=audience,
            last_version=old.last_version + (old.digest != version.digest),
            declared=None if version.declared is None else self._audiences.of(version.declared),
        )
        same = self._save(old, new, change, stays=bool(old.digest))
        self._count(name, "unchanged" if same else "updated" if old.digest else "added")
        if old.digest != version.digest:
            self._rows.versions.append((old.id, new.last_version, version))
            self._rows.closed += [old.id] if old.digest else []
        return True

    def _save(self, old: _Document, new: _Document, change: ItemChange, *, stays: bool) -> bool:
        """Whether nothing has changed."""
        if old.readers and old.source == new.source:
            self._hold_if_fallen_silent(old, new, change)
        new = new._replace(readers=self._readers.of(new.name, new.source, new.audience, new.declared))
        if new != old:
            self._rows.documents.append(new[:-1])
        if old.readers and old.readers != new.readers:
            self._rows.readers.append(access.Change(old.id, old.name, old.readers, new.readers))
            if stays:
                self._rows.current.add(old.id)
                was, now = map(self._audiences.rules, (old.readers, new.readers))
                self._regrant(old.name, was, now, by_file=new.declared not in (None, old.declared))
        return new == old

    def _regrant(self, name: str, before: Rules, after: Rules, *, by_file: bool) -> None:
        if before != after:
            self.stored.regranted.append(Regranted(name, before, after, by_file))

    def _hold_if_fallen_silent(self, old: _Document, new: _Document, change: ItemChange) -> None:
        """A file that loses its `allow`, as to an editor or an export, has named nobody."""
        rules, paths = self._audiences.rules, self._readers.paths
        names_readers = not change.silent and self._source.kind in (sources.PATH, sources.DIRECT)
        if new.declared is not None or names_readers:
            if any(rule.kind == "hold" and rule.origin == rule.path == old.name for rule in paths.covering(old.name)):
                path_rules.delete(self._db, old.name, "hold")
                paths.drop(old.name, "hold")
            return
        lost = both(rules(old.audience) if change.silent else (), rules(old.declared) if old.declared else ())
        if widens(lost, rules(new.audience)):
            path_rules.tighten(self._db, hold := PathRule(old.name, "hold", lost, old.name))
            paths.add(hold)

    def _count(self, name: str, what: str) -> None:
        self.stored.counts[what] += 1
        if what != "unchanged":
            self.stored.changed.append(name)

    def write(self) -> None:
        db, rows, now = self._db, self._rows, facts.tick(self._db)
        access.end(db, rows.closed, now)  # First, so that what ends keeps the readers that it had.
        db.many(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "stamp_mark = excluded.stamp_mark, content_mark = excluded.content_mark, "
            "allow_mark = excluded.allow_mark, documents = excluded.documents, audience = excluded.audience",
            rows.items,
        )
        db.many(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "source = excluded.source, item = excluded.item, audience = excluded.audience, "
            "last_version = excluded.last_version, declared = excluded.declared, readers = excluded.readers",
            rows.documents,
        )
        widened = rows.current.intersection(self._readers.changed(rows.readers))
        self.stored.widened = {one.document: one.name for one in rows.readers if one.document in widened}
        versions.insert(db, rows.versions, now)
        self.stored.chunks = sum(len(version.chunks) for _, _, version in rows.versions)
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
