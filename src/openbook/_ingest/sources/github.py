"""The issues of a GitHub repository, each with its comments.

A list of issues comes with their bodies, so each page of it is asked for with its ETag: an unchanged page costs
no body and nothing of the rate limit. The oldest come first, so that a new issue changes only the last page.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from openbook._ingest.sources.credentials import authorization_from
from openbook._ingest.sources.http import Http, going_in_circles
from openbook._ingest.sources.items import Item, digest, moment
from openbook._ingest.sources.options import Options
from openbook._ingest.sources.permissions import attempt, with_permissions
from openbook._types import Allow, Document, Entry

PAGE_SIZE = 100  # The most that GitHub gives.
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class GitHubIssues:
    def __init__(self, options: Options) -> None:
        address = options.url(default="https://api.github.com")
        self._http = Http(address, authorization=authorization_from(options, address), headers=_HEADERS)
        repository = options.text("repository")
        if not re.fullmatch(r"[\w-]+/[\w.-]+", repository):
            raise options.wrong("`repository` must be OWNER/NAME.")
        self._path = f"/repos/{repository}"
        self._pull_requests = options.flag("pull_requests", False)
        self._permissions = options.flag("permissions", True)

    def list(self, state: dict[str, Any]) -> Iterator[Item]:
        repository = self._http.request(self._path)
        allow = attempt(self._collaborators) if repository.json()["private"] and self._permissions else None
        edits = self._comment_edits(state)
        for number, stamp, issue in self._issues(state):
            entry = Entry(id=number, stamp=digest(stamp, edits.get(number)), fetch=partial(self._fetch, number, issue))
            yield from with_permissions(entry, allow)
        started = repository.time("date")  # The server's clock, since ours may be ahead.
        state.update(edits=edits, since=started and started.strftime("%Y-%m-%dT%H:%M:%SZ"))

    def _collaborators(self) -> Allow:
        """This list includes those who have access through a team or the organisation."""
        return [f"user:{user['login']}" for user in self._all("/collaborators")]

    def _comment_edits(self, state: dict[str, Any]) -> dict[str, str]:
        """An edit to a comment need not change its issue, so edits are asked for by themselves."""
        edits = dict(state.get("edits", {}))
        if state.get("since"):
            for comment in self._all("/issues/comments", since=state["since"], sort="updated", direction="asc"):
                edits[comment["issue_url"].rpartition("/")[2]] = digest(comment["updated_at"], comment["body"])
        return edits

    def _issues(self, state: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
        """Each issue's number and stamp, and the issue itself if it was sent."""
        known, pages = state.get("pages", {}), dict[str, Any]()
        url = f"{self._path}/issues?state=all&sort=created&direction=asc&per_page={PAGE_SIZE}"
        listed = set()
        while url:
            if url in pages:
                raise going_in_circles(url)
            page, issues = known.get(url), {}
            headers = {"If-None-Match": page["etag"]} if page and page["etag"] else {}
            reply = self._http.request(url, headers=headers, expect=[304] if headers else [])
            if reply.status != 304:
                sent = reply.json()
                issues = {str(issue["number"]): issue for issue in sent if self._is_wanted(issue)}
                # A full last page stays the same when another follows it, so its ETag would hide that one.
                etag = reply.headers.get("etag") if reply.next_link or len(sent) < PAGE_SIZE else None
                stamps = {number: _stamp(issue) for number, issue in issues.items()}
                page = {"etag": etag, "next": reply.next_link, "stamps": stamps}
            pages[url], url = page, page["next"]
            for number, stamp in page["stamps"].items():
                if number not in listed:
                    listed.add(number)
                    yield number, stamp, issues.get(number)

        # A deletion during the listing moves a live issue onto a page that was already read.
        for number in sorted({number for page in known.values() for number in page["stamps"]} - listed):
            reply = self._http.request(f"{self._path}/issues/{number}", expect=(301, 404, 410))
            if reply.status == 200:
                yield number, _stamp(reply.json()), reply.json()
        state["pages"] = pages

    def _is_wanted(self, issue: Any) -> bool:
        return self._pull_requests or "pull_request" not in issue

    def _fetch(self, number: str, issue: Any) -> Document:
        issue = issue or self._http.get(f"{self._path}/issues/{number}")
        parts = [f"# {issue['title']}", issue["body"] or ""]
        for comment in self._all(f"/issues/{number}/comments") if issue["comments"] else ():
            parts += [f"## Comment by {_login(comment)} on {comment['created_at'][:10]}", comment["body"] or ""]
        return Document(
            id=number,
            text="\n\n".join(filter(None, parts)).replace("\r\n", "\n"),
            title=issue["title"],
            uri=issue["html_url"],
            modified=moment(issue["updated_at"]),
            metadata=_metadata(issue),
        )

    def _all(self, path: str, **params: str) -> Iterator[Any]:
        for page in self._http.pages(self._path + path, {**params, "per_page": PAGE_SIZE}):
            yield from page


def _stamp(issue: Any) -> str:
    return digest(issue["title"], issue["body"], issue["comments"], _metadata(issue))


def _metadata(issue: Any) -> dict[str, Any]:
    metadata = {
        "number": issue["number"],
        "status": issue["state"],
        "labels": [label["name"] for label in issue["labels"]],
        "author": _login(issue),
        "created": issue["created_at"],
        "updated": issue["updated_at"],
        "closed": issue.get("closed_at"),
    }
    return {name: value for name, value in metadata.items() if value is not None}


def _login(written: Any) -> str:
    return str(written["user"]["login"]) if written.get("user") else "ghost"  # GitHub's name for a deleted account.
