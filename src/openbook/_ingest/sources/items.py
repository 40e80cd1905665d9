"""What sources yield, and the few kinds of item that several of them build."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple, TypeAlias

from openbook._errors import OpenbookError
from openbook._ingest.parsers.file import File
from openbook._ingest.parsers.kinds import reader_for
from openbook._limits import FILE_BYTES, MIB
from openbook._types import Allow, Document, Entry, Problem

Item: TypeAlias = Entry | Problem
# What picking apart a service's JSON raises when it has another shape than its docs promise.
SURPRISES = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
_ANY_JSON = json.JSONEncoder(sort_keys=True, default=str)


class Excluded(Entry):
    """A file that is listed only so that it is known again if it moves. `fetch` gives its first bytes."""

    __slots__ = ()


class Records(Entry):
    """Announces a file whose records follow, each an entry of its own. `fetch` gives its first bytes."""

    __slots__ = ()


class Unsure(Problem):
    """The listing has ended, and may not be whole. That is a warning, until it lacks something that it had."""

    __slots__ = ()


class Folder(NamedTuple):
    """The files of one folder. While `stamp` stays the same, so do its `items`, which are slower to make."""

    prefix: str  # Of its files' ids.
    names: Collection[str]
    stamp: bytes
    items: Callable[[], Iterator[Item]]


def unfolded(listing: Iterable[Item | Folder]) -> Iterator[Item]:
    for listed in listing:
        yield from listed.items() if isinstance(listed, Folder) else (listed,)


def digest(*parts: Any) -> str:
    """A stamp for any JSON. It holds none of the text, so it may outlive an erased document."""
    return hashlib.blake2b(_ANY_JSON.encode(parts).encode(), digest_size=16).hexdigest()


def in_hand(document: Document, stamp: str) -> Entry:
    """An entry for a document that came with its listing."""
    return Entry(id=document.id, stamp=stamp, fetch=lambda: document, allow=document.allow)


def failing(id: str, error: OpenbookError, allow: Allow | None = None) -> Entry:
    """An entry that is known to fail: its document keeps its last good version, and the rest sync as usual."""

    def fetch() -> Document:
        raise error

    return Entry(id=id, stamp=f"failed:{error.code}", fetch=fetch, allow=allow)


def denied(id: str | None, reason: str) -> Problem:
    message = f"Only the owner can see this, because its permissions could not be read. {reason}"
    return Problem(document=id, code="permissions_unknown", message=message)


def check_size(name: str, size: int) -> None:
    """Refuse a large file before it is read, if its size or its ending shows that reading would be in vain."""
    if size > MIB:
        reader_for(File(name, b"text"))  # Raises for a video and the like, which is skipped whatever its size.
    if size > FILE_BYTES:
        raise too_large(name, size)


def too_large(what: str, size: int | None = None) -> OpenbookError:
    measured = f"is {size / MIB:,.0f} MiB, which is" if size else "is"
    return OpenbookError(
        f"{what} {measured} past the limit of {FILE_BYTES // MIB} MiB. Split it, or leave it out with --exclude.",
        code="too_large",
    )


def moment(value: Any) -> datetime | None:
    """An ISO 8601 time, taken as UTC unless it says otherwise; None for anything else."""
    try:
        parsed = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def html_page(title: str, body: str) -> bytes:
    """A fragment of HTML as a file, marked as content from end to end so that none of it is taken for navigation."""
    head = f'<head><meta charset="utf-8"><title>{escape(title)}</title></head>'
    page = (
        f"<!doctype html><html>{head}<body><main><article><h1>{escape(title)}</h1>{body}</article></main></body></html>"
    )
    return page.encode("utf-8-sig", errors="replace")
