"""What the web page may connect: only the folders and hosts that the operator listed when starting the server.

An admin's key must not become the server's shell, so the page never writes a source's settings itself. It fills in the
few fields of `FORMS`, and the settings are built here. None of them names a variable, a file, a header or a second
host, and none is SQL. A host's one secret goes to that host, whose address is spelled as the operator spelled it.
Redirects, sitemaps and next pages are held to that host as for any source. git gets only HTTP, with no redirects.

A host of buckets or drives is listed with its service, as in s3+https://, and serves only that service's forms. So a
wiki's token can't be sent to Microsoft's sign-in, nor a signing key as a bearer token. The account is the operator's
choice too. Only SharePoint's downloads leave the host, with no credentials, for wherever Graph says that a file is.

The listing is checked when a source is connected. After that the source is the book's, like one that was added by
command, until it is removed. Only a folder is checked again at each sync, since it may have become a link.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from openbook._errors import OpenbookError, UsageError
from openbook._ingest.sources import Location
from openbook._ingest.sources.addresses import recognise, take_apart
from openbook._ingest.sources.configured import ConfiguredSource
from openbook._ingest.sources.local import BOOK_MARKER, LocalSource
from openbook._ingest.sources.options import Options
from openbook._protocols import Source

FOLDER = "path"
_DATABASES = ("postgres", "postgresql", "mysql", "mariadb")
_VARIABLES = re.compile(r"(.+)=([A-Z_][A-Z0-9_]*(?:,[A-Z_][A-Z0-9_]*)*)")
_ORIGIN = r"(?P<scheme>https?://){account}(?P<host>(\[[0-9a-f:]+\]|[a-z0-9_.-]+)(:\d+)?){tenant}/?"
# A name that ends as --x-s3 does would make the client choose another host.
_BUCKET = re.compile(r"(?![^/]*--\w+-s3(/|$))[a-z0-9][a-z0-9._-]*(/(?!.*::).*)?", re.IGNORECASE)
_SITE = re.compile(r"https?://[\w.:-]+(/[^/:?#]+)*(?<!\.aspx)/?")
_DRIVE_FOLDER = re.compile(r"(?:https://[^?#]*/folders/)?([\w-]+)/?(?:\?.*)?", re.ASCII)
# Any other host of Graph signs in by itself.
_MICROSOFT_SIGN_IN = {
    "https://graph.microsoft.com": "https://login.microsoftonline.com",
    "https://graph.microsoft.us": "https://login.microsoftonline.us",
    "https://dod-graph.microsoft.us": "https://login.microsoftonline.us",
    "https://microsoftgraph.chinacloudapi.cn": "https://login.chinacloudapi.cn",
}
_TABLE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)?", re.ASCII)


@dataclass(frozen=True)
class Service:
    """How its hosts are listed."""

    usage: str
    variables: tuple[int, ...]  # How many it may have.
    account: str = ""
    tenant: str = ""


_WEB, _SQL = "web", "sql"
_SERVICES = {
    "s3": Service("s3+https://HOST=KEY_ID_VARIABLE,SECRET_VARIABLE, with no variables for public buckets", (0, 2)),
    "sharepoint": Service(
        "sharepoint+https://CLIENT_ID@graph.microsoft.com/TENANT=SECRET_VARIABLE",
        (1,),
        account=r"(?P<account>[\w-]+)@",
        tenant=r"(?P<tenant>/\w[\w.-]*)",
    ),
    "google-drive": Service(
        "google-drive+https://www.googleapis.com=VARIABLE, which holds the path of a service account's key", (1,)
    ),
}


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    example: str
    required: bool = False
    many: bool = False  # With commas between them.


@dataclass(frozen=True)
class Form:
    label: str
    example: str  # Of the path that follows a listed folder or host.
    fields: tuple[Field, ...] = ()
    secret: str = "token"  # The setting that gets the host's secret.
    service: str = _WEB  # Of the hosts that it may name.

    @property
    def takes_path(self) -> bool:
        return self.service in (_WEB, "s3")


_FOLDER_OF_DRIVE = Field("folder", "Folder", "Policies/2025")
_USER = Field("user", "Account that the secret belongs to", "bot@example.org")
FORMS = {
    FOLDER: Form("Folder", "/handbook"),
    "web": Form("Web site", "/docs/"),
    "git": Form(
        "Git repository", "/team/handbook.git", (Field("branch", "Branch", "main"), Field("folder", "Folder", "docs"))
    ),
    "confluence": Form("Confluence", "/wiki", (Field("spaces", "Spaces", "HR, ENG", True, True), _USER)),
    "jira": Form("Jira", "", (Field("projects", "Projects", "OPS, IT", True, True), _USER)),
    "github": Form("GitHub issues", "", (Field("repository", "Repository", "acme/app", True),)),
    "mediawiki": Form("MediaWiki", "/w/api.php", (_USER,), secret="password"),
    "api": Form(
        "JSON API",
        "/api/articles",
        (
            Field("items", "Key of the list", "data.articles"),
            Field("text", "Keys of the text", "body", many=True),
            Field("next", "Key of the next page's address", "next"),
            Field("allow", "Key of each item's readers", "allow"),
        ),
    ),
    "sql": Form(
        "Database",
        "",
        (Field("table", "Table or view, with the columns id and text", "help.articles", True),),
        "password",
        _SQL,
    ),
    "objects": Form("S3 bucket", "/bucket/policies", (Field("region", "Region", "eu-north-1"),), service="s3"),
    "sharepoint": Form(
        "SharePoint",
        "",
        (Field("site", "Site", "https://example.sharepoint.com/sites/hr", True), _FOLDER_OF_DRIVE),
        "client_secret",
        "sharepoint",
    ),
    "onedrive": Form(
        "OneDrive",
        "",
        (Field("owner", "Owner", "ann@example.org", True), _FOLDER_OF_DRIVE),
        "client_secret",
        "sharepoint",
    ),
    "google-drive": Form(
        "Google Drive",
        "",
        (Field("folder", "Folder's link or id", "https://drive.google.com/drive/folders/0AExample", True),),
        "key_file",
        "google-drive",
    ),
}


@dataclass(frozen=True)
class Host:
    service: str
    address: str  # An origin, which for Graph has the tenant after it; or a database's whole URL.
    variables: tuple[str, ...]
    account: str | None = None


@dataclass(frozen=True)
class Connection:
    """`settings` are stored in the book, and hold no secret."""

    location: Location
    settings: Mapping[str, Any]


class Reach:
    """Each of `hosts` is an address, or ADDRESS=VARIABLE."""

    def __init__(self, folders: Sequence[str] = (), hosts: Sequence[str] = ()) -> None:
        self.folders = [_listed_folder(folder) for folder in folders]
        self.hosts = [_listed_host(host) for host in hosts]
        if len({(host.service, host.address) for host in self.hosts}) < len(self.hosts):
            raise _bad_listing("A host is listed twice. List each once, with its one secret.")

    def places(self, kind: str) -> list[str]:
        if kind == FOLDER:
            return self.folders
        return [host.address for host in self.hosts if host.service == FORMS[kind].service]

    def connection(self, kind: str, address: str, fields: Mapping[str, str]) -> Connection:
        if kind not in FORMS:
            raise _wrong(f"The page connects only these kinds: {', '.join(FORMS)}. Add others with `openbook add`.")
        form, address = FORMS[kind], address.strip()
        if unknown := fields.keys() - {field.key for field in form.fields}:
            raise _wrong(f"The page can't set {min(unknown)!r:.40}. A source file can: see `openbook add`.")
        if not all(text.isprintable() for text in (address, *fields.values())):
            raise _wrong("A field holds a line break or a control character. Take it out.")
        if kind == FOLDER:
            return self._folder(address)
        host, url = self._host(kind, address)
        settings: dict[str, Any] = {}
        for field in form.fields:
            if text := fields.get(field.key, "").strip():
                settings[field.key] = re.findall(r"[^,\s]+", text) if field.many else text
            elif field.required:
                raise _wrong(f"Fill in the field “{field.label}”.")
        if "user" in settings and not host.variables:
            raise _wrong(f"The server has no secret for {host.address}. Leave the account empty.")
        said = {key: fields[key].strip() for key in settings if key not in ("user", "region")}
        if kind == "google-drive":
            if not (folder := _DRIVE_FOLDER.fullmatch(settings["folder"])):
                raise _wrong("That is no folder of Google Drive. Open the folder, and copy its address.")
            said["folder"] = settings["folder"] = folder[1]
        if "site" in settings and not _SITE.fullmatch(settings["site"]):
            raise _wrong("Give the site's own address, and not a page's: https://example.sharepoint.com/sites/hr.")
        chosen = ", ".join(said.values())
        name = self._name(kind, url, settings)
        if kind == "sql":
            if not _TABLE.fullmatch(table := settings.pop("table")):
                raise _wrong("A table's name has only letters, digits and _, as in help.articles.")
            settings["query"] = f"SELECT * FROM {table}"
        if kind == "confluence":  # Its attachments come by a redirect.
            settings["download_hosts"] = self.places(kind)
        if form.service in _SERVICES:
            settings |= _service_settings(host, url)
        if len(host.variables) == 1 and (kind != "mediawiki" or "user" in settings):
            settings[f"{form.secret}_env"] = host.variables[0]
        location = Location(kind=kind, address=f"{url} ({chosen})" if chosen else url, name=name)
        return Connection(location, {"kind": kind, "url": url, **settings})

    def _folder(self, address: str) -> Connection:
        path = Path(address)
        within = [top for top in self.folders if path.is_relative_to(top) and ".." not in path.parts]
        if not within:
            raise self._unlisted(FOLDER, "--connect-folder")
        top = max(within, key=len)
        _require_inside(path, top)
        if not os.path.isdir(path):  # noqa: PTH112 (This one takes a name that is too long.)
            raise _wrong(f"There is no folder {path} on the server. Check the path.")
        return Connection(Location(kind=FOLDER, address=str(path), name=path.name or "root"), {"within": top})

    def _host(self, kind: str, address: str) -> tuple[Host, str]:
        """Parsers of URLs disagree on odd hosts. None gets to judge: the listed text and a slash must come first."""
        for host in self.hosts:
            start, rest = address[: len(host.address)], address[len(host.address) :]
            if host.service != FORMS[kind].service or start.lower() != host.address.lower():
                continue
            if not rest or (rest.startswith("/") and FORMS[kind].takes_path):
                url = host.address + rest.replace(" ", "%20")
                if take_apart(url).secrets:
                    raise _wrong("This address seems to hold a token. Take it out: the server adds the host's own.")
                return host, url
        raise self._unlisted(kind, "--connect-host")

    @staticmethod
    def _name(kind: str, url: str, settings: Mapping[str, Any]) -> str:
        if kind == "google-drive":
            return kind  # Its folder's id says nothing.
        for key in ("spaces", "projects", "repository", "table", "site", "owner"):
            if chosen := settings.get(key):
                path = "-".join(chosen) if isinstance(chosen, list) else str(chosen)
                return path.rstrip("/").rpartition("/")[2] or kind
        return str(urlsplit(url).hostname) if kind == "mediawiki" else recognise(url)[2]

    def _unlisted(self, kind: str, option: str) -> UsageError:
        listed = f"It may name only what lies under {', '.join(places)}. " if (places := self.places(kind)) else ""
        advice = f"Whoever runs the server can list more with `openbook serve {option}`."
        return UsageError(f"The page may not connect this address. {listed}{advice}", code="not_listed")


def _service_settings(host: Host, url: str) -> dict[str, Any]:
    if host.service == "google-drive":
        return {"url": f"{host.address}/drive/v3"}
    if host.service == "sharepoint":
        graph, _, tenant = host.address.rpartition("/")
        login = _MICROSOFT_SIGN_IN.get(graph, graph)
        return {"url": f"{graph}/v1.0", "login_url": login, "tenant": tenant, "client_id": host.account}
    if not _BUCKET.fullmatch(path := unquote(url.removeprefix(host.address)).strip("/")):
        raise _wrong(f"Put a bucket's name after the host, as in {host.address}{FORMS['objects'].example}.")
    secrets = dict(zip(("key_env", "secret_env"), host.variables, strict=False))  # With none, it is anonymous.
    return {"url": f"s3://{path}", "endpoint": host.address, "only_endpoint": True, **secrets}


def open_connected(connection: Connection, *, exclude: Sequence[str] = (), only: set[str] | None = None) -> Source:
    location = connection.location
    if location.kind == FOLDER:
        _require_inside(Path(location.address), connection.settings["within"])
        return LocalSource(Path(location.address), name=location.name, exclude=exclude, only=only)
    options = Options(connection.settings, origin=f"the source {location.name}", folder=Path())
    return ConfiguredSource(options, name=location.name, exclude=exclude)


def _require_inside(path: Path, top: str) -> None:
    """A sync of `top` would leave out what is hidden, git's own files and a book's, so the page can't name those."""
    real, real_top = Path(os.path.realpath(path)), Path(os.path.realpath(top))
    if not real.is_relative_to(real_top):
        raise UsageError(f"{path} is a link that leads out of {top}, so it is not read.", code="not_listed")
    for folder in (one for one in (real, *real.parents) if one.is_relative_to(real_top)):
        is_hidden = folder != real_top and (folder.name.startswith(".") or folder.name.endswith(".git"))
        if is_hidden or (folder != real and os.path.exists(folder / BOOK_MARKER)):  # noqa: PTH110
            raise UsageError(
                f"{path} is hidden, or holds git's or a book's own files. Name another.", code="not_listed"
            )


