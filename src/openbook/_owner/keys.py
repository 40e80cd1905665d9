"""API keys. A key is 256 random bits, so a plain hash of it is as hard to undo as a slow one."""

import hashlib
import json
import secrets
import time
from collections.abc import Iterable
from typing import Any

from openbook._catalog import facts
from openbook._catalog.store import Store, value
from openbook._errors import OpenbookError, UsageError
from openbook._scope import EVERYONE, Time, iso_time, moment_of, storable, view_names
from openbook._types import Key

PREFIX = "ob_"
GUARDED = "guarded"  # A fact: the book has had a key or a sign-in provider, so it never again trusts loopback.

_SELECT = "SELECT name, names, admin, created, expires FROM api_keys"


class Keys:
    """The keys that a served book accepts. Get this from `Book.key`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, names: Iterable[str] = (), *, admin: bool = False, expires: Time | None = None) -> Key:
        """Make a key that sees what `names` may see. An admin key may also change and inspect the book."""
        if not 0 < len(name) <= 200 or storable(name) != name:
            raise UsageError("A key's name has 1 to 200 characters.", code="bad_name")
        until = None if expires is None else moment_of(expires)
        secret = PREFIX + secrets.token_urlsafe(32)
        row = (name, json.dumps(sorted(view_names(names) - {EVERYONE})), int(admin), _now(), until)
        with self._store.writing() as db:
            if value(db, "SELECT 1 FROM api_keys WHERE name = ?", name):
                raise UsageError(f"There is already a key named {name!r}. Remove it first.", code="name_in_use")
            db.run("INSERT INTO api_keys VALUES (?, ?, ?, ?, ?, ?)", name, _digest(secret), *row[1:])
            facts.put(db, GUARDED, True)
        return _key(row, secret)

    def list(self) -> tuple[Key, ...]:
        with self._store.reading() as db:
            return tuple(map(_key, db.rows(f"{_SELECT} ORDER BY name")))

    def remove(self, name: str) -> None:
        """The key stops working at once, on every server."""
        with self._store.writing() as db:
            if not db.rows("DELETE FROM api_keys WHERE name = ? RETURNING name", storable(name)):
                raise OpenbookError(
                    f"There is no key named {name!r}. `openbook key list` shows them.", code="not_found"
                )


def holder_of(store: Store, secret: str) -> Key | None:
    """The key with this secret, unless it has expired."""
    with store.reading() as db:
        rows = db.rows(f"{_SELECT} WHERE digest = ? AND (expires IS NULL OR expires > ?)", _digest(secret), _now())
    return _key(rows[0]) if rows else None


def is_guarded(store: Store) -> bool:
    with store.reading() as db:
        return bool(facts.get(db, GUARDED))


def _key(row: tuple[Any, ...], secret: str | None = None) -> Key:
    name, names, admin, created, expires = row
    until = None if expires is None else iso_time(expires)
    return Key(
        name=name,
        names=tuple(json.loads(names)),
        admin=bool(admin),
        created=iso_time(created),
        expires=until,
        key=secret,
    )


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _now() -> int:
    return time.time_ns() // 1000
