"""What a book has taken away from its readers, so that restoring an older backup over it gives none of it back.

Erased text is erased again. Whatever else was closed comes back for the owner, under a hold.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from openbook._catalog import access, conversations, facts, path_rules, removal, sources
from openbook._catalog.api_keys import GUARDED
from openbook._catalog.audiences import Audiences
from openbook._catalog.path_rules import PathRule
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.sources import DIRECT, SourceRow
from openbook._catalog.store import Row, Transaction, column
from openbook._scope import NOBODY, Rules, both, widens
from openbook._settings import Settings

MERGED = ("audit", "closures", "moves", "shadows")  # These tables name things by id, so both books' rows can stay.

_SIGN_IN = [key for key in Settings().as_mapping() if key.startswith("auth.")]


@dataclass(frozen=True, kw_only=True)
class Revocations:
    sources: dict[str, tuple[SourceRow, list[Row]]]  # With their removals.
    rules: list[PathRule]
    documents: dict[str, tuple[Rules, Rules | None]]  # What their sources and their files say, where that restricts.
    uploads: dict[str, Rules]
    earlier_ids: list[tuple[str, int, Rules]]  # An id, until when it had a text that moved on, and its readers now.
    ended: dict[tuple[str, int], Rules]  # The readers that versions kept, by id and start, where that restricts.
    keys: list[Row] | None  # None if the book never asked for one.
    sign_in: dict[str, Any]


def of(db: Transaction) -> Revocations:
    rules, settings = Audiences(db).rules, facts.stored_settings(db)
    restricting = "(SELECT id FROM audiences WHERE rules <> '[]')"
    stated = (
        f"SELECT name, audience, declared FROM documents WHERE audience IN {restricting} OR declared IN {restricting}"
    )
    uploads = (
        f"SELECT key, audience FROM items WHERE audience IN {restricting} "
        "AND source IN (SELECT id FROM sources WHERE kind = ?)"
    )
    moved = "SELECT m.origin, m.through, d.readers FROM moves m JOIN documents d ON d.name = m.target"
    ended = (
        f"SELECT d.name, v.since, v.readers FROM {VERSIONS} WHERE v.until IS NOT NULL AND v.readers IN {restricting}"
    )
    removals = "SELECT document, text_mark FROM removals WHERE source = ?"
    guarded = facts.get(db, GUARDED)
    return Revocations(
        sources={row.name: (row, db.rows(removals, row.id)) for row in sources.every(db, removed=True)},
        rules=[rule for rule in path_rules.load(db).every if rule.kind != "released"],
        documents={name: (rules(own), declared and rules(declared)) for name, own, declared in db.rows(stated)},
        uploads={key: rules(audience) for key, audience in db.rows(uploads, DIRECT)},
        earlier_ids=[(origin, through, rules(readers)) for origin, through, readers in db.rows(moved)],
        ended={(name, since): rules(readers) for name, since, readers in db.rows(ended)},
        keys=db.rows("SELECT * FROM api_keys") if guarded else None,
        sign_in={key: settings.get(key) for key in _SIGN_IN} if guarded else {},
    )


def apply(db: Transaction, live: Revocations) -> Counter[str]:
    """To the catalog that a backup has just filled. Counts the keys, erased documents and narrowed ones."""
    before: dict[int, int] = dict(db.rows("SELECT id, readers FROM documents"))
    counts = Counter(keys=_keep_keys(db, live))
    for rule in live.rules:
        path_rules.tighten(db, rule)
    restored = {row.name: row for row in sources.every(db, removed=True)}
    kept = {name: _narrow_source(db, row, restored.get(name)) for name, (row, _) in live.sources.items()}
    _narrow_documents(db, live)
    for name in (name for name, (row, _) in live.sources.items() if row.kind == DIRECT):
        _narrow_uploads(db, kept[name], live.uploads)
    access.settle(db)
    counts["erased"] = _erase_again(db)
    _close_again(db, live)
    conversations.delete_again(db)
    current = set(column(db, f"SELECT d.name FROM {VERSIONS} WHERE v.until IS NULL"))
    db.many(
        "INSERT INTO removals VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [
            (kept[name], *one)
            for name, (_, removals) in live.sources.items()
            for one in removals
            if one[0] not in current
        ],
    )
    now = db.rows(f"SELECT d.id, d.readers FROM {VERSIONS} WHERE v.until IS NULL")
    counts["narrowed"] = sum(before[document] != readers for document, readers in now)
    return +counts


def _keep_keys(db: Transaction, live: Revocations) -> int:
    if live.keys is None:
        return 0
    dead = set(column(db, "DELETE FROM api_keys RETURNING digest")) - {key[1] for key in live.keys}
    db.many("INSERT INTO api_keys VALUES (?, ?, ?, ?, ?, ?)", live.keys)
    facts.put(db, GUARDED, True)
    facts.save_settings(db, live.sign_in)
    return len(dead)


def _narrow_source(db: Transaction, live: SourceRow, restored: SourceRow | None) -> int:
    if restored is None:  # It is newer than the backup. Its restrictions count if it is added again.
        restored = sources.create_removed(db, live)
    elif live.removed and not restored.removed and live.kind != DIRECT:
        if live.address:
            path_rules.tighten(db, PathRule(f"{live.name}/", "hold", NOBODY, f"{live.name}/"))
        else:
            access.withdraw(db, [document for document, _ in sources.documents(db, restored.id)])
            removal.retire(db, restored.id)
    sources.set_readers(db, restored.id, both(restored.rules, live.rules))
    older = [pattern for pattern in restored.exclude if pattern not in live.exclude and not pattern.startswith("!")]
    sources.set_exclusions(db, restored.id, [*live.exclude, *older])
    return restored.id


def _narrow_documents(db: Transaction, live: Revocations) -> None:
    audiences = Audiences(db)
    sql = "SELECT id, name, item, audience, declared FROM documents WHERE name IN ?"
    for document, name, item, own, declared in db.rows(sql, list(live.documents)):
        more, stated = live.documents[name]
        narrowed = (audiences.of_all((own,), more), declared)
        if stated is not None:
            narrowed = (narrowed[0], audiences.of_all((declared,) if declared else (), stated))
        if narrowed != (own, declared):
            db.run("UPDATE documents SET audience = ?, declared = ? WHERE id = ?", *narrowed, document)
            _read_again(db, [item])


def _narrow_uploads(db: Transaction, source: int, uploads: dict[str, Rules]) -> None:
    """Also those that are newer than the backup, since an upload that names no readers keeps its last ones."""
    audiences = Audiences(db)
    known: dict[str, int | None] = dict(db.rows("SELECT key, audience FROM items WHERE source = ?", source))
    db.many(
        "INSERT INTO items VALUES (?, ?, ?, 0, 0, 0, 0, 0, ?) "
        "ON CONFLICT (source, key) DO UPDATE SET audience = excluded.audience",
        [
            (item, source, key, audiences.of_all((own,) if (own := known.get(key)) else (), rules))
            for item, (key, rules) in enumerate(uploads.items(), facts.new_ids(db, "items", len(uploads)))
        ],
    )


def _closed(db: Transaction, *, erased: bool) -> dict[str, int]:
    """The restored ids that lost their versions up to a time."""
    times: dict[str, int] = dict(db.rows("SELECT mark, through FROM closures WHERE erased = ?", int(erased)))
    marks = ((name, access.closure_mark(name)) for name in column(db, "SELECT name FROM documents") if times)
    return {name: times[mark] for name, mark in marks if mark in times}


def _erase_again(db: Transaction) -> int:
    closed = _closed(db, erased=True)
    sql = "SELECT d.id, d.name, d.item, v.since, v.until FROM documents d LEFT JOIN versions v ON v.document = d.id"
    found = [row for row in db.rows(f"{sql} WHERE d.name IN ?", list(closed)) if (row[3] or 0) <= closed[row[1]]]
    if found:
        current = [document for document, _, _, since, until in found if since and not until]
        access.end(db, current, facts.tick(db))
        _read_again(db, [item for _, _, item, _, _ in found])
        removal.erase_through(db, {name: closed[name] for _, name, *_ in found}, {})
    return len({name for _, name, _, since, _ in found if since})


def _close_again(db: Transaction, live: Revocations) -> None:
    rules = Audiences(db).rules
    limits: dict[str, list[tuple[int, Rules]]] = {}
    for name, through, readers in [*((*pair, NOBODY) for pair in _closed(db, erased=False).items()), *live.earlier_ids]:
        limits.setdefault(name, []).append((through, readers))
    removed = {name for _, removals in live.sources.values() for name, _ in removals}
    ended = []
    sql = f"SELECT d.name, d.readers, v.id, v.since, v.until, v.readers FROM {VERSIONS} WHERE d.name IN ?"
    for name, has, version, since, until, kept in db.rows(sql, list({*limits, *(name for name, _ in live.ended)})):
        moved = (readers for through, readers in limits.get(name, ()) if since <= through)
        limit = both(live.ended.get((name, since), ()), *moved)
        if until:
            ended.append((version, kept, limit))
        elif widens(limit, rules(has)):
            path_rules.tighten(db, PathRule(name, "hold", limit, "" if name in removed else name))
    access.narrow(db, ended)
    access.settle(db)


def _read_again(db: Transaction, items: list[int | None]) -> None:
    sql = "UPDATE items SET stamp_mark = 0, content_mark = 0, allow_mark = 0 WHERE id IN ?"
    db.run(sql, [item for item in items if item])