def _listed_folder(given: str) -> str:
    path = os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111 (A link named `current` keeps its name.)
    if not (given and Path(path).is_dir()):
        raise OpenbookError(f"--connect-folder {given!r} is not a folder. Check the path.", code="source_missing")
    return path


def _listed_host(given: str) -> Host:
    named = _VARIABLES.fullmatch(given)
    address, variables = (named[1], tuple(named[2].split(","))) if named else (given, ())
    service = re.split(r"\+|://", address.lower())[0] if "://" in address else _WEB
    host = _service_host(service, address, variables) if service in _SERVICES else _plain_host(address, variables)
    if (port := re.search(r":(\d+)(/|$)", host.address)) and not 0 < float(port[1]) <= 65535:
        raise _bad_listing("A port in --connect-host is not between 1 and 65535.")
    # Not by its name, which may be the secret itself.
    for which, variable in zip(("first ", "second ") if len(variables) > 1 else ("",), variables, strict=False):
        if not os.environ.get(variable, "").strip():
            message = f"The {which}variable that --connect-host names for {host.address} is not set."
            raise UsageError(f"{message} Give its name, not its value, and export it.", code="missing_variable")
    if service == "google-drive" and not os.path.isfile(os.path.expanduser(os.environ[variables[0]].strip())):  # noqa: PTH111, PTH113
        raise _bad_listing(f"The variable for {host.address} must hold the path of a service account's JSON key.")
    return host


