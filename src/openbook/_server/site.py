"""What the routes share, and what each gets for one request."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Request

from openbook._backstage import Backstage
from openbook._book import Book
from openbook._conversations import Conversations
from openbook._errors import OpenbookError
from openbook._scope import THE_OWNER, storable
from openbook._server.callers import Caller
from openbook._server.lanes import Lanes
from openbook._server.telemetry import Telemetry
from openbook._server.views import discreet
from openbook._types import Mode
from openbook._view import Manner, View


@dataclass(frozen=True)
class Site:
    book: Book
    lanes: Lanes
    telemetry: Telemetry


@dataclass(frozen=True)
class Visit:
    """One caller's way to the book."""

    _site: Site
    caller: Caller

    @property
    def lanes(self) -> Lanes:
        return self._site.lanes

    def view(self, *, k: int | None = None, mode: Mode | None = None) -> View:
        manner = Manner(k=k, mode=mode or "hybrid", observe=self._site.telemetry.question)
        if self.caller.admin:
            return Backstage(self._site.book).acting_as(self.who, manner)
        return Backstage(self._site.book.view(self.caller.names)).acting_as(self.who, replace(manner, present=discreet))

    def conversations(self, *, k: int | None = None, mode: Mode | None = None) -> Conversations:
        return Conversations(self.view(k=k, mode=mode), self.caller.identity)

    @property
    def backstage(self) -> Backstage[View]:
        """What lies behind the caller's view: its scope, the store, the settings."""
        return Backstage(self.view())

    @property
    def who(self) -> str:
        """The caller's name in traces and the audit log."""
        return storable(self.caller.name or THE_OWNER)

    @property
    def book(self) -> Book:
        """The gate has already checked. This checks again, so that one slip can't open the book."""
        if not self.caller.admin:
            raise OpenbookError("This needs an admin key.", code="forbidden")
        return Backstage(self._site.book).acting_as(self.who)


async def _visit(request: Request) -> Visit:
    return Visit(request.app.state.site, request.state.caller)


Visiting = Annotated[Visit, Depends(_visit)]
