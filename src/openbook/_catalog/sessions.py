"""Browsers that have signed in. Only the digest of a cookie is kept, and `renewal` is sealed by that cookie.

The table is not among `schema.TABLES`, so no backup holds a session and no restore revives one.
"""

import json
from typing import NamedTuple

from openbook._catalog.store import Transaction


class Session(NamedTuple):
    digest: str
    subject: str
    label: str
    names: tuple[str, ...]
    began: int
    checked: int  # When the provider last said who this is.
    renewal: str | None  # The provider's refresh token, if it gave one.


def insert(db: Transaction, session: Session) -> None:
    row = (*session[:3], json.dumps(session.names), *session[4:])
    db.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, 0)", *row)


def get(db: Transaction, digest: str) -> Session | None:
    for row in db.rows(f"SELECT {', '.join(Session._fields)} FROM sessions WHERE digest = ?", digest):
        return Session(*row)._replace(names=tuple(json.loads(row[3])))
    return None


def lease(db: Transaction, session: Session, *, now: int, until: int) -> bool:
    """Whether it falls to this request to renew the session. Many providers let a refresh token be used once."""
    sql = "UPDATE sessions SET leased = ? WHERE digest = ? AND checked = ? AND leased <= ? RETURNING digest"
    return bool(db.rows(sql, until, session.digest, session.checked, now))


def is_leased(db: Transaction, digest: str, now: int) -> bool:
    return bool(db.rows("SELECT 1 FROM sessions WHERE digest = ? AND leased > ?", digest, now))


def update(db: Transaction, session: Session, *, leased: int = 0) -> None:
    """One that ended meanwhile stays ended."""
    sql = "UPDATE sessions SET label = ?, names = ?, checked = ?, renewal = ?, leased = ? WHERE digest = ?"
    db.run(sql, session.label, json.dumps(session.names), session.checked, session.renewal, leased, session.digest)


def delete(db: Transaction, digest: str) -> str | None:
    """Whose it was, if there was one."""
    rows = db.rows("DELETE FROM sessions WHERE digest = ? RETURNING subject", digest)
    return rows[0][0] if rows else None


def delete_older(db: Transaction, began: int) -> None:
    db.run("DELETE FROM sessions WHERE began < ?", began)


def delete_all(db: Transaction) -> None:
    db.run("DELETE FROM sessions")
