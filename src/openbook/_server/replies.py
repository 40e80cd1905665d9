"""How results and failures go on the wire: as JSON, or as server-sent events."""

import dataclasses
import json
import logging
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from openbook._errors import OpenbookError, UsageError
from openbook._owner.curating import ReadersChange, Unagreed

T = TypeVar("T")

logger = logging.getLogger("openbook")

RETRY_SECONDS = 2

# Messages with these codes speak only of the request, so anyone may read them.
_STATUS = {
    **dict.fromkeys(("bad_argument", "bad_filter", "bad_history", "bad_question", "bad_time", "bad_host"), 400),
    **dict.fromkeys(("bad_query", "query_timeout", "query_memory", "too_many_rows"), 400),
    "unauthorized": 401,
    **dict.fromkeys(("forbidden", "bad_origin", "bad_csrf", "too_many_groups"), 403),
    **dict.fromkeys(("not_found", "no_page"), 404),
    "bad_method": 405,
    "slow_request": 408,
    "too_large": 413,
    **dict.fromkeys(("bad_request", "page_unreadable"), 422),
    "too_many_requests": 429,
    "sign_in_misconfigured": 502,
    **dict.fromkeys(("overloaded", "sign_in_unavailable", "stopping"), 503),
}
_CONFLICTS = ("read_only", "id_in_use", "name_in_use", "last_admin", "readers_would_change")
_PASSING = ("busy", "_unavailable", "_rate_limited", "_timeout")  # Endings of codes for which a later try may work.
_SERVICES = ("llm_", "embedder_", "reranker_")


@dataclass(frozen=True)
class Cause:
    code: str
    message: str


@dataclass(frozen=True)
class UnagreedCause(Cause):
    changes: tuple[ReadersChange, ...]
    agreement: str


@dataclass(frozen=True)
class Failure:
    error: Cause


def failure(error: Exception, *, admin: bool) -> tuple[int, Failure]:
    """The status and body for an error. Only an admin reads one that may name the server's paths and services."""
    if not isinstance(error, OpenbookError):
        logger.error("A request met a fault in openbook.", exc_info=error)
        return 500, Failure(Cause("internal", "This is a fault in openbook. The server's log shows where."))
    status = _status(error)
    if error.code not in _STATUS and (status >= 500 or not admin):
        logger.error("%s: %r", error.code, error.message)
    if admin and isinstance(error, Unagreed):
        return status, Failure(UnagreedCause(error.code, error.message, error.changes, error.agreement))
    if admin or error.code in _STATUS:
        return status, Failure(Cause(error.code, error.message))
    advice = "Try again shortly." if status == 503 else "Tell whoever runs it: its log has the cause."
    return status, Failure(Cause(error.code, f"The server could not do this. {advice}"))


def _status(error: OpenbookError) -> int:
    if error.code in _STATUS:
        return _STATUS[error.code]
    if error.code in _CONFLICTS:
        return 409
    if error.code.endswith(_PASSING):
        return 503
    if error.code.startswith(_SERVICES):
        return 502
    return 400 if isinstance(error, UsageError) and error.code != "bad_setting" else 500


def failed(error: Exception, *, admin: bool) -> Response:
    status, body = failure(error, admin=admin)
    response = reply(body, status)
    if status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def reply(result: Any, status: int = 200) -> Response:
    return Response(as_json(result), status, media_type="application/json")


def as_json(result: Any) -> str:
    """One line, in ASCII, so that no text can end an event early."""
    return json.dumps(result, default=_plain, separators=(",", ":"))


def _plain(result: Any) -> Any:
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return dict(result) if isinstance(result, Mapping) else list(result)


def event(name: str | None, data: Any) -> str:
    return (f"event: {name}\n" if name else "") + f"data: {as_json(data)}\n\n"


async def streamed(
    items: AsyncGenerator[T | None, None], write: Callable[[T], str], *, admin: bool, error_event: str | None = "error"
) -> Response:
    """Send items as they come; None stands for a pause. A failure before the first still gets its own status."""
    first = await anext(items)

    def written(item: T | None) -> str:
        return ": working\n\n" if item is None else write(item)

    async def lines() -> AsyncGenerator[str, None]:
        try:
            yield written(first)
            async for item in items:
                yield written(item)
        except Exception as error:
            yield event(error_event, failure(error, admin=admin)[1])

    return _Events(lines(), items)


class _Events(StreamingResponse):
    """Closes its source however the response ends, which is what stops the work."""

    def __init__(self, lines: AsyncGenerator[str, None], source: AsyncGenerator[Any, None]) -> None:
        super().__init__(lines, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
        self._source = source

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._source):
            await self.stream_response(send)
