"""Each provider's address, key and client, and what its models cost."""

import os
from typing import Any, NamedTuple

from openbook._errors import require
from openbook._models.services import Service

_NO_KEY = "unused"  # A server of the user's own may need none, but two of the SDKs insist on something.


class Connection(NamedTuple):
    """An SDK's client, and the service that its requests go through."""

    client: Any
    service: Service


def connect_openai(role: str, base_url: str | None, timeout: float) -> Connection:
    own = base_url or os.environ.get("OPENAI_BASE_URL")
    address = own or "https://api.openai.com/v1"
    service = Service(role=role, address=address, key_variable="OPENAI_API_KEY")
    sdk, key = require("openai", extra="llm"), _key(service, required=not own) or _NO_KEY
    client = service.call(lambda: sdk.OpenAI(api_key=key, base_url=address, timeout=timeout, max_retries=0))
    return Connection(client, service)


def connect_anthropic(base_url: str | None, timeout: float) -> Connection:
    own = base_url or os.environ.get("ANTHROPIC_BASE_URL")
    address = (own or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")  # The SDK adds /v1.
    service = Service(role="llm", address=address, key_variable="ANTHROPIC_API_KEY")
    sdk, key = require("anthropic", extra="llm"), _key(service, required=not own) or _NO_KEY
    client = service.call(lambda: sdk.Anthropic(api_key=key, base_url=address, timeout=timeout, max_retries=0))
    return Connection(client, service)


def connect_ollama(role: str, base_url: str | None, timeout: float, **for_httpx: Any) -> Connection:
    host = base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
    host = host.rstrip("/").removesuffix("/v1")  # People paste the address of its OpenAI protocol.
    service = Service(role=role, address=host if "://" in host else f"http://{host}", key_variable="OLLAMA_API_KEY")
    sdk, headers = require("ollama", extra="llm"), _authorization(service)
    client = service.call(lambda: sdk.Client(host=host, timeout=timeout, headers=headers, **for_httpx))
    return Connection(client, service)


def connect_reranker(base_url: str, timeout: float) -> Connection:
    """/rerank has no SDK of its own, so the client is httpx."""
    import httpx

    address = base_url.rstrip("/").removesuffix("/rerank") + "/rerank"
    service = Service(role="reranker", address=address, key_variable="RERANK_API_KEY")
    headers = _authorization(service)
    return Connection(service.call(lambda: httpx.Client(headers=headers, timeout=timeout)), service)


def price(provider: str, model: str, input_tokens: int, output_tokens: int = 0) -> float | None:
    """US dollars at list price, from the table that ships with genai-prices; None for a model that it lacks."""
    prices = require("genai_prices", extra="llm")
    usage = prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        return float(prices.calc_price(usage, model, provider_id=provider).total_price)
    except LookupError:
        return None


def _key(service: Service, *, required: bool) -> str:
    key = os.environ.get(service.key_variable, "").strip()
    if not key and required:
        raise service.error("unauthorized", f"needs a key. Set {service.key_variable}.")
    if not (key.isascii() and key.isprintable()):
        raise service.error("unauthorized", f"can't be sent {service.key_variable}: it holds a stray character.")
    return key


def _authorization(service: Service) -> dict[str, str]:
    key = _key(service, required=False)
    return {"Authorization": f"Bearer {key}"} if key else {}
