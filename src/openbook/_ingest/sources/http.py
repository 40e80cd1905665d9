"""The one HTTP client of all sources: timeouts, retries, rate limits, and a leash.

A client belongs to one origin. Its credentials go nowhere else, and no redirect or link to a next page
leads it away. Only a download may leave, without them, because file services keep content on other hosts.
"""

import json
import logging
import re
import time
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote, quote_plus

import httpx

from openbook._errors import OpenbookError
from openbook._ingest.sources.addresses import Address
from openbook._ingest.sources.items import too_large
from openbook._limits import FILE_BYTES

Authorization = Callable[[], str]  # Gives that header's value for each request, so that it can renew a token.

USER_AGENT = "openbook"
TIMEOUT_SECONDS = 60  # Of silence.
RESPONSE_SECONDS = 1800  # For one whole body: the largest file at 2 Mbit/s.
BACKOFF_SECONDS = (0.5, 1.0, 4.0)
LONGEST_WAIT_SECONDS = 120  # Asked to wait longer, a sync fails and says so, instead of seeming to hang.
UNTOLD_WAIT_SECONDS = 60  # GitHub's rule for a secondary limit that names no wait. It doubles with each try.
PATIENCE = 3  # After this many failed requests in a row the service is down, and retries would only add hours.
REDIRECTS = 10
REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_BRIEF_BYTES = 600  # Of an error's body that still fits in a message.
_PASSING_STATUSES = (408, 500, 502, 503, 504)
_SECONDARY_LIMIT = re.compile(rb"secondary rate limit|abuse detection", re.IGNORECASE)  # The second is its old name.
_SPENT_QUOTA = re.compile(rb"(rate|daily).?limit.?exceeded", re.IGNORECASE)
_FAILURES = {
    401: ("source_denied", "Check the credentials: a token may have expired."),
    403: ("source_forbidden", "Check that this account may read it."),
    404: ("source_missing", "Check the address, and that this account may read it."),
    410: ("source_missing", "It was deleted."),
}

_tls_context = cache(httpx.create_ssl_context)  # Loading the certificates takes longer than most syncs.

# httpx logs each URL, and httpcore each reply's headers. Either can hold a key, a session or a signed download link.
_sending = ContextVar("sending", default=False)
for _logger in ("httpx", "httpcore.http11"):
    logging.getLogger(_logger).addFilter(lambda record: not _sending.get())


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    content: bytes
    next_link: str | None

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except ValueError:
            raise OpenbookError(
                f"{shown(self.url)} did not answer with JSON; it may be a login page. Check the address and the token.",
                code="bad_response",
            ) from None

    def time(self, header: str) -> datetime | None:
        try:
            parsed = parsedate_to_datetime(self.headers.get(header, ""))
        except ValueError:
            return None
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

    def error(self) -> OpenbookError:
        other = ("source_unavailable", "Try again later.") if self.status >= 500 else ("bad_response", "")
        code, advice = ("rate_limited", "Sync again later.") if self.is_throttled else _FAILURES.get(self.status, other)
        # A service's own words name the cause. They are quoted whole or not at all: half a secret can't be hidden.
        is_brief = "json" in self.headers.get("content-type", "") and len(self.content) < _BRIEF_BYTES
        words = f" It said: {' '.join(self.content.decode(errors='replace').split())}" if is_brief else ""
        return OpenbookError(f"{shown(self.url)} answered {self.status}. {advice}".strip() + words, code=code)

    @property
    def is_throttled(self) -> bool:
        """GitHub and Google also say so with a 403, and sometimes only in its body."""
        if self.status != 403:
            return self.status == 429
        is_spent = self.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in self.headers
        return is_spent or any(words.search(self.content) for words in (_SECONDARY_LIMIT, _SPENT_QUOTA))

    def asked_wait(self, earlier_tries: int) -> float:
        now = (self.time("date") or datetime.now(UTC)).timestamp()
        after, reset = self.headers.get("retry-after", ""), self.headers.get("x-ratelimit-reset", "")
        if after.isdecimal():
            return float(after)
        if until := self.time("retry-after"):
            return until.timestamp() - now
        if reset.isdecimal() and self.headers.get("x-ratelimit-remaining") == "0":
            return float(reset) - now
        return UNTOLD_WAIT_SECONDS << earlier_tries if _SECONDARY_LIMIT.search(self.content) else 0


