"""URLs: which kind of source one names, and which parts of it are secret."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, unquote_plus, urlsplit

from openbook._errors import UsageError

SCP_ADDRESS = re.compile(r"[\w.-]+@[\w.-]+:(?!//)(?P<path>.+)")  # git@example.org:team/handbook.git
_SECRET_PARAMETER = re.compile(r"token|secret|passw|pwd|signature|credential|(^|[-_]|api|access)(key|sig|auth)$", re.I)
_SITEMAP = re.compile(r"sitemap.*\.xml(\.gz)?$|^[^/]*\.xml\.gz$", re.I)
_FOLDER_PAGE = re.compile(r"index\.html?$", re.I)
_DATABASES = ("postgres", "mysql", "mariadb", "sqlite", "mssql", "oracle")


@dataclass(frozen=True)
class Address:
    """A URL taken apart, so that `url` can be stored and shown."""

    url: str
    user: str | None
    password: str | None
    secret_parameters: dict[str, str]

    @property
    def secrets(self) -> list[str]:
        # With no password, the user's place in an HTTP address holds a token.
        token = self.user if self.url.startswith("http") and not self.password else None
        return [secret for secret in (self.password, token, *self.secret_parameters.values()) if secret]


def take_apart(url: str) -> Address:
    """Raises ValueError for what is no URL."""
    parts = urlsplit(url.strip())
    kept, secret = [], {}
    for pair in filter(None, parts.query.split("&")):
        name, _, value = map(unquote_plus, pair.partition("="))
        if _SECRET_PARAMETER.search(name):
            secret[name] = value
        else:
            kept.append(pair)
    host = parts.netloc.rpartition("@")[2]
    clean = f"{parts.scheme}://{host}{parts.path}" + (f"?{'&'.join(kept)}" if kept else "")
    return Address(
        clean, parts.username and unquote(parts.username), parts.password and unquote(parts.password), secret
    )


def is_sitemap(segment: str) -> bool:
    return bool(_SITEMAP.search(segment))


def site_folder(path: str) -> str:
    """The path, with no closing slash, that a site's pages lie under. An index or sitemap stands for its folder."""
    folder, _, last = path.rpartition("/")
    return folder if not last or _FOLDER_PAGE.match(last) or is_sitemap(last) else path


def recognise(url: str) -> tuple[str, str, str]:
    """The kind, address and default name of a source that was given as a URL. No message repeats the URL."""
    url = url.strip()
    if scp := SCP_ADDRESS.fullmatch(url):
        return "git", url, _last(scp["path"]).removesuffix(".git")
    try:
        address, parts = take_apart(url), urlsplit(url)
    except ValueError:
        raise UsageError("That is not a valid URL. Check it for stray characters.", code="bad_source") from None
    if parts.scheme.startswith(_DATABASES):
        raise UsageError(
            'A database needs a query. Write a file NAME.source.toml with kind = "sql", url and query, and add that.',
            code="bad_source",
        )
    if parts.scheme == "file":
        from urllib.request import url2pathname  # Slow to import, and rarely needed.

        return "path", url2pathname(parts.path), ""
    is_web = parts.scheme in ("http", "https")
    # A password with a slash in it ends the host early, and then looks like a port that is no number.
    if address.secrets or (is_web and not re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", parts.netloc)):
        raise UsageError(
            "This URL seems to hold a password or token, and a source's address is stored in the book. "
            'Put it in a variable, write a file NAME.source.toml with its kind and url_env = "VARIABLE", and add that.',
            code="secret_in_url",
        )
    if not parts.scheme or (is_web and not parts.hostname):
        raise UsageError("That URL names no host. Write it as https://example.org/docs/.", code="bad_source")
    if parts.scheme in ("ssh", "git") or (is_web and parts.path.rstrip("/").endswith(".git")):
        return "git", url, _last(parts.path).removesuffix(".git")
    if is_web:
        return "web", address.url, _last(site_folder(parts.path)) or str(parts.hostname)
    return "objects", url, _last(parts.path) or parts.hostname or parts.scheme


def _last(path: str) -> str:
    return unquote(path).rstrip("/").rpartition("/")[2]
