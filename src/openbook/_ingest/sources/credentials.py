"""The Authorization header that a source's settings give: a token, a password, or a token that it renews itself."""

import time
from base64 import b64encode
from collections.abc import Callable, Mapping

from openbook._errors import OpenbookError
from openbook._ingest.sources.addresses import Address
from openbook._ingest.sources.http import Authorization, Http
from openbook._ingest.sources.options import Options

MARGIN_SECONDS = 120  # So that no token runs out between two retries.


def authorization_from(options: Options, address: Address) -> Authorization | None:
    """`token_env` alone is a bearer token. With `user` it is a password, as is one inside the URL."""
    token, user = options.secret("token"), options.optional("user")
    if user and not token:
        raise options.missing("token_env")
    if token and not (user or address.user):
        return bearer(options)
    header = basic(options, user or address.user, token or address.password)
    return (lambda: header) if header else None


def bearer(options: Options) -> Authorization | None:
    if not (token := options.secret("token")):
        return None
    if not token.isascii():
        raise options.wrong("the variable that `token_env` names holds a character that no token has.")
    return lambda: f"Bearer {token}"


def basic(options: Options, user: str | None, password: str | None) -> str | None:
    if not (user or password):
        return None
    return "Basic " + options.conceal(b64encode(f"{user or ''}:{password or ''}".encode()).decode())


class RenewedToken:
    """An OAuth access token, which stays in memory. `form` makes the body of a request for one."""

    def __init__(self, options: Options, endpoint: Address, form: Callable[[], Mapping[str, str]]) -> None:
        self._options, self._form = options, form
        self._http = Http(endpoint)
        self._token = ""
        self._good_until = 0.0

    def __call__(self) -> str:
        if time.time() >= self._good_until:
            reply = self._http.request("", form=self._form(), expect=(400, 401, 403))
            answer = reply.json()
            if reply.status >= 400:
                reason = " ".join(str(answer.get("error_description") or answer.get("error")).split())
                raise OpenbookError(f"Signing in failed; check the credentials: {reason}", code="source_denied")
            self._token = self._options.conceal(answer["access_token"])
            self._good_until = time.time() + float(answer["expires_in"]) - MARGIN_SECONDS
        return f"Bearer {self._token}"
