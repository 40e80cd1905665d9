"""Ollama's own chat API.

Its OpenAI protocol can't raise the context window, and cuts a longer prompt in silence.
Here the window is sized to the prompt, and a prompt that the model can't hold is an error.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from openbook._errors import require
from openbook._models.llms.endings import REPLY_TOKENS, raise_unless_whole
from openbook._models.services import Service, ollama_client
from openbook._types import Message, Usage

SMALLEST_WINDOW = 8192  # Holds the default prompt and a whole reply.
BYTES_PER_TOKEN = 2.5  # English takes about 4. Tables of figures and other scripts take fewer.


@dataclass
class OllamaChat:
    model: str
    base_url: str | None
    timeout: float

    @cached_property
    def _connection(self) -> tuple[Any, Service]:
        return ollama_client("llm", self.base_url, self.timeout)

    def stream(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        return self._connection[1].stream(lambda: self._reply(messages))

    def _reply(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        client, service = self._connection
        request = {
            "model": self.model,
            "messages": [dict(message) for message in messages],
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": {"temperature": 0, "num_ctx": _window(messages), "num_predict": REPLY_TOKENS},
        }
        reason, begun, shape = None, False, require("ollama", extra="llm").ChatResponse
        # The SDK's `chat` has no way to pass `truncate`, so this calls the method beneath it.
        with closing(client._request(shape, "POST", "/api/chat", json=request, stream=True)) as parts:
            for part in parts:
                if part.message.content:
                    begun = True
                    yield part.message.content
                if part.done:
                    reason = part.done_reason or "stop"
                    yield Usage(input_tokens=part.prompt_eval_count or 0, output_tokens=part.eval_count or 0)
        raise_unless_whole(reason, service, begun=begun)


def _window(messages: Sequence[Message]) -> int:
    """A power of two, because Ollama loads the model again whenever the window changes."""
    size = sum(len(message["content"].encode(errors="replace")) for message in messages)
    needed = int(size / BYTES_PER_TOKEN) + REPLY_TOKENS // 2
    return max(SMALLEST_WINDOW, 1 << needed.bit_length())
