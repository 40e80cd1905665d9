"""OpenID Connect's code flow with PKCE, as the client. Authlib speaks it, and `Provider` checks the signatures.

An attempt to sign in is one random secret, which the browser keeps in a cookie. The state, the nonce and PKCE's
verifier are all derived from it, so any server can finish what another began, and a stranger's visit stores nothing.
"""

import hashlib
import hmac
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.integrations.httpx_client import OAuth2Client, OAuthError
from authlib.oidc.core import CodeIDToken
from joserfc.errors import JoseError

from openbook._errors import OpenbookError, UsageError
from openbook._server.tokens import LEEWAY_SECONDS, TIMEOUT_SECONDS, Provider, User, is_safe_address, unavailable
from openbook._settings import Settings

logger = logging.getLogger("openbook")

CLIENT_SECRET = "OPENBOOK_AUTH_CLIENT_SECRET"
CALLBACK = "/v1/auth/callback"

_SCOPES_IF_OFFERED = ("groups", "offline_access")  # Some providers refuse a scope that they don't know.
_ABOUT_GROUPS = {"groups", "hasgroups", "_claim_names"}  # By the last two, Entra says that there are too many.
_ADVICE = {
    "invalid_client": f"check auth.client_id or auth.audience, and {CLIENT_SECRET}",
    "unauthorized_client": "let the client use the authorization code flow",
    "invalid_scope": "set auth.scopes to those that the client may ask for",
}
_PASSING = ("server_error", "temporarily_unavailable")
_NOT_LET_IN = ("access_denied", "login_required", "consent_required", "interaction_required")

Tokens = Mapping[str, Any]


def derived(secret: str, purpose: str) -> str:
    """A value that tells nothing of the secret, nor of those derived for other purposes."""
    return hmac.new(secret.encode(errors="replace"), purpose.encode(), hashlib.sha256).hexdigest()


def page_address(settings: Settings) -> str | None:
    """Where users open the page. None unless browsers can sign in."""
    if not settings.auth_url:
        return None
    if not (settings.auth_issuer and settings.auth_audience):
        message = "auth.url turns on sign-in in the browser, which also needs auth.issuer and auth.audience. Set them."
        raise UsageError(message, code="bad_setting")
    if not is_safe_address(settings.auth_url):
        message = "auth.url must be an https address, or one on loopback. Change it with `openbook config`."
        raise UsageError(message, code="bad_setting")
    return settings.auth_url.partition("#")[0].rstrip("/") + "/"


