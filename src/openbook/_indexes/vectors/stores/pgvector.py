"""pgvector: one table with an HNSW index. The position is a row of that table which has no vector."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from openbook._errors import require
from openbook._indexes.vectors.stores import POSITION_ID, SETTLE_SECONDS, TIMEOUT_SECONDS, Profile
from openbook._protocols import Ids, Vectors

# Cosine comes with unit vectors, where the inner product ranks alike and is cheaper.
_OPERATORS = {"cosine": ("<#>", "ip"), "dot": ("<#>", "ip"), "euclidean": ("<->", "l2")}
_VECTOR_DIMENSIONS, _HALFVEC_DIMENSIONS = 2000, 4000  # The most that HNSW takes of each type.
_CREATE_LOCK = 0x6F62_7665  # Any number, as long as all writers agree.
# The extension may be in a schema that the URL's own search path leaves out.
_FIND_EXTENSION = """
    SELECT set_config('search_path', current_setting('search_path') || ',' || extnamespace::regnamespace, false)
    FROM pg_extension WHERE extname = 'vector'
"""


class Pgvector:
    def __init__(self, url: str, name: str, metric: str) -> None:
        self._psycopg = require("psycopg", extra="postgres")
        self._url, self._table = url, f"openbook_vectors_{name}"
        self._operator, self._operator_class = _OPERATORS[metric]
        self._idle: deque[Any] = deque()
        address = urlsplit(url)
        self.profile = Profile(
            title=f"pgvector at {address.netloc.rpartition('@')[2]}{address.path}",
            secret=unquote(address.password or ""),
            write_rows=100,  # Inserting into a large HNSW index can take tens of milliseconds a row.
            results=100_000,
            filter_ids=20_000,
        )

    def position(self) -> int:
        rows = self._run(f"SELECT position FROM {self._table} WHERE id = {POSITION_ID}")
        return int(rows[0][0]) if rows else 0

    def create(self, dimensions: int) -> None:
        if self._run(f"SELECT FROM {self._table} LIMIT 0") is not None:
            return
        with self._connect() as connection, connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_CREATE_LOCK])
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
            connection.execute(_FIND_EXTENSION)
            connection.execute(
                f"CREATE TABLE {self._table} (id bigint PRIMARY KEY, embedding vector({dimensions}), position bigint)"
            )
            if dimensions <= _HALFVEC_DIMENSIONS:
                kind = _indexed_type(dimensions)
                connection.execute(
                    f"CREATE INDEX ON {self._table} USING hnsw "
                    f"((embedding::{kind}({dimensions})) {kind}_{self._operator_class}_ops)"
                )
        self.close()

    def upsert(self, ids: Ids, vectors: Vectors) -> None:
        written = self._run(
            f"INSERT INTO {self._table} (id, embedding) "
            "SELECT id, numbers::vector FROM unnest(%s::bigint[], %s::text[]) AS given (id, numbers) "
            "ON CONFLICT (id) DO UPDATE SET embedding = excluded.embedding",
            [ids.tolist(), [json.dumps(vector) for vector in vectors.tolist()]],
        )
        if written is None:
            raise RuntimeError("its table was dropped during a write")

    def delete(self, ids: Ids) -> None:
        self._run(f"DELETE FROM {self._table} WHERE id = ANY(%s::bigint[])", [ids.tolist()])

    def commit(self, position: int) -> bool:
        statement = (
            f"INSERT INTO {self._table} (id, position) VALUES ({POSITION_ID}, %s) "
            "ON CONFLICT (id) DO UPDATE SET position = excluded.position"
        )
        return self._run(statement, [position]) is not None

    def clear(self) -> None:
        self._run(f"DROP TABLE IF EXISTS {self._table}")

    def nearest(self, vector: Vectors, k: int, among: Ids | None) -> list[tuple[int, float]]:
        text, select = json.dumps(vector.tolist()), f"SELECT id, -(embedding {self._operator} %s::vector) AS score"
        source = f"FROM {self._table} WHERE id <> {POSITION_ID}"
        if among is not None:
            # Ordered by the score, which no index offers: the rows come by their key, and none is missed.
            exact = f"{select} {source} AND id = ANY(%s::bigint[]) ORDER BY score DESC, id LIMIT {k}"
            return self._run(exact, [text, among.tolist()]) or []
        kind = f"{_indexed_type(len(vector))}({len(vector)})"
        rows = self._run(
            f"{select} {source} ORDER BY embedding::{kind} {self._operator} %s::{kind} LIMIT {k}", [text, text]
        )
        if rows is not None and len(rows) < k:  # A walk of the graph can end early, and a short table is cheap.
            rows = self._run(f"{select} {source} ORDER BY score DESC, id LIMIT {k}", [text])
        return rows or []

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def _run(self, statement: str, values: Sequence[Any] | None = None) -> list[Any] | None:
        """The rows, or None if there is no table. Every statement here is safe to run twice."""
        reused = self._take_idle()
        connection = reused or self._connect()
        try:
            cursor = connection.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []
        except (self._psycopg.errors.UndefinedTable, self._psycopg.errors.UndefinedObject):
            # This connection may be older than the extension, and so lack it on its search path.
            connection.close()
            return self._run(statement, values) if reused else None
        except self._psycopg.OperationalError:
            if reused and connection.broken:  # The server restarted while it lay idle.
                return self._run(statement, values)
            raise
        finally:
            if not connection.closed:
                self._idle.append(connection)

    def _take_idle(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _connect(self) -> Any:
        connection = self._psycopg.connect(
            self._url,
            autocommit=True,
            prepare_threshold=None,
            connect_timeout=TIMEOUT_SECONDS,
            tcp_user_timeout=TIMEOUT_SECONDS * 1000,
        )
        # By default a search stops at ef_search rows, whatever its LIMIT. An iterative scan walks on.
        connection.execute(
            f"SET statement_timeout = '{SETTLE_SECONDS}s'; SET hnsw.ef_search = 200; "
            f"SET hnsw.iterative_scan = relaxed_order; {_FIND_EXTENSION}"
        )
        return connection


def _indexed_type(dimensions: int) -> str:
    return "halfvec" if _VECTOR_DIMENSIONS < dimensions <= _HALFVEC_DIMENSIONS else "vector"
