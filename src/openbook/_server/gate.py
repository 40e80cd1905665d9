"""What every request passes, in this order: its host and origin, its caller, their rights, their share, its size.

All of that is settled before a byte of the body is read. A path needs an admin unless it is listed here, so a new
route starts out closed.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from openbook import _limits
from openbook._errors import OpenbookError
from openbook._server.callers import Caller, SignIn, bearer_secret
from openbook._server.hosts import Hosts
from openbook._server.replies import failed
from openbook._server.site import Site

_PUBLIC = ("/", "/healthz", "/openapi.json", "/favicon.ico")
PAGE_FILES = "/page/"
_SIGNING_IN = ("/v1/auth", "/v1/auth/sign-in", "/v1/auth/callback", "/v1/auth/sign-out")
_STRANGERS = Caller(identity="strangers", name=None)  # All who are signing in have one share between them.
_ANY_KEY = (
    *("/v1/search", "/v1/ask", "/v1/chat/completions", "/v1/models", "/v1/feedback", "/v1/me", "/mcp"),
    *("/v1/conversations", "/v1/conversation", "/v1/conversation/rename", "/v1/conversation/delete"),
    *("/v1/documents", "/v1/document", "/v1/document/page", "/v1/document/figure", "/v1/chunk-lab"),
    *("/v1/tables", "/v1/query", "/v1/tree"),
)
_ONE_MODEL = "/v1/models/"
_LARGE_BODIES = {
    "/v1/upload": _limits.UPLOAD_BYTES,
    "/v1/eval": _limits.UPLOAD_BYTES,
    "/v1/upload/plan": _limits.UPLOAD_BYTES,
}

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_HUNG_UP = 499  # The status by which nginx counts them. It is never sent.


class Gate:
    def __init__(self, app: ASGIApp, *, site: Site, hosts: Hosts, sign_in: SignIn) -> None:
        self._app, self._site, self._hosts, self._sign_in = app, site, hosts, sign_in
        self._in_flight: Counter[str] = Counter()
        self._arriving = 0
        self._large = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, state = time.perf_counter(), _HUNG_UP, scope.setdefault("state", {})

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if _is_public(scope["path"]) else "no-store"
            state["answered"] = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        with self._site.telemetry.span(Headers(scope=scope)) as span:
            try:
                await self._admit(scope, receive, send_guarded)
            except asyncio.CancelledError:  # The server is stopping, and this request has outlasted its grace.
                if status == _HUNG_UP:
                    stopping = OpenbookError("The server is stopping. Try again shortly.", code="stopping")
                    await failed(stopping, admin=False)(scope, receive, send_guarded)
            except Exception as error:
                if status != _HUNG_UP:
                    raise
                await failed(error, admin="caller" in state and state["caller"].admin)(scope, receive, send_guarded)
            finally:
                seconds = time.perf_counter() - started
                self._site.telemetry.request(span, scope["method"], _route(scope), status, seconds)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        self._hosts.check(headers, public=_is_public(path) or path in _SIGNING_IN)
        if _is_public(path):
            await self._app(scope, receive, send)
            return
        caller = scope["state"]["caller"] = _STRANGERS if path in _SIGNING_IN else await self._caller(Request(scope))
        if not (caller.admin or caller is _STRANGERS or path in _ANY_KEY or path.startswith(_ONE_MODEL)):
            message = "Only an admin may do this, if there is such a route. Ask whoever runs this book."
            raise OpenbookError(message, code="forbidden")
        with self._share(caller, large=path in _LARGE_BODIES):
            body = await _body(receive, headers, _LARGE_BODIES.get(path, _limits.REQUEST_BYTES))
            if body is not None:
                await self._until_hung_up(scope, body, receive, send)

    async def _caller(self, request: Request) -> Caller:
        if self._arriving >= _limits.REQUESTS_ARRIVING:
            raise _overloaded()
        secret, lanes = bearer_secret(request), self._site.lanes
        may_need_provider = request.cookies if secret is None else "." in secret  # A JWT has dots, and a key has none.
        lane = lanes.verifying if may_need_provider else lanes.signing_in
        self._arriving += 1
        try:
            return await lane.run(partial(self._sign_in.caller, request))
        finally:
            self._arriving -= 1

    @contextmanager
    def _share(self, caller: Caller, *, large: bool) -> Iterator[None]:
        if self._in_flight[caller.identity] >= _limits.REQUESTS_OF_ONE_CALLER:
            message = f"You have {_limits.REQUESTS_OF_ONE_CALLER} requests in flight. Wait for one to end."
            raise OpenbookError(message, code="too_many_requests")
        if self._in_flight.total() >= _limits.REQUESTS or (large and self._large >= _limits.UPLOADS):
            raise _overloaded()
        self._in_flight[caller.identity] += 1
        self._large += large
        try:
            with self._site.telemetry.in_flight.track_inprogress():
                yield
        finally:
            self._in_flight -= Counter([caller.identity])  # It drops a count of 0, so past callers take no memory.
            self._large -= large

    async def _until_hung_up(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]
        hung_up = asyncio.ensure_future(receive())  # After the body, the only message is a disconnect.

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(hung_up)

        handling = asyncio.ensure_future(self._app(scope, replay, send))
        try:
            await asyncio.wait([handling, hung_up], return_when=asyncio.FIRST_COMPLETED)
            if handling.done() or scope["state"].get("answered"):
                await handling
        finally:
            hung_up.cancel()
            handling.cancel()


def _is_public(path: str) -> bool:
    return path in _PUBLIC or path.startswith(PAGE_FILES)


def _route(scope: Scope) -> str:
    """The route's pattern. A path as it was sent may hold an id, and would give metrics labels without end."""
    if route := scope.get("route"):
        return str(route.path_format)
    return scope["path"] if scope["path"] in _ANY_KEY else "other"


async def _body(receive: Receive, headers: Headers, limit: int) -> bytes | None:
    """The whole body, or None when the caller hung up before its end."""
    parts, size = [], 0
    too_large = OpenbookError(f"This route takes at most {limit // _limits.MIB} MiB. Send less.", code="too_large")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async with asyncio.timeout(_limits.BODY_SECONDS) as clock:
            while (message := await receive())["type"] == "http.request":
                parts.append(message.get("body", b""))
                size += len(parts[-1])
                if size > limit:
                    raise too_large
                if not message.get("more_body"):
                    return b"".join(parts)
                clock.reschedule((clock.when() or 0) + len(parts[-1]) / _limits.BODY_BYTES_A_SECOND)
    except TimeoutError:
        raise OpenbookError("The request's body came too slowly. Send it again.", code="slow_request") from None
    return None


def _overloaded() -> OpenbookError:
    return OpenbookError("The server has all the requests that it can hold. Try again shortly.", code="overloaded")