class Http:
    def __init__(
        self,
        address: Address,
        *,
        authorization: Authorization | None = None,
        headers: Mapping[str, str] | None = None,
        interval: float = 0.0,
        download_hosts: Collection[str] = (),
    ) -> None:
        self._download_hosts = download_hosts  # If any are named, a download may leave only for those origins.
        self.interval = interval  # The least time between two requests, in seconds.
        self._base = address.url.partition("?")[0].rstrip("/")
        self._secret_parameters = address.secret_parameters
        self._authorization = authorization
        self._headers = headers or {}
        self._next_turn = 0.0
        self._failures = 0
        self._lasting_failure: OpenbookError | None = None

    def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        """The JSON at a path below the base address, or at a full URL of the same origin."""
        return self.request(path, params, headers={"Accept": "application/json"}).json()

    def download(self, path: str, filename: str, params: Mapping[str, Any] | None = None) -> bytes:
        """A file, from wherever the service redirects to."""
        reply = self.request(path, params, may_leave=True)
        is_page = "text/html" in reply.headers.get("content-type", "") and "content-disposition" not in reply.headers
        if is_page and not filename.lower().endswith((".html", ".htm", ".aspx")):
            message = f"A web page came in place of {filename}; it may be a login page. Check the token."
            raise OpenbookError(message, code="login_page")
        return reply.content

    def pages(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        next_link: Callable[[Any], str | None] | None = None,
    ) -> Iterator[Any]:
        """The JSON of each page. The next one is named in the Link header, or wherever `next_link` finds it."""
        seen = set()
        while True:
            reply = self.request(path, params, headers={"Accept": "application/json"})
            yield (page := reply.json())
            link = next_link(page) if next_link else reply.next_link
            if not link:
                return
            if link in seen:
                raise going_in_circles(path)
            seen.add(link)
            path, params = str(reply.url.join(link)), None

    def pages_by_token(
        self, path: str, params: Mapping[str, Any], *, next_params: Callable[[Any], Mapping[str, Any] | None]
    ) -> Iterator[Any]:
        """The JSON of each page. `next_params` gives the parameters to add for the page after this one."""
        seen = set()
        more: Mapping[str, Any] = {}
        while True:
            yield (page := self.get(path, {**params, **more}))
            if not (more := next_params(page) or {}):
                return
            if repr(more) in seen:
                raise going_in_circles(path)
            seen.add(repr(more))

    def request(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        form: Mapping[str, str] | None = None,
        json: Any = None,
        expect: Collection[int] = (),
        may_leave: bool = False,
    ) -> Reply:
        """A GET, or with `form` or `json` a POST. Any status but a 2xx or one in `expect` raises."""
        body = {"data": form} if form else {"json": json} if json else {}
        try:
            base = httpx.URL(self._base)
            url = httpx.URL(path if path.startswith(("http://", "https://")) else self._base + path)
            url = url.copy_merge_params(params) if params else url
            for redirects in range(REDIRECTS):
                is_home = same_origin(base, url)
                if not (is_home or (may_leave and redirects and self._may_download_from(url, base))):
                    message = f"{self._base} leads to {shown(url)}, which is another host. Check the address and token."
                    raise OpenbookError(message, code="redirect_refused")
                reply = self._send_patiently(url, is_home, headers or {}, body)
                if reply.status in expect or 200 <= reply.status < 300:
                    return reply
                if reply.status not in REDIRECT_STATUSES or "location" not in reply.headers:
                    raise reply.error()
                url = url.join(reply.headers["location"])
        except httpx.InvalidURL as error:
            raise OpenbookError(f"{self._base} gave an address that is not valid.", code="bad_response") from error
        raise going_in_circles(str(url))

    def _may_download_from(self, url: httpx.URL, base: httpx.URL) -> bool:
        if self._download_hosts:
            return any(same_origin(httpx.URL(host), url) for host in self._download_hosts)
        return url.scheme in ("https", base.scheme)

    def _send_patiently(
        self, url: httpx.URL, is_home: bool, headers: Mapping[str, str], body: Mapping[str, Any]
    ) -> Reply:
        if self._lasting_failure and self._failures >= PATIENCE:
            raise self._lasting_failure.with_traceback(None)
        backoffs, tries = BACKOFF_SECONDS if self._failures < PATIENCE else (), 0
        while True:
            try:
                reply = self._send(url, is_home, headers, body)
            except httpx.HTTPError as cause:
                reason = str(cause) or type(cause).__name__
                message = f"Can't reach {shown(url)}: {reason}. Check the address and the network."
                error, wait, is_lasting = OpenbookError(message, code="source_unavailable"), 0.0, is_home
            else:
                if not (reply.is_throttled or reply.status in _PASSING_STATUSES):
                    self._failures, self._lasting_failure = 0, None
                    return reply
                error, wait, is_lasting = reply.error(), reply.asked_wait(tries), reply.is_throttled
            if tries == len(backoffs) or wait > LONGEST_WAIT_SECONDS:
                self._failures += PATIENCE if wait > LONGEST_WAIT_SECONDS else 1
                self._lasting_failure = error if is_lasting else None
                raise error
            time.sleep(max(wait, backoffs[tries]))
            tries += 1

    def _send(self, url: httpx.URL, is_home: bool, headers: Mapping[str, str], body: Mapping[str, Any]) -> Reply:
        target = url
        if is_home:
            signed = {"Authorization": self._authorization()} if self._authorization else {}
            headers = {**signed, **headers, **self._headers}
            target = url.copy_merge_params(self._secret_parameters) if self._secret_parameters else url
        time.sleep(max(0, self._next_turn - time.monotonic()))
        started = time.monotonic()
        self._next_turn = started + self.interval
        request = self._client.build_request("POST" if body else "GET", target, headers=headers, **body)
        if not is_home:
            request.headers.pop("Cookie", None)  # Cookies don't tell ports apart.
        quiet = _sending.set(True)
        try:
            response = self._client.send(request, stream=True)
        finally:
            _sending.reset(quiet)
        with closing(response):
            content = _body(response, shown(url), deadline=started + RESPONSE_SECONDS)
        next_link = response.links.get("next", {}).get("url")
        reply = Reply(url, response.status_code, response.headers, content, next_link)
        return _without_echoes(reply, self._secret_parameters) if self._secret_parameters else reply

    @cached_property
    def _client(self) -> httpx.Client:
        # Entries are fetched after they were listed, so the connection lives as long as any of them does.
        client = httpx.Client(timeout=TIMEOUT_SECONDS, verify=_tls_context(), headers={"User-Agent": USER_AGENT})
        weakref.finalize(self, client.close)
        return client


