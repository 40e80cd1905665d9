"""Three ways for text to leave: removal keeps history, pruning drops history, and erasure destroys both."""

from openbook._catalog import facts, items, sources, texts, traces, vectors, versions
from openbook._catalog.log import Run
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Transaction, column, value
from openbook._errors import OpenbookError

UNSCRUBBED = "unscrubbed"  # A fact: deleted text may still lie in files, since an erasure has not finished.


def is_known(db: Transaction, name: str) -> bool:
    tables = ("sources WHERE name", "documents WHERE name", "removals WHERE document", "problems WHERE document")
    return any(value(db, f"SELECT 1 FROM {table} = ? LIMIT 1", name) for table in tables)


def remove(db: Transaction, name: str, *, erase: bool) -> tuple[int, list[str]]:
    """Remove a source, a document, or a file with all its members.

    Returns how many current documents went, and the other documents that lost history to an erasure.
    """
    named = [
        source
        for source in column(db, "SELECT id FROM sources WHERE name = ?", name)
        if erase or sources.is_live(db, source)
    ]
    documents = column(db, "SELECT id FROM documents WHERE source IN ?", named)
    members = _documents_named(db, name)
    if not named:  # A file that never could be read has no document, and can be removed all the same.
        db.run(
            "INSERT INTO removals SELECT DISTINCT source, document FROM problems "
            "WHERE document = ? ON CONFLICT DO NOTHING",
            name,
        )
        db.run("DELETE FROM problems WHERE document = ?", name)
    if not (named or members or value(db, "SELECT 1 FROM removals WHERE document = ?", name)):
        raise OpenbookError(
            f"There is no source or document named {name!r}. `openbook status` and `openbook list` show them.",
            code="not_found",
        )
    now = facts.tick(db)
    removed = versions.close(db, documents + members, now)
    _keep_out(db, members)
    for source in named:
        items.remove(db, column(db, "SELECT id FROM items WHERE source = ?", source))
        db.run("DELETE FROM problems WHERE source = ?", source)
        db.run("DELETE FROM removals WHERE source = ?", source)
        # The row stays, because its permissions still govern its history.
        db.run("UPDATE sources SET removed = COALESCE(removed, ?), state = '{}' WHERE id = ?", now, source)
    if not erase:
        return removed, []
    db.run("UPDATE sources SET metadata = '{}', address = '' WHERE id IN ?", named)
    same = _ended_with_same_text(db, members)
    _erase(db, documents + members, same)
    return removed, sorted(set(same.values()))


def prune(db: Transaction, before: int) -> int:
    """Delete the versions that had been replaced or removed by then, and count them."""
    runs = [Run(*row) for row in db.rows("SELECT id, first_chunk, chunks FROM versions WHERE until <= ?", before)]
    versions.delete(db, runs, "drop")
    vectors.delete_unused(db)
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
    """A rename leaves the text in the history of the old id. These are such versions, with their ids."""

    def hash_of(version: int) -> str:
        return vectors.hash_of(texts.whole(db, [version]).get(version, ""))

    ended = db.rows(
        f"SELECT v.id, v.first_chunk, v.chunks, d.name FROM {VERSIONS} WHERE v.until IS NOT NULL AND d.id NOT IN ? "
        "AND d.source IN (SELECT source FROM documents WHERE id IN ?)",
        *(documents, documents),
    )
    doomed = set(map(hash_of, column(db, "SELECT id FROM versions WHERE document IN ?", documents))) if ended else ()
    return {Run(*run): name for *run, name in ended if hash_of(run[0]) in doomed}


def _keep_out(db: Transaction, documents: list[int]) -> None:
    db.run("INSERT INTO removals SELECT source, name FROM documents WHERE id IN ? ON CONFLICT DO NOTHING", documents)
    db.run("DELETE FROM problems WHERE document IN (SELECT name FROM documents WHERE id IN ?)", documents)
    db.run(
        "UPDATE items SET documents = (SELECT COUNT(*) FROM documents d JOIN versions v ON v.document = d.id "
        "WHERE d.item = items.id AND v.until IS NULL) WHERE id IN (SELECT item FROM documents WHERE id IN ?)",
        documents,
    )


def _erase(db: Transaction, documents: list[int], also: dict[Run, str]) -> None:
    runs = [Run(*row) for row in db.rows("SELECT id, first_chunk, chunks FROM versions WHERE document IN ?", documents)]
    # Even with no version left the log gets an entry, since pruned terms stay in the keyword dictionary.
    versions.delete(db, [*runs, *also] or [Run(0, 0, 0)], "erase")
    vectors.delete_unused(db)
    names = column(db, "DELETE FROM documents WHERE id IN ? RETURNING name", documents)
    traces.delete_mentioning(db, {*names, *also.values()})
    facts.put(db, UNSCRUBBED, facts.revision(db))
