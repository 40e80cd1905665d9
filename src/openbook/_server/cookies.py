"""The cookies of sign-in. They follow `auth.url`, and never a header, so no proxy needs to be trusted."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.responses import Response


@dataclass(frozen=True)
class Cookie:
    page: str
    purpose: str

    @property
    def name(self) -> str:
        """Books on one host share the browser's cookies, whatever their ports, so the name tells them apart.

        With `__Host-`, a browser lets no other host of the domain plant one. It needs the path to be the root.
        """
        url = urlsplit(self.page)
        prefix = "" if url.scheme == "http" else "__Host-" if url.path == "/" else "__Secure-"
        return f"{prefix}openbook-{hashlib.sha256(f'{self.page} {self.purpose}'.encode()).hexdigest()[:12]}"

    def among(self, cookies: Mapping[str, str]) -> str | None:
        return cookies.get(self.name) or None

    def set(self, response: Response, value: str, seconds: int) -> None:
        url = urlsplit(self.page)
        # Lax, since the way back from the provider is a link from another site.
        response.set_cookie(
            self.name, value, seconds, path=url.path, secure=url.scheme == "https", httponly=True, samesite="lax"
        )

    def clear(self, response: Response) -> None:
        self.set(response, "", 0)


def session_cookie(page: str) -> Cookie:
    return Cookie(page, "session")


def signed_out_cookie(page: str) -> Cookie:
    return Cookie(page, "signed out")


def attempt_cookie(page: str, state: str) -> Cookie:
    """One for each attempt, so that two tabs can sign in at once."""
    return Cookie(page, f"attempt {state}")
