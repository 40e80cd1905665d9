"""A Chroma server. The position is in the collection's metadata."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from openbook._errors import require
from openbook._indexes.vectors.stores import TIMEOUT_SECONDS, Profile
from openbook._protocols import Ids, Vectors

_SPACES = {"cosine": "cosine", "dot": "ip", "euclidean": "l2"}
_CLOUD_ROWS = 300  # Chroma Cloud's cap on one write, and on one query's results.


class Chroma:
    def __init__(self, url: str, name: str, metric: str) -> None:
        self._chromadb = require("chromadb", extra="chroma")
        self._url, self._name, self._space = url, f"openbook_{name}", _SPACES[metric]
        self._home = {
            "tenant": os.environ.get("CHROMA_TENANT") or self._chromadb.DEFAULT_TENANT,
            "database": os.environ.get("CHROMA_DATABASE") or self._chromadb.DEFAULT_DATABASE,
        }
        self._opened: Any = None
        self._lock = threading.Lock()
        is_cloud = (urlsplit(url).hostname or "").endswith(".trychroma.com")
        limits = {"write_rows": _CLOUD_ROWS, "results": _CLOUD_ROWS} if is_cloud else {}
        self.profile = Profile(title=f"Chroma at {url}", secret=os.environ.get("CHROMA_API_KEY"), **limits)

    def position(self) -> int:
        collection = self._collection()
        return int((collection.metadata or {}).get("position", 0)) if collection else 0

    def create(self, dimensions: int) -> None:
        if not self._collection():
            configuration = {"hnsw": {"space": self._space}}
            self._api().create_collection(self._name, configuration=configuration, **self._home)

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        collection, size = self._collection(), self._api().get_max_batch_size()
        if not collection:
            raise RuntimeError("its collection was deleted during a write")
        for start in range(0, len(ids), size):
            part = ids[start : start + size].tolist()
            # A query can name ids, but fails on one that is unknown. A filter on metadata does not.
            metadata = [{"chunk": chunk} for chunk in part]
            collection.upsert(list(map(str, part)), embeddings=vectors[start : start + size], metadatas=metadata)

    def delete(self, ids: Ids) -> None:
        if collection := self._collection():
            size = self._api().get_max_batch_size()
            for start in range(0, len(ids), size):
                collection.delete(list(map(str, ids[start : start + size].tolist())))

    def commit(self, position: int) -> bool:
        if collection := self._collection():
            collection.modify(metadata={"position": position})
        return collection is not None

    def clear(self) -> None:
        with suppress(self._chromadb.errors.NotFoundError):
            self._api().delete_collection(self._name, **self._home)

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        if not (collection := self._collection()):
            return []
        scope = None if among is None else {"chunk": {"$in": among.tolist()}}
        found = collection.query(query_embeddings=[vector], n_results=k, where=scope, include=["distances"])
        return [(int(chunk), -distance) for chunk, distance in zip(found["ids"][0], found["distances"][0], strict=True)]

    def close(self) -> None:
        with self._lock:
            if self._opened is not None:
                self._opened._session.close()
            self._opened = None

    def _collection(self) -> Any:
        """Looked up each time: another server may have moved its position, or replaced it."""
        api = self._api()
        try:
            model = api.get_collection(self._name, **self._home)
        except self._chromadb.errors.NotFoundError:
            return None
        return self._chromadb.Collection(client=api, model=model, embedding_function=None)

    def _api(self) -> Any:
        # HttpClient wraps this same object, but makes its first requests with no timeout and offers no way to set one.
        with self._lock:
            if self._opened is None:
                secret = self.profile.secret
                settings = self._chromadb.Settings(
                    _env_file=None,
                    anonymized_telemetry=False,
                    chroma_otel_collection_endpoint="",
                    chroma_api_impl="chromadb.api.fastapi.FastAPI",
                    chroma_server_host=self._url,
                    chroma_server_http_port=urlsplit(self._url).port or 0,  # Required, but the address decides.
                    chroma_server_headers={"X-Chroma-Token": secret} if secret else None,
                )
                self._opened = self._chromadb.config.System(settings).instance(self._chromadb.api.ServerAPI)
                self._opened._session.timeout = TIMEOUT_SECONDS
            return self._opened
