"""Vector indexes: copies of the catalog's vectors that find near ones.

Each follows the `VectorIndex` protocol and keeps its own position, beside its vectors, so that
whatever loses the vectors loses the position too and the index is filled again.
"""

import hashlib
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from openbook._errors import UsageError
from openbook._protocols import VectorIndex

_EXAMPLE_URLS = {
    "pgvector": "postgresql://user@host/database",
    "qdrant": "http://localhost:6333",
    "chroma": "http://localhost:8000",
    "weaviate": "http://localhost:8080",
    "pinecone": "https://api.pinecone.io",
}
_NAME_CHARACTERS = 32  # With its prefix it must fit Pinecone's 45, the shortest of the services' limits.


class OpenVectorIndex(VectorIndex, Protocol):
    def close(self) -> None:
        """Let go of files and connections. Writes that were not committed may be lost."""


def open_vector_index(kind: str, *, folder: Path, url: str | None, name: str, metric: str) -> OpenVectorIndex:
    """Make no request and write nothing, but fail at once for a missing extra or address.

    `name` (lower-case letters and digits) names the collection in a service; `folder` is for this index alone.
    """
    if kind == "builtin":
        from openbook._indexes.vectors.builtin import BuiltinIndex

        return BuiltinIndex(folder, metric)

    from openbook._indexes.vectors.stores import Store, StoreIndex, chroma, faiss, pgvector, pinecone, qdrant, weaviate

    if len(name) > _NAME_CHARACTERS:
        name = hashlib.sha256(name.encode()).hexdigest()[:_NAME_CHARACTERS]
    store: Store
    match kind:
        case "faiss":
            store = faiss.Faiss(folder, metric)
        case "qdrant":
            store = qdrant.Qdrant(_address(kind, url) if url else folder, name, metric)
        case "pgvector":
            store = pgvector.Pgvector(_address(kind, url), name, metric)
        case "chroma":
            store = chroma.Chroma(_address(kind, url), name, metric)
        case "weaviate":
            store = weaviate.Weaviate(_address(kind, url), name, metric)
        case "pinecone":
            store = pinecone.Pinecone(_address(kind, url), name, metric)
        case _:
            raise UsageError(f"There is no vector index named {kind!r}. Set vectors.index.", code="bad_setting")
    return StoreIndex(store, metric)


def _address(kind: str, url: str | None) -> str:
    schemes = ("postgresql", "postgres") if kind == "pgvector" else ("http", "https")
    if not url or urlsplit(url).scheme not in schemes:
        raise UsageError(
            f"The vector index {kind} needs an address of its own kind in vectors.url. "
            f"Set that first: `openbook config vectors.url {_EXAMPLE_URLS[kind]}`, for example.",
            code="bad_setting",
        )
    return url if kind == "pgvector" else url.rstrip("/")
