"""API keys. A key is 256 random bits, so a plain hash of it is as hard to undo as a slow one."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import replace

from openbook._catalog import api_keys, audit, facts
from openbook._catalog.store import Store
from openbook._errors import OpenbookError, UsageError
from openbook._limits import NAME_CHARACTERS
from openbook._scope import EVERYONE, THE_OWNER, Time, moment_of, storable, time_now, view_names
from openbook._types import Key

PREFIX = "ob_"


class Keys:
    """The keys that a served book accepts. Get this from `Book.key`."""

    def __init__(self, store: Store, who: str) -> None:
        self._store, self._who = store, who

    def add(self, name: str, names: Iterable[str] = (), *, admin: bool = False, expires: Time | None = None) -> Key:
        """Make a key that sees what `names` may see. An admin key may also change and inspect the book."""
        if not isinstance(name, str) or not 0 < len(name) <= NAME_CHARACTERS or storable(name) != name:
            raise UsageError(f"A key's name has 1 to {NAME_CHARACTERS} characters; got {name!r:.80}.", code="bad_name")
        if name == THE_OWNER:
            raise UsageError(
                f"The audit log calls the book's owner {name!r}. Give the key another name.", code="bad_name"
            )
        if not isinstance(admin, bool):  # The text "false", as read from a form or a variable, would make an admin.
            raise UsageError(f"`admin` is True or False, not {admin!r:.40}.", code="bad_argument")
        held, until = view_names(names) - {EVERYONE}, None if expires is None else moment_of(expires)
        secret = PREFIX + secrets.token_urlsafe(32)
        with self._store.writing() as db:
            made = api_keys.insert(
                db, name=name, digest=_digest(secret), names=held, admin=admin, created=time_now(), expires=until
            )
            if made:
                audit.note(
                    db,
                    self._who,
                    "key add",
                    detail=f"{name}: {'admin' if admin else ', '.join(made.names) or EVERYONE}",
                )
        if made is None:
            raise UsageError(f"There is already a key named {name!r}. Remove it first.", code="name_in_use")
        return replace(made, key=secret)

    def list(self) -> tuple[Key, ...]:
        with self._store.reading() as db:
            return api_keys.every(db)

    def remove(self, name: str, *, keep_an_admin: bool = False) -> None:
        """The key stops working at once, on every server, and its conversations are deleted.

        `keep_an_admin` refuses if it is the last admin key.
        """
        with self._store.writing() as db:
            if keep_an_admin and api_keys.admins(db, time_now()) == [name]:
                message = (
                    "This is the last admin key. Make another first, or later run `openbook key add` on the server."
                )
                raise UsageError(message, code="last_admin")
            if removed := api_keys.delete(db, storable(name), time_now()):
                audit.note(db, self._who, "key remove", detail=name)
        if not removed:
            raise OpenbookError(f"There is no key named {name!r}. `openbook key list` shows them.", code="not_found")


def holder_of(store: Store, secret: str) -> Key | None:
    """The key with this secret, unless it has expired."""
    with store.reading() as db:
        return api_keys.valid(db, _digest(secret), time_now())


def identity_of(secret: str) -> str:
    return api_keys.identity(_digest(secret))


def is_guarded(store: Store) -> bool:
    with store.reading() as db:
        return bool(facts.get(db, api_keys.GUARDED))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
