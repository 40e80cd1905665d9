"""Keep other sites' pages out.

A page can make its visitor's browser call this server, and `Origin` then names that page. It can also point its own
DNS name at this machine, and `Host` then holds that name. An IP address can't be pointed elsewhere, so any will do.
"""

import ipaddress
import re
import socket
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from openbook._errors import OpenbookError, UsageError

_AUTHORITY = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]{1,253}))(?::\d{1,5})?")
_FROM_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def is_loopback(host: str | None) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and (getattr(address, "ipv4_mapped", None) or address).is_loopback)


def is_local(peer: str | None, headers: Mapping[str, str]) -> bool:
    """Whether the caller is on this machine. A proxy on this machine is, but those behind it are not."""
    direct = not any(name in headers for name in _FROM_A_PROXY)
    return direct and is_loopback(peer) and is_loopback(_host_of(headers.get("host", "")))


class Hosts:
    def __init__(self, allowed: Iterable[str] = (), *, listening: str = "127.0.0.1") -> None:
        self._allowed = {_checked(name) for name in allowed}
        self._own = {"localhost", "host.docker.internal", listening.lower(), socket.gethostname().lower()}

    def allow_page_at(self, address: str) -> None:
        url = urlsplit(address.lower())
        self._allowed |= {url.netloc, url.hostname or ""}

    def check(self, headers: Mapping[str, str], *, public: bool) -> None:
        """Another site may link to what is `public`."""
        authority = headers.get("host", "").lower()
        host = _host_of(authority)
        if not (host in self._own or host in self._allowed or _address(host)):
            message = f"This server is not known as {authority!r:.80}. If it should be, start it with --allow-host."
            raise OpenbookError(message, code="bad_host")
        if origin := headers.get("origin"):
            scheme, _, place = origin.lower().partition("://")
            # A proxy may have rewritten Host, so a name that was allowed counts too, on its standard port.
            foreign = scheme not in ("http", "https") or not (place == authority or place in self._allowed)
        else:
            foreign = not public and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign:
            raise OpenbookError("Pages on other sites may not call this server.", code="bad_origin")


def _checked(name: str) -> str:
    if not (host := _host_of(name)):
        raise UsageError(f"--allow-host takes a name such as docs.example.com, not {name!r}.", code="bad_argument")
    return host


def _host_of(authority: str) -> str | None:
    found = _AUTHORITY.fullmatch(authority.lower())
    return found and (found["v6"] or found["name"].removesuffix("."))


def _address(host: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host or "")
    except ValueError:
        return None
