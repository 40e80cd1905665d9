"""OpenAI's chat protocol, so that chat clients and SDKs work as they are. The book is the one model."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.prompting import total
from openbook._server import open_webui
from openbook._server.chat_json import ANY_OBJECT, Shape
from openbook._server.chat_text import ChatText, without_sources
from openbook._server.lanes import Emit
from openbook._server.replies import event, reply, streamed
from openbook._server.routes.shapes import Filter, Moment, or_events
from openbook._server.site import Visit, Visiting
from openbook._server.views import answering
from openbook._types import Answer, Message, SearchResult, Sentence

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


class JsonSchema(BaseModel):
    shape: dict[str, Any] | None = Field(None, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class ChatRequest(BaseModel):
    """Clients send many more fields, such as `tools` and `temperature`. They are ignored."""

    messages: list[ChatMessage] = Field(min_length=1, fail_fast=True)
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None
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
    """Answer the last user message, with the sources, or a refusal's nearest passages, at the end of the text.

    With a `response_format` the text is JSON, and a refusal comes in `refusal`. `trace` is the id for feedback.
    """
    wanted = asked.response_format if asked.response_format and asked.response_format.type != "text" else None
    work = _work(asked, visit, wanted)
    with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
    completion = _Completion(with_usage=with_usage, as_json=wanted is not None)
    if not asked.stream:
        return reply(completion.whole(await visit.lanes.asking.finish(work)))
    return await streamed(
        visit.lanes.asking.follow(work), completion.chunks, admin=visit.caller.admin, error_event=None
    )


def _work(asked: ChatRequest, visit: Visit, wanted: ResponseFormat | None) -> Callable[[Emit], Answer | str]:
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
    view = visit.view()
    work = answering(view, question, where=asked.where, at=asked.at, history=history)
    if wanted is None:
        return work

    def shaped(emit: Emit) -> Answer:
        schema = wanted.json_schema and wanted.json_schema.shape
        shape = Shape(schema or ANY_OBJECT, visit.backstage.wiring.llm(visit.backstage.settings()))
        if (answer := work(emit)).refusal:
            return answer
        text, usages = shape.filled(question, answer)
        return replace(answer, text=text, usage=total([answer.usage, *usages]))

    return shaped


class _Completion:
    """One reply in OpenAI's shapes. It ends in an answer, or in the text for one of Open WebUI's chores."""

    def __init__(self, *, with_usage: bool, as_json: bool) -> None:
        self._head: dict[str, Any] = {
            "id": f"chatcmpl-{os.urandom(12).hex()}",
            "created": int(time.time()),
            "model": MODEL,
        }
        self._with_usage, self._as_json = with_usage, as_json
        self._text = ChatText()
        self._begun = False

    def whole(self, end: Answer | str) -> dict[str, Any]:
        self._note_trace(end)
        message = {"role": "assistant", "content": None} | self._rest(end)
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(end), "logprobs": None}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(end)}

    def chunks(self, item: Any) -> str:
        self._note_trace(item)
        opening = "" if self._begun else self._chunk({"role": "assistant", "content": ""})
        self._begun = True
        if isinstance(item, Sentence) and not self._as_json:
            return opening + self._chunk({"content": self._text.sentence(item)})
        if not isinstance(item, Answer | str):
            return opening
        rest = self._chunk(self._rest(item))
        usage = self._event(choices=[], usage=_usage(item)) if self._with_usage else ""
        return f"{opening}{rest}{self._chunk({}, _finish_reason(item))}{usage}data: [DONE]\n\n"

    def _note_trace(self, item: object) -> None:
        if isinstance(item, SearchResult | Answer):
            self._head["trace"] = item.trace

    def _rest(self, end: Answer | str) -> dict[str, str]:
        if isinstance(end, str):
            return {"content": end}
        if self._as_json:
            return {"refusal" if end.refusal else "content": end.text}
        return {"content": self._text.rest(end)}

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
