"""Who may read a Jira ticket: those who may browse its project and, if it has a security level, are on that too."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from openbook._errors import OpenbookError
from openbook._ingest.sources.http import Http
from openbook._ingest.sources.permissions import all_of, attempt, known, unknown_grant
from openbook._types import Allow, Problem

FIELDS = ("security", "reporter", "assignee", "issuerestriction")


class ProjectPermissions:
    """One project as one sync sees it. Each thing is asked for once, however many tickets depend on it."""

    def __init__(self, http: Http, project: Any) -> None:
        self._http, self._project = http, project
        self._path = f"/rest/api/3/project/{project['key']}"
        self._unknown: set[str] = set()
        self._browsers = cache(lambda: attempt(self._read_browsers))
        self._level = cache(lambda id: attempt(partial(self._read_level, id)))
        self._role = cache(lambda id: attempt(partial(self._read_role, id)))

    def allow(self, fields: Any, visibility: Any = None) -> Allow:
        """For a ticket or, given its `visibility`, for one restricted comment on it."""
        if (fields.get("issuerestriction") or {}).get("issuerestrictions"):
            raise OpenbookError("Jira's API does not tell who may read a restricted ticket.", code="bad_response")
        clauses = [self._names(known(self._browsers()), fields)]
        if level := fields.get("security"):
            clauses.append(self._names(known(self._level(level["id"])), fields))
        if visibility:
            clauses.append(self._comment_readers(visibility["type"], visibility["value"]))
        return all_of(clauses)

    def warnings(self) -> list[Problem]:
        return [unknown_grant(f"The project {self._project['key']}", kind) for kind in sorted(self._unknown)]

    def _comment_readers(self, kind: str, name: str) -> list[str]:
        if kind == "role":
            return known(self._role(self._project["roles"][name].rpartition("/")[2]))
        return [f"{kind}:{name}"]

    def _names(self, holders: Iterable[Any], fields: Any) -> list[str]:
        names = []
        for holder in holders:
            kind, parameter = holder["type"], holder.get("parameter")
            if kind == "anyone":
                names.append("everyone")
            elif kind in ("user", "group") and parameter:
                names.append(f"{kind}:{parameter}")
            elif kind == "applicationRole":
                names.append(f"application:{parameter or 'any'}")
            elif kind == "projectRole":
                names += known(self._role(parameter))
            elif kind in ("reporter", "assignee", "projectLead"):
                person = self._project.get("lead") if kind == "projectLead" else fields.get(kind)
                names += [f"user:{person['accountId']}"] if person else []
            elif kind != "sd.customer.portal.only":  # Customers read their requests in the portal, never in Jira.
                self._unknown.add(f"a {kind}")
        return names

    def _read_browsers(self) -> list[Any]:
        scheme = self._http.get(f"{self._path}/permissionscheme", {"expand": "permissions"})
        return [grant["holder"] for grant in scheme["permissions"] if grant["permission"] == "BROWSE_PROJECTS"]

    def _read_level(self, id: str) -> list[Any]:
        def next_params(page: Any) -> dict[str, int] | None:
            return None if page["isLast"] else {"startAt": page["startAt"] + len(page["values"])}

        path = "/rest/api/3/issuesecurityschemes/level/member"
        pages = self._http.pages_by_token(path, {"levelId": id}, next_params=next_params)
        return [member["holder"] for page in pages for member in page["values"]]

    def _read_role(self, id: str) -> list[str]:
        return [
            f"user:{actor['actorUser']['accountId']}"
            if "actorUser" in actor
            else f"group:{actor['actorGroup']['name']}"
            for actor in self._http.get(f"{self._path}/role/{id}")["actors"]
        ]
