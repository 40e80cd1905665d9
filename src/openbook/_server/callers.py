"""Who is calling. Keys, sessions and settings are read for every request, so what is revoked stops working at once."""

import hashlib
import hmac
import os
from dataclasses import dataclass, field, replace

from starlette.requests import Request

from openbook._backstage import Backstage
from openbook._book import Book
from openbook._errors import OpenbookError
from openbook._owner.keys import PREFIX, holder_of, identity_of, is_guarded
from openbook._server.code_flow import CodeFlow, page_address
from openbook._server.cookies import session_cookie
from openbook._server.hosts import is_local
from openbook._server.sessions import Sessions, csrf_token
from openbook._server.tokens import Provider, User, forwarded_user, known_as
from openbook._settings import Settings

FORWARDING_SECRET = "OPENBOOK_OPENWEBUI_SECRET"
CSRF_HEADER = "X-CSRF-Token"


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`name` is the key's or the user's, and None for a local caller of a book that has no keys.

    Store what is a caller's own under `identity`. Names can be shared: by a key and a user, by a key and one made
    later, by the users of two providers. `label` is only for showing, since users may choose theirs.
    """

    identity: str
    name: str | None
    label: str | None = None
    names: tuple[str, ...] = ()
    admin: bool = False
    csrf: str | None = field(default=None, repr=False)  # Only for a caller who came by cookie.


class SignIn:
    def __init__(self, book: Book) -> None:
        self._book = Backstage(book)
        self._provider: Provider | None = None
        # Remembered, so that a book that is deleted and made anew does not open a server that was closed.
        self._was_guarded = is_guarded(self._book.store)

    def caller(self, request: Request) -> Caller:
        secret = bearer_secret(request)
        caller = self._signed_in(request) if secret is None else self._holder(secret)
        if caller or self._was_guarded or is_guarded(self._book.store):
            self._was_guarded = True
        if caller is None:
            if self._was_guarded:
                message = "Send a valid key or token as `Authorization: Bearer KEY`. `openbook key add` makes a key."
                raise OpenbookError(message, code="unauthorized")
            if not is_local(request.client and request.client.host, request.headers):
                message = "This book has no key yet, so it answers only its own machine. `openbook key add` makes one."
                raise OpenbookError(message, code="unauthorized")
            caller = Caller(identity="local", name=None, admin=True)  # Chat clients must send some key: any will do.
        if (forwarded := request.headers.get("x-openwebui-user-jwt")) and (shared := os.environ.get(FORWARDING_SECRET)):
            user = forwarded_user(forwarded, shared)
            identity = _identity("open-webui", user.subject)
            return Caller(identity=identity, name=known_as(user.label), names=(*caller.names, *user.names))
        return caller

    def browsers(self) -> tuple[str, Sessions] | None:
        """The page's address and its sessions, if browsers can sign in."""
        settings = self._book.settings()
        if not (settings.auth_issuer and settings.auth_audience and (page := page_address(settings))):
            return None
        return page, Sessions(self._book.store, CodeFlow(self._provider_of(settings.auth_issuer), settings))

    def _signed_in(self, request: Request) -> Caller | None:
        if not (request.cookies and (browsers := self.browsers())):
            return None
        page, sessions = browsers
        if not (secret := session_cookie(page).among(request.cookies)) or not (user := sessions.user(secret)):
            return None
        check_csrf(request, secret)
        return replace(_caller_of(user, sessions.flow.settings), csrf=csrf_token(secret))

    def _holder(self, secret: str) -> Caller | None:
        if secret.startswith(PREFIX):
            if not (key := holder_of(self._book.store, secret)):
                return None
            return Caller(identity=identity_of(secret), name=key.name, names=key.names, admin=key.admin)
        settings = self._book.settings()
        if not (settings.auth_issuer and settings.auth_audience and secret.count(".") == 2):
            return None
        provider = self._provider_of(settings.auth_issuer)
        return _caller_of(provider.user_of(provider.claims(secret, audience=settings.auth_audience)), settings)

    def _provider_of(self, issuer: str) -> Provider:
        provider = self._provider
        if provider is None or provider.issuer != issuer:
            provider = self._provider = Provider(issuer)
        return provider


def bearer_secret(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def check_csrf(request: Request, secret: str) -> None:
    """A read needs no token. One with the wrong token is from a tab that still shows an earlier session's user."""
    sent = request.headers.get(CSRF_HEADER)
    if sent is None and request.method in ("GET", "HEAD"):
        return
    if not hmac.compare_digest((sent or "").encode(), csrf_token(secret).encode()):
        message = f"Reload the page. A request by cookie needs the header {CSRF_HEADER}, with the `csrf` of /v1/me."
        raise OpenbookError(message, code="bad_csrf")


def _caller_of(user: User, settings: Settings) -> Caller:
    admins = settings.auth_admins and f"group:{settings.auth_admins.removeprefix('group:')}"
    return Caller(
        identity=_identity("user", (settings.auth_issuer or "").rstrip("/"), user.subject),
        name=known_as(user.subject),
        label=user.label,
        names=user.names,
        admin=admins in user.names,
    )


def _identity(kind: str, *parts: str) -> str:
    return f"{kind}:{hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]}"
