"""Pinecone, through its Documents API. Each book gets a serverless index of its own.

Every document needs a vector, so the one that holds the position has a dummy, and is left out of
results. Pinecone applies a namespace's writes in order: once that document shows, all before it do.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from openbook._errors import require
from openbook._indexes.vectors.stores import POSITION_ID, TIMEOUT_SECONDS, Profile, wait_until
from openbook._protocols import Ids, Vectors

_METRICS = {"cosine": "cosine", "dot": "dotproduct", "euclidean": "euclidean"}
_NAMESPACE, _VECTOR = "chunks", "embedding"


class _Index(NamedTuple):
    client: Any
    dummy: list[float]


class Pinecone:
    def __init__(self, url: str, name: str, metric: str) -> None:
        self._pinecone = require("pinecone", extra="pinecone")
        self._url, self._name, self._metric = url, f"openbook-{name}", metric
        self._index: _Index | None = None
        # top_k goes to 10,000, and one place is kept for the position's document.
        self.profile = Profile(title=f"Pinecone at {url}", secret=os.environ.get("PINECONE_API_KEY"), results=9999)

    def position(self) -> int:
        found = self._call("fetch", ids=[str(POSITION_ID)], include_fields=["position"])
        return int(found.documents[str(POSITION_ID)].position) if found and found.documents else 0

    def create(self, dimensions: int) -> None:
        if self._find() is None and self._describe() is None:
            field = {"type": "dense_vector", "dimension": dimensions, "metric": _METRICS[self._metric]}
            deployment = {
                "deployment_type": "managed",
                "cloud": os.environ.get("PINECONE_CLOUD") or "aws",  # The one place that the free plan offers.
                "region": os.environ.get("PINECONE_REGION") or "us-east-1",
            }
            self._control.indexes.create(
                name=self._name, schema={"fields": {_VECTOR: field}}, deployment=deployment, timeout=-1
            )
        wait_until(lambda: self._find() is not None, "its index to be ready")

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        # A query can't filter on _id, so metadata repeats it: as text, since numbers are kept as floats.
        self._write(
            [
                {"_id": str(chunk), "chunk": str(chunk), _VECTOR: vector}
                for chunk, vector in zip(ids.tolist(), vectors.tolist(), strict=True)
            ]
        )

    def delete(self, ids: Ids) -> None:
        self._call("delete", ids=list(map(str, ids.tolist())))

    def commit(self, position: int) -> bool:
        if (index := self._find()) is None:
            return False
        written = self._write([{"_id": str(POSITION_ID), "position": str(position), _VECTOR: index.dummy}])
        wait_until(self._shows(written, index, if_missing=False), "its searches to show a write")
        return True

    def clear(self) -> None:
        # The index stays: deleting one takes a while, and its name can't be used meanwhile.
        if (index := self._find()) and (deleted := self._call("delete", delete_all=True)):
            wait_until(self._shows(deleted, index, if_missing=True), "its searches to show a deletion")

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        scope = None if among is None else {"chunk": {"$in": list(map(str, among.tolist()))}}
        found = self._call("search", score_by=_near(vector.tolist()), top_k=k + 1, filter=scope)
        sign = -1 if self._metric == "euclidean" else 1
        hits = [(int(match.id), sign * match.score) for match in found.matches] if found else []
        return [hit for hit in hits if hit[0] != POSITION_ID]

    def close(self) -> None:
        index, self._index = self._index, None
        for client in (index and index.client, self.__dict__.pop("_control", None)):
            if client:
                client.close()

    def _write(self, documents: list[dict[str, Any]]) -> Any:
        # Not batch_upsert, which hands back its failures where this raises them.
        written = self._call("upsert", documents=documents)
        if written is None or written.upserted_count != len(documents):
            raise RuntimeError("it did not accept every vector")
        return written

    def _shows(self, write: Any, index: _Index, *, if_missing: bool) -> Callable[[], bool]:
        """Reads lag behind writes. Each write has a number in the log, and each search says how far it has read."""

        def shows() -> bool:
            if (number := write.response_info.lsn_committed) is None:
                return True
            found = self._call("search", score_by=_near(index.dummy), top_k=1)
            return bool(found.response_info.is_reconciled(number)) if found else if_missing

        return shows

    def _call(self, operation: str, **arguments: Any) -> Any:
        """None if there is no index or no namespace."""
        if (index := self._find()) is None:
            return None
        try:
            return getattr(index.client.documents, operation)(namespace=_NAMESPACE, **arguments)
        except Exception as error:
            self._index = None  # It may have been deleted, and its host with it.
            if isinstance(error, self._pinecone.NotFoundError):
                return None
            raise

    def _find(self) -> _Index | None:
        index = self._index
        if index is None and (described := self._describe()) is not None and described.status.ready:
            dummy = [1e-3] * described.schema.fields[_VECTOR].dimension
            index = self._index = _Index(self._control.index(host=described.host), dummy)
        return index

    def _describe(self) -> Any:
        try:
            return self._control.indexes.describe(self._name)
        except self._pinecone.NotFoundError:
            return None

    @cached_property
    def _control(self) -> Any:
        if not self.profile.secret:
            raise RuntimeError("PINECONE_API_KEY is not set")
        retries = self._pinecone.RetryConfig(max_retries=1, max_wait=2)
        return self._pinecone.Pinecone(
            self.profile.secret, host=self._url, timeout=TIMEOUT_SECONDS, retry_config=retries
        )


def _near(values: list[float]) -> list[dict[str, Any]]:
    return [{"type": "dense_vector", "field": _VECTOR, "values": values}]