def _body(response: httpx.Response, place: str, *, deadline: float) -> bytes:
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > FILE_BYTES:
        raise too_large(place, int(declared))
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > FILE_BYTES:
            raise too_large(place)
        if time.monotonic() > deadline:
            raise OpenbookError(f"{place} never finished its answer. Sync again later.", code="source_unavailable")
    return bytes(content)


def _without_echoes(reply: Reply, secrets: Mapping[str, str]) -> Reply:
    """Servers repeat an address's key in redirects and links, which become ids, citations and text."""
    pairs = (
        re.escape(f"{quote(name)}={spelled}")
        for name, value in secrets.items()
        for spelled in (value, quote(value, safe=""), quote_plus(value))
    )
    echo = rf"(?:(?<=[?&;])|(?<=\\u0026))(?:{'|'.join(pairs)})(?![\w%-])"
    headers = reply.headers.copy()
    if "location" in headers:
        headers["location"] = re.sub(echo, "", headers["location"])
    is_text = re.search(r"^text/|[/+](json|xml)\b", headers.get("content-type", ""))
    content = re.sub(echo.encode(), b"", reply.content) if is_text else reply.content
    return Reply(reply.url, reply.status, headers, content, reply.next_link and re.sub(echo, "", reply.next_link))


def same_origin(home: httpx.URL, url: httpx.URL) -> bool:
    """A step up from http to https on the usual ports stays at home; a step down does not."""
    is_upgrade = url.scheme == "https" and url.port is None
    return (url.host, url.port) == (home.host, home.port) and (url.scheme == home.scheme or is_upgrade)


def shown(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}{url.path}"


def going_in_circles(path: str) -> OpenbookError:
    message = f"The pages or redirects of {path.partition('?')[0]} go round in a circle. Check the source's settings."
    return OpenbookError(message, code="bad_response")
