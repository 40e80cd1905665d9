"""Reads on behalf of an asker. Each takes a scope, or rows that such a read returned."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from openbook._catalog import links, texts
from openbook._catalog.audiences import Audiences
from openbook._catalog.log import Run
from openbook._catalog.scoping import VERSIONS, filtered, in_force, is_correction, not_held, visible, within
from openbook._catalog.store import Transaction, column, value
from openbook._errors import OpenbookError
from openbook._scope import Rules, Scope, both, iso_time, readers_shown, storable
from openbook._types import Chunk, Figure, Hit, Image, ListedDocument, Listing, Metadata, Page, StoredDocument, Version


class ChunkRow(NamedTuple):
    id: int
    version_id: int
    document: str
    version: int
    title: str | None
    uri: str | None
    start: int
    end: int
    page: int | None
    section: str
    lead: str
    hash: str


def chunks_in(db: Transaction, scope: Scope, ids: Iterable[int]) -> dict[int, ChunkRow]:
    """Those of these chunks that are in scope."""
    test = within(scope, few=True)
    # CROSS JOIN makes SQLite start from the few ids, and not from the many versions.
    rows = db.rows(
        "SELECT c.id, v.id, d.name, v.number, v.title, v.uri, c.start, c.stop, c.page, c.section, c.lead, c.hash "
        "FROM chunks c CROSS JOIN versions v CROSS JOIN documents d "
        f"WHERE c.id IN ? AND v.id = c.version AND d.id = v.document AND {test.sql}",
        *(list(ids), *test.parameters),
    )
    return {row[0]: ChunkRow(*row) for row in rows}


def names_in(db: Transaction, scope: Scope, versions: Iterable[int]) -> dict[int, str]:
    """The document ids of those of these versions that are in scope."""
    test = within(scope, few=True)
    sql = f"SELECT v.id, d.name FROM {VERSIONS} WHERE v.id IN ? AND {test.sql}"
    return dict(db.rows(sql, list(versions), *test.parameters))


def metadata_of(db: Transaction, versions: Iterable[int]) -> dict[int, Metadata]:
    """For versions that are known to be in scope."""
    rows = db.rows("SELECT version, metadata FROM details WHERE version IN ?", list(versions))
    return {version: json.loads(stored) for version, stored in rows}


def runs_in(db: Transaction, scope: Scope) -> list[Run]:
    test = within(scope)
    sql = f"SELECT v.id, v.first_chunk, v.chunks FROM {VERSIONS} WHERE {test.sql}"
    return list(map(Run._make, db.rows(sql, *test.parameters)))


def count(db: Transaction, scope: Scope) -> int:
    test = within(scope)
    return int(value(db, f"SELECT COUNT(*) FROM {VERSIONS} WHERE {test.sql}", *test.parameters))


def lacks_vectors(db: Transaction, scope: Scope, space: str) -> bool:
    test = within(scope)
    sql = f"SELECT 1 FROM {VERSIONS} WHERE v.space {{}} ? AND {test.sql} LIMIT 1"
    return any(value(db, sql.format(sign), space, *test.parameters) for sign in "<>")  # Each half can use the index.


def listing(db: Transaction, scope: Scope, limit: int | None, offset: int) -> Listing:
    test, total = within(scope), count(db, scope)
    rows = db.rows(
        f"SELECT d.name, v.number, v.title, v.date, t.metadata, d.readers, v.readers FROM {VERSIONS} "
        f"JOIN details t ON t.version = v.id WHERE {test.sql} ORDER BY d.name LIMIT ? OFFSET ?",
        *(*test.parameters, total if limit is None else min(limit, total), min(offset, total)),
    )
    audiences = Audiences(db)
    documents = tuple(
        ListedDocument(
            document=name,
            version=number,
            title=title,
            metadata=_metadata(stored, date),
            readers=_readers(audiences, scope, readers),
        )
        for name, number, title, date, stored, *readers in rows
    )
    return Listing(documents=documents, total=total)


def version_id(db: Transaction, scope: Scope, document: str, version: int | None) -> int:
    """A hidden document and a missing one give the same error."""
    test = in_force(scope, few=True) if version is None else filtered(scope, few=True)
    sql = f"SELECT v.id, v.number, v.since FROM {VERSIONS} WHERE d.name = ? AND {test.sql}"
    sql += f" AND {not_held(scope)}" if is_correction(document) else ""
    for found, number, since in db.rows(sql, storable(document), *test.parameters):
        if version in (None, number) and (scope.at is None or since <= scope.at):
            return int(found)
    what = f"document {document!r}" if version is None else f"version {version} of {document!r}"
    raise OpenbookError(f"There is no {what}. `openbook list` shows the documents.", code="not_found")


def stored_document(db: Transaction, scope: Scope, document: str, version: int | None) -> StoredDocument:
    found = version_id(db, scope, document, version)
    [(owner, number, title, uri, date, syntax, first, chunks, stored, pages, *readers)] = db.rows(
        "SELECT v.document, v.number, v.title, v.uri, v.date, v.syntax, v.first_chunk, v.chunks, t.metadata, t.pages, "
        f"d.readers, v.readers FROM {VERSIONS} JOIN details t ON t.version = v.id WHERE v.id = ?",
        found,
    )
    figures = db.rows("SELECT page, start, stop, caption FROM figures WHERE version = ? ORDER BY number", found)
    cuts = db.rows(
        "SELECT start, stop, page, section FROM chunks WHERE id >= ? AND id < ? ORDER BY id", first, first + chunks
    )
    seen = visible(scope)
    sql = f"SELECT v.number, v.since, v.until FROM {VERSIONS} WHERE d.id = ? AND {seen.sql} ORDER BY v.number"
    history = db.rows(sql, owner, *seen.parameters)
    return StoredDocument(
        document=document,
        version=number,
        title=title,
        uri=links.for_readers(db, found, uri),
        text=texts.whole(db, [found]).get(found, ""),
        syntax=syntax,
        metadata=_metadata(stored, date),
        pages=tuple(Page(page=page, start=start, end=end) for page, start, end in json.loads(pages)),
        chunks=tuple(Chunk(start=start, end=end, page=page, section=section) for start, end, page, section in cuts),
        figures=tuple(
            Figure(page=page, start=start, end=end, caption=caption) for page, start, end, caption in figures
        ),
        readers=_readers(Audiences(db), scope, readers),
        versions=tuple(
            Version(version=number, since=iso_time(since), until=until and iso_time(until))
            for number, since, until in history
        ),
    )


def original_pdf(db: Transaction, scope: Scope, document: str, version: int | None) -> bytes | None:
    content = value(db, "SELECT content FROM originals WHERE version = ?", version_id(db, scope, document, version))
    return None if content is None else bytes(content)


def figure_image(db: Transaction, scope: Scope, document: str, version: int | None, number: int) -> Image:
    sql = "SELECT media_type, image FROM figures WHERE version = ? AND number = ?"
    for media_type, content in db.rows(sql, version_id(db, scope, document, version), number):
        return Image(media_type=media_type, content=bytes(content))
    message = f"{document!r} has no figure {number}. `openbook show` lists its figures, which count from 1."
    raise OpenbookError(message, code="not_found")


def _readers(audiences: Audiences, scope: Scope, of: Sequence[int | None]) -> Rules | None:
    """A view is not told who else may read."""
    if scope.names is not None:
        return None
    return readers_shown(both(*(audiences.rules(audience) for audience in of if audience)))


def texts_of(db: Transaction, chunks: Sequence[ChunkRow]) -> list[str]:
    return texts.slices(db, [(chunk.version_id, chunk.start, chunk.end) for chunk in chunks])


def hits_of(db: Transaction, ranked: Sequence[tuple[ChunkRow, float]]) -> tuple[Hit, ...]:
    chunks = [chunk for chunk, _ in ranked]
    sql = "SELECT v.id, t.metadata, v.date FROM versions v JOIN details t ON t.version = v.id WHERE v.id IN ?"
    details = {found: rest for found, *rest in db.rows(sql, [chunk.version_id for chunk in chunks])}
    return tuple(
        Hit(
            document=chunk.document,
            version=chunk.version,
            title=chunk.title,
            uri=_uri(db, chunk, text),
            page=chunk.page,
            section=chunk.section,
            start=chunk.start,
            end=chunk.end,
            text=text,
            score=score,
            metadata=_metadata(*details[chunk.version_id]),
        )
        for (chunk, score), text in zip(ranked, texts_of(db, chunks), strict=True)
    )


def _uri(db: Transaction, chunk: ChunkRow, text: str) -> str | None:
    """A source ends a link in #L to have the lines filled in."""
    if not (chunk.uri and chunk.uri.endswith("#L")):
        return links.for_readers(db, chunk.version_id, chunk.uri)
    first = 1 + texts.slices(db, [(chunk.version_id, 0, chunk.start)])[0].count("\n")
    last = first + text.count("\n")
    return f"{chunk.uri}{first}-L{last}"


def _metadata(stored: str, date: str | None) -> Metadata:
    metadata: dict[str, object] = json.loads(stored)
    if date:
        metadata.setdefault("date", date)
    return metadata


def unknown_documents(db: Transaction, names: set[str]) -> set[str]:
    """Those of these ids that the book has no history of."""
    return names - set(column(db, "SELECT name FROM documents WHERE name IN ?", list(names)))
