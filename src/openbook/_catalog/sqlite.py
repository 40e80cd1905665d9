"""The catalog in one SQLite file, in write-ahead mode so that readers never wait.

Writers take turns by locking a second, empty database. SQLite's own lock is given up just before the checkpoint that
may follow a commit, and from 3.7.0 to 3.51.2 a write that meets a checkpoint can corrupt the file
(sqlite.org/wal.html#walresetbug). The same lock lets a reader who may not write hold the file still.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any

from openbook import _forking
from openbook._catalog.disk import FULL, LastWrite, disk_full, is_nearly_full, size_of, storage_error
from openbook._errors import OpenbookError

FILE_NAME = "catalog.sqlite"
_SCRUB_PATIENCE = 60  # Seconds for which an erasure waits for searches that began before it.
_OPENING_PATIENCE = 2  # Seconds for which a reader who can't write waits while another makes or removes the log.
_DISK_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


class SqliteTransaction:
    types: Mapping[str, str] = MappingProxyType(
        {"integer": "INTEGER", "text": "TEXT", "blob": "BLOB", "position": "instr"}
    )

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, *parameters: Any) -> None:
        self.rows(sql, *parameters)

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return list(self.stream(sql, *parameters))

    def stream(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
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
        self._identity = os.path.realpath(self._file)
        self._turns = Path(f"{self._identity}-turns")
        self._last_write = LastWrite()
        self._idle: list[sqlite3.Connection] = []
        self.location = str(folder)
        # SQLite remembers a file's locks for the whole process, so a child would trust locks that it doesn't hold.
        _forking.before_fork(self, SqliteStore._close_idle)

    @property
    def is_full(self) -> bool:
        return self._last_write.failed or (is_nearly_full(self._folder, FULL) and self.writable)

    @property
    def writable(self) -> bool:
        permitted = os.access(self._file, os.W_OK) and os.access(self._folder, os.W_OK)
        return self._may_write and (permitted or not self.exists())

    def exists(self) -> bool:
        with self._translated():
            return self._file.is_file()

    @contextmanager
    def reading(self) -> Iterator[SqliteTransaction]:
        with self._in_use(), ExitStack() as stack:
            connection = None
            if self.writable:
                try:
                    connection = stack.enter_context(self._connection())
                except sqlite3.OperationalError as error:  # The first to open the file must make 32 kB beside it.
                    if _kind(error) in _DISK_ERRORS and self.exists():
                        self._last_write.note(fitted=False)
                    elif _kind(error) != sqlite3.SQLITE_READONLY:
                        raise
                else:
                    connection.execute("BEGIN")
            yield SqliteTransaction(connection or stack.enter_context(self._snapshot_without_writing()))

    @contextmanager
    def writing(self, *, patience: float | None = None) -> Iterator[SqliteTransaction]:
        self._require_writable()
        with self._only_writer(patience) as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE", patience)
            yield SqliteTransaction(connection)
            connection.execute("COMMIT")
            self._last_write.note(fitted=True)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        _forking.wait_ahead_of("filelock")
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
        with self._only_writer() as connection:
            for file in self._files():
                _aside(file).unlink(missing_ok=True)  # It can't be rewritten, and may hold the text.
            self._in_turn(connection, "VACUUM")
        deadline = time.monotonic() + _SCRUB_PATIENCE
        while not self._empty_log():
            if time.monotonic() > deadline:
                raise OpenbookError(
                    "The text is removed, but another program still reads the old pages of the catalog. "
                    "When it has finished, run `openbook sync` to destroy them.",
                    code="busy",
                )
            time.sleep(0.05)

    def _empty_log(self) -> bool:
        with self._only_writer() as connection:
            return not self._in_turn(connection, "PRAGMA wal_checkpoint(TRUNCATE)")[0][0]

    def seal(self) -> None:
        """Leave one file with no log beside it, which opens from any medium."""
        with self._only_writer() as connection:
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
        with _forking.held_off():
            self._close_idle()

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        if _forking.is_torn(self._identity):
            raise OpenbookError(
                f"This process was forked in the middle of a call on the book at {self.location}, so it can't use "
                "that book safely. Fork between calls, or start the process with `spawn`.",
                code="forked",
            )
        with _forking.held_off(self._identity), self._translated():
            yield

    @contextmanager
    def _only_writer(self, patience: float | None = None) -> Iterator[sqlite3.Connection]:
        with self._in_use():
            try:
                # Connecting makes the log, after which no new reader needs the file held still.
                with (
                    self._connection() as connection,
                    closing(sqlite3.connect(self._turns, timeout=0.25, isolation_level=None)) as turn,
                ):
                    self._in_turn(turn, "PRAGMA journal_mode = MEMORY", patience)
                    self._in_turn(turn, "BEGIN EXCLUSIVE", patience)
                    yield connection
            except sqlite3.OperationalError as error:
                if _kind(error) in _DISK_ERRORS:
                    self._last_write.note(fitted=False)
                raise

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            yield connection
        finally:
            if not _forking.is_torn(self._identity):  # Or this would undo the parent's work.
                connection.rollback()
            self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        self._folder.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._file, timeout=0.25, isolation_level=None, check_same_thread=False)
        try:
            self._in_turn(connection, "PRAGMA page_size = 8192")  # Five vectors fill it; two waste a default page.
            self._in_turn(connection, "PRAGMA journal_mode = WAL")
            self._in_turn(connection, "PRAGMA schema_version")  # A first read opens the log.
            _require_writable_log(connection)
            connection.execute("PRAGMA journal_size_limit = 67108864")
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _snapshot_without_writing(self) -> Iterator[sqlite3.Connection]:
        """Not kept: without its log, a connection would never notice the owner's changes."""
        deadline = time.monotonic() + _OPENING_PATIENCE
        while True:
            with ExitStack() as stack:
                try:
                    connection = self._begin_without_writing(stack)
                except sqlite3.OperationalError:
                    if time.monotonic() > deadline:
                        raise
                else:
                    yield connection
                    return
            time.sleep(0.01)

    def _begin_without_writing(self, stack: ExitStack) -> sqlite3.Connection:
        """SQLite opens a write-ahead file that has no log beside it only if it is promised never to change."""

        log, log_index = Path(f"{self._identity}-wal"), Path(f"{self._identity}-shm")

        def begun(file: Path, option: str) -> sqlite3.Connection:
            uri = f"{file.as_uri()}?mode=ro&{option}"
            connection = stack.enter_context(closing(sqlite3.connect(uri, 0, uri=True, isolation_level=None)))
            connection.execute("BEGIN")
            connection.execute("PRAGMA schema_version").fetchall()
            return connection

        if not (log.exists() and log_index.exists()):
            if self._turns.exists():
                begun(self._turns, "")  # Writers wait, which keeps the promise.
            if not size_of([log]):
                return begun(self._file, "immutable=1")
        return begun(self._file, "readonly_shm=1")

    def _in_turn(
        self, connection: sqlite3.Connection, sql: str, patience: float | None = None
    ) -> list[tuple[Any, ...]]:
        """Wait here and not inside SQLite, where Ctrl-C can't reach."""
        started = time.monotonic()
        while True:
            try:
                return connection.execute(sql).fetchall()
            except sqlite3.OperationalError as error:
                gave_up = patience is not None and time.monotonic() - started > patience
                if gave_up or _kind(error) != sqlite3.SQLITE_BUSY:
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
            match _kind(error):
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


def _require_writable_log(connection: sqlite3.Connection) -> None:
    """A process opens the log once. If a reader on a full disk was first, keeping this would keep it read-only."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if _kind(error) != sqlite3.SQLITE_BUSY:
            raise
    connection.rollback()
    connection.execute("PRAGMA busy_timeout = 250")


def _kind(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _aside(file: Path) -> Path:
    return file.with_name(f"damaged-{file.name}")
