"""What sources yield, and the few kinds of item that several of them build."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, TypeAlias

from openbook._errors import OpenbookError
from openbook._limits import FILE_BYTES, MIB
from openbook._types import Allow, Document, Entry, Problem

Item: TypeAlias = Document | Entry | Problem


def digest(*parts: Any) -> str:
    """A stamp for any JSON. It holds none of the text, so it may outlive an erased document."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=16).hexdigest()


def in_hand(document: Document, stamp: str) -> Entry:
    """An entry for a document that came with its listing."""
    return Entry(id=document.id, stamp=stamp, fetch=lambda: document, allow=document.allow)


def failing(id: str, error: OpenbookError, allow: Allow | None = None) -> Entry:
    """An entry that is known to fail: its document keeps its last good version, and the rest sync as usual."""

    def fetch() -> Document:
        raise error

    return Entry(id=id, stamp=f"failed:{error.code}", fetch=fetch, allow=allow)


def with_permissions(entry: Entry, allow: Allow | OpenbookError) -> Iterator[Item]:
    """The entry with these permissions or, given why they can't be read, with none and a warning."""
    if isinstance(allow, OpenbookError):
        yield denied(entry.id, allow.message)
        allow = []
    yield Entry(id=entry.id, stamp=entry.stamp, fetch=entry.fetch, allow=allow)


def denied(id: str | None, reason: str) -> Problem:
    message = f"Only the owner can see this, because its permissions could not be read. {reason}"
    return Problem(document=id, code="permissions_unknown", message=message)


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
