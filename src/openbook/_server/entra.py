"""The groups of a Microsoft Entra user who is in more than the 200 that a token can list. Graph has to be asked.

The token names an address for that, but it belongs to a retired API, so it is not followed.
"""

import logging
import os
import time
from functools import lru_cache
from urllib.parse import quote, urljoin

import httpx

from openbook._errors import OpenbookError

logger = logging.getLogger("openbook")

_FRESH_SECONDS = 300  # The groups in a token are as old as the token, which lives for an hour.
_TIMEOUT_SECONDS = 10


def groups_of(user: str, *, token_endpoint: str | None) -> tuple[str, ...]:
    """`user` is an object id. Guessing at no groups would answer from too few documents, and say nothing."""
    if not (token_endpoint and os.getenv("OPENBOOK_GRAPH_CLIENT_ID") and os.getenv("OPENBOOK_GRAPH_CLIENT_SECRET")):
        raise OpenbookError(
            "You are in more groups than a token can list, so this server can't tell what you may see. "
            "Ask its admin to set OPENBOOK_GRAPH_CLIENT_ID and OPENBOOK_GRAPH_CLIENT_SECRET.",
            code="too_many_groups",
        )
    try:
        return _asked(user, token_endpoint, int(time.monotonic() // _FRESH_SECONDS))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
        logger.error("Microsoft Graph did not list a user's groups: %r", error)
        message = "Your groups could not be looked up. Try again shortly."
        raise OpenbookError(message, code="sign_in_unavailable") from None


@lru_cache(maxsize=1000)
def _asked(user: str, token_endpoint: str, period: int) -> tuple[str, ...]:
    """`period` serves only as a part of the cache's key, so that a reply goes out of use."""
    graph = os.getenv("OPENBOOK_GRAPH_URL", "https://graph.microsoft.com")
    form = {
        "grant_type": "client_credentials",
        "client_id": os.environ["OPENBOOK_GRAPH_CLIENT_ID"],
        "client_secret": os.environ["OPENBOOK_GRAPH_CLIENT_SECRET"],
        "scope": urljoin(graph, "/.default"),
    }
    with httpx.Client(timeout=_TIMEOUT_SECONDS) as client:
        token = client.post(token_endpoint, data=form).raise_for_status().json()["access_token"]
        listed = client.post(
            urljoin(graph, f"/v1.0/users/{quote(user, safe='')}/getMemberGroups"),
            json={"securityEnabledOnly": False},
            headers={"Authorization": f"Bearer {token}"},
        )
    return tuple(listed.raise_for_status().json()["value"])
