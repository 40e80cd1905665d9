"""Reading who may see a document. What can't be read grants nothing, and says so."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from openbook._errors import OpenbookError
from openbook._ingest.sources.items import SURPRISES, denied
from openbook._types import Allow, Entry, Problem

T = TypeVar("T")


def attempt(read: Callable[[], T]) -> T | OpenbookError:
    """The permissions, or why they can't be read. A token that has expired is an outage, and raises."""
    try:
        return read()
    except OpenbookError as error:
        if error.code == "source_denied":
            raise
        return error
    except SURPRISES as error:
        return OpenbookError(f"The service's answer has an unknown shape ({error!r}).", code="bad_response")


def known(result: T | OpenbookError) -> T:
    """Unwrap what `attempt` gave, so that a remembered failure costs no second request."""
    if isinstance(result, OpenbookError):
        raise result.with_traceback(None)
    return result


def all_of(clauses: Iterable[Iterable[str]]) -> Allow:
    """A reader needs one name from each clause. A clause with no names lets nobody in."""
    lists = [sorted(set(names)) for names in clauses]
    return lists if all(lists) else []


def with_permissions(entry: Entry, allow: Allow | OpenbookError | None) -> Iterator[Entry | Problem]:
    if isinstance(allow, OpenbookError):
        yield denied(entry.id, allow.message)
        allow = []
    yield replace(entry, allow=allow)


def unknown_grant(place: str, kind: str) -> Problem:
    message = f"{place} grants access to {kind}, which openbook can't turn into names. That grant lets nobody in."
    return Problem(code="permissions_unknown", message=message)
