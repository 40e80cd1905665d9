"""Anthropic's Messages API."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

from openbook._models.llms.endings import REPLY_TOKENS, raise_unless_whole
from openbook._models.providers import Connection, connect_anthropic, price
from openbook._types import Message, Usage


@dataclass
class AnthropicChat:
    model: str
    base_url: str | None
    timeout: float

    @cached_property
    def _connection(self) -> Connection:
        return connect_anthropic(self.base_url, self.timeout)

    def stream(self, messages: Sequence[Message]) -> Generator[str | Usage, None, None]:
        return self._connection.service.stream(lambda: self._reply(messages))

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
