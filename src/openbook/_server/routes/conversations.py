"""The caller's own conversations. `/v1/ask` adds to one. No route takes a user, so no admin opens another's."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from openbook import _limits
from openbook._conversations import Conversation, ConversationListing
from openbook._server.replies import reply
from openbook._server.routes.shapes import LARGEST, Body, Parameters
from openbook._server.site import Visiting

router = APIRouter(prefix="/v1", tags=["Any key"])


class ConversationsParameters(Parameters):
    search: Annotated[str, Field(max_length=_limits.TITLE_CHARACTERS)] = ""
    limit: Annotated[int, Field(ge=0, le=_limits.LISTED)] = 50
    offset: Annotated[int, Field(ge=0, le=LARGEST)] = 0


class ConversationParameters(Parameters):
    id: str


class DeleteConversationRequest(Body):
    id: str


class RenameConversationRequest(DeleteConversationRequest):
    title: Annotated[str, Field(min_length=1, max_length=_limits.TITLE_CHARACTERS)]


@router.get("/conversations", response_model=ConversationListing)
async def list_conversations(asked: Annotated[ConversationsParameters, Query()], visit: Visiting) -> Response:
    """The latest first. `search` finds words in titles, questions and answers."""
    return reply(await visit.lanes.reading.run(lambda: visit.conversations().list(**asked.model_dump())))


@router.get("/conversation", response_model=Conversation)
async def show_conversation(asked: Annotated[ConversationParameters, Query()], visit: Visiting) -> Response:
    """Its turns. One that rests on a text that the caller may no longer read is `hidden`."""
    return await visit.lanes.reading.run(lambda: reply(visit.conversations().show(asked.id)))


@router.post("/conversation/rename", status_code=204)
async def rename_conversation(asked: RenameConversationRequest, visit: Visiting) -> Response:
    """Give it a title in place of its first question."""
    await visit.lanes.reading.run(lambda: visit.conversations().rename(asked.id, asked.title))
    return Response(status_code=204)


@router.post("/conversation/delete", status_code=204)
async def delete_conversation(asked: DeleteConversationRequest, visit: Visiting) -> Response:
    """Its questions' traces stay."""
    await visit.lanes.reading.run(lambda: visit.conversations().delete(asked.id))
    return Response(status_code=204)
