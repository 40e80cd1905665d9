"""Chat completions, from OpenAI or any server that speaks its protocol."""

import re
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from openbook._errors import require
from openbook._models.llms.endings import REPLY_TOKENS, raise_unless_whole
from openbook._models.providers import Connection, connect_openai, price
from openbook._types import Message, Usage

_REASONING_MODEL = re.compile(r"(.*/)?(o\d|gpt-([5-9]|\d\d+)(?!-turbo))")
REASONING_TOKENS = 25_000  # The room that OpenAI advises for reasoning and reply together.


@dataclass
class OpenAIChat:
    model: str
    base_url: str | None
    timeout: float
    _rejected: set[str] = field(default_factory=set, init=False)

    @cached_property
    def _connection(self) -> Connection:
        return connect_openai("llm", self.base_url, self.timeout)

    def stream(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        return self._connection.service.stream(lambda: self._reply(messages))

    def _reply(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        reason, ended, counted, begun = None, None, None, False
        with self._request(messages) as chunks:
            for chunk in _chunks(chunks):
                counted = chunk.usage or counted
                if chunk.usage and not chunk.choices and begun:  # It comes last, and some servers give no other sign.
                    ended = "stop"
                for choice in chunk.choices or ():  # The chunk that carries the usage has none.
                    # Reasoning comes in other fields of the delta, which are left unread.
                    if text := choice.delta and _text(choice.delta.content):
                        begun = True
                        yield text
                    refused = choice.delta and choice.delta.refusal
                    reason = reason or ("refusal" if refused else choice.finish_reason)
        if counted:
            sent, written = counted.prompt_tokens or 0, counted.completion_tokens or 0
            yield Usage(input_tokens=sent, output_tokens=written, cost=price("openai", self.model, sent, written))
        raise_unless_whole(reason or ended, self._connection.service, begun=begun)

    def _request(self, messages: Sequence[Message]) -> Any:
        """Start the reply. A name can't tell us every model's options, so one that is rejected is left out."""
        while True:
            options = {name: value for name, value in self._options().items() if name not in self._rejected}
            try:
                return self._connection.client.chat.completions.create(
                    model=self.model, messages=[dict(message) for message in messages], stream=True, **options
                )
            except Exception as error:
                rejected = {name for name in options if name in str(error)}
                if getattr(error, "status_code", None) not in (400, 422) or not rejected:
                    raise
                self._rejected |= rejected

    def _options(self) -> dict[str, Any]:
        usage = {"stream_options": {"include_usage": True}}
        if _REASONING_MODEL.match(self.model):
            return {**usage, "max_completion_tokens": REASONING_TOKENS}
        # Compatible servers know only the older name for the limit, and without one a small model may never stop.
        return {**usage, "temperature": 0, "max_tokens": REPLY_TOKENS}


def _chunks(stream: Any) -> Iterable[Any]:
    """Some servers answer a request for a stream with one JSON body: the whole reply, or an error."""
    response = stream.response
    if not response.headers.get("content-type", "").startswith("application/json"):
        return cast("Iterable[Any]", stream)
    if not response.read().lstrip().startswith(b"{"):  # Events under the wrong name.
        return cast("Iterable[Any]", stream)
    sdk, body = require("openai", extra="llm"), response.json()
    if body.get("error"):
        raise sdk.APIError("The reply is an error.", response.request, body=body["error"])
    choices = [
        {"delta": choice.get("message"), "finish_reason": choice.get("finish_reason") or "stop"}
        for choice in body.get("choices") or ()
    ]
    return [sdk.types.chat.ChatCompletionChunk.construct(choices=choices, usage=body.get("usage"))]


def _text(content: str | list[dict[str, Any]] | None) -> str | None:
    """Mistral's reasoning models send a list of parts, with the reasoning among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content
