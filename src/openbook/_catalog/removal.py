"""Three ways for text to leave: removal keeps history, pruning drops history, and erasure destroys both."""

from collections import defaultdict

from openbook._catalog import facts, items, sources, texts, traces, vectors, versions
from openbook._catalog.log import Run
from openbook._catalog.store import Transaction, column, value
from openbook._errors import OpenbookError

UNSCRUBBED = "unscrubbed"  # A fact: deleted text may still lie in files, since an erasure has not finished.


def remove(db: Transaction, name: str, *, erase: bool) -> int:
    """Remove a source, a document, or a file with all its members. Count the current documents that went."""
    named = column(db, "SELECT id FROM sources WHERE name = ?", name)
    if erase or any(sources.is_live(db, source) for source in named):
        documents = column(db, "SELECT id FROM documents WHERE source IN ?", named)
    else:
        named, documents = [], []
    members = _documents_named(db, name)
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
    if erase:
        db.run("UPDATE sources SET metadata = '{}', address = '' WHERE id IN ?", named)
        _erase(db, documents + members + _earlier_names(db, members))
    return removed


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


def _earlier_names(db: Transaction, documents: list[int]) -> list[int]:
    """A rename leaves the text in the history of the old id. These are such ids, however many renames back."""
    gone = column(
        db,
        "SELECT id FROM documents WHERE item IS NULL AND source IN (SELECT source FROM documents WHERE id IN ?)",
        documents,
    )
    if not gone:
        return []
    texts_of: dict[int, set[str]] = defaultdict(set)
    for version, document in db.rows("SELECT id, document FROM versions WHERE document IN ?", gone + documents):
        texts_of[document].add(vectors.hash_of(texts.whole(db, [version]).get(version, "")))
    doomed = {text for document in documents for text in texts_of.pop(document, ())}
    earlier = []
    while found := [document for document, held in texts_of.items() if held & doomed]:
        earlier += found
        doomed.update(text for document in found for text in texts_of.pop(document))
    return earlier


def _keep_out(db: Transaction, documents: list[int]) -> None:
    db.run("INSERT INTO removals SELECT source, name FROM documents WHERE id IN ? ON CONFLICT DO NOTHING", documents)
    db.run("DELETE FROM problems WHERE document IN (SELECT name FROM documents WHERE id IN ?)", documents)
    db.run(
        "UPDATE items SET documents = (SELECT COUNT(*) FROM documents d JOIN versions v ON v.document = d.id "
        "WHERE d.item = items.id AND v.until IS NULL) WHERE id IN (SELECT item FROM documents WHERE id IN ?)",
        documents,
    )


def _erase(db: Transaction, documents: list[int]) -> None:
    runs = [Run(*row) for row in db.rows("SELECT id, first_chunk, chunks FROM versions WHERE document IN ?", documents)]
    # Even with no version left the log gets an entry, since pruned terms stay in the keyword dictionary.
    versions.delete(db, runs or [Run(0, 0, 0)], "erase")
    vectors.delete_unused(db)
    traces.delete_mentioning(db, set(column(db, "DELETE FROM documents WHERE id IN ? RETURNING name", documents)))
    facts.put(db, UNSCRUBBED, facts.revision(db))
