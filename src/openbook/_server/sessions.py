"""How long a browser stays signed in, and how its user's groups stay true meanwhile.

A session lives in the book, so every server knows it, and knows at once that it has ended. With a refresh token the
provider is asked again every few minutes, which is how a lost group or a closed account reaches us. Without one, or
while the provider is down, the groups are trusted for an hour: as long as a bearer token's commonly are.
"""

import base64
import secrets
import time
from dataclasses import dataclass

from cryptography.fernet import Fernet

from openbook._catalog import audit, sessions
from openbook._catalog.sessions import Session
from openbook._catalog.store import Store
from openbook._errors import OpenbookError
from openbook._scope import storable, time_now
from openbook._server.code_flow import CodeFlow, derived
from openbook._server.tokens import User, known_as

_SECOND = 1_000_000
_HOUR = 3600 * _SECOND
_FRESH = 300 * _SECOND
_TRUSTED = _HOUR
_LEASE = 60 * _SECOND  # Longer than all the timeouts of a renewal together. Also the pause after one that failed.


@dataclass(frozen=True)
class Sessions:
    store: Store
    flow: CodeFlow

    def begin(self, user: User, refresh_token: str | None, *, replacing: str | None) -> str:
        """The secret for the browser's cookie."""
        secret, now = secrets.token_urlsafe(32), time_now()
        subject, label, renewal = storable(user.subject), storable(user.label), _sealed(secret, refresh_token)
        with self.store.writing() as db:
            sessions.delete_older(db, now - self._lifetime)
            if replacing:
                sessions.delete(db, _digest(replacing))
            sessions.insert(db, Session(_digest(secret), subject, label, user.names, now, now, renewal))
            audit.note(db, known_as(subject), "sign in", detail=label)
        return secret

    def end(self, secret: str, why: str = "") -> None:
        with self.store.writing() as db:
            if subject := sessions.delete(db, _digest(secret)):
                audit.note(db, known_as(subject), "sign out", detail=why)

    def user(self, secret: str) -> User | None:
        """Whose cookie this is, unless the session is over."""
        while True:
            now = time_now()
            with self.store.reading() as db:
                session, leased = sessions.get(db, _digest(secret)), sessions.is_leased(db, _digest(secret), now)
            if session is None or now - session.began >= self._lifetime:
                return None
            user = User(session.subject, session.label, session.names)
            trusted = now - session.checked < _TRUSTED
            if now - session.checked < _FRESH or not session.renewal or (leased and trusted):
                return user if trusted else None
            if leased:
                time.sleep(0.1)  # Another request is renewing it, maybe on another server.
                continue
            try:
                self._renew(secret, session, pause=trusted)
            except OpenbookError:
                if not trusted:
                    raise
                return user

    def _renew(self, secret: str, session: Session, *, pause: bool) -> None:
        with self.store.writing() as db:
            if not sessions.lease(db, session, now=time_now(), until=time_now() + _LEASE):
                return None
            session = sessions.get(db, session.digest) or session  # A renewal that failed may have left a new token.
        leased = time_now() + _LEASE if pause else 0
        try:
            tokens = self.flow.refresh(_seal(secret).decrypt(session.renewal or "").decode())
            if "id_token" not in tokens:  # The standard allows that, and nothing then vouches for the groups.
                session = session._replace(renewal=None)
                return None
            session = session._replace(renewal=_sealed(secret, tokens.get("refresh_token")) or session.renewal)
            user = self.flow.user(tokens)
            if storable(user.subject) != session.subject:
                return self.end(secret, "the provider named another user")
            session, leased = session._replace(label=storable(user.label), names=user.names, checked=time_now()), 0
        except OpenbookError as error:
            if error.code not in ("unauthorized", "forbidden"):
                raise
            self.end(secret, "ended by the provider")
        finally:
            with self.store.writing() as db:
                sessions.update(db, session, leased=leased)

    @property
    def _lifetime(self) -> int:
        return self.flow.settings.auth_hours * _HOUR


def csrf_token(secret: str) -> str:
    """The page reads it from /v1/me, which no other site can, and sends it with every change."""
    return derived(secret, "csrf")


def _digest(secret: str) -> str:
    return derived(secret, "session")


def _seal(secret: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(derived(secret, "renewal"))))


def _sealed(secret: str, token: str | None) -> str | None:
    return _seal(secret).encrypt(token.encode()).decode() if token else None
