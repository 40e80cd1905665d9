"""Access tokens that an application gets for itself, renewed before they run out. They stay in memory."""

import time
from collections.abc import Callable, Mapping

from openbook._errors import OpenbookError
from openbook._ingest.sources.addresses import Address
from openbook._ingest.sources.http import Http
from openbook._ingest.sources.options import Options

MARGIN_SECONDS = 120  # So that no token runs out between two retries.


class RenewedToken:
    """Called, it gives the Authorization header. `form` makes the body of a token request."""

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
