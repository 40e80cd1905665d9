"""How a reply can end badly, in the same words for every provider."""

from openbook._errors import OpenbookError
from openbook._models.services import Service

# Sent only where the provider needs a limit. A cited answer takes a few hundred; the rest is room to reason.
REPLY_TOKENS = 4096

_CUT = ("length", "max_tokens", "model_context_window_exceeded")
_BROKEN = ("error", "abort", "insufficient_system_resource")  # From OpenRouter, vLLM and DeepSeek.
_WITHHELD = ("content_filter", "refusal")


def raise_unless_whole(reason: str | None, service: Service, *, begun: bool) -> None:
    """Raise for a reply that stopped for this reason, unless the model had finished."""
    if reason is None and not begun:
        raise service.error("unavailable", "sent no reply. Check that llm.base_url is the address of its API.")
    if reason is None or reason in _BROKEN:
        raise OpenbookError(
            "The LLM's reply ended before it said that it was done, so the answer may be cut short. Ask again.",
            code="answer_cut",
        )
    if reason in _CUT:
        raise OpenbookError(
            "The LLM ran out of tokens, so its answer is cut short. "
            "Ask a narrower question, or lower answer.context_tokens to leave it more room.",
            code="answer_cut",
        )
    if reason in _WITHHELD:
        raise OpenbookError(
            "The LLM's provider withheld the answer, or the rest of it. Reword the question.", code="answer_withheld"
        )
