"""The view that a server answers through. It also hands each finished question to whoever observes them."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from openbook._answer.shelf import Shelf
from openbook._scope import Scope
from openbook._server.lanes import Emit
from openbook._settings import Settings
from openbook._trace import Trace
from openbook._types import Answer, Mode, SearchResult
from openbook._view import Result, View

Observer = Callable[[Trace, SearchResult | Answer], None]


class ServedView(View):
    """`k` and `mode`, where given, bind the searches behind an answer."""

    def __init__(self, view: View, observe: Observer, *, k: int | None = None, mode: Mode | None = None) -> None:
        super().__init__(view._wiring, view._names)
        self._observe, self._k, self._mode = observe, k, mode

    def _shelf(self, settings: Settings, scope: Scope) -> Shelf:
        shelf: Any = super()._shelf(settings, scope)
        bound: Shelf = _BoundShelf(shelf, self._k, self._mode) if self._k or self._mode else shelf
        return bound

    def _recorded(self, result: Result, trace: Trace, scope: Scope, settings: Settings) -> Result:
        self._observe(trace, result)
        return super()._recorded(result, trace, scope, settings)


@dataclass(frozen=True)
class _BoundShelf:
    shelf: Any
    k: int | None
    mode: Mode | None

    def search(self, query: str, *, k: int, **options: Any) -> Any:
        return self.shelf.search(query, k=self.k or k, **(options | {"mode": self.mode or "hybrid"}))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.shelf, name)


def answering(view: View, question: str, **options: Any) -> Callable[[Emit], Answer]:
    """Work for a lane: it emits the hits and each sentence, and returns the answer."""

    def work(emit: Emit) -> Answer:
        with closing(view.stream(question, **options)) as events:
            while not isinstance(event := next(events), Answer):
                emit(event)
        return event

    return work
