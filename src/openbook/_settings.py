"""A book's settings: their names, defaults and valid values. Secrets are never among them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from openbook._errors import UsageError

# Fused with BM25, these embedders tie with all-MiniLM-L6-v2 on SQuAD and with its multilingual kin on German XQuAD.
# Alone they lead by 0.02, and they read longer chunks whole, where those stop at 254 and 126 tokens.
ENGLISH_EMBEDDER = "ibm-granite/granite-embedding-30m-english"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"

_CHOICES = {
    "chunking.method": ("structural", "recursive", "fixed", "semantic"),
    "search.fusion": ("scores", "rrf"),
    "answer.unsupported": ("mark", "drop", "refuse"),
    "vectors.index": ("builtin", "pgvector", "qdrant", "chroma", "faiss", "weaviate", "pinecone"),
    "vectors.metric": ("cosine", "dot", "euclidean"),
}
_RANGES = {
    "chunking.size": (16, 8192),
    "chunking.overlap": (0, 8191),
    "search.candidates": (1, 1000),
    "answer.context_tokens": (64, 2_000_000),
    "answer.steps": (0, 100),
    "answer.tokens": (1, 100_000_000),
    "answer.seconds": (1, 86_400),
    "answer.figures": (0, 20),
    "llm.timeout": (1, 3600),
    "llm.max_tokens": (16, 2_000_000),
    "traces.keep": (0, 10_000_000),
    "audit.keep": (0, 36_500),
    "auth.hours": (1, 2160),
}
_URLS = ("embedder.base_url", "reranker.base_url", "llm.base_url", "vectors.url", "auth.issuer", "auth.url")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field's first underscore is the dot of its key: `chunking_size` is `chunking.size`."""

    embedder: str = ENGLISH_EMBEDDER
    embedder_base_url: str | None = None
    reranker: str = ENGLISH_RERANKER
    reranker_base_url: str | None = None
    llm: str | None = None
    llm_base_url: str | None = None
    llm_timeout: int = 120
    llm_max_tokens: int | None = None  # For reasoning and reply together. Unset, it suits the model.
    language: str | None = None  # ISO 639-1. Chosen from the first documents, unless it was set before.
    chunking_method: str = "structural"
    chunking_size: int = 192  # More of the evidence fits a context than at 128 or 256, for the same indexing time.
    chunking_overlap: int = 32
    search_fusion: str = "scores"
    search_candidates: int = 20  # At most. The built-in reranker reads fewer when the first stage is sure.
    answer_context_tokens: int = 2000
    answer_instructions: str | None = None
    answer_unsupported: str = "mark"
    answer_steps: int = 8  # Tool calls for one question: twice what a chain of four documents takes. 0 offers no tools.
    answer_tokens: int = 100_000  # Sent and written. Eight steps take about this, as each call repeats the last.
    answer_seconds: int = 300
    answer_figures: int = 4  # Pictures for one question. Each costs about as much as the whole context.
    vectors_index: str = "builtin"
    vectors_url: str | None = None
    vectors_metric: str = "cosine"
    traces_keep: int = 10_000
    audit_keep: int = 365  # Days for which an audit event is kept. 0 turns the log off.
    auth_issuer: str | None = None
    auth_audience: str | None = None
    auth_url: str | None = None  # Where users open the page. It turns on sign-in in the browser.
    auth_client_id: str | None = None  # Only where it is not the audience.
    auth_scopes: str | None = None
    auth_admins: str | None = None  # A group.
    auth_hours: int = 12  # A working day, so that nobody is stopped in the middle of one.

    def as_mapping(self) -> dict[str, Any]:
        return {key: getattr(self, name) for key, name in _FIELDS.items()}

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with these keys set, or an error. None or an empty text restores the default."""
        settings = replace(self, **{_FIELDS[known_key(key)]: _parse(key, value) for key, value in values.items()})
        if settings.chunking_overlap >= settings.chunking_size:
            raise _bad(
                f"chunking.overlap ({settings.chunking_overlap}) must be less than "
                f"chunking.size ({settings.chunking_size}). Lower the overlap first."
            )
        return settings


_FIELDS = {field.name.replace("_", ".", 1): field.name for field in fields(Settings)}


def first_choices(language: str) -> dict[str, Any]:
    """What a new book records with its first documents, so that a later release's defaults can't re-index it."""
    kept = ("embedder", "reranker", "chunking.method", "chunking.size", "chunking.overlap", "vectors.metric")
    defaults = Settings().as_mapping()
    choices = {key: defaults[key] for key in kept} | {"language": language}
    return choices if language == "en" else choices | {"embedder": MULTILINGUAL_EMBEDDER, "reranker": "none"}


def known_key(key: str) -> str:
    if key not in _FIELDS:
        close = get_close_matches(key, _FIELDS, n=1)
        advice = f"Did you mean {close[0]}?" if close else "`openbook config` lists them all."
        raise _bad(f"There is no setting named {key!r}. {advice}")
    return key


def _parse(key: str, value: Any) -> Any:
    if value is None or value == "":
        return getattr(Settings(), _FIELDS[key])
    text = str(value).strip()
    if key in _RANGES:
        low, high = _RANGES[key]
        if not (text.isdecimal() and len(text) < 12 and low <= int(text) <= high):
            raise _bad(f"{key} must be a whole number from {low:,} to {high:,}, not {value!r}.")
        return int(text)
    if key in _CHOICES and text not in _CHOICES[key]:
        raise _bad(f"{key} must be one of {', '.join(_CHOICES[key])}; not {value!r}.")
    if key in _URLS:
        _check_url(key, text)
    return None if key == "llm" and text == "none" else text


def _check_url(key: str, text: str) -> None:
    try:
        url = urlsplit(text)
    except ValueError:
        url = urlsplit("")
    if not (url.scheme and url.netloc):
        raise _bad(f"{key} must be an address such as http://localhost:8000.")
    if url.password or url.query or (url.username and url.scheme.startswith("http")):
        raise _bad(f"{key} is stored in the book, so it can't hold a password or a query. Put secrets in variables.")


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_setting")
