"""Where a crawl may go: under the addresses that the user named, as far as each host's robots.txt allows."""

import posixpath
import re
from dataclasses import dataclass

from httpx import URL, InvalidURL
from protego import Protego

from openbook._errors import OpenbookError
from openbook._ingest.sources.addresses import Address, site_folder
from openbook._ingest.sources.http import USER_AGENT, Http, same_origin

LONGEST_CRAWL_DELAY_SECONDS = 60
ROBOTS_BYTES = 512_000  # RFC 9309 asks that at least 500 KiB be read.
_SORTING = re.compile(rb"C=[NMSD][;&]O=[AD]")  # The column headings of a folder's listing, in Apache and nginx.


@dataclass
class Area:
    """One address and all that lies under it."""

    url: URL
    http: Http
    prefix: str  # Of its documents' ids.
    _robots: Protego | OpenbookError | None = None

    def holds(self, url: URL) -> bool:
        # The decoded path counts, since a server reads %2e%2e as a step up.
        path = posixpath.normpath(url.path.replace("\\", "/")) + "/"
        return same_origin(self.url, url) and path.startswith(site_folder(self.url.path) + "/")

    def id_of(self, url: URL) -> str:
        path = url.path.removeprefix(site_folder(self.url.path))
        path += "index.html" if path.endswith("/") else ""
        return (self.prefix + path).lstrip("/") + (f"?{url.query.decode()}" if url.query and url != self.url else "")

    def robots_allow(self, url: URL) -> bool:
        if self._robots is None:
            self._robots = self._read_robots()
        if isinstance(self._robots, OpenbookError):
            raise self._robots.with_traceback(None)
        return bool(self._robots.can_fetch(str(url), USER_AGENT))

    def _read_robots(self) -> Protego | OpenbookError:
        """By RFC 9309, a 4xx allows everything, and a 5xx or no answer forbids everything."""
        try:
            reply = self.http.request(str(self.url.join("/robots.txt")), expect=range(400, 500))
        except OpenbookError as error:
            return OpenbookError(f"Nothing is read until robots.txt can be. {error.message}", code=error.code)
        text = reply.content[:ROBOTS_BYTES].decode("utf-8-sig", errors="replace") if reply.status < 300 else ""
        robots = Protego.parse(text)
        delay = min(robots.crawl_delay(USER_AGENT) or 0, LONGEST_CRAWL_DELAY_SECONDS)
        self.http.interval = max(self.http.interval, delay)
        return robots


def areas(start: Address, http: Http, others: list[Address]) -> list[Area]:
    """The start's credentials are shared only with areas on its own host."""
    found = [Area(normal(URL(start.url)), http, "")]
    for address in others:
        url = normal(URL(address.url))
        client = next((area.http for area in found if same_origin(area.url, url)), None)
        prefix = url.netloc.decode() + site_folder(url.path)
        found.append(Area(url, client or Http(address, interval=http.interval), prefix))
    return found


def resolve(base: URL, link: str) -> URL | None:
    try:
        url = base.join(link)
        return normal(url) if url.scheme in ("http", "https") and url.host else None
    except (InvalidURL, ValueError):
        return None


def normal(url: URL) -> URL:
    """One spelling for each page: no fragment, credentials, campaign tags or order of a folder's listing."""
    query = b"&".join(pair for pair in url.query.split(b"&") if pair and not pair.startswith(b"utm_"))
    query = b"" if _SORTING.fullmatch(query) else query
    path = url.raw_path.partition(b"?")[0]
    return url.copy_with(raw_path=path + b"?" + query if query else path, fragment=None, userinfo=b"")
