"""What a crawler needs to know of one response: where it links to, and whether it is a login or error page."""

import codecs
import mimetypes
import re
import zlib
from contextlib import suppress
from email.message import Message
from html.parser import HTMLParser
from pathlib import PurePosixPath
from xml.etree import ElementTree

from openbook._errors import OpenbookError
from openbook._ingest.sources.http import Reply, shown
from openbook._limits import MIB

SITEMAP_BYTES = 50 * MIB  # The limit that sitemaps.org sets.
# A login page says little. An article with a login box beside it, or one about signing in, says more.
LOGIN_FORM_CHARACTERS = 1000
LOGIN_NOTICE_CHARACTERS = 300
_LOGIN_TITLE = re.compile(r"\s*(please |single )?(log|sign)[ -]?(in|on)\b", re.I)
_TROUBLE = re.compile(
    r"^(error|http) [45]\d\d\b|^[45]\d\d\W*$|"
    r"^([45]\d\d\W+)?(errors?|(site )?maintenance|forbidden|unauthori[sz]ed|not found)\W*$|"
    r"\b((service|site|server|temporarily|currently) (is )?unavailable|(down for|under|undergoing) maintenance|"
    r"maintenance mode|server error|bad gateway|gateway time-?out|too many requests|something went wrong|"
    r"be right back|back (soon|shortly)|page not found|access denied|just a moment|session (has )?expired|"
    r"(log-? ?in|sign-? ?in|authentication) required|please (log|sign) ?in)\b|(^|[-|:] )(log|sign)[ -]?in\W*$",
    re.I,
)
_OPENING_CHARACTERS = 100  # These stand for the heading of a page that has none.
_LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_ENDINGS = {"text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md", "application/pdf": ".pdf"}


class Outline(HTMLParser):
    """The links of an HTML page, and the signs of a login or error page. Anything else has neither."""

    def __init__(self, reply: Reply) -> None:
        super().__init__()
        self.links: list[str] = []
        self.base = ""
        self._title = ""
        self._heading = ""
        self._opening = ""
        self._inside = ""
        self._characters = 0
        self._has_password = False
        self._reply = reply
        self._is_html = filename_of(reply).endswith((".html", ".htm"))
        if self._is_html:
            with suppress(AssertionError):  # How HTMLParser refuses a broken marked section.
                self.feed(content_of(reply).decode(errors="replace"))
                self.close()

    @property
    def is_notice(self) -> bool:
        """Whether it looks like what a site shows in place of a page. A real page can look so too."""
        if not self._reply.content.strip():
            return True
        if not self._is_html or self._characters >= LOGIN_FORM_CHARACTERS:
            return False
        headings = [*filter(None, map(str.strip, (self._title, self._heading)))] or [self._opening.strip()]
        is_for_a_file = self._reply.url.path.lower().endswith((".pdf", ".docx", ".xlsx", ".pptx"))
        return is_for_a_file or any(map(_TROUBLE.search, headings))

    @property
    def is_login(self) -> bool:
        if self._has_password:
            return self._characters < LOGIN_FORM_CHARACTERS or bool(_LOGIN_TITLE.match(self._title))
        return self._characters < LOGIN_NOTICE_CHARACTERS and bool(_LOGIN_TITLE.match(self._title))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "").strip() for name, value in attrs}
        self._inside = tag
        if link := values.get(_LINKS.get(tag, "")):
            self.links.append(link)
        elif tag == "base":
            self.base = self.base or values.get("href", "")
        elif tag == "input":
            self._has_password |= values.get("type", "").lower() == "password"
        elif tag == "meta" and values.get("http-equiv", "").lower() == "refresh":
            self.links += re.findall(r"url\s*=\s*['\"]?([^'\"]+)", values.get("content", ""), re.I)

    def handle_endtag(self, tag: str) -> None:
        self._inside = ""

    def handle_data(self, data: str) -> None:
        if self._inside == "title":
            self._title += data
        elif self._inside not in ("script", "style"):
            self._characters += len(data.strip())
            self._opening = f"{self._opening} {data.strip()}".strip()[:_OPENING_CHARACTERS]
            if self._inside == "h1":
                self._heading = self._heading or data


def filename_of(reply: Reply) -> str:
    """A name whose ending says how to read the response. A known media type counts for more than the URL."""
    media_type, name = _content_type(reply).get_content_type(), PurePosixPath(reply.url.path).name or "index"
    ending = _ENDINGS.get(media_type, "")
    if not ending and PurePosixPath(name).suffix in ("", ".php", ".aspx", ".jsp"):
        ending = mimetypes.guess_extension(media_type) or "" if "content-type" in reply.headers else ".html"
    return name if name.endswith(ending) else name + ending


def content_of(reply: Reply) -> bytes:
    """The body. A charset in the header would be lost to whatever reads it next, so that becomes a BOM."""
    content_type = _content_type(reply)
    charset = content_type.get_content_charset()
    is_text = content_type.get_content_maintype() == "text"
    if charset and is_text and not reply.content.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE)):
        with suppress(LookupError, UnicodeError):
            # As in a browser, Latin-1 means its superset.
            return reply.content.decode("cp1252" if charset == "iso-8859-1" else charset).encode("utf-8-sig")
    return reply.content


def read_sitemap(reply: Reply) -> tuple[bool, list[str]]:
    """Whether it is an index of further sitemaps, and the addresses in it."""
    content = reply.content
    with suppress(ElementTree.ParseError, zlib.error):
        if content.startswith(b"\x1f\x8b"):
            content = zlib.decompressobj(wbits=31).decompress(content, SITEMAP_BYTES)
        root = ElementTree.fromstring(content.lstrip())
        kind = root.tag.rpartition("}")[2]
        if kind in ("urlset", "sitemapindex"):
            return kind == "sitemapindex", [place.text.strip() for place in root.iterfind("*/{*}loc") if place.text]
    message = (
        f"{shown(reply.url)} is not a valid sitemap of at most {SITEMAP_BYTES // MIB} MiB; it may be a login page."
    )
    raise OpenbookError(message, code="bad_response")


def _content_type(reply: Reply) -> Message:
    header = Message()
    header["content-type"] = reply.headers.get("content-type", "")
    return header
