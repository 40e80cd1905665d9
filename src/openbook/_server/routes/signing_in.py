"""A browser's way to the sign-in provider and back, and out again. These need no caller.

The way back always ends at `auth.url`. The page itself remembers where its user was going, so no parameter can
send a browser elsewhere, and no question in an address reaches a proxy's log.
"""

import html
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from openbook._errors import OpenbookError
from openbook._server.callers import SignIn, check_csrf
from openbook._server.code_flow import CALLBACK, derived, lapsed
from openbook._server.cookies import attempt_cookie, session_cookie, signed_out_cookie
from openbook._server.replies import failure, reply
from openbook._server.sessions import Sessions

router = APIRouter(tags=["Anyone"])

_ATTEMPT_SECONDS = 900  # Time enough to find a second factor.
_SIGNED_OUT_SECONDS = 90 * 86_400  # As long as a provider commonly remembers a browser.
_ASIDE = "aside-"  # An attempt in a window of its own, while the page waits in another with its user's work.
_NOTICE = """<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    <title>{title} · openbook</title>
    <link rel="icon" href="../../page/icon.svg">
    <link rel="stylesheet" href="../../page/styles/base.css">
    <link rel="stylesheet" href="../../page/styles/sign-in.css">
  </head>
  <body>
    <main id="notice">
      <img src="../../page/icon.svg" alt="" width="40" height="40">
      <h1>{title}</h1>
      <p>{message}</p>
      <a class="link" href="../../">Back to openbook</a>
    </main>
  </body>
</html>
"""


@dataclass(frozen=True)
class Ways:
    """`url` is the address of the page at which a browser can sign in, if any."""

    url: str | None


@router.get("/v1/auth", response_model=Ways)
async def ways(request: Request) -> Response:
    """Whether a browser can sign in here."""
    browsers = await request.app.state.site.lanes.signing_in.run(request.app.state.sign_in.browsers)
    return reply(Ways(browsers[0] if browsers else None))


@router.get("/v1/auth/sign-in", include_in_schema=False)
async def sign_in(request: Request) -> Response:
    def leave(page: str, sessions: Sessions) -> Response:
        attempt = (_ASIDE if "aside" in request.query_params else "") + secrets.token_urlsafe(32)
        # Or the next person at a shared computer would be let in as the last, whom the provider still knows.
        left = bool(signed_out_cookie(page).among(request.cookies))
        response = RedirectResponse(sessions.flow.start(attempt, ask_again=left), 303)
        attempt_cookie(page, derived(attempt, "state")).set(response, attempt, _ATTEMPT_SECONDS)
        return response

    return await _for_a_person(request, leave)


@router.get(CALLBACK, include_in_schema=False)
async def callback(request: Request) -> Response:
    def arrive(page: str, sessions: Sessions) -> Response:
        began, cookie = attempt_cookie(page, request.query_params.get("state", "")), session_cookie(page)
        earlier = cookie.among(request.cookies)
        if not (attempt := began.among(request.cookies)):
            if earlier and sessions.user(earlier):  # They went back, or kept the provider's form as a bookmark.
                return RedirectResponse(page, 303)
            raise lapsed()
        secret = sessions.begin(*sessions.flow.finish(attempt, request.query_params), replacing=earlier)
        response: Response = RedirectResponse(page, 303)
        if attempt.startswith(_ASIDE):
            response = _notice("You are signed in", "Close this window, and go on where you were.")
        began.clear(response)
        signed_out_cookie(page).clear(response)
        cookie.set(response, secret, sessions.flow.settings.auth_hours * 3600)
        return response

    return await _for_a_person(request, arrive)


@router.post("/v1/auth/sign-out", status_code=204)
async def sign_out(request: Request) -> Response:
    """End the session of the cookie, on every server. It works while the provider is down."""

    def end() -> Response:
        response = Response(status_code=204)
        if browsers := request.app.state.sign_in.browsers():
            page, sessions = browsers
            if secret := session_cookie(page).among(request.cookies):
                check_csrf(request, secret)
                sessions.end(secret)
            session_cookie(page).clear(response)
            signed_out_cookie(page).set(response, "yes", _SIGNED_OUT_SECONDS)
        return response

    ended: Response = await request.app.state.site.lanes.signing_in.run(end)
    return ended


async def _for_a_person(request: Request, work: Callable[[str, Sessions], Response]) -> Response:
    """No script reads these replies, so a failure is a page."""
    signing_in: SignIn = request.app.state.sign_in

    def run() -> Response:
        if not (browsers := signing_in.browsers()):
            raise OpenbookError("This server has no sign-in provider for browsers. Use a key.", code="not_found")
        return work(*browsers)

    try:
        response: Response = await request.app.state.site.lanes.verifying.run(run)
    except Exception as error:
        status, body = failure(error, admin=False)
        return _notice("You could not be signed in", body.error.message, status)
    return response


def _notice(title: str, message: str, status: int = 200) -> Response:
    return HTMLResponse(_NOTICE.format(title=title, message=html.escape(message)), status)
