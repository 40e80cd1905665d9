"""Changing and inspecting the book. No argument here is ever taken for a path or a URL."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from openbook import _limits
from openbook._errors import UsageError
from openbook._evaluate.results import Diagnosis, Evaluation, Report, StoredTrace, Traces
from openbook._server.lanes import Emit
from openbook._server.replies import event, reply, streamed
from openbook._server.routes.curating import curator
from openbook._server.routes.shapes import LARGEST, Asked, Body, DocumentId, Filter, Moment, Parameters, or_events
from openbook._server.site import Visit, Visiting
from openbook._types import Document, Outcome, Progress, Status, SyncReport, Vote

router = APIRouter(prefix="/v1", tags=["Admin keys"])

Names = Annotated[list[str] | None, Field(description="Ask as the view that holds these names.")]

_PROGRESS = or_events("progress, then report or error.")
_FILE = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}


class UploadParameters(Parameters):
    id: Annotated[DocumentId, Field(description="The document's id. Its ending says how the file is read.")]
    allow: list[str] = Field([], description="Who may see it. Without this, it keeps its permissions.")
    agreed: str | None = Field(None, description='"none" refuses a change of readers; then pass its `agreement`.')
    stream: bool = False


class RemoveRequest(Body):
    name: Annotated[str, Field(min_length=1, description="A source's name or a document's id.")]
    erase: bool = False


class SyncRequest(Body):
    name: str | None = None
    force: bool = False
    stream: bool = False


class EvalRequest(Body):
    questions: Annotated[list[dict[str, Any]], Field(description="The records of a golden set.")]
    names: Names = None
    where: Filter = None
    at: Moment = None
    generation: bool = True
    baseline: Annotated[dict[str, Any] | None, Field(description="An earlier reply of this route.")] = None
    minimum: Annotated[dict[str, float] | None, Field(examples=[{"correctness": 0.8}])] = None


class WhyRequest(Asked):
    expect: str | None = None
    source: str | None = None
    names: Names = None


class ReportParameters(Parameters):
    since: Moment = None


class TraceParameters(Parameters):
    words: Annotated[str | None, Field(description="Words that the question holds, in any case.")] = None
    since: Moment = None
    outcome: Outcome | None = None
    verdict: Vote | None = None
    who: Annotated[str | None, Field(description="A key's name, a signed-in user, or owner.")] = None
    limit: Annotated[int, Field(ge=0, le=_limits.LISTED)] = 50
    offset: Annotated[int, Field(ge=0, le=LARGEST)] = 0


@router.post("/upload", response_model=SyncReport, responses=_PROGRESS, openapi_extra=_FILE)
async def upload(asked: Annotated[UploadParameters, Query()], request: Request, visit: Visiting) -> Response:
    """Store the body, a file, as a document or as its next version. A file that can't be read is in the report."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        message = "Send the file itself as the body, not a form. With curl, that is `--data-binary @FILE`."
        raise UsageError(message, code="bad_request")
    document = Document(id=asked.id, content=await request.body())
    work = partial(curator(visit).upload, document, asked.allow or None, asked.agreed)
    return await _changed(visit, work, stream=asked.stream)


@router.post("/remove", response_model=SyncReport)
async def remove(asked: RemoveRequest, visit: Visiting) -> Response:
    """Remove a source or a document. `erase` also destroys its history."""
    return reply(await visit.lanes.changing.run(lambda: visit.book.remove(asked.name, erase=asked.erase)))


@router.post("/sync", response_model=SyncReport, responses=_PROGRESS)
async def sync(visit: Visiting, asked: SyncRequest | None = None) -> Response:
    """Take in the changes of one source, or of all."""
    asked = asked or SyncRequest()
    name, force = asked.name, asked.force
    return await _changed(visit, lambda emit: visit.book.sync(name, force=force, progress=emit), stream=asked.stream)


@router.get("/status", response_model=Status)
async def status(visit: Visiting) -> Response:
    """Sources, failures, size and health."""
    return reply(await visit.lanes.reading.run(visit.book.status))


@router.post("/eval", response_model=Evaluation)
async def evaluate(asked: EvalRequest, visit: Visiting) -> Response:
    """Score a golden set. A run that fails its gate is still status 200: read `gate.passed`."""
    return reply(await visit.lanes.measuring.finish(lambda emit: visit.book.eval(**dict(asked), progress=emit)))


@router.post("/why", response_model=Diagnosis)
async def why(asked: WhyRequest, visit: Visiting) -> Response:
    """At which stage the expected text was lost."""
    return reply(await visit.lanes.asking.run(lambda: visit.book.why(**dict(asked))))


@router.get("/report", response_model=Report)
async def report(asked: Annotated[ReportParameters, Query()], visit: Visiting) -> Response:
    """Latency, tokens, cost and weak questions."""
    return reply(await visit.lanes.measuring.run(lambda: visit.book.report(since=asked.since)))


@router.get("/traces", response_model=Traces)
async def list_traces(asked: Annotated[TraceParameters, Query()], visit: Visiting) -> Response:
    """The questions that were asked, newest first."""
    return reply(await visit.lanes.reading.run(lambda: visit.book.traces(**dict(asked))))


@router.get("/traces/{id}", response_model=StoredTrace)
async def show_trace(id: str, visit: Visiting) -> Response:
    """One question, stage by stage."""
    return reply(await visit.lanes.reading.run(lambda: visit.book.trace(id)))


async def _changed(visit: Visit, work: Callable[[Emit], SyncReport], *, stream: bool) -> Response:
    if not stream:
        return reply(await visit.lanes.changing.finish(work))
    items = visit.lanes.changing.follow(work)
    return await streamed(
        items, lambda one: event("progress" if isinstance(one, Progress) else "report", one), admin=True
    )
