"""The catalog in one SQLite file, in write-ahead mode so that readers never wait."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from openbook._catalog.disk import disk_full, is_nearly_full, size_of, storage_error
from openbook._catalog.store import Row
from openbook._errors import OpenbookError

FILE_NAME = "catalog.sqlite"
_SCRUB_PATIENCE = 60  # Seconds for which an erasure waits for searches that began before it.


class SqliteTransaction:
    types: Mapping[str, str] = MappingProxyType({"integer": "INTEGER", "text": "TEXT", "blob": "BLOB"})

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, *parameters: Any) -> None:
        self.rows(sql, *parameters)

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        return list(self.stream(sql, *parameters))

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        # A list travels as one JSON parameter, so the limit on their number is never reached.
        sql = sql.replace("IN ?", "IN (SELECT value FROM json_each(?))")
        return self._connection.execute(sql, [json.dumps(p) if isinstance(p, list) else p for p in parameters])

    def keep_out_of_statistics(self, table: str, columns: Sequence[str]) -> None:
        """SQLite samples nothing unless it is asked to."""

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name))


class SqliteStore:
    url = None

    def __init__(self, folder: Path, file_name: str = FILE_NAME, *, read_only: bool = False) -> None:
        self._may_write = not read_only
        self._folder = folder
        self._file = folder / file_name
        self._idle: list[sqlite3.Connection] = []
        self.location = str(folder)

    @property
    def writable(self) -> bool:
        permitted = os.access(self._file, os.W_OK) and os.access(self._folder, os.W_OK)
        return self._may_write and (permitted or not self.exists())

    def exists(self) -> bool:
        with self._translated():
            return self._file.is_file()

    @contextmanager
    def reading(self) -> Iterator[SqliteTransaction]:
        with self._connection() as connection:
            connection.execute("BEGIN")
            yield SqliteTransaction(connection)

    @contextmanager
    def writing(self, *, patience: float | None = None) -> Iterator[SqliteTransaction]:
        self._require_writable()
        with self._connection() as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE", patience)
            yield SqliteTransaction(connection)
            connection.execute("COMMIT")

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        self._require_writable()
        held = None
        with self._translated(), suppress(Timeout):
            (self._folder / "locks").mkdir(exist_ok=True)
            held = FileLock(self._folder / "locks" / name).acquire(blocking=wait)
        with held or nullcontext():
            yield held is not None

    def index_folder(self, book_id: str) -> Path:
        return self._folder / "indexes"

    def scrub(self) -> None:
        with self._connection() as connection:
            for file in self._files():
                _aside(file).unlink(missing_ok=True)  # It can't be rewritten, and may hold the text.
            self._in_turn(connection, "VACUUM")
            deadline = time.monotonic() + _SCRUB_PATIENCE
            while self._in_turn(connection, "PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                if time.monotonic() > deadline:
                    raise OpenbookError(
                        "The text is removed, but another program still reads the old pages of the catalog. "
                        "When it has finished, run `openbook sync` to destroy them.",
                        code="busy",
                    )
                time.sleep(0.05)

    def seal(self) -> None:
        """Leave one file with no log beside it, which opens from any medium."""
        with self._connection() as connection:
            connection.execute("PRAGMA journal_mode = DELETE").fetchall()

    def damage(self) -> list[str]:
        with self.reading() as db:
            return [row[0] for row in db.rows("PRAGMA integrity_check(10)") if row[0] != "ok"]

    def size(self) -> int:
        return size_of(self._files())

    def set_aside(self) -> None:
        """Make room for a new catalog. The damaged one stays beside it, for whoever wants to try their luck."""
        self.close()
        for file in self._files():
            with suppress(FileNotFoundError):
                file.replace(_aside(file))

    def _files(self) -> list[Path]:
        return [Path(f"{self._file}{ending}") for ending in ("-wal", "-shm", "")]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._translated():
            if not self.writable:
                # Not kept: without its log, a read-only connection would never notice the owner's changes.
                with closing(self._connect_read_only()) as connection:
                    yield connection
                return
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                connection.rollback()
                self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        self._folder.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._file, timeout=0.25, isolation_level=None, check_same_thread=False)
        self._in_turn(connection, "PRAGMA page_size = 8192")  # Five vectors fill such a page; two waste a default one.
        self._in_turn(connection, "PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA journal_size_limit = 67108864")
        return connection

    def _connect_read_only(self) -> sqlite3.Connection:
        # SQLite can't open a write-ahead file in a read-only folder unless its log is there, or it is immutable.
        immutable = not Path(f"{self._file}-wal").exists()
        return sqlite3.connect(f"{self._file.as_uri()}?mode=ro&immutable={immutable:d}", uri=True, isolation_level=None)

    def _in_turn(self, connection: sqlite3.Connection, sql: str, patience: float | None = None) -> list[Row]:
        """Wait here and not inside SQLite, where Ctrl-C can't reach."""
        started = time.monotonic()
        while True:
            try:
                return connection.execute(sql).fetchall()
            except sqlite3.OperationalError as error:
                gave_up = patience is not None and time.monotonic() - started > patience
                if gave_up or error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.01)

    def _require_writable(self) -> None:
        if not self.writable:
            raise self._read_only()

    def _read_only(self) -> OpenbookError:
        return OpenbookError(
            f"The book at {self.location} is read-only for you. Get write access, or work on a copy.", code="read_only"
        )

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_READONLY:
                    raise self._read_only() from error
                case sqlite3.SQLITE_FULL:
                    raise disk_full(self.location) from error
                case sqlite3.SQLITE_IOERR | sqlite3.SQLITE_CANTOPEN if is_nearly_full(self._folder):
                    raise disk_full(self.location) from error
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    code, advice = "book_damaged", "Run `openbook restore FILE --force`, or add the sources anew."
                case sqlite3.SQLITE_BUSY:
                    code, advice = "busy", "Another program is writing to it. Try again."
                case _:
                    code, advice = "storage", "Check the disk, its free space and the folder's permissions."
            raise OpenbookError(f"Can't use the book at {self.location}: {error}. {advice}", code=code) from error
        except OSError as error:
            raise storage_error(error, self.location) from error


def _aside(file: Path) -> Path:
    return file.with_name(f"damaged-{file.name}")
