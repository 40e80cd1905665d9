"""What openbook's own server needs of a book, and a user's program does not.

A `View`'s methods are a promise to users, so they stay few. This is the one module that reaches behind them, and
the server reaches behind them through nothing else.
"""

import copy
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from openbook._catalog import filter_keys, reading
from openbook._catalog.store import Store
from openbook._scope import Scope, Time
from openbook._settings import Settings
from openbook._trace import Trace
from openbook._types import Filters
from openbook._view import Event, Filter, Manner, View
from openbook._wiring import Wiring

Viewed = TypeVar("Viewed", bound=View)


@dataclass(frozen=True)
class Backstage(Generic[Viewed]):
    view: Viewed

    @property
    def wiring(self) -> Wiring:
        """For the functions of lower rows, which take it. It knows no permissions: pass `scope()` with it."""
        return self.view._wiring

    @property
    def store(self) -> Store:
        return self.wiring.store

    def settings(self) -> Settings:
        return self.wiring.settings()

    def scope(self, where: Filter = None, at: Time | None = None) -> Scope:
        return self.view._scope(where, at)

    def audit(self, action: str, documents: Iterable[str] = (), detail: str = "") -> None:
        """Note a read in the audit log, under the view's name."""
        self.view._audit(action, documents, detail)

    def stream(self, trace: Trace, scope: Scope, *, steps: bool) -> Generator[Event, None, None]:
        """`View.stream`, for whoever needs the trace as it is filled."""
        return self.view._events(trace, scope, trace.history, self.settings(), steps)

    def acting_as(self, who: str, manner: Manner | None = None) -> Viewed:
        """The same view, with another name in traces and the audit log."""
        same = copy.copy(self.view)
        same._who, same._manner = who, manner or Manner()
        return same

    def filters(self, *, where: Filter = None, at: Time | None = None) -> Filters:
        """The sources and metadata keys that `where` can name."""
        with self.store.reading() as db:
            return filter_keys.filters(db, self.scope(where, at))

    def pdf(self, document: str, version: int | None) -> bytes | None:
        with self.store.reading() as db:
            return reading.original_pdf(db, self.scope(), document, version)
