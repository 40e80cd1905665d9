"""Confluence Cloud: the pages of some spaces, with their attachments.

A reader needs the space, the page's own restriction and every ancestor's. A new restriction need not raise a
page's version, so restrictions are read on every sync.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from openbook._errors import OpenbookError
from openbook._ingest.sources.confluence_storage import storage_to_html
from openbook._ingest.sources.credentials import authorization_from
from openbook._ingest.sources.http import Http
from openbook._ingest.sources.items import Item, check_size, digest, html_page, moment
from openbook._ingest.sources.options import Options
from openbook._ingest.sources.permissions import all_of, attempt, known, unknown_grant, with_permissions
from openbook._types import Allow, Document, Entry, Problem

PAGE_SIZE = 250  # The most that the v2 API gives.
RESTRICTIONS_PAGE_SIZE = 100


class Confluence:
    def __init__(self, options: Options) -> None:
        address = options.url()
        if not address.url.rstrip("/").endswith("/wiki"):
            raise options.wrong("`url` must end in /wiki, as https://example.atlassian.net/wiki does.")
        authorization = authorization_from(options, address)
        self._is_signed_in = authorization is not None
        hosts = [options.web_address("download_hosts", host).url for host in options.texts("download_hosts", [])]
        self._http = Http(address, authorization=authorization, download_hosts=hosts)
        self._site = address.url.rstrip("/")
        self._keys = options.texts("spaces")
        self._attachments = options.flag("attachments", True)
        self._permissions = options.flag("permissions", True)

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        # A bad token can be served as an anonymous visitor, whose shorter listing would delete the rest.
        if self._is_signed_in and self._http.get("/rest/api/user/current")["type"] == "anonymous":
            raise OpenbookError("Confluence did not accept the token. It may have expired.", code="source_denied")
        for key in self._keys:
            spaces = [*_results(self._http, "/api/v2/spaces", keys=key)]
            if not spaces:
                raise OpenbookError(f"There is no space {key} that this account may read.", code="source_missing")
            yield from self._space_items(key, _Space(self._http, spaces[0]))

    def _space_items(self, key: str, space: "_Space") -> Iterator[Item]:
        for page in space.pages:
            lineage = attempt(partial(space.lineage, page))
            ancestors = [] if isinstance(lineage, OpenbookError) else [item["title"] for item in lineage[:-1]]
            allow = attempt(partial(space.allow, lineage)) if self._permissions else None
            id, metadata = f"{key}/{page['id']}", {"space": key, "ancestors": ancestors}
            stamp = digest(page["version"]["number"], page["title"], metadata)
            fetch = partial(self._fetch_page, id, page, metadata)
            yield from with_permissions(Entry(id=id, stamp=stamp, fetch=fetch), allow)
            if self._attachments:
                metadata = {"space": key, "ancestors": [*ancestors, page["title"]]}
                for file in _results(self._http, f"/api/v2/pages/{page['id']}/attachments", status="current"):
                    file_id, stamp = f"{id}/{file['title']}", digest(file["id"], file["version"]["number"], metadata)
                    fetch = partial(self._fetch_file, file_id, page["id"], file, metadata)
                    yield from with_permissions(Entry(id=file_id, stamp=stamp, fetch=fetch), allow)
        yield from space.warnings

    def _fetch_page(self, id: str, listed: Any, metadata: dict[str, Any]) -> Document:
        page = self._http.get(f"/api/v2/pages/{listed['id']}", {"body-format": "storage"})
        return Document(
            id=id,
            content=html_page(page["title"], storage_to_html(page["body"]["storage"]["value"])),
            filename="page.html",
            title=page["title"],
            uri=self._site + page["_links"]["webui"],
            modified=moment(page["version"].get("createdAt")),
            metadata=metadata,
        )

    def _fetch_file(self, id: str, page_id: str, file: Any, metadata: dict[str, Any]) -> Document:
        check_size(file["title"], file.get("fileSize", 0))
        content = self._http.download(
            f"/rest/api/content/{page_id}/child/attachment/{file['id']}/download", file["title"]
        )
        return Document(
            id=id,
            content=content,
            filename=file["title"],
            uri=self._site + file["webuiLink"],
            modified=moment(file["version"].get("createdAt")),
            metadata=metadata,
        )


class _Space:
    """One space as one sync sees it. Each thing is asked for once, however many pages depend on it."""

    def __init__(self, http: Http, space: Any) -> None:
        self._http, self._space = http, space
        self.pages = [*_results(http, f"/api/v2/spaces/{space['id']}/pages", status="current")]
        self.warnings: list[Problem] = []
        self._contents = {page["id"]: page for page in self.pages}
        self._readers = cache(lambda: attempt(self._read_readers))
        self._restriction = cache(lambda id: attempt(partial(self._read_restriction, id)))
        self._group = cache(lambda id: http.get("/rest/api/group/by-id", {"id": id})["name"])

    def lineage(self, page: Any) -> list[Any]:
        """From the top of the tree down to the page. An ancestor may be a folder, a whiteboard or the like."""
        lineage = [page]
        while parent := lineage[0].get("parentId"):
            if parent not in self._contents:
                path = f"/api/v2/{lineage[0].get('parentType') or 'page'}s/{parent}"
                self._contents[parent] = attempt(partial(self._http.get, path))
            if self._contents[parent] in lineage:
                raise ValueError("a page is its own ancestor")
            lineage.insert(0, known(self._contents[parent]))
        return lineage

    def allow(self, lineage: Sequence[Any] | OpenbookError) -> Allow:
        readers = known(self._readers())
        restrictions = [known(self._restriction(item["id"])) for item in known(lineage)]
        return all_of([readers, *filter(None, restrictions)])

    def _read_readers(self) -> list[str]:
        names = []
        for grant in _results(self._http, f"/api/v2/spaces/{self._space['id']}/permissions"):
            if (grant["operation"]["key"], grant["operation"]["targetType"]) == ("read", "space"):
                principal = grant.get("principal") or {}
                kind, id = principal.get("type", "principal"), principal.get("id", "without a name")
                if kind in ("user", "group"):
                    names.append(f"{kind}:{self._group(id) if kind == 'group' else principal['id']}")
                # Anonymous access also needs a switch for the whole site, which is not seen here.
                elif kind == "access-class" and not id.lower().startswith("anonymous"):
                    names.append(f"accessclass:{id.lower().replace('_', '-')}")  # The API spells them both ways.
                else:
                    self.warnings.append(unknown_grant(f"The space {self._space['key']}", f"the {kind} {id}"))
        return names

    def _read_restriction(self, id: str) -> list[str]:
        """No names means that this one page adds no restriction."""

        def next_params(page: Any) -> dict[str, int] | None:
            full = [part for part in _parts(page) if part["results"] and len(part["results"]) >= part["limit"]]
            return {"start": full[0]["start"] + full[0]["limit"]} if full else None

        names = []
        path = f"/rest/api/content/{id}/restriction/byOperation/read"
        params = {"expand": "restrictions.user,restrictions.group", "limit": RESTRICTIONS_PAGE_SIZE}
        for page in self._http.pages_by_token(path, params, next_params=next_params):
            users, groups = _parts(page)
            names += [f"user:{user['accountId']}" for user in users["results"]]
            names += [f"group:{group['name']}" for group in groups["results"]]
        return names


def _parts(restriction: Any) -> tuple[Any, Any]:
    return restriction["restrictions"]["user"], restriction["restrictions"]["group"]


def _results(http: Http, path: str, **params: str) -> Iterator[Any]:
    def next_link(page: Any) -> str | None:
        # The link starts at /wiki, which is not the root when the API is reached through Atlassian's gateway.
        link = page.get("_links", {}).get("next")
        return f"?{link.partition('?')[2]}" if link else None

    for page in http.pages(path, {**params, "limit": PAGE_SIZE}, next_link=next_link):
        yield from page["results"]
