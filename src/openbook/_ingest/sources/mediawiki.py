"""The pages of a MediaWiki, as the wiki itself renders them, with templates filled in."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from openbook._errors import OpenbookError
from openbook._ingest.sources.http import Http
from openbook._ingest.sources.items import Item, digest, html_page, moment
from openbook._ingest.sources.options import Options
from openbook._ingest.sources.permissions import attempt, with_permissions
from openbook._types import Allow, Document, Entry

_CODES = {
    "readapidenied": "source_denied",
    "assertuserfailed": "source_denied",
    "permissiondenied": "source_forbidden",
    "ratelimited": "rate_limited",
    "nosuchpageid": "source_missing",
}


class MediaWiki:
    def __init__(self, options: Options) -> None:
        address = options.url()
        if not address.url.endswith("api.php"):
            raise options.wrong("`url` must be the wiki's api.php. Its page Special:Version shows where that is.")
        self._http = Http(address)
        self._user, self._password = options.optional("user"), options.secret("password")
        if bool(self._user) != bool(self._password):
            raise options.missing("password_env" if self._user else "user")
        self._namespaces = options.texts("namespaces", ["0"])
        if not all(namespace.isdecimal() for namespace in self._namespaces):
            raise options.wrong("`namespaces` must be a list of numbers, such as [0, 12].")
        self._permissions = options.flag("permissions", True)
        self._format = {"format": "json", "formatversion": "2"}
        # With `assert`, a lost session is an error, and not a visitor's view of the wiki.
        self._common = self._format | ({"assert": "user"} if self._user else {})

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        if self._user and self._password:
            self._sign_in(self._user, self._password)
        allow = attempt(self._readers) if self._permissions and self._user else None
        query = {**self._common, "action": "query", "prop": "info", "inprop": "url", "generator": "allpages"}
        for namespace in self._namespaces:
            params = {**query, "gapnamespace": namespace, "gaplimit": "max", "gapfilterredir": "nonredirects"}
            for batch in self._http.pages_by_token("", params, next_params=lambda batch: batch.get("continue")):
                if not _checked(batch).keys() & {"batchcomplete", "continue"}:
                    raise KeyError("batchcomplete")
                for page in batch.get("query", {}).get("pages", []):
                    id = page["title"].replace(" ", "_")
                    stamp = digest(page["lastrevid"], page["touched"])  # An edit to a template touches its users.
                    yield from with_permissions(Entry(id=id, stamp=stamp, fetch=partial(self._fetch, id, page)), allow)

    def _sign_in(self, user: str, password: str) -> None:
        tokens = _checked(self._http.get("", {**self._format, "action": "query", "meta": "tokens", "type": "login"}))
        form = {"action": "login", "lgname": user, "lgpassword": password}
        form |= {"lgtoken": tokens["query"]["tokens"]["logintoken"], **self._format}
        login = _checked(self._http.request("", form=form).json())["login"]
        if login["result"] != "Success":
            message = f"The wiki refused to sign in {user}: {login.get('reason')} Use a bot password."
            raise OpenbookError(message, code="source_denied")

    def _readers(self) -> Allow | None:
        """MediaWiki grants reading to groups, for the whole wiki. The group * is everybody."""
        info = _checked(
            self._http.get("", {**self._common, "action": "query", "meta": "siteinfo", "siprop": "usergroups"})
        )
        groups = [group["name"] for group in info["query"]["usergroups"] if "read" in group["rights"]]
        return None if "*" in groups else [f"group:{name}" for name in groups]

    def _fetch(self, id: str, page: Any) -> Document:
        params = {**self._common, "action": "parse", "pageid": page["pageid"], "prop": "text|categories"}
        params |= {"disableeditsection": 1, "disabletoc": 1, "disablelimitreport": 1}
        parsed = _checked(self._http.get("", params))["parse"]
        categories = [category["category"].replace("_", " ") for category in parsed["categories"]]
        return Document(
            id=id,
            content=html_page(page["title"], parsed["text"]),
            filename="page.html",
            title=page["title"],
            uri=page["fullurl"],
            modified=moment(page["touched"]),
            metadata={"namespace": page["ns"], "ancestors": page["title"].split("/")[:-1], "categories": categories},
        )


def _checked(answer: Any) -> Any:
    """MediaWiki's errors come with status 200."""
    if error := answer.get("error"):
        code = _CODES.get(error["code"], "source_unavailable")
        advice = " Name a valid `user` and `password_env`." if code == "source_denied" else ""
        raise OpenbookError(f"The wiki said: {error.get('info', error['code'])}{advice}", code=code)
    return answer
