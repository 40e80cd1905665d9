"""A throwaway book, for trying out what must not touch the real one."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from openbook._catalog import facts
from openbook._catalog.sqlite import SqliteStore
from openbook._catalog.store import Transaction
from openbook._wiring import Wiring


@contextmanager
def scratch_book(like: Wiring) -> Iterator[Wiring]:
    """An empty book with the same own parts. Only this user can read its folder, which goes however the work ends."""
    own = replace(like.own, vector_index=None)
    with (
        tempfile.TemporaryDirectory(prefix="openbook-") as folder,
        closing(Wiring(SqliteStore(Path(folder)), own, create=True)) as wiring,
    ):
        yield wiring


def keep_to_itself(db: Transaction) -> None:
    """Its settings came from the real book, whose vector database it must not write to."""
    facts.save_settings(db, {"vectors.index": "builtin", "vectors.url": None})
