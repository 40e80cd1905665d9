"""Three ways for text to leave: removal leaves the owner its history, pruning drops that, and erasure destroys all."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from openbook._catalog import (
    access,
    conversations,
    facts,
    items,
    moves,
    path_rules,
    sources,
    texts,
    traces,
    vectors,
    versions,
)
from openbook._catalog.log import Run
from openbook._catalog.moves import Shadow
from openbook._catalog.scoping import VERSIONS, is_correction
from openbook._catalog.store import Transaction, column, value
from openbook._errors import OpenbookError
from openbook._text.sketches import likeness, sketch

UNSCRUBBED = "unscrubbed"  # A fact: deleted text may still lie in files, since an erasure has not finished.
_UNRELATED = 0.1  # Of likeness. Far below that of an edit, since doubt erases.


def is_known(db: Transaction, name: str) -> bool:
    tables = ("sources WHERE name", "documents WHERE name", "removals WHERE document", "problems WHERE document")
    return any(value(db, f"SELECT 1 FROM {table} = ? LIMIT 1", name) for table in tables)


class Removed(NamedTuple):
    current: int  # How many documents were.
    documents: list[str]
    also: list[str]  # Other ids that lost history to an erasure.


def remove(db: Transaction, name: str, *, erase: bool) -> Removed:
    """Remove a source, a document, or a file with all its members. Views lose their history too."""
    named = [
        source
        for source in column(db, "SELECT id FROM sources WHERE name = ?", name)
        if erase or sources.is_live(db, source)
    ]
    documents = column(db, "SELECT id FROM documents WHERE source IN ?", named)
    members = [] if named else _documents_named(db, name)
    if not named:  # A file that never could be read has no document, and can be removed all the same.
        db.run(
            "INSERT INTO removals (source, document) SELECT DISTINCT source, document FROM problems "
            "WHERE document = ? ON CONFLICT DO NOTHING",
            name,
        )
        db.run("DELETE FROM problems WHERE document = ?", name)
        # Nor has one that moved to here and is held unread, though its past is in the book.
        db.run(
            "INSERT INTO removals (source, document) SELECT DISTINCT d.source, m.target FROM moves m "
            "JOIN documents d ON d.name = m.origin WHERE m.target = ? "
            "AND NOT EXISTS (SELECT 1 FROM documents o WHERE o.name = m.target) ON CONFLICT DO NOTHING",
            name,
        )
    if not (named or members or value(db, "SELECT 1 FROM removals WHERE document = ?", name)):
        raise OpenbookError(
            f"There is no source or document named {name!r}. `openbook status` and `openbook list` show them.",
            code="not_found",
        )
    ids = [name] if named else column(db, "SELECT name FROM documents WHERE id IN ? ORDER BY name", members)
    current = access.withdraw(db, documents + members)
    keep_out(db, members, erase=erase)
    for source in named:
        retire(db, source)
    if not erase:
        return Removed(current, ids, [])
    blank = "metadata = '{}', address = '', nearby = NULL, link = NULL, connection = NULL"
    db.run(f"UPDATE sources SET {blank} WHERE id IN ?", named)
    if named:
        test, *parameters = path_rules.under("name", name)
        db.run(f"DELETE FROM shadows WHERE {test}", *parameters)
    doomed = documents + members
    now = facts.tick(db)
    if not (named or members or path_rules.load(db).leaves_unread(name)):  # Only its shadow is left.
        moves.delete_shadows(db, [name])
        access.note_closures(db, [(name, now)], erased=True)
    own = dict.fromkeys(column(db, "SELECT name FROM documents WHERE id IN ?", doomed), now)
    earlier: dict[str, int] = dict(sorted(db.rows("SELECT origin, through FROM moves WHERE target IN ?", [*own, name])))
    same = _ended_with_same_text(db, members)
    erase_through(db, earlier | own, same, spared=_of_other_texts(db, earlier))
    return Removed(current, ids, sorted({*earlier, *same.values()} - own.keys()))


def retire(db: Transaction, source: int) -> None:
    """The row stays, with its readers, exclusions and removals, which count again if the source comes back."""
    items.remove(db, column(db, "SELECT id FROM items WHERE source = ?", source))
    db.run("DELETE FROM problems WHERE source = ?", source)
    db.run("UPDATE sources SET removed = COALESCE(removed, ?), state = '{}' WHERE id = ?", facts.tick(db), source)


def prune(db: Transaction, before: int) -> int:
    """Delete the versions that had been replaced or removed by then, and count them."""
    runs = [Run(*row) for row in db.rows("SELECT id, first_chunk, chunks FROM versions WHERE until <= ?", before)]
    versions.delete(db, runs, "drop")
    vectors.delete_unused(db)
    conversations.erase_pruned(db)
    return len(runs)


def _documents_named(db: Transaction, name: str) -> list[int]:
    """The document with this id, and all whose ids continue it: a file's members, or a folder's files."""
    exact = column(db, "SELECT id FROM documents WHERE name = ?", name)
    sql = (
        "SELECT d.id, d.item FROM documents d JOIN sources s ON s.id = d.source "
        "WHERE d.name > ? AND d.name < ? AND s.name <> ? "
        "AND (s.kind <> ? OR d.item IN (SELECT id FROM items WHERE key = ?))"
    )
    return exact + column(db, sql, f"{name}/", f"{name}0", name, sources.DIRECT, name)  # "0" follows "/".


def _ended_with_same_text(db: Transaction, documents: list[int]) -> dict[Run, str]:
    """A sync does not see every rename, as when the file was copied first. These versions may be left from one."""
    ended = db.rows(
        f"SELECT v.id, v.first_chunk, v.chunks, d.name FROM {VERSIONS} WHERE v.until IS NOT NULL AND d.id NOT IN ? "
        "AND d.source IN (SELECT source FROM documents WHERE id IN ?)",
        *(documents, documents),
    )
    own = column(db, "SELECT id FROM versions WHERE document IN ?", documents) if ended else []
    doomed = {_hash_of(db, version) for version in own}
    return {Run(*run): name for *run, name in ended if _hash_of(db, run[0]) in doomed}


def _of_other_texts(db: Transaction, earlier: dict[str, int]) -> set[int]:
    """An id that is still in use has held other texts. These are its versions from before the one that moved began."""
    spared: set[int] = set()
    for name, through in earlier.items():
        rows = db.rows(f"SELECT v.id, v.since, v.until FROM {VERSIONS} WHERE d.name = ? ORDER BY v.number DESC", name)
        older = [version for version, since, _ in rows if since <= through] if rows and not rows[0][2] else []
        drawn = [sketch(texts.whole(db, [version]).get(version, "")) for version in older]
        breaks = (at for at, pair in enumerate(pairwise(drawn), start=1) if likeness(*pair) <= _UNRELATED)
        spared.update(older[next(breaks, len(older)) :])
    return spared


def _hash_of(db: Transaction, version: int) -> str:
    return vectors.hash_of(texts.whole(db, [version]).get(version, ""))


def keep_out(db: Transaction, documents: list[int], *, erase: bool) -> None:
    """A sync must not bring these back, under their ids or, with the same text, under others."""
    latest = db.rows(
        "SELECT d.source, d.name, v.id FROM documents d "
        "LEFT JOIN versions v ON v.document = d.id AND v.number = d.last_version WHERE d.id IN ?",
        documents,
    )
    latest = [row for row in latest if not is_correction(row[1])]
    db.many(
        "INSERT INTO removals VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(source, name, version and _hash_of(db, version)) for source, name, version in latest],
    )
    moves.delete_shadows(db, [name for _, name, version in latest if version or erase])  # A pruned one gets no other.
    files = column(db, "SELECT id FROM sources WHERE kind = ?", sources.PATH)
    kept = {version: name for source, name, version in latest if version and source in files and not erase}
    moves.put_shadows(db, [Shadow(kept[one], 0, sketch(text), None) for one, text in moves.openings(db, kept).items()])
    db.run("DELETE FROM problems WHERE document IN (SELECT name FROM documents WHERE id IN ?)", documents)
    items.count_again(db, documents)


def erase_through(db: Transaction, ids: dict[str, int], also: dict[Run, str], *, spared: Collection[int] = ()) -> None:
    """Destroy the ended versions that each id had by its time, and every trace and turn that touched one of them."""
    sql = f"SELECT d.name, v.since, v.id, v.first_chunk, v.chunks FROM {VERSIONS} WHERE d.name IN ?"
    runs = [
        Run(*run) for name, since, *run in db.rows(f"{sql} AND v.until IS NOT NULL", list(ids)) if since <= ids[name]
    ]
    # Even with no version left the log gets an entry, since pruned terms stay in the keyword dictionary.
    versions.delete(
        db, list({run for run in runs if run.version not in spared} | also.keys()) or [Run(0, 0, 0)], "erase"
    )
    vectors.delete_unused(db)
    bare = "NOT EXISTS (SELECT 1 FROM versions v WHERE v.document = documents.id)"
    gone = column(db, f"DELETE FROM documents WHERE name IN ? AND {bare} RETURNING name", list(ids))
    db.run("DELETE FROM moves WHERE target IN ? OR origin IN ?", gone, gone)
    traces.delete_mentioning(db, {*ids, *also.values()})
    conversations.erase_mentioning(db, {*ids, *also.values()})
    access.note_closures(db, ids.items(), erased=True)
    facts.put(db, UNSCRUBBED, facts.revision(db))
