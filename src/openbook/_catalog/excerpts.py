"""Cite a stretch of a version without reading the rest of it, which for a sheet may be a million rows."""

import json

from openbook._catalog import links, texts
from openbook._catalog.reading import version_id
from openbook._catalog.store import Transaction
from openbook._scope import Scope
from openbook._types import Citation


def cited(db: Transaction, scope: Scope, document: str, version: int, start: int, end: int) -> Citation:
    """It stops where the text does, and has no section."""
    found = version_id(db, scope, document, version)
    sql = "SELECT v.title, v.uri, t.pages FROM versions v JOIN details t ON t.version = v.id WHERE v.id = ?"
    [(title, uri, pages)] = db.rows(sql, found)
    last = db.rows("SELECT MAX(block) FROM texts WHERE version = ?", found)[0][0]
    end = start if last is None else min(end, (last + 1) * texts.BLOCK)
    quote = texts.slices(db, [(found, start, end)])[0] if end > start else ""
    return Citation(
        document=document,
        version=version,
        title=title,
        uri=links.for_readers(db, found, uri),
        page=next((page for page, first, _ in reversed(json.loads(pages)) if first <= start), None),
        section="",
        start=start,
        end=start + len(quote),
        quote=quote,
    )
