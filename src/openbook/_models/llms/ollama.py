"""Ollama's own chat API.

Its OpenAI protocol can't raise the context window, and cuts a longer prompt in silence.
Here the window is sized to the prompt, and a prompt that the model can't hold is an error.
"""

import json
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from openbook._models.llms.endings import REPLY_TOKENS, raise_unless_whole
from openbook._models.providers import Connection, connect_ollama
from openbook._types import Message, Usage

if TYPE_CHECKING:
    import httpx

SMALLEST_WINDOW = 8192  # Holds the default prompt and a whole reply.
BYTES_PER_TOKEN = 2.5  # English takes about 4. Tables of figures and other scripts take fewer.


@dataclass
class OllamaChat:
    model: str
    base_url: str | None
    timeout: float

    @cached_property
    def _connection(self) -> Connection:
        return connect_ollama("llm", self.base_url, self.timeout, event_hooks={"request": [_forbid_cutting]})

    def stream(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        return self._connection.service.stream(lambda: self._reply(messages))

    def _reply(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        client, service = self._connection
        options = {"temperature": 0, "num_ctx": _window(messages), "num_predict": REPLY_TOKENS}
        reason, begun = None, False
        with closing(client.chat(self.model, messages, stream=True, options=options)) as parts:
            for part in parts:
                if part.message.content:
                    begun = True
                    yield part.message.content
                if part.done:
                    reason = part.done_reason or "stop"
                    yield Usage(input_tokens=part.prompt_eval_count or 0, output_tokens=part.eval_count or 0)
        raise_unless_whole(reason, service, begun=begun)


def _forbid_cutting(request: "httpx.Request") -> None:
    """Add two fields of Ollama's API that its SDK's `chat` has no arguments for."""
    import httpx

    if request.method == "POST":  # A redirect may have made it a GET.
        body = json.dumps(json.loads(request.read()) | {"truncate": False, "shift": False}).encode()
        request.stream, request.headers["Content-Length"] = httpx.ByteStream(body), str(len(body))


def _window(messages: Sequence[Message]) -> int:
    """A power of two, because Ollama loads the model again whenever the window changes."""
    size = sum(len(message["content"].encode(errors="replace")) for message in messages)
    needed = int(size / BYTES_PER_TOKEN) + REPLY_TOKENS // 2
    return max(SMALLEST_WINDOW, 1 << needed.bit_length())
