"""The ordered log of changes that indexes follow. It holds ids only, never text.

A position is also the time of its change. So an index that was built from another history, say before
the catalog was put back from a copy, holds a position that this log doesn't, and is rebuilt.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from openbook._catalog import facts
from openbook._catalog.store import Transaction, value

Kind = Literal["add", "embed", "drop", "erase"]
Follower = Literal["keywords", "vectors"]

_FOLLOWED: dict[Follower, list[Kind]] = {"keywords": ["add", "drop", "erase"], "vectors": ["embed", "drop", "erase"]}


class Run(NamedTuple):
    """The chunks of one version, whose ids are consecutive."""

    version: int
    first_chunk: int
    chunks: int

    @property
    def ids(self) -> range:
        return range(self.first_chunk, self.first_chunk + self.chunks)


class Change(NamedTuple):
    position: int
    kind: Kind
    run: Run


def append(db: Transaction, kind: Kind, runs: Sequence[Run]) -> None:
    if not runs:
        return
    first = facts.tick(db, len(runs))
    db.many("INSERT INTO log VALUES (?, ?, ?, ?, ?)", [(first + n, kind, *run) for n, run in enumerate(runs)])
    followers = [follower for follower, kinds in _FOLLOWED.items() if kind in kinds]
    for name in (kind, *followers):
        facts.put(db, f"head of {name}", first + len(runs) - 1)


def head(db: Transaction, of: Follower | Kind) -> int:
    """The position of the last change of one kind, or of the last that a follower needs."""
    return int(facts.get(db, f"head of {of}", 0))


def holds(db: Transaction, position: int) -> bool:
    return position == 0 or value(db, "SELECT 1 FROM log WHERE position = ?", position) is not None


def after(db: Transaction, position: int, follower: Follower, *, chunks: int) -> list[Change]:
    """The next changes, concerning about this many chunks."""
    rows = db.rows(
        "SELECT * FROM log WHERE position > ? AND kind IN ? ORDER BY position LIMIT ?",
        *(position, _FOLLOWED[follower], chunks),
    )
    changes = []
    for at, kind, *run in rows:
        changes.append(Change(at, kind, Run(*run)))
        chunks -= changes[-1].run.chunks
        if chunks <= 0:
            break
    return changes
