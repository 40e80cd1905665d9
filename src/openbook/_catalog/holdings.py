"""Every version that the book holds, for its owner's measuring, and copies of some of them in a scratch catalog."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from openbook._catalog import log, texts
from openbook._catalog.log import Run
from openbook._catalog.scoping import CORRECTED, VERSIONS
from openbook._catalog.store import Transaction, column, value

_SELECT = f"SELECT v.id, d.name, v.number, v.since, v.until, v.first_chunk, v.chunks FROM {VERSIONS}"
_ROWS = 500
_CHUNKS_PER_READ = 5000


class Holding(NamedTuple):
    id: int
    document: str
    version: int
    since: int
    until: int | None
    first_chunk: int
    chunks: int


def every(db: Transaction) -> list[Holding]:
    return list(map(Holding._make, db.stream(f"{_SELECT} WHERE v.cutting <> ? ORDER BY v.id", CORRECTED)))


def ids_ever_met(db: Transaction) -> dict[str, list[str]]:
    """Those of removed and excluded documents too, each with the ids that its text has moved to."""
    sql = "SELECT name FROM documents UNION SELECT document FROM removals UNION SELECT name FROM shadows"
    ids: dict[str, list[str]] = {name: [] for name in sorted(column(db, sql))}
    for origin, target in db.rows("SELECT origin, target FROM moves"):
        ids.setdefault(origin, []).append(target)
    return ids


def one(db: Transaction, version: int) -> Holding:
    return Holding._make(db.rows(f"{_SELECT} WHERE v.id = ?", version)[0])


def with_texts(db: Transaction, holdings: Sequence[Holding]) -> Iterator[tuple[Holding, str]]:
    """A few at a time, so that a book of any size can be read through."""
    batch: list[Holding] = []
    chunks = 0
    for number, holding in enumerate(holdings, start=1):
        batch.append(holding)
        chunks += holding.chunks
        if chunks >= _CHUNKS_PER_READ or number == len(holdings):
            whole = texts.whole(db, (held.id for held in batch))
            yield from ((held, whole.get(held.id, "")) for held in batch)
            batch, chunks = [], 0


def pages(db: Transaction, version: int) -> dict[int, tuple[int, int]]:
    stored = value(db, "SELECT pages FROM details WHERE version = ?", version) or "[]"
    return {page: (start, end) for page, start, end in json.loads(stored)}


def chunks_over(db: Transaction, holding: Holding, start: int, end: int) -> dict[int, tuple[int, int]]:
    """The chunks that overlap this stretch, by id."""
    sql = "SELECT id, start, stop FROM chunks WHERE id >= ? AND id < ? AND start < ? AND stop > ?"
    rows = db.rows(sql, holding.first_chunk, holding.first_chunk + holding.chunks, end, start)
    return {chunk: (first, last) for chunk, first, last in rows}


def unfinished(db: Transaction, cutting: str, space: str) -> list[int]:
    """The versions that the next sync will cut again or embed."""
    sql = "SELECT id FROM versions WHERE (cutting <> ? OR space <> ?) AND cutting <> ?"
    return column(db, sql, cutting, space, CORRECTED)


def copy_versions(source: Transaction, target: Transaction, versions: list[int]) -> None:
    """Fill a new catalog with the book's settings and permissions, and with these versions alone."""
    target.run("DELETE FROM facts WHERE key <> 'book'")
    _copy(source, target, "facts", "key <> 'book' AND substr(key, 1, 8) <> 'head of '")
    for table in ("settings", "audiences", "grants", "sources", "rules"):
        _copy(source, target, table)
    _copy(source, target, "documents", "id IN (SELECT document FROM versions WHERE id IN ?)", versions)
    _copy(source, target, "versions", "id IN ?", versions)
    for table in ("details", "texts", "cells", "fields", "signatures", "chunks"):
        _copy(source, target, table, "version IN ?", versions)
    _copy(source, target, "vectors", "hash IN (SELECT hash FROM chunks WHERE version IN ?)", versions)
    rows = target.rows("SELECT id, first_chunk, chunks, space FROM versions ORDER BY id")
    log.append(target, "add", [Run(*run) for *run, _ in rows])
    log.append(target, "embed", [Run(*run) for *run, space in rows if space])


def copy_outline(source: Transaction, target: Transaction) -> None:
    """Add what a sync compares its sources with: all the other documents, without their texts."""
    for table in ("items", "problems", "removals", "shadows", "moves", "documents", "versions"):
        _copy(source, target, table)


def relabel(db: Transaction, cutting: str, as_if: str) -> None:
    db.run("UPDATE versions SET cutting = ? WHERE cutting = ?", as_if, cutting)


def passages_by_hash(db: Transaction) -> Iterator[list[tuple[str, int, int]]]:
    """Batches of each distinct passage's hash, its tokens, and one chunk that holds it."""
    rows = db.stream("SELECT hash, MAX(tokens), MIN(id) FROM chunks GROUP BY hash")
    while batch := list(islice(rows, _CHUNKS_PER_READ)):
        yield batch


def embedded_among(db: Transaction, space: str, hashes: list[str]) -> set[str]:
    return set(column(db, "SELECT hash FROM vectors WHERE hash IN ? AND space = ?", hashes, space))


def vector_bytes(db: Transaction, space: str) -> int | None:
    """The size of one stored vector, if there is one."""
    size = value(db, "SELECT length(vector) FROM vectors WHERE space = ? LIMIT 1", space)
    return None if size is None else int(size)


def _copy(source: Transaction, target: Transaction, table: str, test: str = "1 = 1", *parameters: Any) -> None:
    rows = source.stream(f"SELECT * FROM {table} WHERE {test}", *parameters)
    while batch := list(islice(rows, _ROWS)):
        target.many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(batch[0]))}) ON CONFLICT DO NOTHING", batch)
