"""What a server makes of a view's results. It keeps its own paths and addresses from all but admins."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from openbook._conversations import Conversations
from openbook._server.lanes import Emit
from openbook._types import Answer, Citation, Hit, Problem, SearchResult, StoredDocument
from openbook._view import View

Linked = TypeVar("Linked", Hit, Citation, StoredDocument)

# A search that loses a stage goes on, with that stage's error as a warning. Their codes start so.
_OUTAGES = (
    *("model_", "embedder_", "reranker_", "vectors_unavailable", "bad_", "missing_", "unknown_model"),
    *("storage", "disk_full", "read_only", "busy", "newer_format"),
)


def discreet(result: SearchResult | Answer | StoredDocument) -> SearchResult | Answer | StoredDocument:
    if isinstance(result, StoredDocument):
        return _unlinked(result)
    warnings = tuple(map(unexplained, result.warnings))
    if isinstance(result, Answer):
        citations, nearest = (tuple(map(_unlinked, some)) for some in (result.citations, result.nearest))
        return replace(result, citations=citations, nearest=nearest, warnings=warnings)
    return replace(result, hits=tuple(map(_unlinked, result.hits)), warnings=warnings)


def _unlinked(found: Linked) -> Linked:
    """A link to a file names a path on the server, and opens nowhere else."""
    return replace(found, uri=None) if found.uri and found.uri.startswith("file:") else found


def unexplained(warning: Problem) -> Problem:
    if not warning.code.startswith(_OUTAGES):
        return warning
    return replace(warning, message="A part of the search is out of order, so the results may be worse. Tell an admin.")


def answering(view: View | Conversations, question: str, **options: Any) -> Callable[[Emit], Answer]:
    """Work for a lane: it emits all that `stream` yields before the answer, and returns the answer."""

    def work(emit: Emit) -> Answer:
        with closing(view.stream(question, **options)) as events:
            while not isinstance(event := next(events), Answer):
                emit(event)
        return event

    return work
