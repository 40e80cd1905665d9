"""Search, ask, feedback, and who is asking."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from openbook import _limits
from openbook._errors import UsageError
from openbook._scope import view_names
from openbook._server.replies import event, reply, streamed
from openbook._server.routes.shapes import LARGEST, Asked, Body, or_events
from openbook._server.site import Visiting
from openbook._server.views import answering
from openbook._types import Answer, Mode, SearchResult, Sentence, Step

router = APIRouter(prefix="/v1", tags=["Any key"])

_EVENTS = {SearchResult: "hits", Step: "step", Sentence: "sentence", Answer: "answer"}


class SearchRequest(Asked):
    k: Annotated[int, Field(ge=1, le=_limits.HITS)] = 10
    mode: Mode = "hybrid"
    rerank: bool = True


class AskRequest(Asked):
    k: Annotated[int | None, Field(ge=1, le=_limits.HITS, description="How many hits the answer may draw on.")] = None
    mode: Mode | None = None
    stream: bool = False
    steps: Annotated[bool, Field(description="With `stream`, also send a `step` event for each step.")] = False
    conversation: Annotated[
        str | None,
        Field(description="An id of your choice. The question is kept there, with its earlier turns as history."),
    ] = None
    turn: Annotated[
        int | None, Field(ge=1, le=LARGEST, description="Its place in that conversation. By default, the last.")
    ] = None


class FeedbackRequest(Body):
    trace: str
    verdict: Literal["up", "down"]
    comment: Annotated[str | None, Field(max_length=_limits.QUESTION_CHARACTERS)] = None


@dataclass(frozen=True, kw_only=True)
class Chunking:
    method: str
    size: int
    overlap: int


@dataclass(frozen=True, kw_only=True)
class Limits:
    question_characters: int = _limits.QUESTION_CHARACTERS
    title_characters: int = _limits.TITLE_CHARACTERS
    conversations: int = _limits.CONVERSATIONS
    upload_bytes: int = _limits.UPLOAD_BYTES


@dataclass(frozen=True, kw_only=True)
class Me:
    """`name` is the key's or the user's. An admin sees every document, whatever `names` holds.

    `identity` tells callers of one name apart, and `label` is for showing. A caller who came by cookie sends `csrf`
    back as the header X-CSRF-Token.
    """

    identity: str
    name: str | None
    label: str | None
    csrf: str | None
    names: list[str]
    admin: bool
    chunking: Chunking
    limits: Limits


@router.post("/search", response_model=SearchResult)
async def search(asked: SearchRequest, visit: Visiting) -> Response:
    """The best chunks."""
    find = partial(visit.view().search, asked.question, k=asked.k, mode=asked.mode, rerank=asked.rerank)
    return reply(await visit.lanes.searching.run(lambda: find(**asked.options())))


@router.post("/ask", response_model=Answer, responses=or_events("hits, each sentence, then answer or error."))
async def ask(asked: AskRequest, visit: Visiting) -> Response:
    """A cited answer or a refusal. With `stream`, it comes as server-sent events.

    On a refusal, `text` says why and what to try, and `nearest` holds up to three passages worth reading, best first.
    Show them as passages, never as the answer.
    """
    options = asked.options() | {"steps": asked.steps}
    if asked.conversation is not None:
        kept = visit.conversations(k=asked.k, mode=asked.mode)
        work = answering(kept, asked.question, id=asked.conversation, turn=asked.turn, **options)
    elif asked.turn is None:
        work = answering(visit.view(k=asked.k, mode=asked.mode), asked.question, **options)
    else:
        raise UsageError("`turn` is a place in a conversation. Name one in `conversation`.", code="bad_argument")
    if not asked.stream:
        return reply(await visit.lanes.asking.finish(work))
    items = visit.lanes.asking.follow(work)
    return await streamed(items, lambda item: event(_EVENTS[type(item)], item), admin=visit.caller.admin)


@router.post("/feedback", status_code=204)
async def feedback(given: FeedbackRequest, visit: Visiting) -> Response:
    """Attach a verdict to a question that the caller asked. A conversation keeps it even if the trace has aged out."""
    await visit.lanes.reading.run(partial(visit.conversations().vote, given.trace, given.verdict, given.comment))
    return Response(status_code=204)


@router.get("/me", response_model=Me)
async def me(visit: Visiting) -> Response:
    """Who the server takes the caller for, and what a client needs to know to make its requests."""
    caller, settings = visit.caller, await visit.lanes.reading.run(visit.backstage.settings)
    chunking = Chunking(method=settings.chunking_method, size=settings.chunking_size, overlap=settings.chunking_overlap)
    names = sorted(view_names(caller.names))
    return reply(
        Me(
            identity=caller.identity,
            name=caller.name,
            label=caller.label or caller.name,
            csrf=caller.csrf,
            names=names,
            admin=caller.admin,
            chunking=chunking,
            limits=Limits(),
        )
    )
