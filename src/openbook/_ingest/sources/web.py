"""A web page and every linked page under its address, or the pages of a sitemap.

Each page's validators and links are remembered, so a page that answers 304 costs no body and still leads on.
Every page that was once read is asked for again, linked or not. So a page is removed only when the site says
that it is gone, and never because the page that led to it failed.
"""

import hashlib
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from httpx import URL, InvalidURL

from openbook._errors import OpenbookError
from openbook._ingest.sources.addresses import is_sitemap
from openbook._ingest.sources.credentials import authorization_from
from openbook._ingest.sources.http import REDIRECT_STATUSES, REDIRECTS, Http, Reply, going_in_circles, shown
from openbook._ingest.sources.items import Item, failing, in_hand
from openbook._ingest.sources.options import Options
from openbook._ingest.sources.web_bounds import Area, areas, resolve
from openbook._ingest.sources.web_pages import Outline, content_of, filename_of, read_sitemap
from openbook._limits import ID_BYTES, MIB
from openbook._types import Document, Entry, Gap, Problem

REQUESTS_PER_SECOND = 10  # One at a time, so a slow server gets fewer.
MAX_PAGES = 10_000
MAX_DEPTH = 100  # In links from the start. Only an endless calendar or pager goes deeper.
REPEATS = 4  # A path with one segment this often comes from a relative link that never ends.
WITNESSES = 3  # Pages that must all look like the start. One alone may be a deleted page that now leads there.
HELD_BYTES = 2 * MIB  # Hundreds of entries wait at once, so a larger body is let go, and fetched again if needed.
_ASSET = re.compile(r"\.(png|jpe?g|gif|svg|webp|ico|css|js|woff2?|ttf|mp[34]|mov|webm|exe|dmg|iso|zip|t?gz|whl)$", re.I)
_DETOUR = re.compile(r"log[-_]?[io]n|sign[-_]?[io]n|\b(sso|saml2?|o?auth2?|authorize|maintenance|error)\b", re.I)


class _Gone(OpenbookError):
    """The site says that a page is no more. In a crawl that removes the page; anywhere else it is a failure."""

    def __init__(self, message: str, code: str = "source_missing") -> None:
        super().__init__(message, code)


class Site:
    def __init__(self, options: Options) -> None:
        address = options.url()
        interval = 1 / options.number("requests_per_second", REQUESTS_PER_SECOND)
        http = Http(address, authorization=authorization_from(options, address), interval=interval)
        others = [options.web_address("also", url) for url in options.texts("also", [])]
        try:
            self._areas = areas(address, http, others)
        except (InvalidURL, UnicodeError):
            raise options.wrong("an address is not a valid URL.") from None
        self._max_pages = int(options.number("max_pages", MAX_PAGES))
        self._max_depth = int(options.number("max_depth", MAX_DEPTH))

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        # Most links are on every page, so the state holds each once, and a page holds their numbers.
        known = {
            url: {**page, "links": [state["links"][number] for number in page["links"]]}
            for url, page in state.get("pages", {}).items()
        }
        crawl = _Crawl(self._areas, known, self._max_pages, self._max_depth)
        yield from crawl.run()
        numbers: dict[str, int] = {}
        state["pages"] = {
            url: {**page, "links": [numbers.setdefault(link, len(numbers)) for link in page["links"]]}
            for url, page in crawl.pages.items()
        }
        state["links"] = [*numbers]


