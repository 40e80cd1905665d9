"""The catalog in PostgreSQL, in the schema `openbook`.

Writers take turns under one lock, as in SQLite. Log entries therefore commit in the order of their
numbers, and an index that has seen one can never miss an earlier one.
"""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

from openbook import _forking
from openbook._catalog.disk import LastWrite
from openbook._errors import OpenbookError, UsageError, require

_KEPT_CONNECTIONS = 8  # PostgreSQL allows 100 by default, for all servers together.
_SCRUB_PATIENCE = 60  # Seconds for which an erasure waits for searches that began before it.
_TABLES = "SELECT oid::regclass::text FROM pg_class WHERE relnamespace = to_regnamespace('openbook') AND relkind = 'r'"
# A rewrite keeps every row that a snapshot could still see: one in this database, a replica's, or its own, which a
# writer in any database holds back. Only these columns show for another role's session. Autovacuum has no user.
_OLDER_SNAPSHOTS = """
SELECT 1 FROM (
    SELECT backend_xmin FROM pg_stat_activity
    WHERE usesysid IS NOT NULL AND (datname = current_database() OR datname IS NULL)
    UNION ALL SELECT slot.xmin FROM pg_replication_slots slot
) AS snapshots WHERE age(backend_xmin) > age(%s::text::xid)
"""


@lru_cache(maxsize=512)
def _translate(sql: str) -> str:
    return sql.replace("NOT IN ?", "<> ALL(?)").replace("IN ?", "= ANY(?)").replace("%", "%%").replace("?", "%s")


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"openbook {name}".encode()).digest()[:8], "big", signed=True)


