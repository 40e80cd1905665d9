"""OpenAI's chat protocol, so that chat clients and SDKs work as they are. The book is the one model."""

import os
import time
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from openbook._errors import OpenbookError, UsageError
from openbook._server import open_webui
from openbook._server.chat_text import ChatText, without_sources
from openbook._server.lanes import Emit
from openbook._server.replies import event, reply, streamed
from openbook._server.routes.shapes import Filter, Moment, or_events
from openbook._server.site import Visit, Visiting
from openbook._server.views import answering
from openbook._types import Answer, Message, Sentence

router = APIRouter(prefix="/v1", tags=["Any key"])

MODEL = "openbook"
_MODEL_CARD = {"id": MODEL, "object": "model", "created": 0, "owned_by": "openbook"}


class Part(BaseModel):
    type: str
    text: str | None = None


class ChatMessage(BaseModel):
    role: str
    content: str | Annotated[list[Part], Field(fail_fast=True)] | None = None

    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Clients send many more fields, such as `tools` and `temperature`. They are ignored."""

    messages: list[ChatMessage] = Field(min_length=1, fail_fast=True)
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    where: Filter = None
    at: Moment = None


@router.get("/models")
async def list_models() -> dict[str, Any]:
    """The one model that a chat client can choose."""
    return {"object": "list", "data": [_MODEL_CARD]}


@router.get("/models/{id:path}")  # Other servers' ids hold slashes, and get the same answer as any wrong one.
async def show_model(id: str) -> dict[str, Any]:
    """That model, by its id."""
    if id != MODEL:
        raise OpenbookError(f"There is no model {id!r:.80}. The only one is {MODEL!r}.", code="not_found")
    return _MODEL_CARD


@router.post("/chat/completions", response_model=dict[str, Any], responses=or_events("OpenAI's chunks, then [DONE]."))
async def chat(asked: ChatRequest, visit: Visiting) -> Response:
    """Answer the last user message, with the sources, or a refusal's nearest passages, at the end of the text."""
    work = _work(asked, visit)
    completion = _Completion(with_usage=bool(asked.stream_options and asked.stream_options.include_usage))
    if not asked.stream:
        return reply(completion.whole(await visit.lanes.asking.finish(work)))
    return await streamed(
        visit.lanes.asking.follow(work), completion.chunks, admin=visit.caller.admin, error_event=None
    )


def _work(asked: ChatRequest, visit: Visit) -> Callable[[Emit], Answer | str]:
    turns = [message for message in asked.messages if message.role in ("user", "assistant")]
    while turns and turns[-1].role != "user":
        turns.pop()
    if not turns or not turns[-1].text().strip():
        raise UsageError("The last user message has no text. Ask a question in words.", code="bad_question")
    question = open_webui.question_in(turns[-1].text())
    if (chore := open_webui.reply_to_chore(question)) is not None:
        return lambda _: chore
    history: list[Message] = [
        {"role": turn.role, "content": without_sources(turn.text()) if turn.role == "assistant" else turn.text()}
        for turn in turns[:-1]
        if turn.text()
    ]
    return answering(visit.view(), question, where=asked.where, at=asked.at, history=history)


class _Completion:
    """One reply in OpenAI's shapes. It ends in an answer, or in the text for one of Open WebUI's chores."""

    def __init__(self, *, with_usage: bool) -> None:
        self._head = {"id": f"chatcmpl-{os.urandom(12).hex()}", "created": int(time.time()), "model": MODEL}
        self._with_usage = with_usage
        self._text = ChatText()
        self._begun = False

    def whole(self, end: Answer | str) -> dict[str, Any]:
        message = {"role": "assistant", "content": end if isinstance(end, str) else self._text.rest(end)}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(end), "logprobs": None}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(end)}

    def chunks(self, item: Any) -> str:
        opening = "" if self._begun else self._chunk({"role": "assistant", "content": ""})
        self._begun = True
        if isinstance(item, Sentence):
            return opening + self._chunk({"content": self._text.sentence(item)})
        if not isinstance(item, Answer | str):
            return opening
        rest = self._chunk({"content": item if isinstance(item, str) else self._text.rest(item)})
        usage = self._event(choices=[], usage=_usage(item)) if self._with_usage else ""
        return f"{opening}{rest}{self._chunk({}, _finish_reason(item))}{usage}data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> str:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _event(self, **fields: Any) -> str:
        return event(None, self._head | {"object": "chat.completion.chunk"} | fields)


def _finish_reason(end: Answer | str) -> str:
    cut = isinstance(end, Answer) and any(warning.code == "answer_cut" for warning in end.warnings)
    return "length" if cut else "stop"


def _usage(end: Answer | str) -> dict[str, int]:
    read, written = (0, 0) if isinstance(end, str) else (end.usage.input_tokens, end.usage.output_tokens)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
