"""Anthropic's Messages API."""

import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from openbook._errors import require
from openbook._models.llms.endings import REPLY_TOKENS, raise_unless_whole
from openbook._models.services import Service, key_for, price
from openbook._types import Message, Usage


@dataclass
class AnthropicChat:
    model: str
    base_url: str | None
    timeout: float

    @cached_property
    def _connection(self) -> tuple[Any, Service]:
        own = self.base_url or os.environ.get("ANTHROPIC_BASE_URL")
        address = (own or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")  # The SDK adds /v1.
        service = Service(role="llm", address=address, key_variable="ANTHROPIC_API_KEY")
        sdk, key = require("anthropic", extra="llm"), key_for(service, required=not own)
        client = service.call(lambda: sdk.Anthropic(api_key=key, base_url=address, timeout=self.timeout, max_retries=0))
        return client, service

    def stream(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        return self._connection[1].stream(lambda: self._reply(messages))

    def _reply(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        client, service = self._connection
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        reason, sent, written, begun = None, 0, 0, False
        with client.messages.create(
            model=self.model,
            max_tokens=REPLY_TOKENS,
            messages=[dict(message) for message in messages if message["role"] != "system"],
            stream=True,
            **({"system": system} if system else {}),
        ) as events:
            for event in events:
                if event.type == "message_start":
                    sent = event.message.usage.input_tokens
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    begun = True
                    yield event.delta.text
                elif event.type == "message_delta":  # Its counts are running totals, so they replace and never add.
                    reason = event.delta.stop_reason or reason
                    sent, written = event.usage.input_tokens or sent, event.usage.output_tokens
        yield Usage(input_tokens=sent, output_tokens=written, cost=price("anthropic", self.model, sent, written))
        raise_unless_whole(reason, service, begun=begun)
