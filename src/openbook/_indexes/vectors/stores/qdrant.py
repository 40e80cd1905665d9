"""Qdrant, as a server or in its client's local mode. The position is a point that has no vector."""

from __future__ import annotations

import os
import pickle
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from openbook._errors import require
from openbook._indexes.vectors.stores import POSITION_ID, TIMEOUT_SECONDS, Profile
from openbook._protocols import Ids, Vectors

_DISTANCES = {"cosine": "Cosine", "dot": "Dot", "euclidean": "Euclid"}
_VECTOR = "dense"  # Only a named vector may be left out of a point.


class Qdrant:
    def __init__(self, place: str | Path, name: str, metric: str) -> None:
        self._library = require("qdrant_client", extra="qdrant")
        self._models = self._library.models
        self._place, self._name, self._metric = place, f"openbook_{name}", metric
        self._opened: Any = None
        self._lock = threading.Lock()
        self._has_deleted = False
        self.profile = Profile(
            title=f"Qdrant at {place}", secret=os.environ.get("QDRANT_API_KEY"), results=100_000, filter_ids=100_000
        )

    def position(self) -> int:
        with self._client() as client:
            points = client.retrieve(self._name, [POSITION_ID]) if client.collection_exists(self._name) else []
        return int(points[0].payload["position"]) if points else 0

    def create(self, dimensions: int) -> None:
        with self._client() as client:
            if not client.collection_exists(self._name):
                config = self._models.VectorParams(size=dimensions, distance=_DISTANCES[self._metric])
                client.create_collection(self._name, vectors_config={_VECTOR: config})

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        with self._client() as client:
            points = self._models.Batch(ids=ids.tolist(), vectors={_VECTOR: vectors.tolist()})
            _completed(client.upsert(self._name, points, wait=True))

    def delete(self, ids: Ids) -> None:
        with self._client() as client:
            if client.collection_exists(self._name):
                _completed(client.delete(self._name, self._models.PointIdsList(points=ids.tolist()), wait=True))
                self._has_deleted = True

    def commit(self, position: int) -> bool:
        with self._client() as client:
            if not client.collection_exists(self._name):
                return False
            if self._has_deleted and isinstance(self._place, Path):
                # Local mode keeps its points in SQLite, whose free pages would go on holding the deleted ones.
                for path in self._place.rglob("*.sqlite"):
                    with closing(sqlite3.connect(path)) as database:
                        database.execute("VACUUM")
            self._has_deleted = False
            point = self._models.PointStruct(id=POSITION_ID, vector={}, payload={"position": position})
            _completed(client.upsert(self._name, [point], wait=True))
        return True

    def clear(self) -> None:
        with self._client() as client:
            if client.collection_exists(self._name):
                client.delete_collection(self._name)
            if isinstance(self._place, Path):  # Points whose collection was forgotten would join the next one.
                shutil.rmtree(self._place / "collection", ignore_errors=True)

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        models = self._models
        scope = None if among is None else models.Filter(must=[models.HasIdCondition(has_id=among.tolist())])
        with self._client() as client:
            if not client.collection_exists(self._name):
                return []
            found = client.query_points(
                self._name, query=vector.tolist(), using=_VECTOR, query_filter=scope, limit=k, with_payload=False
            )
        sign = -1 if self._metric == "euclidean" else 1
        return [(point.id, sign * point.score) for point in found.points]

    def close(self) -> None:
        with self._lock:
            if self._opened is not None:
                self._opened.close()
            self._opened = None

    @contextmanager
    def _client(self) -> Iterator[Any]:
        with self._lock:
            if self._opened is None:
                self._opened = self._open()
            client = self._opened
        with self._lock if isinstance(self._place, Path) else nullcontext():  # Local mode is not safe for threads.
            yield client

    def _open(self) -> Any:
        if isinstance(self._place, str):
            return self._library.QdrantClient(
                url=self._place,
                port=None,  # Or it adds 6333 to an address that names no port.
                api_key=self.profile.secret,
                timeout=TIMEOUT_SECONDS,
                check_compatibility=False,
            )
        options = {"path": str(self._place), "force_disable_check_same_thread": True}
        try:
            return self._library.QdrantClient(**options)
        except (ValueError, KeyError, EOFError, pickle.UnpicklingError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.OperationalError):  # Locked or read-only, which is not damage.
                raise
            shutil.rmtree(self._place)
            return self._library.QdrantClient(**options)


def _completed(result: Any) -> None:
    if result.status != "completed":
        raise RuntimeError(f"a write ended as {result.status}")