@dataclass(frozen=True)
class CodeFlow:
    provider: Provider
    settings: Settings

    def start(self, attempt: str, *, ask_again: bool) -> str:
        """The address to send the browser to. With `ask_again`, the provider asks who it is, even if it knows."""
        described = self.provider.described(must_be_up=True)
        offered = [scope for scope in _SCOPES_IF_OFFERED if scope in described.get("scopes_supported", ())]
        scopes = (self.settings.auth_scopes or " ".join(["profile", "email", *offered])).replace(",", " ").split()
        with self._client() as client:
            address, _ = client.create_authorization_url(
                self._endpoint("authorization_endpoint"),
                state=derived(attempt, "state"),
                nonce=derived(attempt, "nonce"),
                code_verifier=derived(attempt, "verifier"),
                scope=" ".join(dict.fromkeys(["openid", *scopes])),
                **({"prompt": "login"} if ask_again else {}),
            )
        return str(address)

    def finish(self, attempt: str, answer: Mapping[str, str]) -> tuple[User, str | None]:
        """The user and any refresh token, from the query with which the provider sent the browser back."""
        if not hmac.compare_digest(answer.get("state", "").encode(), derived(attempt, "state").encode()):
            raise lapsed()
        if "error" in answer or "code" not in answer:
            raise _refusal(answer.get("error", "no code"), answer.get("error_description"))
        with self._client() as client:
            tokens = client.fetch_token(
                self._endpoint("token_endpoint"),
                grant_type="authorization_code",
                code=answer["code"],
                code_verifier=derived(attempt, "verifier"),
            )
        return self.user(tokens, nonce=derived(attempt, "nonce")), tokens.get("refresh_token")

    def refresh(self, token: str) -> Tokens:
        with self._client() as client:
            tokens: Tokens = client.refresh_token(self._endpoint("token_endpoint"), refresh_token=token)
        return tokens

    def user(self, tokens: Tokens, *, nonce: str | None = None) -> User:
        try:
            claims = self.provider.claims(tokens.get("id_token", ""), audience=self._client_id)
            CodeIDToken(claims, {}, params={"nonce": nonce, "client_id": self._client_id}).validate(
                leeway=LEEWAY_SECONDS
            )
        except (OpenbookError, JoseError) as error:
            if isinstance(error, OpenbookError) and error.code != "unauthorized":
                raise
            raise _misconfigured(f"its ID token is not valid ({error}); check auth.issuer, and the clock") from None
        if not claims.keys() & _ABOUT_GROUPS:
            claims = self._more_claims(tokens, claims["sub"]) | claims
        if nonce and self.settings.auth_admins and not claims.keys() & _ABOUT_GROUPS:
            logger.warning("A user signed in with no `groups` claim. If they are in any, have the provider send it.")
        return self.provider.user_of(claims)

    def _more_claims(self, tokens: Tokens, subject: str) -> dict[str, Any]:
        """The standard lets a provider keep all but the subject out of the ID token, and several do."""
        if "userinfo_endpoint" not in self.provider.described():
            return {}
        with self._client() as client:
            bearer = {"Authorization": f"Bearer {tokens.get('access_token')}"}
            reply = client.request("GET", self._endpoint("userinfo_endpoint"), withhold_token=True, headers=bearer)
            more = dict(reply.raise_for_status().json())
        if more.get("sub") != subject:
            raise _misconfigured("its userinfo endpoint describes another user than its ID token")
        return {name: value for name, value in more.items() if name not in ("oid", "tid")}  # Those say who it is.

    @property
    def _client_id(self) -> str:
        return self.settings.auth_client_id or self.settings.auth_audience or ""

    def _endpoint(self, name: str) -> str:
        address = self.provider.described().get(name)
        if not (isinstance(address, str) and is_safe_address(address)):
            raise _misconfigured(f"its description has no https address as {name}")
        return address

    @contextmanager
    def _client(self) -> Iterator[Any]:
        secret = os.environ.get(CLIENT_SECRET, "").strip()
        methods = self.provider.described().get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        method = "client_secret_basic" if "client_secret_basic" in methods else "client_secret_post"
        try:
            with OAuth2Client(
                self._client_id,
                secret or None,
                token_endpoint_auth_method=method if secret else "none",
                redirect_uri=f"{page_address(self.settings)}{CALLBACK[1:]}",
                code_challenge_method="S256",
                timeout=TIMEOUT_SECONDS,
            ) as client:
                yield client
        except OAuthError as error:
            raise _refusal(str(error.error), error.description) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError) as error:
            logger.error("The sign-in provider %s did not answer as it should: %r", self.provider.issuer, error)
            raise unavailable() from None


def lapsed() -> OpenbookError:
    return OpenbookError(
        "This sign-in took too long, was already used, or began in another browser. Try again, with cookies allowed.",
        code="unauthorized",
    )


def _refusal(code: str, description: str | None) -> OpenbookError:
    if code == "invalid_grant":
        return lapsed()
    if code in _PASSING:
        return unavailable()
    if code in _NOT_LET_IN:
        message = "The sign-in was cancelled, or your account may not use this site. Try again, or ask its admin."
        return OpenbookError(message, code="forbidden")
    advice = _ADVICE.get(code, "check the client at the provider")
    return _misconfigured(f"it answered {code!r:.80} ({description!r:.300}); {advice}")


def _misconfigured(cause: str) -> OpenbookError:
    logger.error("Sign-in with the provider failed: %s.", cause)
    message = "Sign-in is not set up correctly on this server. Tell whoever runs it: its log has the cause."
    return OpenbookError(message, code="sign_in_misconfigured")
