"""Write versions and their chunks. A version's text never changes; only how it is cut may."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from openbook._catalog import facts, log, texts
from openbook._catalog.log import Run
from openbook._catalog.scoping import CORRECTED, fields_of
from openbook._catalog.store import Transaction
from openbook._scope import Rules
from openbook._types import Page


class NewChunk(NamedTuple):
    start: int
    end: int
    page: int | None
    tokens: int
    hash: str  # Of what is embedded: the lead and the text.
    section: str
    lead: str


class NewFigure(NamedTuple):
    start: int  # The text that stands for it.
    end: int
    page: int | None
    caption: str
    media_type: str
    image: bytes


class NewTable(NamedTuple):
    start: int
    end: int
    outline: str  # JSON: what can be known of it without reading its cells.
    content: bytes


@dataclass(frozen=True, kw_only=True)
class NewVersion:
    document: str
    digest: str  # Of all that makes it another version. A file's time is not among that.
    text: str
    syntax: str
    title: str | None
    uri: str | None
    stated: str | None
    modified: str | None
    metadata: Mapping[str, Any]
    pages: Sequence[Page]
    pdf: bytes | None
    declared: Rules | None = None  # The readers that the file itself names.
    figures: Sequence[NewFigure] = ()
    tables: Sequence[NewTable] = ()
    signature: Sequence[int]
    cutting: str  # Stands for the settings that cut it.
    chunks: Sequence[NewChunk]


class Uncut(NamedTuple):
    version: int
    text: str
    syntax: str
    title: str | None
    pages: tuple[Page, ...]


def insert(db: Transaction, versions: Sequence[tuple[int, int, NewVersion]], now: int) -> None:
    """Store each (document's row, number, version)."""
    first = facts.new_ids(db, "versions", len(versions))
    new = {first + n: version for n, (_, _, version) in enumerate(versions)}
    runs = _insert_chunks(db, {found: version.chunks for found, version in new.items()})
    db.many(
        "INSERT INTO versions VALUES (?, ?, ?, ?, NULL, ?, ?, ?, '', ?, ?, ?, ?, ?, ?, ?, NULL)",
        (
            (
                *(run.version, document, number, now, run.first_chunk, run.chunks, v.cutting),
                *(v.stated or (v.modified and v.modified[:10]), v.stated, v.modified),
                *(v.digest, v.syntax, v.title, v.uri),
            )
            for run, (document, number, v) in zip(runs, versions, strict=True)
        ),
    )
    db.many(
        "INSERT INTO details VALUES (?, ?, ?)",
        ((n, json.dumps(v.metadata) if v.metadata else "{}", _pages(v)) for n, v in new.items()),
    )
    db.many("INSERT INTO texts VALUES (?, ?, ?)", (row for n, v in new.items() for row in texts.blocks_of(n, v.text)))
    db.many("INSERT INTO originals VALUES (?, ?)", ((n, v.pdf) for n, v in new.items() if v.pdf))
    db.many(
        "INSERT INTO fields VALUES (?, ?, ?, ?)", ((n, *row) for n, v in new.items() for row in fields_of(v.metadata))
    )
    db.many(
        "INSERT INTO figures VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((n, *row) for n, v in new.items() for row in _numbered(v.figures)),
    )
    db.many(
        "INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?)",
        ((n, *row) for n, v in new.items() for row in _numbered(v.tables)),
    )
    # Bands are random. In their order, each page of their index is read and written once.
    bands = sorted([(n, band) for n, v in new.items() for band in v.signature], key=itemgetter(1))
    db.many("INSERT INTO signatures VALUES (?, ?)", bands)


def count_cut_otherwise(db: Transaction, cutting: str) -> int:
    sql = "SELECT COUNT(*) FROM versions WHERE cutting {} ? AND cutting <> ?"
    return sum(db.rows(sql.format(sign), cutting, CORRECTED)[0][0] for sign in "<>")


def cut_otherwise(db: Transaction, cutting: str, *, after: int, chunks: int) -> list[Uncut]:
    """The next versions, of about this many chunks, that other settings have cut."""
    rows = db.rows(
        "SELECT v.id, v.chunks, v.syntax, v.title, t.pages FROM versions v JOIN details t ON t.version = v.id "
        "WHERE v.id > ? AND v.cutting NOT IN (?, ?) ORDER BY v.id LIMIT ?",
        *(after, cutting, CORRECTED, chunks),
    )
    found = []
    for version, count, syntax, title, stored in rows:
        pages = tuple(Page(page=page, start=start, end=end) for page, start, end in json.loads(stored))
        found.append(Uncut(version, texts.whole(db, [version]).get(version, ""), syntax, title, pages))
        chunks -= count
        if chunks <= 0:
            break
    return found


def replace_chunks(db: Transaction, chunks: Mapping[int, Sequence[NewChunk]], cutting: str) -> None:
    sql = "SELECT id, first_chunk, chunks FROM versions WHERE id IN ? AND cutting <> ?"
    old = [Run(*row) for row in db.rows(sql, list(chunks), cutting)]  # Some may be erased or cut by now.
    _delete_chunks(db, old, "drop")
    runs = _insert_chunks(db, {run.version: chunks[run.version] for run in old})
    db.many(
        "UPDATE versions SET first_chunk = ?, chunks = ?, cutting = ?, space = '' WHERE id = ?",
        [(run.first_chunk, run.chunks, cutting, run.version) for run in runs],
    )


def delete(db: Transaction, runs: Sequence[Run], kind: log.Kind) -> None:
    _delete_chunks(db, runs, kind)
    doomed = [run.version for run in runs]
    for table in ("details", "texts", "originals", "figures", "cells", "fields", "signatures"):
        db.run(f"DELETE FROM {table} WHERE version IN ?", doomed)
    db.run("DELETE FROM versions WHERE id IN ?", doomed)


def _insert_chunks(db: Transaction, chunks: Mapping[int, Sequence[NewChunk]]) -> list[Run]:
    next_id = facts.new_ids(db, "chunks", sum(map(len, chunks.values())))
    runs = []
    for version, cuts in chunks.items():
        runs.append(Run(version, next_id, len(cuts)))
        next_id += len(cuts)
    db.many(
        "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((n, run.version, *cut) for run in runs for n, cut in zip(run.ids, chunks[run.version], strict=True)),
    )
    log.append(db, "add", runs)
    return runs


def _delete_chunks(db: Transaction, runs: Sequence[Run], kind: log.Kind) -> None:
    db.many("DELETE FROM chunks WHERE id >= ? AND id < ?", [(run.ids.start, run.ids.stop) for run in runs])
    log.append(db, kind, runs)
    facts.put(db, "unused vectors", True)


def _numbered(parts: Sequence[tuple[object, ...]]) -> list[tuple[object, ...]]:
    return [(number, *part) for number, part in enumerate(parts, start=1)]


def _pages(version: NewVersion) -> str:
    return json.dumps([(page.page, page.start, page.end) for page in version.pages]) if version.pages else "[]"
