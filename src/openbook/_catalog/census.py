"""Counts and checks over the whole catalog, for its owner."""

from typing import NamedTuple

from openbook._catalog import texts
from openbook._catalog.scoping import VERSIONS, within
from openbook._catalog.store import Transaction, value
from openbook._catalog.vectors import hash_of
from openbook._scope import OWNER

_VERSIONS_PER_READ = 200

# What each query counts must never exist.
_RULES = {
    "documents have two current versions": (
        "SELECT document FROM versions WHERE until IS NULL GROUP BY document HAVING COUNT(*) > 1"
    ),
    "versions have no document": "SELECT id FROM versions EXCEPT SELECT v.id FROM " + VERSIONS,
    "versions have no details": "SELECT id FROM versions EXCEPT SELECT version FROM details",
    "versions have lost chunks": (
        "SELECT v.id FROM versions v WHERE v.chunks <> (SELECT COUNT(*) FROM chunks c "
        "WHERE c.id >= v.first_chunk AND c.id < v.first_chunk + v.chunks AND c.version = v.id)"
    ),
    "chunks have no version": "SELECT version FROM chunks EXCEPT SELECT id FROM versions",
    "chunks have lost their vector": (
        "SELECT c.id FROM chunks c JOIN versions v ON v.id = c.version WHERE v.space <> '' "
        "AND NOT EXISTS (SELECT 1 FROM vectors x WHERE x.hash = c.hash AND x.space = v.space)"
    ),
    "versions are missing from the log": "SELECT id FROM versions EXCEPT SELECT version FROM log WHERE kind = 'add'",
}


class Counts(NamedTuple):
    documents: dict[int, int]  # Current ones, by source.
    chunks: dict[int, int]
    versions: int


def count(db: Transaction) -> Counts:
    current = f"{VERSIONS} WHERE {within(OWNER).sql}"
    rows = db.rows(f"SELECT d.source, COUNT(*), SUM(v.chunks) FROM {current} GROUP BY d.source")
    return Counts(
        documents={source: documents for source, documents, _ in rows},
        chunks={source: int(chunks) for source, _, chunks in rows},
        versions=value(db, "SELECT COUNT(*) FROM versions"),
    )


def all_chunks(db: Transaction) -> int:
    return int(value(db, "SELECT COUNT(*) FROM chunks"))


def is_blank(db: Transaction) -> bool:
    return not any(value(db, f"SELECT 1 FROM {table} LIMIT 1") for table in ("sources", "settings", "api_keys"))


def faults(db: Transaction) -> list[str]:
    counts = {what: value(db, f"SELECT COUNT(*) FROM ({sql}) AS broken") for what, sql in _RULES.items()}
    counts["chunks no longer match their text"] = _count_altered(db)
    return [f"{found:,} {what}" for what, found in counts.items() if found]


def _count_altered(db: Transaction) -> int:
    altered = after = 0
    sql = "SELECT id, first_chunk, chunks FROM versions WHERE id > ? ORDER BY id LIMIT ?"
    while runs := db.rows(sql, after, _VERSIONS_PER_READ):
        whole = texts.whole(db, (version for version, _, _ in runs))
        ids = [chunk for _, first, chunks in runs for chunk in range(first, first + chunks)]
        rows = db.rows("SELECT version, start, stop, lead, hash FROM chunks WHERE id IN ?", ids)
        altered += sum(
            hash_of(lead + whole.get(version, "")[start:end]) != kept for version, start, end, lead, kept in rows
        )
        after = runs[-1][0]
    return altered