class PostgresTransaction:
    # "C" orders text by code point, as SQLite and Python do.
    types: Mapping[str, str] = MappingProxyType(
        {"integer": "BIGINT", "text": 'TEXT COLLATE "C"', "blob": "BYTEA", "position": "strpos"}
    )

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self.rows_written = 0

    def run(self, sql: str, *parameters: Any) -> None:
        self._connection.execute(_translate(sql), parameters, prepare=False)

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if listed := list(rows):
            self._connection.cursor().executemany(_translate(sql), listed)
            self.rows_written += len(listed)

    def rows(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return list(self._connection.execute(_translate(sql), parameters, binary=True, prepare=False).fetchall())

    def stream(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        cursor = self._connection.cursor(name=f"rows_{os.urandom(6).hex()}", binary=True)
        with cursor:
            cursor.itersize = 2000
            yield from cursor.execute(_translate(sql), parameters)

    def keep_out_of_statistics(self, table: str, columns: Sequence[str]) -> None:
        self.run(f"ALTER TABLE {table} " + ", ".join(f"ALTER {column} SET STATISTICS 0" for column in columns))

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM pg_tables WHERE schemaname = 'openbook' AND tablename = ?", name))


class PostgresStore:
    def __init__(self, url: str) -> None:
        self._psycopg = require("psycopg", extra="postgres")
        try:
            self._options = self._psycopg.conninfo.conninfo_to_dict(url)
        except self._psycopg.Error:
            # Its message would repeat the URL, and so the password.
            raise UsageError(
                "Can't read this URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE.", code="bad_location"
            ) from None
        host = str(self._options.get("host", "")).rpartition("@")[2]
        port = str(self._options.get("port", "5432"))
        self.location = f"postgresql://{host}:{port if port.isdigit() else ''}/{self._options.get('dbname', '')}"
        self.url = url
        self._idle: list[Any] = []
        self._rows_written, self._analyze_at = 0, 1000
        self._last_write = LastWrite()
        # Two processes on one connection would read each other's rows. Closing it would end the parent's session.
        _forking.in_child(self, lambda store: store._idle.clear())
        _forking.before_fork(self, PostgresStore.close)

    @property
    def is_full(self) -> bool:
        return self._last_write.failed

    @property
    def writable(self) -> bool:
        with self._connection("SELECT 1") as connection:
            return bool(connection.execute("SHOW transaction_read_only").fetchone()[0] == "off")

    def exists(self) -> bool:
        with self.reading() as db:
            return db.has_table("facts")

    @contextmanager
    def reading(self) -> Iterator[PostgresTransaction]:
        with _forking.held_off(), self._connection("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") as connection:
            yield PostgresTransaction(connection)

    @contextmanager
    def writing(self, *, patience: float | None = None) -> Iterator[PostgresTransaction]:
        with _forking.held_off(), self._connection("BEGIN ISOLATION LEVEL READ COMMITTED") as connection:
            if patience is not None:
                connection.execute(f"SET LOCAL lock_timeout = {max(1, int(patience * 1000))}")
            _, schema = connection.execute(
                "SELECT pg_advisory_xact_lock(%s), to_regnamespace('openbook')", [_lock_number("writer")]
            ).fetchone()
            if schema is None:
                connection.execute("CREATE SCHEMA IF NOT EXISTS openbook")
            yield (transaction := PostgresTransaction(connection))
            connection.execute("COMMIT")
            self._last_write.note(fitted=True)
            self._keep_statistics_fresh(connection, transaction.rows_written)

    def _keep_statistics_fresh(self, connection: Any, rows: int) -> None:
        """Autovacuum comes once a minute. Until then, plans made for empty tables take minutes on full ones."""
        self._rows_written += rows
        if self._rows_written >= self._analyze_at:
            self._analyze_at = 2 * self._rows_written
            tables = ", ".join(table for (table,) in connection.execute(_TABLES).fetchall())
            connection.execute(f"ANALYZE (SKIP_LOCKED) {tables}")

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        # Asking again and again holds no snapshot meanwhile, which would keep erased rows alive.
        with self._connection("SELECT 1") as connection:
            while not connection.execute("SELECT pg_try_advisory_lock(%s)", [_lock_number(name)]).fetchone()[0]:
                if not wait:
                    yield False
                    return
                time.sleep(0.05)
            try:
                yield True
            finally:
                connection.execute("SELECT pg_advisory_unlock(%s)", [_lock_number(name)])

    def index_folder(self, book_id: str) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return Path(os.environ.get("OPENBOOK_INDEXES") or cache / "openbook" / "indexes") / book_id

    def scrub(self) -> None:
        deadline = time.monotonic() + _SCRUB_PATIENCE
        with self._connection("SELECT 1") as connection:
            erased_by = connection.execute("SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text").fetchone()[0]
            while connection.execute(_OLDER_SNAPSHOTS, [erased_by]).fetchone():
                self._wait(deadline)
            # Searches queue behind a waiting rewrite, so it steps back soon and tries again.
            connection.execute("SET lock_timeout = 500")
            try:
                for (table,) in connection.execute(_TABLES).fetchall():
                    self._rewrite(connection, table, time.monotonic() + _SCRUB_PATIENCE)
            finally:
                connection.execute("RESET lock_timeout")

    def _rewrite(self, connection: Any, table: str, deadline: float) -> None:
        file = "SELECT pg_relation_filenode(%s::regclass)"
        before = connection.execute(file, [table]).fetchone()
        while True:
            try:
                connection.execute(f"VACUUM (FULL, ANALYZE) {table}")
                break
            except (self._psycopg.errors.LockNotAvailable, self._psycopg.errors.DeadlockDetected):
                self._wait(deadline)
        if connection.execute(file, [table]).fetchone() == before:  # PostgreSQL only warns when it skips a table.
            raise OpenbookError(
                "The text is removed, but this role may not rewrite the tables that held it. "
                "Run `openbook sync` as their owner to destroy it.",
                code="read_only",
            )

    def _wait(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise OpenbookError(
                "The text is removed, but another session still holds the old rows. "
                "When it has finished, run `openbook sync` to destroy them.",
                code="busy",
            )
        time.sleep(0.05)

    def damage(self) -> list[str]:
        return []  # PostgreSQL checks each page as it reads it, and the rest of a verification reads them.

    def size(self) -> int:
        with self.reading() as db:
            return sum(
                db.rows("SELECT pg_total_relation_size(?::regclass)", table)[0][0] for (table,) in db.rows(_TABLES)
            )

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self, first: str) -> Iterator[Any]:
        try:
            connection, process = self._started(first), os.getpid()
            try:
                yield connection
            finally:
                if os.getpid() == process:
                    self._put_back(connection)
        except self._psycopg.Error as error:
            raise self._translated(error) from None

    def _started(self, first: str) -> Any:
        """A connection that has run `first`. Kept ones that a restart has cut are passed over."""
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                break
            try:
                connection.execute(first)
                return connection
            except self._psycopg.OperationalError:
                connection.close()
        connection = self._psycopg.connect(autocommit=True, **{"connect_timeout": 10, **self._options})
        # A list of narrower integers than its column is searched item by item, and not by hash.
        connection.adapters.register_dumper(int, self._psycopg.types.numeric.Int8BinaryDumper)
        connection.execute("SET search_path = openbook; SET jit = off; SET client_encoding = 'UTF8'")
        connection.execute(first)
        return connection

    def _put_back(self, connection: Any) -> None:
        try:
            connection.rollback()
        except self._psycopg.Error:
            connection.close()
        if connection.closed or len(self._idle) >= _KEPT_CONNECTIONS:
            connection.close()
        else:
            self._idle.append(connection)

    def _translated(self, error: Exception) -> OpenbookError:
        errors = self._psycopg.errors
        if isinstance(error, errors.DiskFull):
            self._last_write.note(fitted=False)
            code, advice = "disk_full", "Free some space on the server; nothing stored is lost."
        elif isinstance(error, errors.ReadOnlySqlTransaction | errors.InsufficientPrivilege):
            code, advice = "read_only", "Connect as a role that may write."
        elif isinstance(error, errors.LockNotAvailable):
            code, advice = "busy", "Another program is writing to it. Try again."
        elif isinstance(error, self._psycopg.OperationalError):
            code, advice = (
                "database_unavailable",
                "Check the server and the URL, and try again; nothing stored is lost.",
            )
        else:
            code, advice = "storage", "Check the server's log."
        cause = str(error).strip().partition("\n")[0]
        if password := self._options.get("password"):
            cause = cause.replace(password, "***")
        return OpenbookError(f"Can't use the book at {self.location}: {cause}. {advice}", code=code)
