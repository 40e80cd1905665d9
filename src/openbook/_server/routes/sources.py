"""Connecting and tending sources. An address here is held to what the operator listed: see `Reach`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from openbook._backstage import Backstage
from openbook._catalog.sources import DIRECT
from openbook._ingest.sources import reach
from openbook._owner import connecting, freshness
from openbook._owner.connecting import Connected, Trial
from openbook._server.replies import reply
from openbook._server.routes.shapes import Body, Parameters
from openbook._server.site import Visit, Visiting
from openbook._types import Problem, SourceStatus, SyncReport
from openbook._wiring import Wiring

router = APIRouter(prefix="/v1/sources", tags=["Admin keys"])

Text = Annotated[str, Field(max_length=2000)]
Every = Annotated[Text | float, Field(description='Seconds, a duration such as "15m", or "off".')]

_MOST_PROBLEMS = 200  # A sync of a large drive can skip thousands of pictures.


class TrialRequest(Body):
    kind: Annotated[Text, Field(description="One of the `kinds` that GET /v1/sources lists.")]
    address: Annotated[Text, Field(description="A path or URL that starts with one of that kind's `places`.")]
    fields: dict[str, Text] = Field({}, description="That kind's `fields`, by their keys.")
    exclude: list[Text] = Field([], description="Patterns, as in .gitignore.")


class ConnectRequest(TrialRequest):
    allow: list[Text] = Field([], description='Who may read it. It is needed: for all, say ["everyone"].')
    name: Text | None = None
    every: Every = "off"
    link: Text = ""


class ChangeRequest(Body):
    name: Text
    every: Every | None = None
    link: Text | None = None


class ReadersRequest(Body):
    name: Text
    allow: list[Text]


class SourceSyncRequest(Body):
    name: Text
    force: bool = False


class SourceParameters(Parameters):
    name: Text


@dataclass(frozen=True, kw_only=True)
class Kind:
    kind: str
    label: str
    places: list[str]
    takes_path: bool
    example: str
    fields: tuple[reach.Field, ...]


@dataclass(frozen=True, kw_only=True)
class Sources:
    """`kinds` are those that may be connected. `syncing` says whether this server runs schedules.

    `rules` counts, by a source's name, the rules and holds that narrow its `allow`.
    """

    sources: list[SourceStatus]
    kinds: list[Kind]
    syncing: bool
    rules: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class SourceProblems:
    """`more` counts those that a list had no room for."""

    failed: list[Problem]
    warnings: list[Problem]
    skipped: list[Problem]
    more: int


@router.get("", response_model=Sources)
async def list_sources(request: Request, visit: Visiting) -> Response:
    """Each source's schedule, progress and health, and what else may be connected."""
    found = await visit.lanes.tending.run(partial(freshness.of_sources, _wiring(visit)))
    kinds = [
        Kind(
            kind=kind,
            label=form.label,
            places=places,
            takes_path=form.takes_path,
            example=form.example,
            fields=form.fields,
        )
        for kind, form in reach.FORMS.items()
        if (places := request.app.state.reach.places(kind))
    ]
    listed = [one for one in found if one.kind != DIRECT]
    rules = await visit.lanes.tending.run(partial(connecting.rule_counts, _wiring(visit)))
    return reply(Sources(sources=listed, kinds=kinds, syncing=request.app.state.syncing, rules=rules))


@router.get("/problems", response_model=SourceProblems)
async def source_problems(asked: Annotated[SourceParameters, Query()], visit: Visiting) -> Response:
    """What a source's last sync could not read, warned of or skipped."""
    found = await visit.lanes.reading.run(partial(connecting.problems, _wiring(visit), asked.name))
    lists = {
        kind: [problem for its, problem in found if its == kind][:_MOST_PROBLEMS]
        for kind in ("failed", "warnings", "skipped")
    }
    return reply(SourceProblems(**lists, more=len(found) - sum(map(len, lists.values()))))


@router.post("/test", response_model=Trial)
async def try_source(asked: TrialRequest, request: Request, visit: Visiting) -> Response:
    """List a source's first documents, and store nothing."""
    _wiring(visit)
    return reply(await visit.lanes.testing.run(lambda: connecting.test(_connection(request, asked), asked.exclude)))


@router.post("/connect", response_model=Connected)
async def connect_source(asked: ConnectRequest, request: Request, visit: Visiting) -> Response:
    """Remember a new source. Its first sync starts in the background."""
    connect = partial(connecting.connect, _wiring(visit), visit.who, readers=asked.allow, name=asked.name)
    options = partial(connect, every=asked.every, link=asked.link, exclude=asked.exclude)
    return reply(await visit.lanes.tending.run(lambda: options(_connection(request, asked))))


@router.post("/change", status_code=204)
async def change_source(asked: ChangeRequest, visit: Visiting) -> None:
    """Set a source's schedule, or a folder's link."""
    await visit.lanes.tending.run(partial(connecting.change, _wiring(visit), visit.who, **dict(asked)))


@router.post("/readers", response_model=SyncReport)
async def change_source_readers(asked: ReadersRequest, visit: Visiting) -> Response:
    """Replace a source's readers. It is synced before anybody is let in."""
    change = partial(connecting.change_readers, _wiring(visit), visit.who, asked.name, asked.allow)
    return reply(await visit.lanes.changing.run(change))


@router.post("/sync", status_code=204)
async def start_sync(asked: SourceSyncRequest, visit: Visiting) -> None:
    """Have a source synced in the background. It goes on after a hang-up or a restart."""
    await visit.lanes.tending.run(partial(connecting.ask_for_sync, _wiring(visit), visit.who, **dict(asked)))


def _wiring(visit: Visit) -> Wiring:
    """Raises for all but an admin."""
    return Backstage(visit.book).wiring


def _connection(request: Request, asked: TrialRequest) -> reach.Connection:
    listed: reach.Reach = request.app.state.reach
    return listed.connection(asked.kind, asked.address, asked.fields)
