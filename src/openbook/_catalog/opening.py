"""How a location becomes a store."""

import os
from pathlib import Path

from openbook._catalog.store import Store
from openbook._errors import UsageError


def store_at(location: str | os.PathLike[str]) -> Store:
    """The store for a folder or a postgresql:// URL. Nothing is opened yet."""
    text = os.fspath(location)
    if text.startswith(("postgresql://", "postgres://")):
        from openbook._catalog.postgres import PostgresStore

        return PostgresStore(text)
    if "://" in text or not text or "\x00" in text:
        raise UsageError("A book's location is a folder or a postgresql:// URL.", code="bad_location")
    from openbook._catalog.sqlite import SqliteStore

    return SqliteStore(Path(text).expanduser().absolute())
