"""Check what a source gave, and turn it into a version that the catalog can store."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from openbook import _limits
from openbook._catalog.versions import NewVersion
from openbook._document.dates import date_in_field, stated_date
from openbook._errors import OpenbookError
from openbook._ingest.cutter import Cutter
from openbook._ingest.parsed import Parsed
from openbook._ingest.tabulating import tables_of
from openbook._scope import Rules, storable
from openbook._text.minhash import signature
from openbook._types import Document, Metadata

_SHORT_HASH = hashlib.blake2b(digest_size=8)  # A copy is made in half the time of a new one.
_SORTED = json.JSONEncoder(sort_keys=True)
_ISO_DAY = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?!\d)")


def mark(*parts: object) -> int:
    """A short hash. It is never 0, which stands for "unknown"."""
    hashed = _SHORT_HASH.copy()
    hashed.update(repr(parts).encode("utf-8", "surrogatepass"))
    return int.from_bytes(hashed.digest(), signed=True) or 1


def check_id(document: str) -> None:
    if not document or storable(document) != document or len(document.encode()) > _limits.ID_BYTES:
        raise OpenbookError(
            f"An id is 1 to {_limits.ID_BYTES:,} bytes of valid text, without NUL. Give it another.", code="bad_id"
        )


def checked(document: Document, shared: Metadata) -> Document:
    """The document with its source's metadata beneath its own, all as plain JSON."""
    text, content = document.text, document.content
    if not (isinstance(text, str) and content is None) and not (isinstance(content, bytes) and text is None):
        raise _bad("A document needs either `text`, a str, or `content`, bytes.")
    if not all(isinstance(part, str | None) for part in (document.title, document.uri, document.filename)):
        raise _bad("A document's title, uri and filename are texts.")
    if not isinstance(document.metadata, Mapping) or not isinstance(document.modified, datetime | None):
        raise _bad("A document's metadata is a mapping, and `modified` is a datetime.")
    if len(text or "") > _limits.TEXT_CHARACTERS or len(content or b"") > _limits.FILE_BYTES:
        raise OpenbookError(
            f"It has more than {_limits.TEXT_CHARACTERS:,} characters or {_limits.FILE_BYTES:,} bytes. Split it.",
            code="too_large",
        )
    return replace(document, metadata=plain_metadata({**shared, **document.metadata}))


def plain_metadata(metadata: Metadata) -> dict[str, Any]:
    plain: dict[str, Any] = _plain(metadata, 0)
    if plain and len(json.dumps(plain, ensure_ascii=False).encode()) > _limits.METADATA_BYTES:
        raise OpenbookError(
            f"Its metadata is past the limit of {_limits.METADATA_BYTES:,} bytes. Move the long part into the text.",
            code="too_large",
        )
    return plain


def content_mark(document: Document, reader: str) -> int:
    """Leaves out the file's time: touching a file changes nothing."""
    body = document.content if document.text is None else document.text.encode(errors="surrogatepass")
    rest = (document.filename, document.title, document.uri, _spelled(document.metadata))
    return mark(hashlib.sha256(body or b"").digest(), reader, rest)


def version_of(name: str, document: Document, parsed: Parsed, cutter: Cutter, declared: Rules | None) -> NewVersion:
    """What the source says of a document wins over what its file says, except for a member's title."""
    check_id(name)
    title = (parsed.title if parsed.member else document.title or parsed.title) or None
    text, title = storable(parsed.text), title and storable(title)
    if (text, title) != (parsed.text, parsed.title):
        parsed = replace(parsed, text=text, title=title)
    uri = document.uri and storable(document.uri)
    metadata = plain_metadata({**parsed.metadata, **document.metadata}) if parsed.metadata else document.metadata
    given = _ISO_DAY.match(str(metadata.get("date", "")))
    stated = given[0] if given else date_in_field(metadata.get("date")) or parsed.date or stated_date(parsed.text)
    details = (parsed.title, uri, stated, parsed.syntax, parsed.pages, _spelled(metadata))
    digest = hashlib.sha256(f"{details!r}{parsed.text}{parsed.held or ''}".encode())
    for figure in parsed.figures:
        digest.update(figure.image)
    return NewVersion(
        document=name,
        digest=digest.hexdigest()[:32],
        text=parsed.text,
        syntax=parsed.syntax,
        title=parsed.title,
        uri=uri,
        stated=stated,
        modified=_in_utc(document.modified) if document.modified else None,
        metadata=metadata,
        pages=parsed.pages,
        pdf=parsed.pdf,
        declared=declared,
        figures=parsed.figures,
        tables=tables_of(parsed, parsed.member or document.filename or name),
        signature=signature(parsed.text),
        cutting=cutter.cutting,
        chunks=cutter.chunks(parsed),
    )


def _spelled(metadata: Metadata) -> str:
    return _SORTED.encode(metadata) if metadata else "{}"


def _in_utc(moment: datetime) -> str:
    return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()


def _plain(item: Any, depth: int) -> Any:
    if depth > _limits.METADATA_NESTING:
        raise OpenbookError(
            f"Its metadata nests more than {_limits.METADATA_NESTING} deep. Flatten it.", code="too_deep"
        )
    if isinstance(item, str):
        return storable(item)
    if isinstance(item, float):
        return item if math.isfinite(item) else None  # JSON has no NaN, which data frames use for "missing".
    if item is None or isinstance(item, int):
        return item
    if isinstance(item, Mapping):
        return {storable(str(key)): _plain(inner, depth + 1) for key, inner in item.items()}
    if isinstance(item, list | tuple):
        return [_plain(inner, depth + 1) for inner in item]
    if isinstance(item, date):
        return item.isoformat()
    raise _bad(f"Metadata holds texts, numbers, dates, lists and mappings, not a {type(item).__name__}. Convert it.")


def _bad(message: str) -> OpenbookError:
    return OpenbookError(message, code="bad_document")
