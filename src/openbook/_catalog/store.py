"""What the catalog needs from a database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

Row = tuple[Any, ...]


class Transaction(Protocol):
    """Parameters are written `?`. `IN ?` takes a list, of any length."""

    types: Mapping[str, str]  # This database's words for integer, text and blob, and for the position of a substring.

    def run(self, sql: str, *parameters: Any) -> None: ...

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def rows(self, sql: str, *parameters: Any) -> list[Row]: ...

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        """Like `rows`, for more than fit in memory."""

    def keep_out_of_statistics(self, table: str, columns: Sequence[str]) -> None:
        """A planner's statistics hold sample values, which would outlive an erasure."""

    def has_table(self, name: str) -> bool: ...


class Store(Protocol):
    @property
    def location(self) -> str:
        """For people: it holds no password."""

    @property
    def url(self) -> str | None:
        """For pgvector, when the store is PostgreSQL."""

    @property
    def writable(self) -> bool: ...

    @property
    def is_full(self) -> bool:
        """Whether writes fail for lack of room. Reading goes on."""

    def exists(self) -> bool: ...

    def reading(self) -> AbstractContextManager[Transaction]:
        """One unchanging snapshot. It never waits for a writer."""

    def writing(self, *, patience: float | None = None) -> AbstractContextManager[Transaction]:
        """The only writer, after waiting its turn; at most `patience` seconds, if that is given."""

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Queue for a job that spans many transactions, and say whether the lock is held. It dies with its process."""

    def index_folder(self, book_id: str) -> Path: ...

    def scrub(self) -> None:
        """Make deleted rows leave the database's files."""

    def damage(self) -> list[str]:
        """What the database's own check finds wrong."""

    def size(self) -> int: ...

    def close(self) -> None: ...


def value(db: Transaction, sql: str, *parameters: Any) -> Any:
    """The first column of the first row, or None."""
    rows = db.rows(sql, *parameters)
    return rows[0][0] if rows else None


def column(db: Transaction, sql: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in db.rows(sql, *parameters)]
