"""The files under a prefix of S3, or of anything else that fsspec opens."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from openbook._errors import OpenbookError, require
from openbook._ingest.sources.ignoring import is_clutter
from openbook._ingest.sources.items import Item, check_size, digest, moment
from openbook._ingest.sources.options import Options
from openbook._types import Document, Entry, Problem

# Each store has its own names for the marks of change. An ETag is only compared: it is not always an MD5.
_TIMES = ("LastModified", "last_modified", "updated", "mtime", "modify", "date_time", "created")
_MARKS = ("ETag", "etag", "generation", "md5Hash", "CRC", "sha", *_TIMES)
# Left to themselves, these stores search the environment and the cloud's metadata service for credentials.
_ANONYMOUS: dict[str, dict[str, Any]] = {
    **{protocol: {"anon": True} for protocol in ("s3", "s3a", "abfs", "az")},
    **{protocol: {"token": "anon"} for protocol in ("gs", "gcs")},
}
_CREDENTIALS = {"key", "token", "profile", "account_key", "sas_token", "connection_string", "client_secret"}


class ObjectStore:
    def __init__(self, options: Options) -> None:
        self._url = options.text("url")
        self._shown = options.address(self._url).url.rstrip("/")
        self._link = options.text("link", self._shown).rstrip("/")
        protocol, separator, _ = self._url.partition("://")
        if not separator or "::" in self._url:
            raise options.wrong("`url` must be one address, such as s3://bucket/prefix.")

        self._settings: dict[str, Any] = {"use_listings_cache": False, "skip_instance_cache": True}
        self._settings |= options.table_with_secrets("options")
        if protocol in ("s3", "s3a"):
            require("s3fs", extra="s3")
            self._settings |= _s3_settings(options)
        self._if_refused = "Check the credentials that it was given, and that they may read this."
        if not (options.flag("ambient_credentials", False) or _CREDENTIALS & self._settings.keys()):
            self._settings |= _ANONYMOUS.get(protocol, {})
            self._if_refused = (
                "No credentials were sent. Name them in a NAME.source.toml file, or for the web page, "
                "in `openbook serve --connect-host`."
            )

        self._fsspec = require("fsspec", extra="s3")
        try:
            self._fsspec.get_filesystem_class(protocol)
        except ValueError:
            raise options.wrong(f"no kind of source has addresses that start with {protocol}://.") from None
        except ImportError as error:
            raise OpenbookError(f"Can't open {protocol}:// addresses: {error}", code="missing_extra") from error

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        with self._translated(self._shown):
            store, root = self._opened
        root = root.rstrip("/")
        waiting = [root]
        # Not fsspec's `walk` or `find`, which pass over folders that they can't read.
        while waiting:
            folder = waiting.pop()
            with self._translated(self._shown):
                children = store.ls(folder, detail=True)
            for child in sorted(children, key=lambda child: child["name"]):
                path = child["name"]
                id = path.lstrip("/").removeprefix(root.lstrip("/")).strip("/")
                name = id.rpartition("/")[2]
                if child.get("islink") or child["type"] not in ("file", "directory"):
                    yield Problem(document=id, code="not_a_file", message="Left out: it is a link or a device.")
                elif child["type"] == "directory":
                    if path.strip("/") != folder.strip("/") and not name.startswith("."):
                        waiting.append(path)
                elif not path.endswith("/") and not (id and is_clutter(name)):  # Consoles mark folders with a key.
                    yield Entry(id=id, stamp=_stamp(child), fetch=partial(self._fetch, id, child))

    def _fetch(self, id: str, child: dict[str, Any]) -> Document:
        place = f"{self._shown}/{id}".rstrip("/")
        check_size(place, child.get("size") or 0)
        with self._translated(place):
            content = self._opened[0].cat_file(child["name"])
        uri = f"{self._link}/{quote(id)}".rstrip("/")
        filename = child["name"].rpartition("/")[2]
        return Document(id=id, content=content, filename=filename, uri=uri, modified=_modified(child))

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        store, root = self._fsspec.url_to_fs(self._url, **self._settings)
        return store, root

    @contextmanager
    def _translated(self, place: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise OpenbookError(f"There is nothing at {place}. Check the address.", code="source_missing") from None
        except PermissionError as error:
            message = f"Access to {place} was refused: {str(error).rstrip('.')}. {self._if_refused}"
            raise OpenbookError(message, code="source_denied") from None
        except Exception as error:  # Each store's library has errors of its own, with no common base.
            message = f"Can't read {place}: {str(error).rstrip('.')}. Check the source's settings and the network."
            raise OpenbookError(message, code="source_unavailable") from None


def _s3_settings(options: Options) -> dict[str, Any]:
    key, secret, token = options.secret("key"), options.secret("secret"), options.secret("token")
    if bool(key) != bool(secret) or (token and not key):
        raise options.missing("secret_env" if key else "key_env")
    endpoint, region = options.optional("endpoint"), options.optional("region")
    settings = {
        "key": key,
        "secret": secret,
        "token": token,
        "endpoint_url": endpoint and options.web_address("endpoint", endpoint).url,
        "client_kwargs": region and {"region_name": region},
        "config_kwargs": options.flag("only_endpoint", False) and _leash(),
    }
    return {name: value for name, value in settings.items() if value}


def _leash() -> dict[str, Any]:
    """Left to itself, the client follows any redirect, and may put the bucket's name in front of the host's."""

    class Session(require("aiobotocore.httpsession", extra="s3").AIOHTTPSession):  # type: ignore[misc]
        async def _get_session(self, *arguments: Any, **more: Any) -> Any:
            session = await super()._get_session(*arguments, **more)
            return SimpleNamespace(request=partial(session.request, allow_redirects=False))

    return {"http_session_cls": Session, "s3": {"addressing_style": "path"}}


def _stamp(child: dict[str, Any]) -> str:
    """Where a store tells nothing of change, the stamp is new each time, and the content decides."""
    marks = [child[name] for name in _MARKS if child.get(name)]
    return digest(child.get("size"), marks or datetime.now(UTC))


def _modified(child: dict[str, Any]) -> datetime | None:
    value = next((child[name] for name in _TIMES if child.get(name)), None)
    return datetime.fromtimestamp(value, UTC) if isinstance(value, int | float) else moment(str(value))
