"""Signed tokens: those of the team's OpenID Connect provider, and those in which Open WebUI forwards its user.

A token's claims become names, spelt as the sources spell them in permissions: `user:ID` and `group:NAME`.
"""

import logging
import math
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
import jwt

from openbook._errors import OpenbookError, UsageError
from openbook._limits import NAME_CHARACTERS
from openbook._scope import THE_OWNER, view_names
from openbook._server import entra
from openbook._server.hosts import is_loopback

logger = logging.getLogger("openbook")

# Public keys only: with HS256 among them, anyone could sign with the published key.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
LEEWAY_SECONDS = 30  # For clocks that differ.
_FRESH_SECONDS = 600  # A key that the provider withdraws is trusted no longer than this, while the provider is up.
_STALE_SECONDS = 86_400  # While it is down.
_REFETCH_SECONDS = 10  # Made-up key ids must not turn this server into a flood on the provider.
TIMEOUT_SECONDS = 5


class User(NamedTuple):
    subject: str
    label: str
    names: tuple[str, ...]


class Provider:
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self._keys: list[dict[str, Any]] = []
        self._described: dict[str, Any] = {}
        self._fetched = self._tried = -math.inf
        self._fetching = threading.Lock()

    def described(self, *, must_be_up: bool = False) -> Mapping[str, Any]:
        """Its discovery document. Check `must_be_up` before sending a browser there, which would only show a blank."""
        if must_be_up or not self._described:
            with self._fetching:
                if time.monotonic() - self._tried > _REFETCH_SECONDS:
                    self._fetch()
                if self._tried > self._fetched:
                    raise unavailable()
        return self._described

    def claims(self, token: str, *, audience: str) -> dict[str, Any]:
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                raise jwt.InvalidAlgorithmError("It must be signed with the provider's private key")
            key = self._key(header.get("kid"))
            return jwt.decode(
                token,
                jwt.PyJWK(key, algorithm=key.get("alg") or header["alg"]),
                algorithms=_ALGORITHMS,
                audience=audience,
                issuer=self._described["issuer"],  # It may differ from the setting by a closing slash.
                leeway=LEEWAY_SECONDS,
                options={"require": ["exp", "iss", "aud", "sub"]},
            )
        except (jwt.PyJWTError, ValueError, TypeError) as error:
            raise _refused(error) from None

    def user_of(self, claims: Mapping[str, Any]) -> User:
        return _user(claims, self._groups(claims))

    def _groups(self, claims: Mapping[str, Any]) -> Iterable[Any]:
        elsewhere = claims.get("_claim_names")
        if claims.get("hasgroups") or (isinstance(elsewhere, Mapping) and "groups" in elsewhere):
            address = self._described.get("token_endpoint") or ""
            return entra.groups_of(str(claims.get("oid")), token_endpoint=address if is_safe_address(address) else None)
        groups = claims.get("groups", [])
        return groups if isinstance(groups, list) else [groups]

    def _key(self, wanted: str | None) -> dict[str, Any]:
        def find() -> dict[str, Any] | None:
            found = [key for key in self._keys if wanted in (None, key.get("kid"))]
            return found[0] if len(found) == 1 and time.monotonic() - self._fetched < _STALE_SECONDS else None

        key = find()
        # A caller whose key is known never waits for another's fetch.
        if (not key or time.monotonic() - self._fetched > _FRESH_SECONDS) and self._fetching.acquire(blocking=not key):
            try:
                if time.monotonic() - self._tried > _REFETCH_SECONDS:
                    self._fetch()
            finally:
                self._fetching.release()
        if key := find():
            return key
        if self._tried > self._fetched:
            raise unavailable()
        raise jwt.InvalidTokenError("The provider does not list the key that signed it")

    def _fetch(self) -> None:
        try:
            described = _document(f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
            if described["issuer"].rstrip("/") != self.issuer.rstrip("/"):
                raise ValueError(f"it calls itself {described['issuer']!r}; set auth.issuer to that")
            keys = [key for key in _document(described["jwks_uri"])["keys"] if key.get("use", "sig") == "sig"]
            self._described, self._keys = described, keys
            self._fetched = self._tried = time.monotonic()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            self._tried = time.monotonic()
            logger.error("The keys of the sign-in provider %s could not be read: %r", self.issuer, error)


def unavailable() -> OpenbookError:
    message = "The sign-in provider can't be reached. Try again shortly. If it lasts, the server's log has the cause."
    return OpenbookError(message, code="sign_in_unavailable")


def known_as(name: str) -> str:
    """A user's name in traces and the audit log, where none may pass for the book's owner."""
    return f"user:{name}" if name == THE_OWNER else name


def is_safe_address(address: str) -> bool:
    """Whoever can change the provider's keys on their way here can sign in as anyone."""
    url = urlsplit(address)
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))


def _document(address: str) -> Any:
    if not is_safe_address(address):
        raise ValueError(f"{address!r} is not an https address")
    return httpx.get(address, timeout=TIMEOUT_SECONDS).raise_for_status().json()


def _user(claims: Mapping[str, Any], groups: Iterable[Any]) -> User:
    # Entra's `sub` differs by application, and its permissions name `oid`. The issuer has fixed the tenant.
    identity = str(claims["oid"] if "oid" in claims and "tid" in claims else claims["sub"])
    address, verified = _address(claims.get("email")), claims.get("email_verified")
    # Some providers make the address the subject, and it must not get in that way while they call it unverified.
    unproven = verified in (False, "false") and address is not None and address == _address(identity)
    names = [] if unproven else [f"user:{identity}"]
    if verified is True and address:
        names.append(f"user:{address}")
    if isinstance(claims.get("hd"), str):  # Google's word that the account belongs to this Workspace.
        names.append(f"domain:{claims['hd'].lower()}")
    for group in groups:
        if isinstance(group, str):
            # A group that someone named "user:17" must not become that user.
            names += [f"group:{group}"] if ":" in group else [f"group:{group}", group]
    labels = (claims.get(name) for name in ("email", "preferred_username", "name"))
    label = next((one for one in labels if one and isinstance(one, str)), identity)
    return User(identity, label[:NAME_CHARACTERS], _usable(names))


def forwarded_user(token: str, secret: str) -> User:
    try:
        claims = jwt.decode(
            token,
            secret,
            algorithms=["HS256"],
            issuer="open-webui",
            leeway=LEEWAY_SECONDS,
            options={"require": ["exp", "sub"]},
        )
    except jwt.PyJWTError as error:
        raise _refused(error) from None
    aliases = [claims["sub"], *filter(None, [_address(claims.get("email"))])]
    return User(aliases[0], aliases[-1], _usable(f"user:{one}" for one in aliases))


def _address(email: Any) -> str | None:
    """A user picks their address, so it must not be able to spell an id or a login, or another's address."""
    if not isinstance(email, str) or "@" not in email:
        return None
    return email.encode(errors="replace").lower().decode()  # Only A to Z: `str.lower` turns the Kelvin sign into k.


def _usable(names: Iterable[str]) -> tuple[str, ...]:
    """No permission can hold any other name, so leaving it out takes nothing away."""
    return tuple(filter(_is_name, names))


def _is_name(name: str) -> bool:
    try:
        view_names([name])
    except UsageError:
        return False
    return True


def _refused(error: Exception) -> OpenbookError:
    return OpenbookError(f"The token was refused: {error!s:.200}. Sign in again.", code="unauthorized")
