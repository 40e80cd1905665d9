"""Who may read what. The rule: a text's readers widen only by a step that names them, and doubt closes.

A document's `readers` are worked out here, and nowhere else, from all that has a say: its source's list, what the
source says of it, what its file says of itself, and the rules on its path. A version that ends keeps the readers of
that moment as a second condition, which can only narrow. So letting people in never opens the past to them.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from openbook._catalog import facts, path_rules
from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import HAS_READERS, VERSIONS
from openbook._catalog.store import Transaction, column, value
from openbook._scope import NOBODY, Rules, both, widens


class Change(NamedTuple):
    document: int
    name: str
    old: int
    new: int


class Readers:
    """Works out documents' readers, within one transaction."""

    def __init__(self, db: Transaction) -> None:
        self.audiences, self.paths = Audiences(db), path_rules.load(db)
        self._db = db
        self._sources: dict[int, int] = dict(db.rows("SELECT id, audience FROM sources"))

    def of(self, name: str, source: int, own: int, declared: int | None) -> int:
        return self.audiences.of_all(self._stated(source, own, declared), self.paths.over(name))

    def foreseen(self, name: str, source: int, own: int, declared: int | None) -> Rules:
        """As `of`, but it stores nothing."""
        return self.audiences.joined(self._stated(source, own, declared), self.paths.over(name))

    def _stated(self, source: int, own: int, declared: int | None) -> tuple[int, ...]:
        return (self._sources[source], own, *(() if declared is None else (declared,)))

    def changed(self, changes: Sequence[Change]) -> list[int]:
        """Carry what narrowed to the ids that these documents had before. Returns those that gained readers."""
        rules = self.audiences.rules
        narrowed = {one.name: rules(one.new) for one in changes if widens(rules(one.new), rules(one.old))}
        narrow_earlier_ids(self._db, narrowed)
        return [one.document for one in changes if widens(rules(one.old), rules(one.new))]


def settle(db: Transaction, test: str = "1 = 1", *parameters: Any) -> list[int]:
    """Work out again the readers of the documents that pass the test. Returns the current ones that gained some."""
    readers = Readers(db)
    rows = db.rows(f"SELECT id, name, readers, source, audience, declared FROM documents WHERE {test}", *parameters)
    changes = [Change(found, name, old, readers.of(name, *stated)) for found, name, old, *stated in rows]
    changes = [change for change in changes if change.old != change.new]
    if not changes:
        return []
    _set(db, "documents", ((change.document, change.new) for change in changes))
    facts.tick(db)
    return column(db, "SELECT document FROM versions WHERE document IN ? AND until IS NULL", readers.changed(changes))


def settle_under(db: Transaction, path: str) -> list[int]:
    return settle(db, *path_rules.under("name", path))


def end(db: Transaction, documents: list[int], now: int) -> int:
    """End these documents' current versions, and count them. They stay as history, for those who could read them."""
    sql = (
        "UPDATE versions SET until = ?, "
        "readers = COALESCE(readers, (SELECT d.readers FROM documents d WHERE d.id = versions.document)) "
        "WHERE document IN ? AND until IS NULL RETURNING id"
    )
    return len(db.rows(sql, now, documents)) if documents else 0


def withdraw(db: Transaction, documents: list[int]) -> int:
    """The owner took these out, so no view reads any version of them again. Counts those that were current."""
    if not documents:
        return 0
    now = facts.tick(db)
    ended = end(db, documents, now)
    db.run("UPDATE versions SET readers = ? WHERE document IN ?", Audiences(db).of(NOBODY), documents)
    names = column(db, "SELECT name FROM documents WHERE id IN ?", documents)
    narrow_earlier_ids(db, dict.fromkeys(names, NOBODY))
    earlier = db.rows("SELECT origin, through FROM moves WHERE target IN ?", names)
    note_closures(db, [*((name, now) for name in names), *earlier], erased=False)
    return ended


def narrow_earlier_ids(db: Transaction, rules: dict[str, Rules]) -> None:
    """A rename leaves a text in the history of its old id, which must be no more open than the new one."""
    # In two steps: with no statistics on `moves`, PostgreSQL plans one join of them all very badly.
    moved = db.rows("SELECT origin, target, through FROM moves WHERE target IN ?", list(rules)) if rules else []
    if moved:
        ended = defaultdict(list)
        sql = f"SELECT d.name, v.id, v.readers, v.since FROM {VERSIONS} WHERE d.name IN ? AND v.until IS NOT NULL"
        for name, *version in db.rows(sql, [origin for origin, _, _ in moved]):
            ended[name].append(version)
        narrow(
            db,
            [
                (version, old, rules[target])
                for origin, target, through in moved
                for version, old, since in ended[origin]
                if since <= through
            ],
        )


def narrow_ended(db: Transaction, versions: list[int], rules: Rules) -> None:
    rows = db.rows("SELECT id, readers FROM versions WHERE id IN ?", versions)
    narrow(db, [(version, old, rules) for version, old in rows])


def narrow(db: Transaction, versions: Iterable[tuple[int, int, Rules]]) -> None:
    """Add a condition to each (ended version, its readers, the condition)."""
    audiences, narrowed = Audiences(db), dict[int, Rules]()
    for version, old, rules in versions:
        narrowed[version] = both(narrowed.get(version, audiences.rules(old)), rules)
    _set(db, "versions", ((version, audiences.of(rules)) for version, rules in narrowed.items()))


def keep_back(db: Transaction, versions: list[int]) -> None:
    """Close current versions to views, until `let_through`."""
    if versions:
        db.run("UPDATE versions SET readers = ? WHERE id IN ?", Audiences(db).of(NOBODY), versions)


def let_through(db: Transaction, versions: list[int]) -> None:
    sql = "UPDATE versions SET readers = NULL WHERE id IN ? AND until IS NULL AND readers IS NOT NULL RETURNING id"
    if db.rows(sql, versions):
        facts.tick(db)


def note_closures(db: Transaction, closures: Iterable[tuple[str, int]], *, erased: bool) -> None:
    """Record that each (id, time) lost the versions that it had by then, so that no restore brings them back."""
    db.many(
        "INSERT INTO closures VALUES (?, ?, ?) ON CONFLICT (mark, erased) DO UPDATE SET through = excluded.through "
        "WHERE closures.through < excluded.through",
        [(closure_mark(name), int(erased), through) for name, through in closures],
    )


def closed_unerased(db: Transaction, names: Iterable[str]) -> set[str]:
    """Those of these ids that were closed, and never erased."""
    marks = {closure_mark(name): name for name in names}
    sql = "SELECT mark FROM closures WHERE mark IN ? GROUP BY mark HAVING MAX(erased) = 0"
    return {marks[mark] for mark in column(db, sql, list(marks))} if marks else set()


def closure_mark(name: str) -> str:
    """Not the id itself, which an erasure of its source must not leave behind."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def is_restricted(db: Transaction) -> bool:
    """Whether anything in the book is kept from anybody."""
    tests = ("removals", "sources WHERE exclusions <> '[]'")
    return any(db.rows(f"SELECT 1 FROM {test} LIMIT 1") for test in tests) or has_readers(db)


def has_readers(db: Transaction) -> bool:
    return bool(value(db, f"SELECT {HAS_READERS}"))


def _set(db: Transaction, table: str, readers: Iterable[tuple[int, int]]) -> None:
    rows = defaultdict(list)
    for row, audience in readers:
        rows[audience].append(row)
    for audience, alike in rows.items():
        db.run(f"UPDATE {table} SET readers = ? WHERE id IN ?", audience, alike)
