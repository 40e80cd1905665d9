"""How a reply can end badly, in the same words for every provider."""

from openbook._errors import OpenbookError
from openbook._models.services import Service

# Sent only where the provider needs a limit. A cited answer takes a few hundred; the rest is room to reason.
REPLY_TOKENS = 4096

_CUT = ("length", "max_tokens", "model_context_window_exceeded")
_WITHHELD = ("content_filter", "refusal")


def raise_unless_whole(reason: str | None, service: Service) -> None:
    """Raise for a reply that stopped for this reason, unless the model had finished."""
    if reason is None:
        raise service.error("unavailable", "ended its reply before saying that it was done. Ask again.")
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