def _service_host(name: str, address: str, variables: tuple[str, ...]) -> Host:
    service = _SERVICES[name]
    pattern = rf"{name}\+" + _ORIGIN.format(account=service.account, tenant=service.tenant)
    if not (found := re.fullmatch(pattern, address.lower())) or len(variables) not in service.variables:
        raise _bad_listing(f"--connect-host takes such a host as {service.usage}.")
    parts = found.groupdict()
    return Host(name, parts["scheme"] + parts["host"] + parts.get("tenant", ""), variables, parts.get("account"))


def _plain_host(address: str, variables: tuple[str, ...]) -> Host:
    address = address if "://" in address else f"https://{address}"
    try:
        parts, has_secret = urlsplit(address), take_apart(address).secrets
        is_origin = re.fullmatch(_ORIGIN.format(account="", tenant=""), address.lower())
        is_database = parts.scheme.partition("+")[0] in _DATABASES and parts.hostname and not has_secret
    except ValueError:
        is_origin = is_database = None
    if not (is_origin or is_database) or len(variables) > 1:  # It is not repeated, since it may hold the secret itself.
        raise _bad_listing(
            "--connect-host takes a host with no path, or a database's URL with no password; then, if it needs a "
            "secret, =VARIABLE. For example: wiki.example.org=WIKI_TOKEN, postgresql://reader@db/help=HELP_PASSWORD."
        )
    return Host(_WEB, address.lower().rstrip("/"), variables) if is_origin else Host(_SQL, address, variables)


def _bad_listing(message: str) -> UsageError:
    return UsageError(message, code="bad_argument")


def _wrong(message: str) -> UsageError:
    return UsageError(message, code="bad_source")
