"""For an admin at the web page: readers, the plan of an upload, what was removed, and keys."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from openbook import _limits
from openbook._backstage import Backstage
from openbook._errors import UsageError
from openbook._ingest.sources.local import kept_among
from openbook._owner.curating import Access, Curator, Removed
from openbook._scope import moment_of, storable, time_now
from openbook._server.replies import reply
from openbook._server.routes.shapes import LARGEST, Body, DocumentId, Moment, Parameters
from openbook._server.site import Visit, Visiting
from openbook._types import Allowed, Key

router = APIRouter(prefix="/v1", tags=["Admin keys"])


class AllowRequest(Body):
    path: Annotated[str, Field(min_length=1, description="A document's id, or a folder's path.")]
    names: Annotated[list[str] | None, Field(min_length=1, description="A reader needs one of these.")] = None
    clear: Annotated[bool, Field(description="Remove the rule, or release what is held.")] = False


class PlanRequest(Body):
    paths: list[Annotated[str, Field(min_length=1, max_length=_limits.ID_BYTES)]]
    gitignores: dict[str, str] = Field({}, description="The text of each .gitignore among the paths.")


class RemovedParameters(Parameters):
    search: Annotated[str, Field(max_length=_limits.NAME_CHARACTERS)] = ""
    limit: Annotated[int, Field(ge=0, le=_limits.LISTED)] = 100
    offset: Annotated[int, Field(ge=0, le=LARGEST)] = 0


class DismissRequest(Body):
    document: DocumentId


class KeyRequest(Body):
    name: str
    names: list[str] = Field([], description="It sees what these names may see.")
    admin: bool = False
    expires: Moment = None


class KeyRemoval(Body):
    name: str
    force: Annotated[bool, Field(description="Remove it though it is the last admin key.")] = False


@dataclass(frozen=True)
class UploadPlan:
    paths: list[str]
    left_out: int


@dataclass(frozen=True)
class KeyListing:
    keys: tuple[Key, ...]


@router.post("/allow", response_model=Allowed)
async def allow(asked: AllowRequest, visit: Visiting) -> Response:
    """Set or clear the rule on a document or a folder. Its source's list must hold too."""
    return reply(await visit.lanes.changing.run(lambda: curator(visit).allow(**dict(asked))))


@router.post("/allow/plan", response_model=Access)
async def plan_allow(asked: AllowRequest, visit: Visiting) -> Response:
    """Who would read the path after that request, and why. With only `path`, who does now. Nothing changes."""
    return reply(await visit.lanes.reading.run(lambda: curator(visit).access(**dict(asked))))


@router.post("/upload/plan", response_model=UploadPlan)
async def plan_upload(asked: PlanRequest, visit: Visiting) -> Response:
    """Which of a folder's files `add` would take."""
    kept = await visit.lanes.reading.run(lambda: list(kept_among(asked.paths, asked.gitignores)))
    return reply(UploadPlan([storable(path) for path in kept], len(set(asked.paths)) - len(kept)))


@router.post("/upload/dismiss", status_code=204)
async def dismiss(asked: DismissRequest, visit: Visiting) -> Response:
    """Clear an upload's failure. Its last good version stays."""
    await visit.lanes.changing.run(lambda: curator(visit).dismiss(asked.document))
    return Response(status_code=204)


@router.get("/removed", response_model=Removed)
async def removed(asked: Annotated[RemovedParameters, Query()], visit: Visiting) -> Response:
    """Documents that are gone and whose text is still stored, latest first."""
    return reply(await visit.lanes.reading.run(lambda: curator(visit).removed(**dict(asked))))


@router.get("/keys", response_model=KeyListing)
async def list_keys(visit: Visiting) -> Response:
    """The API keys, without their secrets."""
    return reply(KeyListing(await visit.lanes.reading.run(lambda: visit.book.key.list())))


@router.post("/keys", response_model=Key)
async def add_key(asked: KeyRequest, visit: Visiting) -> Response:
    """Make a key. Only this reply holds its secret."""
    if asked.expires is not None and moment_of(asked.expires) <= time_now():
        raise UsageError("That time has passed, so the key would never work. Choose a later one.", code="bad_time")
    if visit.caller.name is None and not asked.admin:
        message = "The first key closes this book to everyone who has none, and so to you. Make an admin key first."
        raise UsageError(message, code="last_admin")
    return reply(await visit.lanes.reading.run(lambda: visit.book.key.add(**dict(asked))))


@router.post("/keys/remove", status_code=204)
async def remove_key(asked: KeyRemoval, visit: Visiting) -> Response:
    """The key stops working at once."""
    # Not in the lane of changes, where it could wait behind long syncs.
    await visit.lanes.reading.run(lambda: visit.book.key.remove(asked.name, keep_an_admin=not asked.force))
    return Response(status_code=204)


def curator(visit: Visit) -> Curator:
    return Curator(Backstage(visit.book).wiring, visit.who)
