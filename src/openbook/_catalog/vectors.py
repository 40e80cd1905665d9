"""Stored vectors, keyed by a hash of what was embedded and by a space, which stands for the embedder.

So a text is embedded once, wherever it stands, and a search can't mix two embedders' vectors.
A version is marked with its space once every one of its chunks has a vector there.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from openbook._catalog import facts, log, texts
from openbook._catalog.log import Run
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Transaction, column, value
from openbook._protocols import Vectors

_STORED_AS = np.dtype("<f4")


class Unembedded(NamedTuple):
    id: int
    hash: str
    version: int
    start: int
    end: int
    lead: str
    tokens: int


def space_of(embedder_name: str) -> str:
    return hashlib.sha256(embedder_name.encode()).hexdigest()[:12]


def hash_of(passage: str) -> str:
    return hashlib.sha256(passage.encode()).hexdigest()[:32]


def by_hash(db: Transaction, space: str, hashes: Iterable[str]) -> dict[str, Vectors]:
    rows = db.rows("SELECT hash, vector FROM vectors WHERE hash IN ? AND space = ?", list(hashes), space)
    return {found: np.frombuffer(vector, _STORED_AS) for found, vector in rows}


def by_chunk(db: Transaction, space: str, chunks: Iterable[int]) -> dict[int, Vectors]:
    sql = "SELECT c.id, x.vector FROM chunks c CROSS JOIN vectors x WHERE c.id IN ? AND x.hash = c.hash AND x.space = ?"
    return {chunk: np.frombuffer(vector, _STORED_AS) for chunk, vector in db.rows(sql, list(chunks), space)}


def put(db: Transaction, space: str, vectors: Mapping[str, Vectors]) -> None:
    db.many(
        "INSERT INTO vectors VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(found, space, vector.astype(_STORED_AS).tobytes()) for found, vector in vectors.items()],
    )


def count_waiting(db: Transaction, space: str) -> int:
    """The chunks of versions that are not yet marked with this space."""
    return sum(int(value(db, f"SELECT SUM(chunks) FROM versions WHERE space {sign} ?", space) or 0) for sign in "<>")


def waiting_by_source(db: Transaction, space: str) -> Counter[int]:
    found = Counter[int]()
    for sign in "<>":
        sql = f"SELECT d.source, SUM(v.chunks) FROM {VERSIONS} WHERE v.space {sign} ? GROUP BY d.source"
        found.update({source: int(chunks) for source, chunks in db.rows(sql, space)})
    return found


def waiting(db: Transaction, space: str, cutting: str, *, current: bool, after: int, limit: int) -> list[Run]:
    rows = db.rows(
        "SELECT id, first_chunk, chunks FROM versions WHERE id > ? AND space <> ? AND cutting || '' = ? "
        f"AND until IS {'' if current else 'NOT'} NULL ORDER BY id LIMIT ?",
        *(after, space, cutting, limit),
    )
    return [Run(*row) for row in rows]


def unembedded(db: Transaction, space: str, chunks: Iterable[int]) -> list[Unembedded]:
    rows = db.rows(
        "SELECT c.id, c.hash, c.version, c.start, c.stop, c.lead, c.tokens FROM chunks c WHERE c.id IN ? "
        "AND NOT EXISTS (SELECT 1 FROM vectors x WHERE x.hash = c.hash AND x.space = ?) ORDER BY c.id",
        *(list(chunks), space),
    )
    return [Unembedded(*row) for row in rows]


def passages(db: Transaction, chunks: Sequence[Unembedded]) -> list[str]:
    """What is embedded for each chunk."""
    bodies = texts.slices(db, [(chunk.version, chunk.start, chunk.end) for chunk in chunks])
    return [chunk.lead + body for chunk, body in zip(chunks, bodies, strict=True)]


def still_used(db: Transaction, chunks: Sequence[Unembedded]) -> list[str]:
    return column(db, "SELECT hash FROM chunks WHERE id IN ?", [chunk.id for chunk in chunks])


def mark_embedded(db: Transaction, space: str, runs: Sequence[Run]) -> None:
    """Mark those of these versions that are still cut this way, and have all their vectors."""
    sql = "SELECT id, first_chunk, chunks FROM versions WHERE id IN ? AND space <> ?"
    unchanged = set(db.rows(sql, [run.version for run in runs], space))
    incomplete = {chunk.version for chunk in unembedded(db, space, (chunk for run in runs for chunk in run.ids))}
    ready = [run for run in runs if run in unchanged and run.version not in incomplete]
    db.run("UPDATE versions SET space = ? WHERE id IN ?", space, [run.version for run in ready])
    log.append(db, "embed", ready)


def delete_unused(db: Transaction, *, keep_space: str | None = None) -> None:
    """Delete the vectors that no chunk uses and, if a space is named, those of every other."""
    db.run("DELETE FROM vectors WHERE hash IN (SELECT hash FROM vectors EXCEPT SELECT hash FROM chunks)")
    if keep_space:
        db.run("DELETE FROM vectors WHERE space <> ?", keep_space)
        facts.put(db, "unused vectors", False)
