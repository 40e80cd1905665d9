"""Stored API keys. Only a key's digest is kept, never its secret."""

import json
from collections.abc import Iterable

from openbook._catalog import conversations, facts
from openbook._catalog.store import Row, Transaction, column, value
from openbook._scope import iso_time
from openbook._types import Key

GUARDED = "guarded"  # A fact: the book has had a key or a sign-in provider, so it never again trusts loopback.

_COLUMNS = "name, names, admin, created, expires"


def insert(
    db: Transaction, *, name: str, digest: str, names: Iterable[str], admin: bool, created: int, expires: int | None
) -> Key | None:
    """The new key, or None if its name is taken."""
    sql = f"INSERT INTO api_keys VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING RETURNING {_COLUMNS}"
    rows = db.rows(sql, name, digest, json.dumps(sorted(names)), int(admin), created, expires)
    facts.put(db, GUARDED, True)
    return _key(rows[0]) if rows else None


def every(db: Transaction) -> tuple[Key, ...]:
    return tuple(map(_key, db.rows(f"SELECT {_COLUMNS} FROM api_keys ORDER BY name")))


def valid(db: Transaction, digest: str, now: int) -> Key | None:
    sql = f"SELECT {_COLUMNS} FROM api_keys WHERE digest = ? AND (expires IS NULL OR expires > ?)"
    rows = db.rows(sql, digest, now)
    return _key(rows[0]) if rows else None


def admins(db: Transaction, now: int) -> list[str]:
    """The names of the admin keys that still work."""
    return column(db, "SELECT name FROM api_keys WHERE admin = 1 AND (expires IS NULL OR expires > ?)", now)


def delete(db: Transaction, name: str, now: int) -> bool:
    """Whether there was such a key. Its conversations go too, since nobody could open or delete them again."""
    digest = value(db, "DELETE FROM api_keys WHERE name = ? RETURNING digest", name)
    if digest:
        conversations.delete_all(db, identity(digest), now)
    return bool(digest)


def identity(digest: str) -> str:
    """What a key's conversations are stored under. A later key of the same name has another."""
    return f"key:{digest[:32]}"


def _key(row: Row) -> Key:
    name, names, admin, created, expires = row
    until = None if expires is None else iso_time(expires)
    return Key(name=name, names=tuple(json.loads(names)), admin=bool(admin), created=iso_time(created), expires=until)