class _Crawl:
    def __init__(self, areas: list[Area], known: dict[str, Any], max_pages: int, max_depth: int) -> None:
        self.pages: dict[str, Any] = {}
        self._areas, self._known, self._max_pages, self._max_depth = areas, known, max_pages, max_depth
        self._start = areas[0].url
        self._has_sitemap = is_sitemap(self._start.path.rpartition("/")[2])
        self._waiting: deque[tuple[str, int]] = deque()
        self._queued: set[str] = set()
        self._ids: set[str] = set()
        self._too_deep = 0
        self._diverted: set[str] = set()  # Addresses whose redirects did not all say that they were for good.
        self._led_to: dict[str, list[str]] = defaultdict(list)  # For an id, the once-read pages that now lead there.

    def run(self) -> Iterator[Item]:
        if self._has_sitemap:
            yield from self._queue_sitemaps()
        else:
            self._queue([str(self._start)], 0)
        for _ in range(self._max_pages):
            if not self._waiting:
                break
            yield from self._visit(*self._waiting.popleft())
        if self._waiting:
            message = f"Stopped after {self._max_pages:,} pages. Add a narrower address, or raise `max_pages`."
            yield Gap(code="too_many_pages", message=message)
            return
        if self._too_deep:
            message = f"Left out {self._too_deep:,} links that lie deeper than `max_depth`, or repeat without end."
            yield Problem(code="too_deep", message=message)
        if not self._has_sitemap:  # A sitemap is the site's own word on what it holds.
            for url in [url for url in self._known if url not in self._queued]:
                yield from self._visit(url, None)
        yield from self._keep_diverted()

    def _keep_diverted(self) -> Iterator[Item]:
        """One page that leads to another may have moved. Several that lead to the same one meet a login or outage."""
        for id, addresses in self._led_to.items():
            own = {self._id(URL(address)): address for address in addresses}
            for own_id, address in own.items() if len(own) > 1 else ():
                self.pages[address] = self._known[address]
                if own_id not in self._ids:
                    message = (
                        f"{shown(URL(address))} and other pages now all redirect to {id or 'the start'}, so its last "
                        "text is kept. Check the token, and sync again later. If the page is gone, remove it."
                    )
                    yield failing(own_id, OpenbookError(message, code="error_page"))

    def _queue_sitemaps(self) -> Iterator[Item]:
        sitemaps, outside = [self._start], 0
        for sitemap in sitemaps:
            is_index, places = read_sitemap(self._get(sitemap, {}))
            urls = [url for place in places if (url := resolve(sitemap, place)) and self._area(url)]
            outside += len(places) - len(urls)
            if not is_index:
                self._queue([str(url) for url in urls], 0)
            elif len(sitemaps) + len(urls) > self._max_pages:
                raise going_in_circles(str(sitemap))
            else:
                sitemaps += [url for url in dict.fromkeys(urls) if url not in sitemaps]
        if outside:
            message = f"Left out {outside:,} addresses that lie outside the sitemap's folder. Name theirs in `also`."
            yield Problem(code="link_outside", message=message)

    def _queue(self, links: list[str], depth: int) -> None:
        for link in links:
            if link not in self._queued:
                repeats = max(Counter(filter(None, link.split("/"))).values())
                if depth > self._max_depth or (depth and repeats >= REPEATS) or len(link) > ID_BYTES:
                    self._too_deep += 1
                else:
                    self._queued.add(link)
                    self._waiting.append((link, depth))

    def _visit(self, address: str, depth: int | None) -> Iterator[Item]:
        """`depth` is None for a page that nothing links to any more, whose own links are not followed."""
        if address in self.pages:  # Reached by a redirect.
            return
        url = URL(address)
        try:
            reply = self._get(url, self._known)
            page, entry = self._read(reply)
            self._refuse_stand_in(url, reply.url, page)
            self.pages[str(reply.url)] = page
            if reply.url != url:  # Should this address fail one day, the page that it leads to must stay.
                page = {"id": entry.id, "links": page["links"], "is_notice": page.get("is_notice")}
                before = self._known.get(address, {})
                if address in self._diverted and "stamp" in before and entry.id != self._id(url):
                    self._led_to[entry.id].append(address)
                    self._queue(before["links"] if self._has_sitemap else [], 1)  # Or its PDFs would be removed.
        except OpenbookError as error:
            if url == self._start and not self._has_sitemap:
                raise
            if isinstance(error, _Gone):
                return
            is_outage = error.code in ("source_unavailable", "rate_limited")
            if error.code == "robots_forbidden" or not (address in self._known or is_outage):
                yield Problem(document=self._id(url), code=error.code, message=f"Left out: {error.message}")
                return
            page = self._known.get(address, {"links": []})
            entry = failing(page.get("id", self._id(url)), error)
        self.pages[address] = page
        if depth is not None:
            self._queue(page["links"], depth + 1)
        if entry.id not in self._ids:  # A folder and its index.html are one page.
            self._ids.add(entry.id)
            yield entry

    def _refuse_stand_in(self, asked: URL, reached: URL, page: dict[str, Any]) -> None:
        """Some sites send their error page with status 200. It must not replace what was read before."""
        before = [self._known[address] for address in map(str, (asked, reached)) if address in self._known]
        became_notice = page.get("is_notice") and not all(old.get("is_notice") for old in before)
        if became_notice or (before and asked == self._start and self._is_shown_everywhere(page)):
            raise OpenbookError(
                f"{shown(asked)} now shows what seems to be an error or login page, so its last text is kept. "
                "Sync again later. If that is its real text, remove the source and add it again.",
                code="error_page",
            )

    def _is_shown_everywhere(self, start: dict[str, Any]) -> bool:
        """In any language, an outage is a new start page that leads nowhere new, and that other addresses show too."""
        id = self._known.get(str(self._start), {}).get("id", self._id(self._start))
        stamps = {URL(address): page["stamp"] for address, page in self._known.items() if "stamp" in page}
        before = {stamp for url, stamp in stamps.items() if self._id(url) == id}
        linked = {link for page in self._known.values() for link in page["links"]}
        if start["stamp"] in before or not {*start["links"]} <= linked | self._known.keys():
            return False
        others = [url for url, stamp in stamps.items() if stamp not in before][:WITNESSES]
        try:
            return bool(others) and all(_stamp(self._get(url, self._known)) == start["stamp"] for url in others)
        except OpenbookError:
            return False

    def _get(self, url: URL, known: dict[str, Any]) -> Reply:
        """Follow redirects one at a time, so that each step is held to the bounds and to robots.txt."""
        area, asked = self._area(url) or self._areas[0], str(url)
        for _ in range(REDIRECTS):
            if not area.robots_allow(url):
                raise OpenbookError(f"The site's robots.txt forbids {shown(url)}.", code="robots_forbidden")
            validators = known.get(str(url), {}).get("validators", {})
            expected = (404, 410, *REDIRECT_STATUSES, *([304] if validators else []))
            reply = area.http.request(str(url), headers=validators, expect=expected)
            if reply.status in (404, 410):
                raise _Gone(reply.error().message)
            if reply.status not in REDIRECT_STATUSES:
                return reply
            target = resolve(url, reply.headers.get("location", ""))
            following = self._area(target) if target else None
            is_permanent = reply.status in (301, 308)
            is_detour = target is not None and bool(_DETOUR.search(f"{target.host}{target.path}"))
            if is_detour and not is_permanent and "stamp" in known.get(str(url), {}):
                raise OpenbookError(f"{shown(url)} redirects to a login or error page.", code="login_page")
            if target is None or following is None:
                message = (
                    f"{shown(url)} redirects to {shown(target) if target else 'nowhere'}, outside the source's "
                    "address. If that is no login page, add that address."
                )
                # A page that moved away for good is gone. Any other redirect may be a login or an outage.
                has_moved = is_permanent and target and not is_detour and url != self._start
                raise _Gone(message) if has_moved else OpenbookError(message, code="redirect_refused")
            if not is_permanent:
                self._diverted.add(asked)
            url, area = target, following
        raise going_in_circles(str(url))

    def _read(self, reply: Reply) -> tuple[dict[str, Any], Entry]:
        id = self._id(reply.url)
        if reply.status == 304:
            page = self._known[str(reply.url)]
        else:
            stamp, outline = _stamp(reply), _outline(reply)
            page = {"stamp": stamp, "links": self._links(reply, outline), "validators": _validators(reply)}
            page |= {"is_notice": True} if outline.is_notice else {}
            if len(reply.content) <= HELD_BYTES:
                return page, in_hand(_document(id, reply), stamp)
        return page, Entry(id=id, stamp=page["stamp"], fetch=partial(self._fetch, id, reply.url))

    def _fetch(self, id: str, url: URL) -> Document:
        reply = self._get(url, {})
        _outline(reply)  # Refuses a login page.
        return _document(id, reply)

    def _links(self, reply: Reply, outline: Outline) -> list[str]:
        base = resolve(reply.url, outline.base) or reply.url
        urls = filter(None, (resolve(base, link) for link in dict.fromkeys(outline.links)))
        urls_inside = [url for url in urls if self._area(url) and not _ASSET.search(url.path)]
        return sorted({str(url) for url in urls_inside if not self._has_sitemap or url.path.lower().endswith(".pdf")})

    def _area(self, url: URL) -> Area | None:
        return next((area for area in self._areas if area.holds(url)), None)

    def _id(self, url: URL) -> str:
        return (self._area(url) or self._areas[0]).id_of(url)


def _outline(reply: Reply) -> Outline:
    outline = Outline(reply)
    if outline.is_login:
        message = f"{shown(reply.url)} shows a login page. Name a valid token in a NAME.source.toml file."
        raise OpenbookError(message, code="login_page")
    return outline


def _stamp(reply: Reply) -> str:
    return hashlib.blake2b(reply.content, digest_size=16).hexdigest()


def _validators(reply: Reply) -> dict[str, str]:
    if (etag := reply.headers.get("etag")) and etag.isascii():
        return {"If-None-Match": etag}
    modified, now = reply.time("last-modified"), reply.time("date")
    # These times count whole seconds, so one from this very second would hide a second edit (RFC 9110, 8.8.2.2).
    is_settled = modified and (now is None or modified < now)
    return {"If-Modified-Since": reply.headers["last-modified"]} if is_settled else {}


def _document(id: str, reply: Reply) -> Document:
    modified = reply.time("last-modified")
    return Document(
        id=id, content=content_of(reply), filename=filename_of(reply), uri=str(reply.url), modified=modified
    )
