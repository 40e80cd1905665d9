"""Weaviate, over REST alone. The position is an object that has no vector."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any
from uuid import UUID

from openbook._errors import require
from openbook._indexes.vectors.stores import POSITION_ID, TIMEOUT_SECONDS, Profile, wait_until
from openbook._protocols import Ids, Vectors

_DISTANCES = {"cosine": "cosine", "dot": "dot", "euclidean": "l2-squared"}
_UUID_BASE = UUID("6f70656e-626f-8f6b-8000-000000000000").int  # A chunk's id is added to it.


class Weaviate:
    def __init__(self, url: str, name: str, metric: str) -> None:
        self._httpx = require("httpx", extra="weaviate")
        self._url, self._name, self._distance = url, f"Openbook_{name}", _DISTANCES[metric]
        self.profile = Profile(title=f"Weaviate at {url}", secret=os.environ.get("WEAVIATE_API_KEY"))

    def position(self) -> int:
        found = self._call("GET", f"objects/{self._name}/{_uuid(POSITION_ID)}", may_be_missing=True)
        return int(found["properties"]["position"]) if found else 0

    def create(self, dimensions: int) -> None:
        # A write would create the collection by itself, but for cosine, whatever the book's metric.
        if not self._exists():
            properties = [
                {"name": name, "dataType": ["text"], "tokenization": "field", "indexSearchable": False}
                for name in ("chunk", "position")
            ]
            index = {"vectorizer": "none", "vectorIndexConfig": {"distance": self._distance}}
            self._call("POST", "schema", {"class": self._name, "properties": properties, **index})

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        self._write(
            [
                {"id": _uuid(chunk), "properties": {"chunk": str(chunk)}, "vector": vector}
                for chunk, vector in zip(ids.tolist(), vectors.tolist(), strict=True)
            ]
        )

    def delete(self, ids: Ids) -> None:
        while self._exists():
            match = {"class": self._name, "where": _one_of(ids)}
            results = self._call("DELETE", "batch/objects", {"match": match})["results"]
            if results["failed"]:
                raise RuntimeError(f"{results['failed']} objects were not deleted")
            if results["successful"] < max(results["limit"], 1):  # One call stops at the server's own limit.
                return

    def commit(self, position: int) -> bool:
        if not self._exists():
            return False
        wait_until(self._is_indexed, "its queue of vectors to empty")
        self._write([{"id": _uuid(POSITION_ID), "properties": {"position": str(position)}}])
        return True

    def clear(self) -> None:
        if self._exists():
            self._call("DELETE", f"schema/{self._name}")

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        query = {"vector": vector.tolist(), "limit": k, "returnProperties": ["chunk"], "returnMetadata": ["distance"]}
        if among is not None:
            query["where"] = _one_of(among)
        found = self._call("POST", f"search/{self._name}/near-vector", query, may_be_missing=True)
        if found is None:
            if self._exists():
                raise RuntimeError("it has no near-vector search over REST, which needs Weaviate 1.40")
            return []
        return [(int(hit["properties"]["chunk"]), -hit["metadata"]["distance"]) for hit in found["results"]]

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    def _exists(self) -> bool:
        return self._call("GET", f"schema/{self._name}", may_be_missing=True) is not None

    def _is_indexed(self) -> bool:
        """Under ASYNC_INDEXING a vector is accepted before a search can find it."""
        return not any(shard.get("vectorQueueSize") for shard in self._call("GET", f"schema/{self._name}/shards"))

    def _write(self, objects: list[dict[str, Any]]) -> None:
        batch = {"objects": [{"class": self._name, **item} for item in objects]}
        for outcome in self._call("POST", "batch/objects", batch):
            if errors := (outcome.get("result") or {}).get("errors"):  # These come inside a 200.
                raise RuntimeError(f"an object was refused: {errors['error'][0]['message']}")

    def _call(self, method: str, path: str, body: Any = None, *, may_be_missing: bool = False) -> Any:
        response = self._client.request(method, f"{self._url}/v1/{path}", json=body)
        if response.status_code == 404 and may_be_missing:
            return None
        if response.status_code in (401, 403):
            raise RuntimeError(f"it answered {response.status_code}, so check WEAVIATE_API_KEY")
        if not response.is_success:
            raise RuntimeError(f"it answered {response.status_code} {response.text}")
        return response.json() if response.content else None

    @cached_property
    def _client(self) -> Any:
        headers = {"Authorization": f"Bearer {self.profile.secret}"} if self.profile.secret else {}
        return self._httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS)


def _uuid(chunk: int) -> str:
    return str(UUID(int=_UUID_BASE + chunk))


def _one_of(ids: Ids) -> dict[str, Any]:
    return {"path": ["chunk"], "operator": "ContainsAny", "valueTextArray": list(map(str, ids.tolist()))}
