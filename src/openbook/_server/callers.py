"""Who is calling. Keys and settings are read for every request, so a removed key stops working at once."""

import hashlib
import os
from dataclasses import dataclass

from openbook._backstage import Backstage
from openbook._book import Book
from openbook._errors import OpenbookError
from openbook._owner.keys import PREFIX, holder_of, is_guarded
from openbook._server.tokens import Provider, forwarded_user

FORWARDING_SECRET = "OPENBOOK_OPENWEBUI_SECRET"


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`name` is the key's or the user's, and None for a local caller of a book that has no keys.

    Store what is a caller's own under `identity`. Names can be shared: by a key and a user, by a key and one made
    later, by the users of two providers.
    """

    identity: str
    name: str | None
    names: tuple[str, ...] = ()
    admin: bool = False


class SignIn:
    def __init__(self, book: Book) -> None:
        self._book = Backstage(book)
        self._provider: Provider | None = None
        # Remembered, so that a book that is deleted and made anew does not open a server that was closed.
        self._was_guarded = is_guarded(self._book.store)

    def caller(self, authorization: str, *, local: bool, forwarded: str | None) -> Caller:
        """`forwarded` is the token in which Open WebUI names its user."""
        scheme, _, secret = authorization.strip().partition(" ")
        caller = self._holder(secret.strip()) if scheme.lower() == "bearer" else None
        if caller or self._was_guarded or is_guarded(self._book.store):
            self._was_guarded = True
        if caller is None:
            if self._was_guarded:
                message = "Send a valid key or token as `Authorization: Bearer KEY`. `openbook key add` makes a key."
                raise OpenbookError(message, code="unauthorized")
            if not local:
                message = "This book has no key yet, so it answers only its own machine. `openbook key add` makes one."
                raise OpenbookError(message, code="unauthorized")
            caller = Caller(identity="local", name=None, admin=True)  # Chat clients must send some key: any will do.
        if forwarded and (shared := os.environ.get(FORWARDING_SECRET)):
            user = forwarded_user(forwarded, shared)
            identity = _identity("open-webui", user.subject)
            return Caller(identity=identity, name=user.name, names=(*caller.names, *user.names))
        return caller

    def _holder(self, secret: str) -> Caller | None:
        if secret.startswith(PREFIX):
            key = holder_of(self._book.store, secret)
            return key and Caller(identity=_identity("key", secret), name=key.name, names=key.names, admin=key.admin)
        settings = self._book.settings()
        if not (settings.auth_issuer and settings.auth_audience and secret.count(".") == 2):
            return None
        provider = self._provider
        if provider is None or provider.issuer != settings.auth_issuer:
            provider = self._provider = Provider(settings.auth_issuer)
        user = provider.user(secret, audience=settings.auth_audience)
        identity = _identity("user", provider.issuer.rstrip("/"), user.subject)
        return Caller(identity=identity, name=user.name, names=user.names)


def _identity(kind: str, *parts: str) -> str:
    return f"{kind}:{hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]}"
