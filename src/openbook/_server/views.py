"""The view that a server answers through.

It tells an observer of each finished question, and keeps the server's own paths and addresses from all but admins.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from openbook._answer.shelf import Shelf
from openbook._cancelling import stop_if_cancelled
from openbook._errors import OpenbookError
from openbook._scope import Scope
from openbook._server.lanes import Emit
from openbook._settings import Settings
from openbook._trace import Trace
from openbook._types import Answer, Citation, Hit, Mode, Problem, SearchResult, StoredDocument
from openbook._view import Result, View

Outcome = Literal["searched", "answered", "refused", "failed"]
Observer = Callable[[Trace, SearchResult | Answer, Outcome], None]
Linked = TypeVar("Linked", Hit, Citation, StoredDocument)

# A search that loses a stage goes on, with that stage's error as a warning. Their codes start so.
_OUTAGES = (
    *("model_", "embedder_", "reranker_", "vectors_unavailable", "bad_", "missing_", "unknown_model"),
    *("storage", "disk_full", "read_only", "busy", "newer_format"),
)


class ServedView(View):
    """`k` and `mode`, where given, bind the searches behind an answer."""

    def __init__(self, view: View, observe: Observer, *, k: int | None = None, mode: Mode | None = None) -> None:
        super().__init__(view._wiring, view._names)
        self._plain, self._observe, self._k, self._mode = view, observe, k, mode

    def show(self, *arguments: Any, **options: Any) -> StoredDocument:
        shown = super().show(*arguments, **options)
        return shown if self._names is None else _unlinked(shown)

    def _shelf(self, settings: Settings, scope: Scope) -> Shelf:
        return _ServedShelf(super()._shelf(settings, scope), self._k, self._mode, self._discreet)

    @contextmanager
    def _failure_recorded(self, blank: Result, trace: Trace, scope: Scope, settings: Settings) -> Iterator[None]:
        try:
            # The plain view records it, or the observer would take the blank result for an answer.
            with self._plain._failure_recorded(blank, trace, scope, settings):
                yield
        except OpenbookError:
            self._observe(trace, blank, "failed")
            raise

    def _recorded(self, result: Result, trace: Trace, scope: Scope, settings: Settings) -> Result:
        self._observe(trace, result, _outcome(result))
        return self._discreet(super()._recorded(result, trace, scope, settings))

    def _discreet(self, result: Result) -> Result:
        if self._names is None:
            return result
        warnings = tuple(map(_unexplained, result.warnings))
        if isinstance(result, Answer):
            citations, nearest = (tuple(map(_unlinked, some)) for some in (result.citations, result.nearest))
            return replace(result, citations=citations, nearest=nearest, warnings=warnings)
        return replace(result, hits=tuple(map(_unlinked, result.hits)), warnings=warnings)


def _outcome(result: SearchResult | Answer) -> Outcome:
    if isinstance(result, SearchResult):
        return "searched"
    return "refused" if result.refusal else "answered"


def _unlinked(found: Linked) -> Linked:
    """A link to a file names a path on the server, and opens nowhere else."""
    return replace(found, uri=None) if found.uri and found.uri.startswith("file:") else found


def _unexplained(warning: Problem) -> Problem:
    if not warning.code.startswith(_OUTAGES):
        return warning
    return replace(warning, message="A part of the search is out of order, so the results may be worse. Tell an admin.")


@dataclass(frozen=True)
class _ServedShelf:
    shelf: Shelf
    k: int | None
    mode: Mode | None
    discreet: Callable[[SearchResult], SearchResult]

    def search(self, query: str, **options: Any) -> SearchResult:
        stop_if_cancelled()
        bound: dict[str, Any] = {name: value for name, value in (("k", self.k), ("mode", self.mode)) if value}
        return self.discreet(self.shelf.search(query, **(options | bound)))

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
