"""The address at which readers open a folder's file.

It is worked out when a document is read, so a new base address holds at once for every version, with no sync.
"""

from pathlib import Path
from urllib.parse import urlsplit

from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Transaction
from openbook._errors import UsageError

_PLACEHOLDER = "{path}"


def checked(link: str) -> str:
    """The empty text stands for no link."""
    if link in ("", "off"):
        return ""
    try:
        parts = urlsplit(link)
        is_web = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc and link.isprintable()
    except (ValueError, TypeError, AttributeError):
        is_web = False
    # Any other brace is a misspelt placeholder, which would break every citation's link.
    if not is_web or set(link.replace(_PLACEHOLDER, "")) & set("{}" if _PLACEHOLDER in link else "{}?#"):
        raise UsageError(
            "A link is an https:// or http:// address with no password, such as https://files.example.org/docs. "
            f"A file's path is put after it, or in place of {_PLACEHOLDER}, which an address with ? or # needs.",
            code="bad_argument",
        )
    return link.strip().replace(" ", "%20")


def set_base(db: Transaction, source: int, link: str) -> None:
    db.run("UPDATE sources SET link = ? WHERE id = ?", link or None, source)


def for_readers(db: Transaction, version: int, uri: str | None) -> str | None:
    if not (uri and uri.startswith("file:")):
        return uri
    sql = f"SELECT s.address, s.link FROM {VERSIONS} JOIN sources s ON s.id = d.source WHERE v.id = ? AND s.link <> ''"
    for address, link in db.rows(sql, version):
        top = Path(address).as_uri().rstrip("/")
        if f"{uri}/".startswith(f"{top}/"):
            path = uri[len(top) + 1 :]  # Empty for a source that is one file.
            if _PLACEHOLDER in link:
                return str(link.replace(_PLACEHOLDER, path or top.rpartition("/")[2]))
            return f"{link.rstrip('/')}/{path}" if path else str(link)
    return uri
